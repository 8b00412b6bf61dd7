//! One source file, whole.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::checks::Check;
use super::column::{Conventions, Mask};
use super::extends::{self, Merged};
use super::fetch::FetchSettings;
use super::follow::{self, Follow};
use super::gates::Gates;
use super::incremental::{self, Incremental};
use super::mask_key::MaskKey;
use super::meta::Meta;
use super::names;
use super::page::Page;
use super::page_format::PageFormat;
use super::problem::{Place, Problem, Problems};
use super::schedule::Schedule;
use super::selector::{Find, Selector};
use super::start::StartFile;
use super::table::Table;
use super::template::Given;
use super::toml_file::{self, Node};
use super::{checks_file, database, member, parser_text, vars};
use crate::reading::Link;
use crate::response::{Request, Via};
use crate::secret::SecretName;
use crate::window::Span;

const KEYS: &[&str] = &[
    "extends",
    "without",
    "vars",
    "schedule",
    "timezone",
    "language",
    "decimal_mark",
    "null_if",
    "mask_key",
    "fetch",
    "pages",
    "tables",
    "gates",
    "incremental",
    "checks",
    "holidays",
];

#[derive(Debug)]
pub struct Source {
    pub name: String,
    /// The file, relative to the project.
    pub path: String,
    /// The files that it extends, the nearest first.
    pub templates: Vec<String>,
    pub unused_vars: Vec<Problem>,
    pub schedule: Option<Schedule>,
    pub timezone: TimeZone,
    pub fetch: FetchSettings,
    /// In name order, so that moving a section within the file changes nothing.
    pub pages: Vec<Page>,
    /// In name order.
    pub tables: Vec<Table>,
    pub gates: Gates,
    pub incremental: Option<Incremental>,
    /// Declared and default.
    pub checks: Vec<Check>,
    pub holidays: BTreeSet<Date>,
    /// Some exactly if a column is hashed.
    pub mask_key: Option<MaskKey>,
    /// The file's keys that affect parsing, as TOML.
    pub parser_text: String,
    /// The only secrets that a request can be given, with where each is first named.
    pub secrets: BTreeMap<SecretName, Place>,
}

impl Source {
    /// Reads a source of the project in the working directory.
    pub fn read(name: &str, path: &str, bytes: &[u8]) -> Result<Self, Problems> {
        Self::read_in(Path::new(""), name, path, bytes)
    }

    pub fn read_in(project: &Path, name: &str, path: &str, bytes: &[u8]) -> Result<Self, Problems> {
        let Merged { tree, templates } = extends::read(project, path, bytes)?;
        let vars = toml_file::walk(&tree, None, vars::read)?;
        let has_vars = tree.get("vars").is_some() || !templates.is_empty();
        toml_file::walk(&tree, has_vars.then_some(&vars), |root| {
            if let Err(why) = names::check_source(name) {
                root.report(why);
            }
            let source = root.section(KEYS)?;
            let conventions = Conventions::NONE.overridden_by(&source);
            let gates = Gates::read(source.node("gates"), source.node("incremental").is_some());
            let page_nodes = by_name(source.require("pages", "add [pages.KIND] with a `start` URL"), "page kind");
            let kinds: Vec<&str> = page_nodes.iter().map(|(name, _)| *name).collect();
            let mut pages: Vec<_> =
                page_nodes.iter().filter_map(|(name, node)| Page::read(name, node, &kinds, project)).collect();
            let fetch = FetchSettings::read(source.node("fetch"), &pages);
            let table_nodes = by_name(source.require("tables", "add [tables.NAME] with its columns"), "table");
            let tables = table_nodes.iter().filter_map(|(name, node)| Table::read(name, node, &kinds, &conventions));
            let tables: Vec<_> = tables.collect();
            member::settle_formats(&mut pages, &table_nodes);
            member::check_zip_pages(&pages, &page_nodes);
            let mut mask_key = source.get("mask_key", MaskKey::read);
            if tables.iter().flat_map(|table| &table.columns).any(|column| column.mask == Some(Mask::Hash)) {
                source.require("mask_key", r#"mask = "hash" needs one at the top, as in mask_key = "${env:MASK_KEY}""#);
            } else {
                mask_key = None;
            }
            let incremental = source.get("incremental", |node| Incremental::read(node, &tables, &conventions.timezone));
            let schedule = source.get("schedule", |node| Schedule::read(node, &conventions.timezone));
            let has_its_parts =
                tables.len() == table_nodes.len() && schedule.is_some() == source.node("schedule").is_some();
            let source = Self {
                checks: checks_file::checks(
                    source.node("checks").filter(|_| has_its_parts),
                    schedule.as_ref(),
                    &tables,
                ),
                holidays: checks_file::holidays(source.node("holidays")),
                name: name.to_owned(),
                path: path.to_owned(),
                templates,
                unused_vars: vars::unused(root),
                fetch,
                tables,
                mask_key,
                schedule,
                timezone: conventions.timezone,
                parser_text: parser_text::of(root, has_zip(&pages)).unwrap_or_default(),
                pages,
                gates,
                incremental,
                secrets: root.secrets_of_file(),
            };
            // A part that could not be read is missing, and would be blamed again here.
            if !root.has_problems() {
                source.check_paging(root);
                incremental::check(&source, root);
                database::check(&source, root);
                follow::check_values(&source, root);
            }
            Some(source)
        })
    }

    /// Everything that affects parsing, in a form that comments, spacing and key order do not reach.
    pub fn parser_rules(&self) -> String {
        let mut rules = serde_json::json!({ "pages": self.pages, "tables": self.tables });
        if has_zip(&self.pages) {
            rules["max_body"] = self.fetch.max_body.into();
        }
        rules.to_string()
    }

    /// The source's first window, for commands that only look at a request.
    pub fn sample_span(&self) -> Option<Span> {
        self.incremental.as_ref().map(|incremental| incremental.sample(&self.timezone))
    }

    pub fn starts(&self) -> impl Iterator<Item = Link> + '_ {
        self.starts_in(self.sample_span())
    }

    /// The requests that a run begins with, made as they are asked for.
    pub fn starts_in(&self, span: Option<Span>) -> impl Iterator<Item = Link> + '_ {
        self.pages.iter().enumerate().flat_map(move |(kind, page)| {
            let (span, own) = (span.clone(), page.start.iter().filter_map(|start| start.url(span.as_ref())));
            let urls = Vec::from_iter(own).into_iter().chain(page.start_file.iter().flat_map(StartFile::urls));
            // A start page's body cannot lack a value: such a source is refused.
            let requests =
                urls.filter_map(move |url| page.first_request(url, Given { span: span.as_ref(), ..Given::NONE }));
            let sitemaps = page.sitemap.iter().map(move |url| Link::new(Request::get(url.clone()), kind, Via::Sitemap));
            requests.map(move |request| Link::new(request, kind, Via::Start)).chain(sitemaps)
        })
    }

    /// The project's files that it was read from.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let start_files = self.pages.iter().flat_map(|page| &page.start_file).map(|file| &file.path);
        [&self.path].into_iter().chain(&self.templates).chain(start_files).map(String::as_str)
    }

    pub fn takes_drops(&self) -> bool {
        self.pages.iter().any(|page| !page.drops.is_empty())
    }

    pub fn has_starts(&self) -> bool {
        self.pages.iter().any(|page| page.has_start_urls() || !page.sitemap.is_empty() || page.query.is_some())
    }

    /// A hash of all that decides which requests a run makes.
    pub fn request_plan(&self) -> String {
        let of_page = |page: &Page| {
            let starts = serde_json::json!([page.start, page.start_file.as_ref().map(StartFile::hash), page.sitemap]);
            let starts = if page.drops.is_empty() { starts } else { serde_json::json!([starts, page.drops]) };
            let starts = page.query.as_ref().map_or(starts, database::Query::plan);
            let links = serde_json::json!([page.paginate, page.next.is_some(), page.next, page.follow, page.end]);
            serde_json::json!([page.name, starts, page.method, page.body, links, page.url_match])
        };
        let plan = serde_json::json!([self.fetch.hosts, self.pages.iter().map(of_page).collect::<Vec<_>>()]);
        blake3::hash(plan.to_string().as_bytes()).to_hex()[..12].to_owned()
    }

    /// Whether any reading depends on the page that linked to it, by `carry` or `parent_url`.
    pub fn reads_parents(&self) -> bool {
        self.pages.iter().flat_map(|page| &page.follow).any(|follow| !follow.carry.is_empty())
            || self.reads_meta(|meta| matches!(meta, Meta::ParentUrl))
    }

    pub fn reads_content_hash(&self) -> bool {
        self.reads_meta(|meta| matches!(meta, Meta::ContentHash))
    }

    fn reads_meta(&self, is_meant: impl Fn(&Meta) -> bool) -> bool {
        let mut selectors = (0..self.pages.len()).flat_map(|kind| self.selectors_of(kind));
        selectors.any(|selector| matches!(&selector.find, Find::Meta(meta) if is_meant(meta)))
    }

    pub fn has_masks(&self) -> bool {
        self.tables.iter().flat_map(|table| &table.columns).any(|column| column.mask.is_some())
    }

    /// Every selector that reads pages of this kind, with each choice of a `first` by itself.
    pub(super) fn selectors_of(&self, kind: usize) -> impl Iterator<Item = &Selector> {
        let page = &self.pages[kind];
        let tables = self.tables.iter().filter(move |table| table.page == kind);
        (page.paging_selectors().chain(page.verdict_selectors()))
            .chain(page.follow.iter().flat_map(Follow::selectors))
            .chain(tables.flat_map(|table| table.rows.selectors().chain(table.columns.iter().map(|c| &c.selector))))
            .chain(self.tables.iter().filter(move |t| t.page == kind).flat_map(Table::filter_metas))
            .flat_map(Selector::parts)
    }

    /// Whether a page of this kind can be told to be empty: it is a file of records, or something on it is
    /// matched by `rows` or `follow`.
    pub fn counts_records(&self, kind: usize) -> bool {
        let page = &self.pages[kind];
        !page.follow.is_empty()
            || matches!(page.format, Some(PageFormat::Csv | PageFormat::Jsonl | PageFormat::Xlsx))
            || self.selectors_of(kind).any(Selector::needs_fields)
            || self.tables.iter().any(|table| table.page == kind && table.rows.is_given())
    }

    fn check_paging(&self, root: &Node) {
        for (kind, page) in self.pages.iter().enumerate() {
            if let Some(paginate) = &page.paginate
                && paginate.cursor().is_none()
                && !self.counts_records(kind)
            {
                let why = "these pages end at an empty one, and nothing counts their records; \
                           give `rows` to a table of this kind, or add a `follow`";
                root.report_at(&paginate.place, why);
            }
        }
    }
}

/// `max_body` decides how much of a zip is read, and so affects parsing.
fn has_zip(pages: &[Page]) -> bool {
    pages.iter().any(|page| page.format == Some(PageFormat::Zip))
}

fn by_name<'a>(node: Option<&Node<'a>>, what: &str) -> Vec<(&'a str, Node<'a>)> {
    let Some((node, mut entries)) = node.and_then(|node| Some((node, node.entries()?))) else { return Vec::new() };
    if entries.is_empty() {
        node.report(format!("a source needs at least one {what}"));
    }
    entries.sort_by_key(|(name, _)| *name);
    entries
}
