//! Decides what a response is. Only a real page gives links and rows, and what the source says about its
//! pages outranks what is built in.

use std::sync::Arc;

use creel_shared::drops::FileNote;
use creel_shared::payload::Payload;
use creel_shared::project::{Follow, PageFormat, Ruling, Selector, Table};
use creel_shared::reading::{Content, Inherited, Reading, Verdict};
use creel_shared::response::{Fetch, Response, Via};

use crate::describe::describe;
use crate::kind::{Draft, Kind};
use crate::records::trailer;
use crate::select::Selection;
use crate::wall::{self, Wall};
use crate::{binary, jsonld, on};

pub fn read(kind: &Arc<Kind>, fetch: &Fetch, response: &Response, payload: &Payload, inherited: &Inherited) -> Reading {
    match fetch.notes.file.as_deref() {
        Some(FileNote::NoMatch) => return Reading::not_ok(Verdict::Gone, "no file matches"),
        Some(FileNote::NothingNew | FileNote::Touched(_)) => return Reading::Ok(Content::default()),
        Some(FileNote::Read(_)) | None => {}
    }
    let by_status = || {
        (response.status == 204 && kind.page().format != Some(PageFormat::Binary))
            .then(|| Reading::Ok(kind.no_content()))
            .or_else(|| gone(response.status))
    };
    if let Some(reading) = by_status().filter(|_| !kind.page().has_rule_for(response.status)) {
        return reading;
    }
    let judged = kind.select(fetch, payload, inherited, |selection| {
        match by_rule(kind, selection).or_else(by_status).unwrap_or_else(|| judge(kind, selection)) {
            Reading::Ok(content) => Reading::Ok(Content { is_of_its_moment: selection.has_read_moment(), ..content }),
            not_ok => not_ok,
        }
    });
    judged.unwrap_or_else(|why| Reading::not_ok(Verdict::Failed, why))
}

fn by_rule(kind: &Arc<Kind>, selection: &Selection) -> Option<Reading> {
    let (rule, reason) = on::first(kind.page(), selection)?;
    let verdict = match rule.verdict {
        Ruling::Ok => return Some(read_ruled_page(kind, selection, &reason)),
        Ruling::Blocked => Verdict::Blocked,
        Ruling::Unexpected => Verdict::Unexpected,
        Ruling::Gone => Verdict::Gone,
        Ruling::Failed => Verdict::Failed,
    };
    Some(Reading::not_ok(verdict, reason))
}

/// A rule cannot make a body readable, and to call such a one empty would remove rows.
fn read_ruled_page(kind: &Arc<Kind>, selection: &Selection, reason: &str) -> Reading {
    let misfit = selection.body.misfit(kind.needs);
    if kind.page().empty_if.as_ref().is_some_and(|empty_if| selection.finds(empty_if)) {
        return read_empty_page(kind, selection, misfit.is_none());
    }
    if selection.body.is_blank() {
        return Reading::Ok(kind.no_content());
    }
    let content = misfit.map_or_else(|| kind.content(selection, kind.draft(selection)?), Err);
    content.map_or_else(|why| Reading::not_ok(Verdict::Unexpected, format!("{reason}; but {why}")), Reading::Ok)
}

fn judge(kind: &Arc<Kind>, selection: &Selection) -> Reading {
    let (page, body, status) = (kind.page(), selection.body, selection.response.status);
    let matched = |key: &str, selector: &Option<Selector>| {
        let selector = selector.as_ref().filter(|selector| selection.finds(selector))?;
        Some(format!("`{key}` matched: {}", describe(selector)))
    };
    if let Some(reason) = matched("blocked_if", &page.blocked_if) {
        return Reading::not_ok(Verdict::Blocked, reason);
    }
    // A server in trouble knows nothing about what is gone.
    if let Some(reason) = matched("gone_if", &page.gone_if).filter(|_| status < 500 && status != 429) {
        return Reading::not_ok(Verdict::Gone, reason);
    }
    let wall = || body.html().and_then(|document| wall::recognise(document, selection.fetch));
    if let Some(reading) = of_status(status, wall) {
        return reading;
    }
    if let Some(reason) = trailer::lack(body) {
        return Reading::not_ok(Verdict::Unexpected, reason);
    }
    let misfit = match body.format() {
        Some(PageFormat::Binary) => binary::misfit(selection, kind.needs),
        _ => body.misfit(kind.needs),
    };
    if matched("empty_if", &page.empty_if).is_some() {
        return read_empty_page(kind, selection, misfit.is_none());
    }
    // Under `paginate` an empty page is the end. With `next`, the site has said that there is more.
    if selection.fetch.via == Via::Next && page.next.is_some() && body.is_blank() {
        return Reading::not_ok(Verdict::Unexpected, "the body is empty, though a `next` link led here");
    }
    match (misfit, &page.expect) {
        (Some(misfit), _) => {
            // A web page says nothing sure about a file or an API's record, and `gone` can remove rows.
            let wall = wall().filter(|wall| wall.verdict != Verdict::Gone);
            wall.map_or_else(|| Reading::not_ok(Verdict::Unexpected, misfit), reading_of)
        }
        (None, Some(expect)) if selection.finds(expect) => read_page(kind, selection, None, None),
        (None, expect) => {
            let missed = expect.as_ref().map(|expect| format!("`expect` found nothing: {}", describe(expect)));
            read_page(kind, selection, wall().filter(|_| !jsonld::carries_content(body.jsonld())), missed)
        }
    }
}

/// Rows are read before the verdict is settled, because they can clear a page of a weak suspicion.
fn read_page(kind: &Arc<Kind>, selection: &Selection, wall: Option<Wall>, missed: Option<String>) -> Reading {
    let draft = kind.draft(selection);
    if let Some(wall) = wall.filter(|wall| !draft.as_ref().is_ok_and(|draft| clears(wall, kind, selection, draft))) {
        return reading_of(wall);
    }
    let content = draft.and_then(|draft| missed.map_or_else(|| kind.content(selection, draft), Err));
    content.map_or_else(|reason| Reading::not_ok(Verdict::Unexpected, reason), Reading::Ok)
}

fn clears(wall: &Wall, kind: &Kind, selection: &Selection, draft: &Draft) -> bool {
    let is_found = |selector: &Selector| wall.is_cleared_by_match(selector) && selection.finds(selector);
    let by_table = |(table, has_row): (&Table, bool)| {
        has_row && wall.is_cleared_by_row(table)
            || !table.rows.is_given() && table.columns.iter().any(|column| is_found(&column.selector))
    };
    let by_links = |follow: &Follow| follow.rows.selectors().next().or(follow.selector.as_ref()).is_some_and(is_found);
    kind.tables_of(draft).any(by_table) || kind.page().follow.iter().any(by_links)
}

/// Many sites keep their "no results" in every page and only hide it, so rows and links outrank it.
fn read_empty_page(kind: &Arc<Kind>, selection: &Selection, is_readable: bool) -> Reading {
    let empty = || Content { is_declared_empty: true, ..kind.no_content() };
    let draft = match is_readable.then(|| kind.draft(selection)) {
        Some(Ok(draft)) => draft,
        // A half-written file is not an empty one.
        Some(Err(reason)) if kind.page().trailer.is_some() => return Reading::not_ok(Verdict::Unexpected, reason),
        _ => return Reading::Ok(empty()),
    };
    let has_rows = kind.lists_rows(&draft, selection);
    match kind.content(selection, draft) {
        Ok(content) if has_rows || content.links.iter().any(|link| link.via == Via::Follow) => Reading::Ok(content),
        // The site may still say that there is more, as an API does past a page that its filter emptied.
        Ok(Content { links, digest, .. }) if kind.page().paginate.is_none() => {
            Reading::Ok(Content { links, digest: digest.filter(|_| kind.page().submission().is_some()), ..empty() })
        }
        Err(reason) if has_rows => Reading::not_ok(Verdict::Unexpected, reason),
        _ => Reading::Ok(empty()),
    }
}

fn reading_of(wall: Wall) -> Reading {
    Reading::not_ok(wall.verdict, wall.reason)
}

/// The reading of a response whose status says that it is not the page.
pub fn of_status(status: u16, wall: impl FnOnce() -> Option<Wall>) -> Option<Reading> {
    // No range was asked for, so a 206 is a page with parts missing.
    if (200..300).contains(&status) && status != 206 {
        return None;
    }
    Some(gone(status).unwrap_or_else(|| match wall().filter(Wall::outranks_status) {
        Some(wall) => Reading::not_ok(Verdict::Blocked, format!("HTTP {status}: {}", wall.reason)),
        None if status == 403 => Reading::not_ok(Verdict::Blocked, "HTTP 403"),
        None => Reading::not_ok(Verdict::Failed, format!("HTTP {status}")),
    }))
}

fn gone(status: u16) -> Option<Reading> {
    matches!(status, 404 | 410).then(|| Reading::not_ok(Verdict::Gone, format!("HTTP {status}")))
}
