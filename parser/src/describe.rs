//! Selectors in messages.

use creel_shared::project::{Compiled, Find, Meta, Selector};
use creel_shared::text::excerpt;

/// A selector as a source file would write it, for a message.
pub fn describe(selector: &Selector) -> String {
    fn texts<T>(fallbacks: &[Compiled<T>]) -> impl Iterator<Item = String> {
        fallbacks.iter().map(|fallback| excerpt(&fallback.text))
    }
    fn list(key: &str, texts: impl Iterator<Item = String>) -> Option<String> {
        let texts: Vec<_> = texts.collect();
        match texts.as_slice() {
            [] => None,
            [only] => Some(format!("{key} = {only}")),
            _ => Some(format!("{key} = [{}]", texts.join(", "))),
        }
    }
    let find = match &selector.find {
        Find::Here | Find::Computed => None,
        Find::Css(css) => list("css", texts(css)),
        Find::Xpath(paths) => list("xpath", texts(paths)),
        Find::JsonLd(types) => list("jsonld", types.iter().map(|name| excerpt(name))),
        Find::Js(names) => list("js", names.iter().map(|name| excerpt(name))),
        Find::Field(names) => list("field", names.iter().map(|name| excerpt(&name.written))),
        Find::First(choices) => list("first", choices.iter().map(describe)),
        Find::Meta(Meta::Url) => Some(r#"meta = "url""#.to_owned()),
        Find::Meta(Meta::ParentUrl) => Some(r#"meta = "parent_url""#.to_owned()),
        Find::Meta(Meta::FetchedAt) => Some(r#"meta = "fetched_at""#.to_owned()),
        Find::Meta(Meta::WindowStart) => Some(r#"meta = "window_start""#.to_owned()),
        Find::Meta(Meta::ContentHash) => Some(r#"meta = "content_hash""#.to_owned()),
        Find::Meta(Meta::Member) => Some(r#"meta = "member""#.to_owned()),
        Find::Meta(Meta::Carry { name, .. }) => Some(format!(r#"meta = "carry:{name}""#)),
        Find::Meta(Meta::Header(name)) => Some(format!(r#"meta = "header:{name}""#)),
    };
    let attr = selector.attr.as_ref().map(|name| format!("attr = {}", excerpt(name)));
    let expr = selector.expr.as_ref().map(|expr| format!("expr = {}", excerpt(&expr.text)));
    let steps =
        [find, attr, list("json", texts(&selector.json)), list("regex", texts(selector.regex.as_slice())), expr];
    format!("{{ {} }}", steps.into_iter().flatten().collect::<Vec<_>>().join(", "))
}
