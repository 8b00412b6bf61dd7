//! The XML of a `urlset` or a `sitemapindex`, read as a stream. No entity is expanded but XML's five and the
//! numeric ones.

use creel_shared::text::{excerpt, printable};
use quick_xml::Reader;
use quick_xml::events::{BytesRef, Event};

use super::{Entry, Sitemap};

const ENTRY: usize = 2;
const FIELD: usize = 3;

/// The texts of an entry that is being read.
#[derive(Default)]
struct Draft {
    /// With its colon. An image's or a video's `loc` has another.
    prefix: String,
    /// Some indexes leave out `loc`, and write the URL in the entry itself.
    own: String,
    loc: String,
    lastmod: String,
    open: Option<Field>,
}

#[derive(Clone, Copy)]
enum Field {
    Loc,
    Lastmod,
}

impl Draft {
    fn open_field(&mut self, name: &str) {
        self.open = match name.strip_prefix(&self.prefix) {
            Some("loc") if self.loc.trim().is_empty() => Some(Field::Loc),
            Some("lastmod") if self.lastmod.trim().is_empty() => Some(Field::Lastmod),
            _ => None,
        };
    }

    fn push(&mut self, depth: usize, text: &str) {
        match (depth, self.open) {
            (ENTRY, _) => self.own.push_str(text),
            (FIELD, Some(Field::Loc)) => self.loc.push_str(text),
            (FIELD, Some(Field::Lastmod)) => self.lastmod.push_str(text),
            _ => {}
        }
    }

    fn finish(self) -> Option<Entry> {
        let written = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let location = written(&self.loc).or_else(|| written(&self.own).filter(|own| own.starts_with("http")))?;
        Some(Entry { location, lastmod: written(&self.lastmod) })
    }
}

pub fn parse(text: &str) -> Result<Sitemap, String> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    // A query's bare `&` is the commonest flaw in sitemaps.
    reader.config_mut().allow_dangling_amp = true;
    let (mut sitemap, mut draft) = (Sitemap::default(), None::<Draft>);
    let (mut depth, mut has_root, mut children) = (0, false, 0);
    loop {
        let event = reader.read_event().map_err(|why| {
            format!("the sitemap is cut short or is not well-formed XML: {}", printable(&why.to_string()))
        })?;
        match (event, &mut draft) {
            (Event::Start(element), draft) => {
                depth += 1;
                let name = element.split_whitespace().next().unwrap_or_default();
                let (prefix, local) = name.split_at(name.find(':').map_or(0, |colon| colon + 1));
                children += usize::from(depth == ENTRY);
                match (depth, local, draft.as_mut()) {
                    (1, "urlset" | "sitemapindex", _) if !has_root || sitemap.is_index == (local != "urlset") => {
                        (sitemap.is_index, has_root) = (local != "urlset", true);
                    }
                    (1, ..) if has_root => break,
                    (1, ..) => return Err(format!("the body is not a sitemap: its root is {}", excerpt(name))),
                    (ENTRY, "url" | "sitemap", _) => {
                        *draft = Some(Draft { prefix: prefix.to_owned(), ..Draft::default() });
                    }
                    (FIELD, _, Some(draft)) => draft.open_field(name),
                    _ => {}
                }
            }
            (Event::End(_), draft) => {
                if depth == ENTRY {
                    sitemap.entries.extend(draft.take().and_then(Draft::finish));
                }
                depth = depth.saturating_sub(1);
            }
            (Event::Text(text), Some(draft)) => draft.push(depth, &text),
            (Event::CData(text), Some(draft)) => draft.push(depth, &text),
            (Event::GeneralRef(entity), Some(draft)) => draft.push(depth, &expand(&entity)),
            (Event::Eof, _) if depth > 0 => return Err("the sitemap is cut short".to_owned()),
            (Event::Eof, _) if !has_root => return Err("the body is not a sitemap: it has no element".to_owned()),
            (Event::Eof, _) => break,
            _ => {}
        }
    }
    if children > 0 && sitemap.entries.is_empty() {
        return Err("none of the sitemap's entries has a `loc`".to_owned());
    }
    Ok(sitemap)
}

/// Any other entity stays as it is written, as in `?a=1&b;c`.
fn expand(entity: &BytesRef) -> String {
    let named = || quick_xml::escape::resolve_xml_entity(entity).map(str::to_owned);
    let numeric = entity.resolve_char_ref().ok().flatten().map(String::from);
    numeric.or_else(named).unwrap_or_else(|| format!("&{};", &**entity))
}
