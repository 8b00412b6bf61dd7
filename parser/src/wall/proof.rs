//! What clears a page of suspicion: values that a wall could not have given by chance, as its title would.

use creel_shared::project::{Column, Find, Level, Selector, Table};
use creel_shared::value::Type;

use super::{Kind, Wall};

/// Elements that any page may have, and classes and ids that any site gives to its frame.
#[rustfmt::skip]
const COMMON: &[&str] = &[
    "", "*", "html", "head", "body", "title", "meta", "link", "script", "h1", "h2", "h3", "p", "a", "div", "span",
    "main", "section", "header", "footer", "nav", "form", "input", "button", "img", "ul", "li", "content", "container",
    "root", "app", "page-title",
];
const SITE_WIDE_TYPES: &[&str] = &["WebSite", "WebPage", "Organization", "BreadcrumbList"];

impl Wall {
    /// Whether a good row of this table, which has all of its required columns, shows the page to be real.
    pub fn is_cleared_by_row(&self, table: &Table) -> bool {
        let required = || table.columns.iter().filter(|column| column.is_required() && column.selector.reads_body());
        let is_telling = |column: &Column| !matches!(column.kind, Type::Text | Type::Url) || tells(&column.selector);
        let has_telling_rows = table.rows.0.iter().any(|level| match level {
            Level::Each(selector) => tells(selector),
            Level::Table(_) => true,
        });
        let has_several = table.rows.is_given() || required().count() >= 2;
        !self.is_certain
            && (has_telling_rows
                || has_several && required().any(is_telling)
                || required().any(|column| reads_data(&column.selector)))
    }

    /// A shell is suspected only of having nothing, so any one match of a selector that tells is enough.
    pub fn is_cleared_by_match(&self, selector: &Selector) -> bool {
        self.kind == Kind::Shell && tells(selector)
    }
}

/// No wall has JSON with the very paths that a source asks for.
fn reads_data(selector: &Selector) -> bool {
    tells(selector) && selector.leaves().all(|leaf| !leaf.json.is_empty() || matches!(leaf.find, Find::Js(_)))
}

/// Whether it was written for this site's pages, and would not match on just any.
fn tells(selector: &Selector) -> bool {
    selector.leaves().all(|leaf| {
        let has_pattern = leaf.regex.as_ref().is_some_and(|regex| !regex.text.contains("<title"));
        match &leaf.find {
            Find::Meta(_) | Find::Computed => false,
            Find::JsonLd(types) => {
                !types.iter().any(|name| SITE_WIDE_TYPES.iter().any(|known| known.eq_ignore_ascii_case(name)))
            }
            _ if has_pattern || !leaf.json.is_empty() => true,
            Find::Here => false,
            Find::Css(fallbacks) => !fallbacks.iter().any(|css| is_common(&css.text)),
            Find::Xpath(fallbacks) => !fallbacks.iter().any(|xpath| is_common(&xpath.text)),
            _ => true,
        }
    })
}

/// The description and the social cards in a `meta` are on a site's walls as on its pages.
fn is_common(path: &str) -> bool {
    const PARTS: &[&str] =
        &["href", "src", "text", "first-child", "first-of-type", "lang", "normalize-space", "string"];
    let mut names = path.split(|c: char| !c.is_alphanumeric() && !"-_*".contains(c));
    let is_known = |name: &str| COMMON.contains(&name) || PARTS.contains(&name) || name.parse::<u8>().is_ok();
    ["og:", "twitter:", "canonical"].iter().any(|card| path.contains(card))
        || path.contains("meta[") && path.contains("description")
        || names.all(is_known)
}
