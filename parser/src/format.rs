//! Which format a response is in, and which its selectors need. A declaration always outranks a hint.

use creel_shared::project::{Find, Page, PageFormat, Selector, Table};
use url::Url;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Html,
    Json,
    /// Anything else that `regex` can read.
    Text,
    Binary,
}

/// What a kind's selectors ask of the body.
#[derive(Debug, Clone, Copy, Default)]
pub struct Needs {
    pub html: bool,
    pub json: bool,
    pub text: bool,
}

impl Needs {
    /// `blocked_if` is left out: it describes a wall, which need not be in the format of the real page.
    pub fn of<'a>(page: &'a Page, tables: impl Iterator<Item = &'a Table>) -> Self {
        let mut selectors: Vec<&Selector> = page.paging_selectors().chain(&page.expect).collect();
        selectors.extend(page.follow.iter().flat_map(|follow| match &follow.rows {
            Some(rows) => vec![rows],
            None => follow.selector.iter().chain(follow.carry.values()).collect(),
        }));
        for table in tables {
            match &table.rows {
                Some(rows) => selectors.push(rows),
                None => selectors.extend(table.columns.iter().map(|column| &column.selector)),
            }
        }
        Self {
            html: selectors.iter().any(|selector| selector.needs_html()),
            json: selectors.iter().any(|selector| selector.needs_json()),
            text: selectors.iter().any(|selector| !matches!(selector.find, Find::Meta(_))),
        }
    }
}

/// A content type without its parameters, in lower case. Servers write too many that a strict parser refuses.
pub fn media_type(content_type: &str) -> String {
    content_type.split([';', ',']).next().unwrap_or_default().trim().to_ascii_lowercase()
}

impl Format {
    pub fn choose(declared: Option<PageFormat>, media_type: &str, url: &Url, needs: Needs) -> Self {
        match declared {
            Some(PageFormat::Html) => Self::Html,
            Some(PageFormat::Json) => Self::Json,
            _ => Self::of_media_type(media_type).or_else(|| Self::of_ending(url)).unwrap_or(match needs {
                Needs { html: true, .. } => Self::Html,
                Needs { json: true, .. } => Self::Json,
                _ => Self::Text,
            }),
        }
    }

    /// `text/plain` and `application/octet-stream` are what a server says when it does not know.
    fn of_media_type(media_type: &str) -> Option<Self> {
        match media_type.split_once('/')? {
            (_, "html" | "xhtml+xml") => Some(Self::Html),
            (_, subtype) if matches!(subtype, "json" | "x-json") || subtype.ends_with("+json") => Some(Self::Json),
            ("image" | "audio" | "video" | "font", _) | (_, "pdf" | "zip" | "gzip") => Some(Self::Binary),
            _ => None,
        }
    }

    fn of_ending(url: &Url) -> Option<Self> {
        match url.path().rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "html" | "htm" | "xhtml" => Some(Self::Html),
            "json" | "geojson" => Some(Self::Json),
            "pdf" | "png" | "jpg" | "jpeg" | "gif" | "webp" | "zip" => Some(Self::Binary),
            _ => None,
        }
    }
}
