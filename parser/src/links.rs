//! Where a real page leads. Every link is an absolute http(s) URL, and `next` comes first.

use creel_shared::project::{Page, Selector};
use creel_shared::reading::Link;
use creel_shared::response::{Request, Via};

use crate::select::{Item, Selection};

/// Fails with a reason where a selector found only what it could not read: to call that "no links"
/// would end a crawl early and let it pass as complete.
pub fn read(selection: &Selection, page: &Page, own_kind: usize) -> Result<Vec<Link>, String> {
    let mut links = Vec::new();
    let mut add = |key: &str, selector: &Selector, page: usize, via: Via, limit: usize| {
        let references = selection.references(selector);
        if let Some(Err(unreadable)) = references.first()
            && selector.map.is_none()
            && references.iter().all(Result::is_err)
        {
            return Err(format!("`{key}` cannot be read: {}", unreadable.refusal.detail));
        }
        let requests = references.iter().flatten().take(limit).filter_map(|item| request(selection, item));
        links.extend(requests.map(|request| Link::new(request, page, via)));
        Ok(())
    };
    if let Some(next) = &page.next {
        add("next", next, own_kind, Via::Next, 1)?;
    }
    for follow in &page.follow {
        add("follow", &follow.selector, follow.page, Via::Follow, usize::MAX)?;
    }
    Ok(links)
}

fn request(selection: &Selection, item: &Item) -> Option<Request> {
    let text = item.text();
    let reference = Some(text.trimmed()).filter(|text| !text.is_empty() && !text.starts_with('#'))?;
    let url = selection.body.resolve(reference).ok()?;
    matches!(url.scheme(), "http" | "https").then(|| Request::get(url))
}
