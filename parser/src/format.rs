//! What a kind's selectors ask of a body, which decides its format where nothing states one.

use creel_shared::project::{Find, Level, Page, PageFormat, Rows, Selector, Table};

#[derive(Debug, Clone, Copy, Default)]
pub struct Needs {
    /// Elements, of HTML or XML.
    pub html: bool,
    pub json: bool,
    /// A file's records.
    pub fields: bool,
    /// A `regex` reads the body itself.
    pub whole_text: bool,
    /// Anything but `meta`.
    pub text: bool,
}

impl Needs {
    /// `blocked_if`, `gone_if` and `empty_if` are left out: what they describe need not be in the real page's format.
    pub fn of<'a>(page: &'a Page, tables: impl Iterator<Item = &'a Table>) -> Self {
        let mut needs = Self::default();
        page.paging_selectors().chain(&page.expect).for_each(|selector| needs.add(selector));
        for follow in &page.follow {
            needs.add_rows(&follow.rows, follow.selector.iter().chain(follow.carry.values()));
        }
        for table in tables {
            needs.add_rows(&table.rows, table.columns.iter().map(|column| &column.selector));
        }
        let mut verdicts = page.verdict_selectors().flat_map(Selector::leaves);
        needs.whole_text |= verdicts.any(reads_whole_text);
        needs
    }

    fn add_rows<'a>(&mut self, rows: &Rows, within: impl Iterator<Item = &'a Selector>) {
        match rows.0.first() {
            Some(Level::Each(selector)) => self.add(selector),
            Some(Level::Table(_)) => (self.html, self.text) = (true, true),
            None => {}
        }
        for selector in within.filter(|selector| selector.leaves().all(|leaf| rows.level_of(leaf).is_none())) {
            self.add(selector);
        }
    }

    fn add(&mut self, selector: &Selector) {
        self.html |= selector.needs_html();
        self.json |= selector.needs_json();
        self.fields |= selector.needs_fields();
        self.whole_text |= selector.leaves().any(reads_whole_text);
        self.text |= selector.reads_body();
    }

    /// With none, the body is text that only `regex` reads.
    pub fn format(self, start: &[u8]) -> Option<PageFormat> {
        match self {
            Self { fields: true, .. } if start.starts_with(b"PK\x03\x04") => Some(PageFormat::Xlsx),
            Self { html: true, .. } => Some(PageFormat::Html),
            Self { fields: true, .. } => Some(PageFormat::Csv),
            Self { json: true, .. } => Some(PageFormat::Json),
            // Selectors that are content with either, through `first`.
            Self { text: true, .. } if start.trim_ascii_start().starts_with(b"<") => Some(PageFormat::Html),
            _ => None,
        }
    }
}

fn reads_whole_text(leaf: &Selector) -> bool {
    matches!(leaf.find, Find::Here) && leaf.regex.is_some() && leaf.json.is_empty() && !leaf.needs_html()
}

/// Which markup a text opens with, by its first tag. A CSV header such as `<TICKER>,<DATE>` is none.
pub fn markup(text: &str) -> Option<PageFormat> {
    const HTML: [&str; 13] =
        ["html", "head", "body", "meta", "script", "title", "div", "h1", "p", "center", "style", "link", "br"];
    let (mut rest, mut is_declared) = (text.trim_start(), false);
    while let Some(end) =
        [("<?", "?>"), ("<!--", "-->")].iter().find_map(|(open, end)| rest.starts_with(open).then_some(end))
    {
        is_declared |= rest.starts_with("<?xml");
        rest = rest.split_once(end)?.1.trim_start();
    }
    let mut words = rest.strip_prefix('<')?.split(|c: char| c.is_whitespace() || matches!(c, '>' | '/'));
    let name = match words.next()? {
        doctype if doctype.eq_ignore_ascii_case("!doctype") => words.find(|word| !word.is_empty())?,
        name => name,
    };
    if HTML.iter().any(|known| known.eq_ignore_ascii_case(name)) {
        return Some(PageFormat::Html);
    }
    (is_declared || matches!(name, "rss" | "feed" | "rdf:RDF")).then_some(PageFormat::Xml)
}
