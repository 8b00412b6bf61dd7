//! Where a real page leads. Every link is an absolute http(s) URL with no user or password, and the next page
//! comes first. Only a page that is itself a file may also lead to files.
//!
//! A link that should be there and cannot be made fails the page with a reason: to call that "no link" would end a
//! crawl early and let it pass as complete.

use std::collections::HashSet;
use std::ops::ControlFlow::{Break, Continue};

use creel_shared::project::{Follow, Given, Page, Part, Selector, Source, Template, percent_encode};
use creel_shared::reading::{Carry, Link, Reason};
use creel_shared::response::Via;
use creel_shared::secret::url_with_placeholders;
use creel_shared::text::excerpt;
use url::{Position, Url};

use crate::carry;
use crate::item::Match;
use crate::rows::Survey;
use crate::select::{Scope, Selection};

/// For one `follow` on a page. A file of records is the user's own list, and may have any number.
const MAX_LINKS: usize = 1_000_000;
/// A long `base` or a carried value is in every link, so their size is not bounded by the page's.
const MAX_LINK_BYTES: usize = 256 << 20;

/// The links of one `follow`.
pub struct Followed {
    pub links: Vec<Link>,
    /// How many items the page lists: the rows, else the different values found.
    pub matches: usize,
}

pub fn follow(source: &Source, selection: &Selection, follow: &Follow) -> Result<Followed, String> {
    let target = &source.pages[follow.page];
    let (mut links, mut values, mut bytes) = (Vec::new(), HashSet::new(), 0);
    let is_limited = !selection.body.has_records();
    let too_many = || format!("`follow` finds more than {MAX_LINKS} links, or {} MiB of them", MAX_LINK_BYTES >> 20);
    let mut add_links = |row: &Scope| {
        let found: Vec<Option<String>> = match &follow.selector {
            Some(selector) => {
                let references = selection.references(row, selector, follow.url.is_some());
                texts("follow", selector, &references)?.into_iter().map(Some).collect()
            }
            None => vec![None],
        };
        let carry = if found.is_empty() { Carry::new() } else { carry::read(selection, row, &follow.carry)? };
        if is_limited && links.len() + found.len() > MAX_LINKS {
            return Err(too_many());
        }
        let carried: usize = carry.values().map(String::len).sum();
        for value in found {
            let link = link(selection, follow, target, value.as_deref(), &carry)?;
            bytes += link.as_ref().map_or(0, |link| link.request.url.as_str().len() + carried);
            if is_limited && bytes > MAX_LINK_BYTES {
                return Err(too_many());
            }
            links.extend(link);
            values.insert(value);
        }
        Ok(())
    };
    let carried = follow.carry.values().map(|selector| (selector, false));
    let selectors = follow.selector.iter().map(|selector| (selector, true)).chain(carried).collect();
    let survey =
        Survey { rows: &follow.rows, selectors, is_table: false, is_private: source.has_masks(), takes_short: false };
    let (mut result, mut unreadable, mut has_row) = (Ok(()), None, false);
    let rows = survey.each_row(selection, &mut |row| {
        has_row |= row.is_ok();
        match row.map_err(|unreadable| unreadable.refusal) {
            Ok(row) => result = add_links(row),
            Err(refusal) if refusal.reason == Reason::BadRecord => result = Err(cannot_read("follow", &refusal.detail)),
            // A `map` chooses among the rows, and of several scripts only one need be JSON.
            Err(refusal) if refusal.reason != Reason::Unmapped => drop(unreadable.get_or_insert(refusal.detail)),
            Err(_) => {}
        }
        if result.is_ok() { Continue(()) } else { Break(()) }
    })?;
    result.and(unreadable.filter(|_| !has_row).map_or(Ok(()), |detail| Err(cannot_read("follow", &detail))))?;
    Ok(Followed { links, matches: if follow.rows.is_given() { rows } else { values.len() } })
}

fn cannot_read(key: &str, detail: &str) -> String {
    format!("`{key}` cannot be read: {detail}")
}

/// The URL of the first match. Nothing, if there is none or it is a disabled link.
pub fn first(selection: &Selection, page: &Scope, key: &str, selector: &Selector) -> Result<Option<Url>, String> {
    let references = selection.references(page, selector, false);
    check_readable(key, selector, &references)?;
    let Some(item) = references.iter().flatten().next() else { return Ok(None) };
    let text = item.text();
    let reference = text.trimmed();
    if reference.is_empty() || reference.starts_with('#') {
        return Ok(None);
    }
    let cause = match selection.body.resolve(reference) {
        Ok(url) if url.scheme() == "javascript" && does_nothing(&url[Position::BeforePath..]) => return Ok(None),
        Ok(url) if url.scheme() == "javascript" => "is a script, and scripts are not run".to_owned(),
        Ok(url) => match from_page(selection, url) {
            Some(url) => return Ok(Some(url)),
            None => "is not an http(s) URL".to_owned(),
        },
        Err(why) => format!("is not a URL: {why}"),
    };
    Err(format!("`{key}` found {}, which {cause}", excerpt(reference)))
}

/// Whether a `javascript:` link is one of the usual ways to disable a link.
fn does_nothing(script: &str) -> bool {
    let script = script.replace("%20", "").replace([' ', '(', ')', '\'', '"'], "").to_ascii_lowercase();
    script.split(';').all(|statement| {
        let value = ["void", "return"].iter().find_map(|word| statement.strip_prefix(word)).unwrap_or(statement);
        matches!(value, "" | "0" | "false" | "null" | "undefined" | "//" | "#" | "{}")
    })
}

/// A scraped URL, if it is one that can be requested.
pub fn for_the_web(mut url: Url) -> Option<Url> {
    // A URL is stored and logged.
    let is_bare = url.set_username("").and(url.set_password(None)).is_ok();
    (is_bare && matches!(url.scheme(), "http" | "https")).then_some(url)
}

pub fn from_page(selection: &Selection, url: Url) -> Option<Url> {
    let is_among_files = url.scheme() == "file" && selection.fetch.request.url.scheme() == "file";
    if is_among_files { Some(url) } else { for_the_web(url) }
}

fn resolve(selection: &Selection, reference: &str) -> Option<Url> {
    let reference = Some(reference).filter(|text| !text.is_empty() && !text.starts_with('#'))?;
    from_page(selection, selection.body.resolve(reference).ok()?)
}

pub fn check_readable(key: &str, selector: &Selector, matches: &[Match]) -> Result<(), String> {
    match matches.first() {
        Some(Err(unreadable)) if selector.map.is_none() && matches.iter().all(Result::is_err) => {
            Err(cannot_read(key, &unreadable.refusal.detail))
        }
        _ => Ok(()),
    }
}

fn texts(key: &str, selector: &Selector, matches: &[Match]) -> Result<Vec<String>, String> {
    check_readable(key, selector, matches)?;
    let texts = matches.iter().flatten().map(|item| item.text().trimmed().to_owned());
    Ok(texts.filter(|text| !text.is_empty()).collect())
}

fn link(
    selection: &Selection,
    follow: &Follow,
    target: &Page,
    value: Option<&str>,
    carry: &Carry,
) -> Result<Option<Link>, String> {
    let url = match &follow.url {
        Some(template) => Some(build(selection, template, value, carry)?),
        None => value.and_then(|reference| resolve(selection, reference)),
    };
    let Some(url) = url else { return Ok(None) };
    let request = target.first_request(url, Given { value, carry, span: selection.fetch.span() }).ok_or_else(|| {
        let parts = target.body.as_ref().map(|body| body.template.parts()).unwrap_or_default();
        lacking(&format!("the body of pages.{}", target.name), parts, value, carry)
    })?;
    Ok(Some(Link { carry: carry.clone(), ..Link::new(request, follow.page, Via::Follow) }))
}

fn build(selection: &Selection, template: &Template, value: Option<&str>, carry: &Carry) -> Result<Url, String> {
    let mut known = selection.inherited.carry.clone();
    known.extend(carry.clone());
    let encode = |value: &str, before: &str| if before.is_empty() { value.to_owned() } else { percent_encode(value) };
    let given = Given { value, carry: &known, span: selection.fetch.span() };
    let text = template.fill(given, encode).ok_or_else(|| lacking("`url`", template.parts(), value, &known))?;
    let absolute = template.has_secrets().then(|| url_with_placeholders(&text).ok()).flatten();
    let url = absolute.or_else(|| selection.body.resolve(&text).ok()).and_then(|url| from_page(selection, url));
    url.ok_or_else(|| format!("the `url` of a `follow` gave {}, which is not an http(s) URL", excerpt(&text)))
}

fn lacking(what: &str, parts: &[Part], value: Option<&str>, carry: &Carry) -> String {
    let name = parts.iter().find_map(|part| match part {
        Part::Carry(name) if !carry.contains_key(name) => Some(format!("carry:{name}")),
        _ => None,
    });
    let link = value.map_or("a `follow` link".to_owned(), |value| format!("the `follow` link {}", excerpt(value)));
    let name = name.unwrap_or_else(|| "value".to_owned());
    format!("{what} needs ${{{name}}}, and {link} has none; mend the selector, or leave such items out of `rows`")
}
