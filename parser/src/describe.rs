//! Selectors in messages.

use creel_shared::project::{Compiled, Find, Meta, Selector};
use creel_shared::text::excerpt;

/// A selector as a source file would write it, for a message.
pub fn describe(selector: &Selector) -> String {
    fn list<T>(key: &str, fallbacks: &[Compiled<T>]) -> Option<String> {
        let texts: Vec<_> = fallbacks.iter().map(|fallback| excerpt(&fallback.text)).collect();
        match texts.as_slice() {
            [] => None,
            [only] => Some(format!("{key} = {only}")),
            _ => Some(format!("{key} = [{}]", texts.join(", "))),
        }
    }
    let find = match &selector.find {
        Find::Here => None,
        Find::Css(css) => list("css", css),
        Find::Meta(Meta::Url) => Some(r#"meta = "url""#.to_owned()),
        Find::Meta(Meta::ParentUrl) => Some(r#"meta = "parent_url""#.to_owned()),
        Find::Meta(Meta::FetchedAt) => Some(r#"meta = "fetched_at""#.to_owned()),
        Find::Meta(Meta::ContentHash) => Some(r#"meta = "content_hash""#.to_owned()),
        Find::Meta(Meta::Carry { name, .. }) => Some(format!(r#"meta = "carry:{name}""#)),
        Find::Meta(Meta::Header(name)) => Some(format!(r#"meta = "header:{name}""#)),
    };
    let attr = selector.attr.as_ref().map(|name| format!("attr = {}", excerpt(name)));
    let steps = [find, attr, list("json", &selector.json), list("regex", selector.regex.as_slice())];
    format!("{{ {} }}", steps.into_iter().flatten().collect::<Vec<_>>().join(", "))
}
