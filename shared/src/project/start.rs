//! The URLs that a run begins with: `start`, `sitemap` and `start_file`. Each is http(s) and has no user or password.

use std::collections::HashSet;
use std::path::Path;

use jiff::SignedDuration;
use jiff::tz::TimeZone;
use serde::Serialize;
use url::Url;

use super::problem::Place;
use super::query::percent_encode;
use super::template::{Given, Template};
use super::toml_file::Node;
use crate::archive::ContentHash;
use crate::secret::url_with_placeholders;
use crate::text::{counted, excerpt};
use crate::window::Span;

/// The wrong file would otherwise give a problem for each of its lines.
const BAD_LINES_SHOWN: usize = 10;

/// A list of URLs, all checked. It is kept as one text, because a million parsed URLs take several times the room.
#[derive(Debug)]
pub struct StartFile {
    /// Relative to the project.
    pub path: String,
    text: String,
    /// The first URL on each origin.
    samples: Vec<Url>,
}

impl StartFile {
    pub(super) fn read(node: &Node, project: &Path) -> Option<Self> {
        let path = node.text()?.trim();
        let bytes = match std::fs::read(project.join(path)) {
            Ok(bytes) => bytes,
            Err(error) => return node.fail(format!("cannot read {}: {error}", excerpt(path))),
        };
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        // Spreadsheets on a Mac end lines with CR alone.
        let text = if text.contains('\n') { text.into_owned() } else { text.replace('\r', "\n") };
        let (mut samples, mut origins, mut bad_lines) = (Vec::new(), HashSet::new(), 0);
        for (number, entry) in entries(&text) {
            match listed_url(entry) {
                Ok(url) => samples.extend(origins.insert(url.origin()).then_some(url)),
                Err(why) => {
                    bad_lines += 1;
                    if bad_lines <= BAD_LINES_SHOWN {
                        node.report_at(&Place::at(path, Some(number)), why);
                    }
                }
            }
        }
        if bad_lines > BAD_LINES_SHOWN {
            node.report(format!("{} has {} in all", excerpt(path), counted(bad_lines, "bad line")));
        } else if samples.is_empty() && bad_lines == 0 {
            node.report(format!("{} lists no URL; write one on each line", excerpt(path)));
        }
        Some(Self { path: path.to_owned(), text, samples })
    }

    pub fn urls(&self) -> impl Iterator<Item = Url> + '_ {
        entries(&self.text).filter_map(|(_, entry)| Url::parse(entry).ok())
    }

    pub(super) fn samples(&self) -> &[Url] {
        &self.samples
    }

    /// Of the URLs alone, so that comments and line ends do not count.
    pub(super) fn hash(&self) -> ContentHash {
        let mut hasher = blake3::Hasher::new();
        for (_, entry) in entries(&self.text) {
            hasher.update(entry.as_bytes()).update(b"\n");
        }
        ContentHash::of(hasher.finalize().as_bytes())
    }
}

/// Each line that is not blank or a comment, with its number.
fn entries(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let entries = text.lines().map(|line| {
        // Files that were joined end to end have a byte order mark in the middle.
        let trim = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}');
        let comment = line.match_indices('#').find(|(at, _)| *at == 0 || line[..*at].ends_with(trim));
        comment.map_or(line, |(at, _)| &line[..at]).trim_matches(trim)
    });
    (1..).zip(entries).filter(|(_, entry)| !entry.is_empty())
}

fn listed_url(entry: &str) -> Result<Url, String> {
    if entry.contains([char::REPLACEMENT_CHARACTER, '\0']) {
        return Err("this is not UTF-8 text; save the file as UTF-8".to_owned());
    }
    if entry.contains(['\t', '\r']) || entry.contains(" http://") || entry.contains(" https://") {
        return Err("a line holds one URL and nothing else".to_owned());
    }
    if entry.contains("${") {
        return Err("placeholders are not filled in here; put this URL in `start`, or use `auth`".to_owned());
    }
    checked(entry, Url::parse(entry))
}

/// One of a kind's `start` URLs, with its secrets as placeholders.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Start {
    Fixed(Url),
    /// The sample is of some window. Every window's URL has its origin.
    Windowed {
        template: Template,
        sample: Url,
    },
}

impl Start {
    pub(super) fn read(node: &Node) -> Option<Self> {
        let template = Template::read_start(node)?;
        let on = |year| {
            let start = jiff::civil::date(year, 1, 1).to_zoned_datetime(TimeZone::UTC).ok()?.timestamp();
            let span = Span::Times { start, end: start + SignedDuration::from_hours(1000), zone: TimeZone::UTC };
            filled(&template, Some(&span)).map_or_else(|why| node.fail(why), Some)
        };
        match (on(2001)?, template.names_window()) {
            (url, false) => Some(Self::Fixed(url)),
            (sample, true) if on(2012)?.origin() == sample.origin() => Some(Self::Windowed { template, sample }),
            _ => node.fail("the window can stand in a URL's path and query, and not in its host"),
        }
    }

    pub fn sample(&self) -> &Url {
        let (Self::Fixed(url) | Self::Windowed { sample: url, .. }) = self;
        url
    }

    pub fn url(&self, span: Option<&Span>) -> Option<Url> {
        match self {
            Self::Fixed(url) => Some(url.clone()),
            Self::Windowed { template, .. } => filled(template, span).ok(),
        }
    }
}

/// A URL of the source file, with its secrets as placeholders.
pub(super) fn url(node: &Node) -> Option<Url> {
    filled(&Template::read_url(node)?, None).map_or_else(|why| node.fail(why), Some)
}

fn filled(template: &Template, span: Option<&Span>) -> Result<Url, String> {
    let text = template.fill(Given { span, ..Given::NONE }, |value, _| percent_encode(value)).unwrap_or_default();
    checked(text.trim(), url_with_placeholders(text.trim()))
}

fn checked(text: &str, parsed: Result<Url, url::ParseError>) -> Result<Url, String> {
    match parsed {
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            Err("a URL is stored and logged, so it cannot hold a user or password".to_owned())
        }
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Err(why) if text.starts_with("http") => Err(format!("{} is not a URL: {why}", excerpt(text))),
        _ => Err(format!("{} must start with http:// or https://", excerpt(text))),
    }
}
