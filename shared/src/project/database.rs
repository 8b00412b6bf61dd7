//! `database`, `query` and `slice_by`: a page that is the rows of a query.

use url::Url;

use super::database_sql::Statement;
use super::field_name::FieldName;
use super::source::Source;
use super::table::Load;
use super::template::{Part, Template};
use super::toml_file::{Node, Section};
use super::var_encoding::Within;
use crate::query_rows::{Dialect, SCHEME};

pub(super) const KEYS: [&str; 4] = ["database", "query", "slice_by", "slice_size"];
/// The other keys that mean something for a query.
const ALSO: [&str; 4] = ["follow", "empty_if", "match", "was"];
const SLICE_SIZE: u64 = 50_000;

#[derive(Debug)]
pub struct Query {
    pub database: Template,
    pub text: Template,
    pub slice_by: Vec<FieldName>,
    pub slice_size: u64,
    /// What each of its slices is known by.
    pub url: Url,
}

impl Query {
    pub(super) fn read(kind: &str, page: &Section, all_keys: &[&str]) -> Option<Self> {
        KEYS.iter().find_map(|key| page.node(key))?;
        let others = all_keys.iter().filter(|key| !KEYS.contains(key) && !ALSO.contains(key));
        page.forbid(&Vec::from_iter(others.copied()), "this page is a query, for which the key has no meaning");
        if page.node("slice_by").is_none() {
            page.forbid(&["slice_size"], "there are no slices without `slice_by`");
        }
        let database = page.require("database", r#"write it like database = "${env:SHOP_DB}""#).and_then(address);
        let text = page.require("query", r#"write it like query = "SELECT id, total FROM orders""#);
        let text = text.and_then(|node| text_of(node, database.as_ref().and_then(dialect)));
        // A kind that is renamed keeps its URL, or `append` would take all of its rows for new.
        let first_name = page.node("was").and_then(|was| was.list().first()?.text()).unwrap_or(kind);
        Some(Self {
            slice_by: page.each("slice_by", FieldName::read),
            slice_size: page.get("slice_size", |node| node.integer(1..=1_000_000_000)).unwrap_or(SLICE_SIZE),
            url: Url::parse(&format!("{SCHEME}:{first_name}")).ok()?,
            database: database?,
            text: text?,
        })
    }

    /// All that decides which rows it reads. A password that is spelt out is left out.
    pub(super) fn plan(&self) -> serde_json::Value {
        let place = |part: &Part| match part {
            Part::Text(text) => text.split('?').next().and_then(|text| text.rsplit('@').next()).into(),
            other => serde_json::json!(other),
        };
        let database: Vec<serde_json::Value> = self.database.parts().iter().map(place).collect();
        serde_json::json!([database, self.text, self.slice_by])
    }
}

fn dialect(address: &Template) -> Option<Dialect> {
    if let Part::Text(start) = address.parts().first()? { Dialect::of_url(start) } else { None }
}

/// The message does not quote the address, which may hold a password.
fn address(node: &Node) -> Option<Template> {
    let template = Template::read_url(node)?;
    let is_sound = match template.parts() {
        [Part::Secret(_), ..] => true,
        [Part::Text(whole)] if Url::parse(whole).is_err() => false,
        _ => dialect(&template).is_some(),
    };
    if !is_sound {
        return node.fail("write it like postgres://user:${env:PASSWORD}@host:5432/shop, or with mysql://");
    }
    Some(template)
}

/// Where the address is a secret, a query is refused only if it would be for either kind of server.
fn text_of(node: &Node, dialect: Option<Dialect>) -> Option<Template> {
    let text = Template::read_within(node, Within::Text)?.without_link(node)?;
    let flaw = |fallback| Statement::of(&text, dialect.unwrap_or(fallback)).err();
    flaw(Dialect::MySql).and(flaw(Dialect::Postgres)).map_or(Some(text), |why| node.fail(why))
}

pub(super) fn check(source: &Source, root: &Node) {
    let query_of = |kind: usize| source.pages[kind].query.as_ref();
    let report = |path: [&str; 3], why: &str| {
        path.iter().try_fold(root.clone(), |node, key| node.entry(key)).as_ref().unwrap_or(root).report(why);
    };
    for table in source.tables.iter().filter(|table| table.load == Load::ByPage) {
        if query_of(table.page).is_some_and(|query| !query.slice_by.is_empty() || query.text.names_window()) {
            let why = "a query with `slice_by` or a window gives only part of its rows at a time, so no answer \
                       replaces an earlier one; give the table a `key`, or use append or partition";
            report(["tables", &table.name, "load"], why);
        }
    }
    for page in source.pages.iter().filter(|page| page.follow.iter().any(|follow| query_of(follow.page).is_some())) {
        report(["pages", &page.name, "follow"], "a link cannot lead to a page that is a query");
    }
}
