//! Drafts a source from one response.
//!
//! Each module here proposes plans, with a rank. They are tried in that order by the real parser, so a draft that
//! is given out has loaded rows from its page. No rule names a site.

mod card_fields;
mod card_parts;
mod cards;
mod envelope;
mod feed;
mod hooks;
mod json;
mod key;
mod linked;
mod names;
mod next;
mod outline;
mod page;
mod plan;
mod profile;
mod sniff;
mod state;
mod tabular;
mod trial;

use creel_shared::payload::Payload;
use creel_shared::project::PageFormat;
use creel_shared::response::{Fetch, Headers};
use creel_shared::value::{Type, Value};
use encoding_rs::Encoding;

use crate::body::{Body, unread};
use crate::encoding;
use next::Pager;
use outline::Outline;
use plan::Plan;
use trial::Trial;

/// How much of a body decides its format, and the columns of JSON Lines.
const MOST_SNIFFED: usize = 8 << 20;

/// A response, and what its source is to say of it.
pub struct Subject<'a> {
    pub name: &'a str,
    /// The start URL as the source writes it, with any placeholders.
    pub start: &'a str,
    /// Lines of TOML for `[fetch]`.
    pub settings: &'a [String],
    /// A label that outranks what the response declares.
    pub encoding: Option<&'a str>,
    /// Whether a text holds a secret, which a page may echo anywhere.
    pub is_secret: &'a dyn Fn(&str) -> bool,
    pub fetch: &'a Fetch,
    pub payload: &'a Payload,
}

#[derive(Debug)]
pub struct Draft {
    pub toml: String,
    /// Where the rows come from, in words.
    pub found: String,
    pub table: String,
    pub columns: Vec<(String, Type)>,
    pub key: Option<String>,
    pub first_rows: Vec<Vec<Option<Value>>>,
    pub rows: usize,
    /// Records that are broken whatever the columns, and too few to hold a run.
    pub rejected: usize,
    pub has_later_pages: bool,
}

/// Fails with the page's verdict, or with why its likeliest reading gave no rows.
pub fn draft(subject: &Subject) -> Result<Draft, String> {
    let (url, no_headers) = (subject.fetch.final_url(), Headers::default());
    let headers = subject.fetch.response().map_or(&no_headers, |response| &response.headers);
    let content_type = headers.get("content-type").unwrap_or_default();
    let label = subject.encoding.and_then(|label| Encoding::for_label(label.as_bytes()));
    let start = subject.payload.start(MOST_SNIFFED).map_err(unread)?;
    let text = encoding::decode(&start, label.or_else(|| encoding::of_content_type(content_type))).text;
    let stated = PageFormat::of_response(content_type, headers.get("content-disposition"), url);
    let format = sniff::format(&start, &text, stated);

    let trial = Trial { subject, format, is_stated: stated == Some(format) };
    let shell = trial.verdict()?;
    let mut plans = trial.inspect(|body| propose(&trial, &text, &Pager { body, url, headers }, shell.is_some()))??;
    plans.retain_mut(|plan| plan.leaves_out(subject.is_secret));
    plans.sort_by(|a, b| b.rank.total_cmp(&a.rank));
    let mut failure = shell;
    for plan in plans {
        let found = plan.found.clone();
        match trial.settle(plan) {
            Ok(draft) => return Ok(draft),
            Err(why) => failure = failure.or(Some(format!("tried {found}, but {why}"))),
        }
    }
    Err(failure.unwrap_or_else(|| "it holds no records; give a URL that has some".to_owned()))
}

fn propose(trial: &Trial, text: &str, pager: &Pager, is_shell: bool) -> Result<Vec<Plan>, String> {
    let body: &Body = pager.body;
    match (trial.format, body.document(), body.json()) {
        _ if text.trim().is_empty() => Err("the body is empty".to_owned()),
        (PageFormat::Html, Some(document), _) => {
            let outline = Outline::of(document);
            let paging = pager.of_html(&outline);
            let mut plans = state::plans(document.root(), &outline, &paging);
            if !is_shell {
                plans.extend(linked::plans(body.jsonld(), &outline, &paging));
                plans.extend(tabular::of_html(&outline, &paging));
                plans.extend(cards::plans(&outline, &paging));
                plans.push(page::plan(&outline));
            }
            Ok(plans)
        }
        (PageFormat::Xml, Some(document), _) => Ok(Vec::from_iter(feed::plan(document.root()))),
        (PageFormat::Json, _, Some(json)) => Ok(json::of_document(json, pager)),
        (PageFormat::Jsonl, ..) => Ok(vec![json::of_lines(text, pager)]),
        (PageFormat::Csv | PageFormat::Xlsx, ..) => Ok(vec![tabular::of_file(pager, trial.is_stated)?]),
        (PageFormat::Zip | PageFormat::Binary, ..) => Err(UNKNOWN.to_owned()),
        (format, ..) => Err(format!("the body looks like {format}, but is not well-formed")),
    }
}

const UNKNOWN: &str = "the body is not HTML, XML, JSON, JSON Lines, CSV or xlsx";
