//! How a JSON API leads to its later pages, where the members around its records, or its URL, make that evident.

use serde_json::Value as Json;
use url::Url;

use super::json;
use super::names::words;
use super::next::{Pager, Paging};
use super::plan::{Later, quoted, step};

const MOST_MEMBERS: usize = 100;
const MOST_DEPTH: usize = 4;

/// Names are compared in lower case and without punctuation.
const PAGES: &[&str] = &["page", "currentpage", "pagenumber", "pagenum", "pageno", "pageindex"];
const OFFSETS: &[&str] = &["offset", "skip", "startat"];
const PAGE_COUNTS: &[&str] = &["pages", "totalpages", "pagecount", "lastpage", "numpages", "nbpages"];
const TOTALS: &[&str] = &["total", "totalcount", "totalitems", "totalresults", "totalrecords", "count", "numfound"];
const PROMISES: &[&str] = &["hasmore", "hasnext", "hasnextpage", "more"];
/// A member that holds the next request's parameter, with that parameter.
const CURSORS: &[(&str, &str)] = &[
    ("nextPageToken", "pageToken"),
    ("next_page_token", "page_token"),
    ("nextToken", "nextToken"),
    ("next_token", "next_token"),
    ("nextCursor", "cursor"),
    ("next_cursor", "cursor"),
    ("cursor", "cursor"),
    ("after", "after"),
    ("nextPage", "page"),
    ("next_page", "page"),
    ("nextOffset", "offset"),
    ("next_offset", "offset"),
];

/// A value outside the records.
struct Member<'a> {
    path: String,
    name: &'a str,
    value: &'a Json,
}

/// `count` is how many records this page has.
pub fn paging(root: &Json, count: usize, pager: &Pager) -> Paging {
    let mut members = Vec::new();
    gather(root, "$".to_owned(), "", 0, &mut members);
    let links = members.iter().filter_map(|member| {
        let target = member.value.as_str().filter(|text| ["http", "/", "?"].iter().any(|it| text.starts_with(it)))?;
        words(&member.path).contains(&"next".to_owned()).then(|| (step("json", &member.path), target.to_owned()))
    });
    let mut paging = pager.choose(links);
    if paging.later.is_some() || paging.note.is_some() {
        return paging;
    }
    let number = |names: &[&str]| {
        members.iter().filter(|it| is_among(it.name, names)).find_map(|it| Some((it.name, it.value.as_u64()?)))
    };
    let promise = members.iter().filter(|it| is_among(it.name, PROMISES)).find_map(|it| it.value.as_bool());
    let has_more = promise
        .or_else(|| number(PAGE_COUNTS).map(|(_, pages)| pages > 1))
        .unwrap_or_else(|| number(TOTALS).is_some_and(|(_, total)| total > count as u64));
    let counted = |kind: &str, names: &[&str], usual: u64| {
        let of_envelope = number(names).filter(|_| has_more).map(|(name, first)| match name {
            _ if plain(name) == "currentpage" => ("page".to_owned(), first),
            _ => (name.to_owned(), first),
        });
        let (param, first) = in_url(pager.url, names).map(|param| (param, usual)).or(of_envelope)?;
        let first = if first == usual { String::new() } else { format!(", first = {first}") };
        Some(format!("kind = \"{kind}\", param = {}{first}", quoted(&param)))
    };
    let paginate = cursor(&members).or_else(|| counted("page", PAGES, 1)).or_else(|| counted("offset", OFFSETS, 0));
    paging.later = paginate.map(Later::Paginate);
    paging.note = (has_more && paging.later.is_none())
        .then_some("The answer says that there are more records, but not how to ask for them. Add `paginate`.");
    paging
}

fn cursor(members: &[Member]) -> Option<String> {
    let is_given = |value: &Json| value.is_number() || value.as_str().is_some_and(|text| !text.is_empty());
    CURSORS.iter().find_map(|(name, param)| {
        let member = members.iter().find(|member| member.name == *name && is_given(member.value))?;
        Some(format!("kind = \"cursor\", param = \"{param}\", cursor = {{ {} }}", step("json", &member.path)))
    })
}

fn in_url(url: &Url, names: &[&str]) -> Option<String> {
    let mut pairs = url.query_pairs();
    pairs.find(|(name, value)| is_among(name, names) && value.parse::<u64>().is_ok()).map(|(name, _)| name.into_owned())
}

fn plain(name: &str) -> String {
    words(name).concat()
}

fn is_among(name: &str, names: &[&str]) -> bool {
    names.contains(&plain(name).as_str())
}

fn gather<'a>(value: &'a Json, path: String, name: &'a str, depth: usize, members: &mut Vec<Member<'a>>) {
    match value {
        Json::Object(inner) if depth < MOST_DEPTH => {
            for (name, value) in inner.iter().take(MOST_MEMBERS) {
                gather(value, json::child(&path, name), name, depth + 1, members);
            }
        }
        Json::Object(_) | Json::Array(_) => {}
        value => members.push(Member { path, name, value }),
    }
}
