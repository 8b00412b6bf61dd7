//! Which kind of page a sample is, when nobody has said. A tie is an error, never a choice.

use std::ops::ControlFlow::{Break, Continue};

use creel_shared::project::{Page, Source};
use creel_shared::reading::{Content, Inherited, Reading, Record, Verdict};
use creel_shared::response::{Request, Via};
use creel_shared::secret::shown;
use url::Url;

use super::bench::Bench;
use crate::sample::Sample;

/// Enough records to tell which columns a file has.
const RECORDS_JUDGED: usize = 200;

#[derive(Clone, Copy)]
pub struct Choice<'a> {
    pub page: &'a Page,
    /// Why it was taken, unless there was no choice to make.
    pub why: Option<&'static str>,
}

/// The kind that the source itself gives to this URL, or its only one.
pub fn declared<'a>(source: &'a Source, url: Option<&Url>) -> Option<Choice<'a>> {
    if let [page] = source.pages.as_slice() {
        return Some(Choice { page, why: None });
    }
    let url = &Request::get(url?.clone()).url;
    let mut starts = source.starts().filter(|start| start.via == Via::Start);
    let started = (source.pages.iter().find(|page| page.start.iter().any(|start| start.sample() == url)))
        .or_else(|| source.pages.get(starts.find(|start| shown(&start.request.url) == shown(url))?.page));
    let matched = || source.pages.iter().find(|page| is_matched(page, url));
    (started.map(|page| Choice { page, why: Some("the URL is one of its start URLs") }))
        .or_else(|| matched().map(|page| Choice { page, why: Some("the URL fits its `match`") }))
}

fn is_matched(page: &Page, url: &Url) -> bool {
    page.url_match.as_ref().is_some_and(|pattern| pattern.is_match(url.as_str()))
}

/// In rising rank, field by field.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    meets_expect: bool,
    gives_rows_or_links: bool,
    finds_anything: bool,
    /// Selectors that found something, less the required ones that did not.
    balance: isize,
    /// It is a wall or an error, which explains why nothing fits.
    is_judged: bool,
    is_named: bool,
}

/// The kind whose selectors the sample fits best. The error asks which it is.
pub fn evident<'a>(bench: &'a Bench, sample: &Sample, inherited: &Inherited) -> Result<Choice<'a>, String> {
    let (source, url) = (&bench.source, sample.fetch.final_url());
    let file = url.path_segments().and_then(|mut parts| parts.next_back()).unwrap_or_default().to_lowercase();
    let judge = |page: &Page| {
        let fit = match bench.read(sample, page, inherited) {
            Reading::Ok(content) => fit(source, page, &content),
            Reading::NotOk { verdict, .. } => Fit { is_judged: verdict != Verdict::Unexpected, ..Fit::default() },
        };
        Fit { is_named: file.starts_with(&page.name) || is_matched(page, url), ..fit }
    };
    let mut fits: Vec<(Fit, &Page)> = source.pages.iter().map(|page| (judge(page), page)).collect();
    let best = fits.iter().map(|(fit, _)| *fit).max().unwrap_or_default();
    fits.retain(|(fit, _)| *fit == best);
    let names = fits.iter().map(|(_, page)| page.name.as_str()).collect::<Vec<_>>().join(", ");
    let (page, why) = match (fits.as_slice(), best) {
        ([(_, page), ..], Fit { is_judged: true, .. }) => (page, "no kind reads it"),
        _ if best == Fit::default() => return Err(format!("it fits none of the page kinds, which are {names}")),
        ([(_, page)], Fit { meets_expect: true, .. }) => (page, "its `expect` holds"),
        ([(_, page)], Fit { finds_anything: true, .. }) => (page, "its selectors fit best"),
        ([(_, page)], _) => (page, "the name suggests it"),
        _ => return Err(format!("it fits these page kinds equally: {names}")),
    };
    Ok(Choice { page, why: Some(why) })
}

fn fit(source: &Source, page: &Page, content: &Content) -> Fit {
    let follows = page
        .follow
        .iter()
        .filter(|follow| content.links.iter().any(|link| link.via == Via::Follow && link.page == follow.page));
    // `paginate` makes its link up, so only `next` tells of the page.
    let has_next = page.next.is_some() && content.links.iter().any(|link| link.via == Via::Next);
    let (mut found, mut missed) = (follows.count() + usize::from(has_next || content.is_declared_empty), 0);
    let mut gives_rows_or_links = found > 0;
    for read in &content.tables {
        let columns = &source.tables[read.table].columns;
        let (mut is_found, mut has_row, mut left) = (vec![false; columns.len()], false, RECORDS_JUDGED);
        // A file that can no longer be read is reported when its rows are shown.
        let _ = read.records.for_each(|record| {
            has_row |= matches!(record, Record::Row(_));
            for (place, is_found) in is_found.iter_mut().enumerate() {
                *is_found |= match record {
                    Record::Row(row) => row.cells[place].is_some() && columns[place].default.is_none(),
                    Record::Rejected(reject) => reject.found[place].is_some(),
                };
            }
            left -= 1;
            if left == 0 { Break(()) } else { Continue(()) }
        });
        let of_body = || columns.iter().zip(&is_found).filter(|(column, _)| column.selector.reads_body());
        let columns_found = of_body().filter(|(_, is_found)| **is_found).count();
        gives_rows_or_links |= has_row && columns_found > 0;
        found += columns_found;
        missed += of_body().filter(|(column, is_found)| column.is_required() && !**is_found).count();
    }
    Fit {
        meets_expect: page.expect.is_some() && !content.is_declared_empty,
        gives_rows_or_links,
        finds_anything: found > 0,
        balance: if found > 0 { found.cast_signed() - missed.cast_signed() } else { 0 },
        ..Fit::default()
    }
}
