//! The next page of a kind, by `next` or `paginate`. It follows from this page's request and response alone.

use creel_shared::project::{Given, Next, Page, Paginate, Paging, Selector, Slot};
use creel_shared::reading::Link;
use creel_shared::response::{Request, Via};
use creel_shared::text::excerpt;
use serde_json::Value as Json;
use url::Url;

use crate::item::Item;
use crate::select::{Scope, Selection};
use crate::{form, link_header, links};

/// `records` is how many the page holds, if its kind has anything that counts them.
pub fn next(selection: &Selection, page: &Page, kind: usize, records: Option<usize>) -> Result<Option<Link>, String> {
    let at = |url: Option<Url>| url.map(|url| request_at(selection, page, url)).transpose();
    let request = match (&page.next, &page.paginate) {
        (Some(Next::Selector(next)), _) => {
            at(selection.of_page(next, |page| links::first(selection, page, "next", next))?)?
        }
        (Some(Next::LinkHeader), _) => at(from_header(selection)?)?,
        (Some(Next::Form(submission)), _) => form::next(selection, submission, records)?,
        (None, Some(paginate)) if records != Some(0) => {
            paginated(selection, page, paginate, records.unwrap_or_default())?
        }
        (None, _) => None,
    };
    Ok(request.map(|request| Link { carry: selection.inherited.carry.clone(), ..Link::new(request, kind, Via::Next) }))
}

/// The body may hold the value of the link that led to the first page, which only that request remembers.
fn request_at(selection: &Selection, page: &Page, url: Url) -> Result<Request, String> {
    let sent = &selection.fetch.request;
    if sent.body.is_some() {
        return Ok(Request { url: Request::get(url).url, ..sent.clone() });
    }
    let request =
        page.request(url, Given { value: None, carry: &selection.inherited.carry, span: selection.fetch.span() });
    request.ok_or_else(|| "the next page's body needs a value that no link gave".to_owned())
}

fn from_header(selection: &Selection) -> Result<Option<Url>, String> {
    let mut headers = selection.response.headers.iter().filter(|(name, _)| *name == "link");
    let Some(target) = headers.find_map(|(_, value)| link_header::next_target(value)) else { return Ok(None) };
    // A header is not part of the document, so `<base>` does not apply.
    let url = selection.fetch.final_url().join(target).ok().and_then(links::for_the_web);
    url.map(Some).ok_or_else(|| format!("the Link header's next page, {}, is not an http(s) URL", excerpt(target)))
}

/// Counts from what was asked for, since a redirect may drop or rename the parameter.
fn paginated(
    selection: &Selection,
    page: &Page,
    paginate: &Paginate,
    records: usize,
) -> Result<Option<Request>, String> {
    let (slot, sent) = (&paginate.slot, || request_at(selection, page, selection.fetch.request.url.clone()));
    let advance = |first: u64, step: usize| {
        let sent = sent()?;
        let next = slot.count(&sent)?.unwrap_or(first).checked_add(step as u64);
        Ok::<_, String>(slot.set_count(sent, next.ok_or("`paginate` cannot count any higher")?))
    };
    let next = match &paginate.by {
        Paging::Page { first } => advance(*first, 1)?,
        Paging::Offset { first } => advance(*first, records)?,
        Paging::Cursor(selector) => {
            match selection.of_page(selector, |page| cursor(selection, page, selector, slot))? {
                Some(cursor) if slot.get(&selection.fetch.request).as_ref() != Some(&cursor) => {
                    slot.set(sent()?, &cursor)
                }
                _ => return Ok(None),
            }
        }
    };
    next.map(Some).ok_or_else(|| "the body of this page's request has no place for `paginate.pointer`".to_owned())
}

/// For a JSON body it is whatever was read, and for any other place a text.
fn cursor(selection: &Selection, page: &Scope, selector: &Selector, slot: &Slot) -> Result<Option<Json>, String> {
    let Some(found) = selection.mapped_value(page, selector) else { return Ok(None) };
    let item = found.map_err(|unreadable| format!("`cursor` cannot be read: {}", unreadable.refusal.detail))?;
    let text = item.text().trimmed().to_owned();
    match &item {
        Item::Json(value) if **value == Json::Bool(false) || text == "[]" || text == "{}" => Ok(None),
        Item::Json(value) if matches!(slot, Slot::Pointer(_)) && !value.is_boolean() => Ok(Some(Json::clone(value))),
        Item::Json(value) if !value.is_string() && !value.is_number() => {
            Err(format!("`cursor` found {}, which is not a text or a number; narrow `json`", excerpt(&text)))
        }
        _ => Ok((!text.is_empty()).then(|| text.into())),
    }
}
