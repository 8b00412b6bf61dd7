//! One value of a JSON body, by its JSON Pointer (RFC 6901).
//!
//! The rest of the body keeps its bytes. Written afresh, a scraped `\u0024{…}` would become a secret's placeholder.

use std::fmt;
use std::ops::Range;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::toml_file::Node;

#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct Pointer(String);

/// Where a pointer leads in a body.
struct Spot {
    /// The value, or the place where it would go.
    range: Range<usize>,
    /// The members that are missing on the way, the outermost first.
    missing: Vec<String>,
    /// Some if the first of them joins an object: what parts it from that object's other members.
    separator: Option<&'static str>,
}

impl Pointer {
    pub(super) fn read(node: &Node) -> Option<Self> {
        node.written(r#""/variables/after", with ~1 for a / in a name and ~0 for a ~"#, |text| {
            let is_escaped = text.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']));
            (text.starts_with('/') && !text.ends_with('/') && is_escaped).then(|| Self(text.to_owned()))
        })
    }

    pub(super) fn get(&self, body: &str) -> Option<Json> {
        let spot = self.find(body).filter(|spot| spot.missing.is_empty())?;
        let written = body.get(spot.range)?;
        Some(serde_json::from_str(written).unwrap_or_else(|_| written.into()))
    }

    /// Makes the objects that are missing or null on the way. Nothing, if any other value is in the way.
    pub(super) fn set(&self, body: &str, value: &Json) -> Option<String> {
        let Spot { range, missing, separator } = self.find(body)?;
        let nested = missing.into_iter().rfold(value.clone(), |inner, name| Json::from_iter([(name, inner)]));
        let written = nested.to_string().replace('$', r"\u0024");
        let written = match separator {
            Some(separator) => format!("{separator}{}", written.strip_prefix('{')?.strip_suffix('}')?),
            None => written,
        };
        Some([body.get(..range.start)?, &written, body.get(range.end..)?].concat())
    }

    fn find(&self, body: &str) -> Option<Spot> {
        let json = without_bare_placeholders(body);
        let range_of = |value: &str| {
            let start = value.as_ptr().addr() - json.as_ptr().addr();
            start..start + value.len()
        };
        let mut names = self.0.split('/').skip(1).map(|name| name.replace("~1", "/").replace("~0", "~"));
        let mut here = json.trim();
        while let Some(name) = names.next() {
            let (range, separator) = if here == "null" {
                (range_of(here), None)
            } else if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(here) {
                here = items.get(name.parse::<usize>().ok()?)?.get();
                continue;
            } else {
                let members: IndexMap<String, &RawValue> = serde_json::from_str(here).ok()?;
                if let Some(member) = members.get(&name) {
                    here = member.get();
                    continue;
                }
                let brace = range_of(here).end - 1;
                (brace..brace, Some(if members.is_empty() { "" } else { "," }))
            };
            return Some(Spot { range, missing: std::iter::once(name).chain(names).collect(), separator });
        }
        Some(Spot { range: range_of(here), missing: Vec::new(), separator: None })
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A secret may stand for a whole value. Digits of the same length make that JSON, and move nothing.
fn without_bare_placeholders(body: &str) -> String {
    let (mut is_in_string, mut is_escaped, mut is_in_placeholder) = (false, false, false);
    let mut json = String::with_capacity(body.len());
    for c in body.chars() {
        if is_in_placeholder || c == '$' && !is_in_string {
            is_in_placeholder = c != '}';
            json.extend(std::iter::repeat_n('1', c.len_utf8()));
        } else {
            is_in_string ^= c == '"' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            json.push(c);
        }
    }
    json
}
