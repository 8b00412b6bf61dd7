//! Which of a kind's `on` rules a response meets first.

use creel_shared::project::{Page, Rule, Selector};

use crate::body::Body;
use crate::describe::describe;
use crate::select::Selection;

/// The rule, and a reason that names it.
pub fn first<'a>(page: &'a Page, selection: &Selection) -> Option<(&'a Rule, String)> {
    let status = selection.response.status;
    let matches = |rule: &Rule| rule.covers(status) && rule.when.as_ref().is_none_or(|when| finds(selection, when));
    let (number, rule) = (1..).zip(&page.on).find(|(_, rule)| matches(rule))?;
    let when = rule.when.as_ref().map(|when| format!(", {}", describe(when))).unwrap_or_default();
    Some((rule, format!("`on` rule {number} matched: HTTP {status}{when}")))
}

/// An API that serves files still words its refusals in JSON, whatever `format` says.
fn finds(selection: &Selection, when: &Selector) -> bool {
    let Selection { fetch, body, .. } = selection;
    selection.finds(when)
        || body.as_notice().is_some_and(|notice| {
            let notice = Body::parse(body.page, fetch.final_url(), &notice);
            selection.of_body(&notice).finds(when)
        })
}
