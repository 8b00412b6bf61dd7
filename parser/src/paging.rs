//! The next page of a kind, by `next` or `paginate`. It follows from this page's request and response alone.

use creel_shared::project::{Next, Page, Paginate, Paging, Selector};
use creel_shared::reading::Link;
use creel_shared::response::{Request, Via};
use creel_shared::text::excerpt;
use serde_json::Value as Json;
use url::Url;

use crate::item::Item;
use crate::select::{Scope, Selection};
use crate::{link_header, links};

/// `records` is how many the page holds, if its kind has anything that counts them.
pub fn next(selection: &Selection, page: &Page, kind: usize, records: Option<usize>) -> Result<Option<Link>, String> {
    let url = match (&page.next, &page.paginate) {
        (Some(Next::Selector(next)), _) => {
            selection.of_page(next, |page| links::first(selection, page, "next", next))?
        }
        (Some(Next::LinkHeader), _) => from_header(selection)?,
        (None, Some(paginate)) if records != Some(0) => paginated(selection, paginate, records.unwrap_or_default())?,
        (None, _) => None,
    };
    let Some(url) = url else { return Ok(None) };
    let (sent, carry) = (&selection.fetch.request, &selection.inherited.carry);
    // The body may hold the value of the link that led to the first page, which only that request remembers.
    let request = match sent.body {
        Some(_) => Request { url: Request::get(url).url, ..sent.clone() },
        None => page.request(url, None, carry).ok_or("the next page's body needs a value that no link gave")?,
    };
    Ok(Some(Link { carry: carry.clone(), ..Link::new(request, kind, Via::Next) }))
}

fn from_header(selection: &Selection) -> Result<Option<Url>, String> {
    let mut headers = selection.response.headers.iter().filter(|(name, _)| *name == "link");
    let Some(target) = headers.find_map(|(_, value)| link_header::next_target(value)) else { return Ok(None) };
    // A header is not part of the document, so `<base>` does not apply.
    let url = selection.fetch.final_url().join(target).ok().and_then(links::for_the_web);
    url.map(Some).ok_or_else(|| format!("the Link header's next page, {}, is not an http(s) URL", excerpt(target)))
}

/// Counts from the URL that was asked for, since a redirect may drop or rename the parameter.
fn paginated(selection: &Selection, paginate: &Paginate, records: usize) -> Result<Option<Url>, String> {
    let url = &selection.fetch.request.url;
    let position = paginate.position(url);
    let advance = |first: u64, step: usize| {
        let current = position.as_deref().map_or(Some(first), |text| text.parse().ok());
        current.and_then(|current| current.checked_add(step as u64)).map(|next| next.to_string()).ok_or_else(|| {
            let found = excerpt(position.as_deref().unwrap_or_default());
            format!("`paginate` cannot count on from {found}, the URL's `{}`", paginate.param)
        })
    };
    let next = match &paginate.by {
        Paging::Page { first } => Some(advance(*first, 1)?),
        Paging::Offset { first } => Some(advance(*first, records)?),
        Paging::Cursor(selector) => (selection.of_page(selector, |page| cursor(selection, page, selector))?)
            .filter(|cursor| position.as_ref() != Some(cursor)),
    };
    Ok(next.map(|next| paginate.at(url.clone(), &next)))
}

fn cursor(selection: &Selection, page: &Scope, selector: &Selector) -> Result<Option<String>, String> {
    let Some(found) = selection.mapped_value(page, selector) else { return Ok(None) };
    let item = found.map_err(|unreadable| format!("`cursor` cannot be read: {}", unreadable.refusal.detail))?;
    let text = item.text().trimmed().to_owned();
    match &item {
        Item::Json(value) if **value == Json::Bool(false) || text == "[]" || text == "{}" => Ok(None),
        Item::Json(value) if !value.is_string() && !value.is_number() => {
            Err(format!("`cursor` found {}, which is not a text or a number; narrow `json`", excerpt(&text)))
        }
        _ => Ok(Some(text).filter(|text| !text.is_empty())),
    }
}
