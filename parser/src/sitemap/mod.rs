//! A sitemap in, links out. It is read whole or not at all: half a list would pass for the removal of the rest.

mod xml;

use std::borrow::Cow;
use std::io::Read;

use creel_shared::coding::gunzip;
use creel_shared::payload::{GZIP_MAGIC, Payload};
use creel_shared::project::{Given, Source};
use creel_shared::reading::{Content, Link, Reading, Verdict};
use creel_shared::response::{Fetch, Request, Response, Via};
use creel_shared::text::excerpt;
use url::Url;

use crate::body::{Body, Loaded, unread};
use crate::format::Needs;
use crate::{encoding, links, verdict, wall};

#[derive(Default)]
struct Sitemap {
    is_index: bool,
    entries: Vec<Entry>,
}

struct Entry {
    location: String,
    lastmod: Option<String>,
}

pub fn read(source: &Source, kind: usize, fetch: &Fetch, response: &Response, payload: &Payload) -> Reading {
    // Only a response that is no sitemap is worth a tree.
    let wall = || {
        let (page, url) = (&source.pages[kind], fetch.final_url());
        let loaded = Loaded::new(page, Needs::default(), &response.headers, url, payload).ok()?;
        Body::parse(page, url, &loaded).html().and_then(|document| wall::recognise(document, fetch))
    };
    if let Some(reading) = verdict::of_status(response.status, wall) {
        return reading;
    }
    let bytes = payload.whole().map_err(unread);
    let sitemap = bytes.and_then(|bytes| parse(&inflate(&bytes, source.fetch.max_body)?));
    match sitemap.and_then(|sitemap| links_of(source, kind, fetch, sitemap)) {
        Ok(links) => Reading::Ok(Content { links, ..Content::default() }),
        Err(reason) => match wall().filter(wall::Wall::outranks_status) {
            Some(wall) => Reading::not_ok(wall.verdict, wall.reason),
            None => Reading::not_ok(Verdict::Unexpected, reason),
        },
    }
}

/// Goes by the bytes, since a `.gz` address is often served already inflated, and the reverse.
fn inflate(bytes: &[u8], max_body: u64) -> Result<Cow<'_, [u8]>, String> {
    if !bytes.starts_with(&GZIP_MAGIC) {
        return Ok(Cow::Borrowed(bytes));
    }
    let mut inflated = Vec::new();
    match gunzip(bytes).take(max_body.saturating_add(1)).read_to_end(&mut inflated) {
        Ok(size) if size as u64 > max_body => Err(format!("the sitemap inflates past `max_body`, {max_body} bytes")),
        Ok(_) => Ok(Cow::Owned(inflated)),
        Err(why) => Err(format!("the sitemap's gzip is damaged or cut short: {why}")),
    }
}

fn parse(bytes: &[u8]) -> Result<Sitemap, String> {
    let text = encoding::decode(bytes, encoding::of_xml_declaration(bytes)).text;
    match text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}') {
        "" => Err("the body is empty, not a sitemap".to_owned()),
        text if text.starts_with('<') => xml::parse(text),
        text => parse_list(text),
    }
}

fn parse_list(text: &str) -> Result<Sitemap, String> {
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let entry = |line: &str| match Url::parse(line).ok().and_then(links::for_the_web) {
        Some(_) => Ok(Entry { location: line.to_owned(), lastmod: None }),
        None => Err(format!("the body is not a sitemap: it is not XML, and the line {} is not a URL", excerpt(line))),
    };
    Ok(Sitemap { is_index: false, entries: lines.map(entry).collect::<Result<_, _>>()? })
}

fn links_of(source: &Source, kind: usize, fetch: &Fetch, sitemap: Sitemap) -> Result<Vec<Link>, String> {
    let (base, span) = (fetch.final_url(), fetch.span());
    let mut found = Vec::with_capacity(sitemap.entries.len());
    for Entry { location, lastmod } in sitemap.entries {
        let Some(url) = base.join(&location).ok().and_then(links::for_the_web) else {
            // One lost page is like any broken link, but a lost sitemap hides thousands.
            if sitemap.is_index {
                return Err(format!("the index lists {}, which is not an http(s) URL", excerpt(&location)));
            }
            continue;
        };
        let link = if sitemap.is_index {
            Some(Link::new(Request::get(url), kind, Via::Sitemap))
        } else {
            source.kind_of_entry(kind, &url).and_then(|kind| {
                Some(Link::new(
                    source.pages[kind].first_request(url, Given { span, ..Given::NONE })?,
                    kind,
                    Via::Follow,
                ))
            })
        };
        found.extend(link.map(|link| Link { lastmod, ..link }));
    }
    Ok(found)
}
