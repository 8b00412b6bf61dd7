//! Notices served as if they were the page: not found, too many requests, a server error, maintenance.
//!
//! `gone` can remove rows, so a page that also reads as a passing failure is never called not found.

use creel_shared::response::Fetch;
use creel_shared::text::excerpt;

use super::headline::{Headline, Part};
use super::survey::{Line, Role, Survey};
use super::words::notice::{APOLOGIES, FAILURE_HEADLINES, FAILURES, LIMITS, VAGUE_HEADLINES};
use super::words::{self, missing};
use super::zone::Zone;
use super::{Kind, Wall};

const PROSE_UNDER_A_HEADLINE: usize = 900;
const LINKS_UNDER_A_HEADLINE: usize = 40;
const PROSE_AROUND_A_PHRASE: usize = 500;
const LINKS_AROUND_A_PHRASE: usize = 10;
const OPENING_BYTES: usize = 120;
/// A server's signature, or a request's id.
const SIGNATURE_BYTES: usize = 24;
const PROSE_UNDER_A_NUMBER: usize = 200;
const SEARCH_PARAMETERS: &[&str] = &["q", "s", "query", "search", "keyword", "keywords"];

pub fn recognise(survey: &Survey, fetch: &Fetch) -> Option<Wall> {
    if survey.size.prose > PROSE_UNDER_A_HEADLINE || survey.size.links > LINKS_UNDER_A_HEADLINE {
        return None;
    }
    let (mut kind, how) = headed(survey)
        .or_else(|| unrouted(survey))
        .or_else(|| said(survey))
        .or_else(|| opened(survey))
        .or_else(|| vaguely_headed(survey))
        .or_else(|| numbered(survey))?;
    let sells_it = survey.sells() && !only_suggests(survey);
    if sells_it || survey.lists_results() || survey.says(&words::notice::EXPLANATION).is_some() {
        return None;
    }
    if kind == Kind::NotFound {
        if fetch.final_url().query_pairs().any(|(name, _)| SEARCH_PARAMETERS.contains(&&*name)) {
            return None;
        }
        // "Something went wrong" is said of missing pages too, but a status settles it.
        if !has_status(survey) && survey.says(&FAILURES).is_some() {
            kind = Kind::Error;
        }
    }
    let what = match kind {
        Kind::NotFound => "not found: a page",
        Kind::RateLimit => "a rate limit",
        Kind::Challenge => "an access-denied page",
        _ => "an error page",
    };
    Some(Wall::suspected(kind, format!("{what} {how}")))
}

/// Whether its prices are those of other things, which it lists under a later heading.
fn only_suggests(survey: &Survey) -> bool {
    let later = survey.content().skip_while(|line| !is_heading(line)).skip(1).skip_while(|line| !is_heading(line));
    let is_priced = |line: &&Line| words::has_price(&line.written);
    let prices = survey.content().filter(is_priced).count();
    has_status(survey) && prices >= 3 && survey.size.links >= prices && later.filter(is_priced).count() == prices
}

fn has_status(survey: &Survey) -> bool {
    survey.headlines.iter().flat_map(|headline| &headline.parts).any(|part| part.status.is_some())
}

fn headed(survey: &Survey) -> Option<(Kind, String)> {
    let of =
        |headline: &Headline| Some((headline.parts.iter().find_map(stated)?, format!("headed {}", headline.shown())));
    let found = survey.headlines.iter().filter_map(of).min_by_key(|(kind, _)| *kind == Kind::NotFound);
    // A page with no markup to speak of is its own headline.
    found.or_else(|| {
        let mut lines = survey.statements();
        let first = lines
            .next()
            .filter(|_| survey.size.links <= 2 && lines.nth(1).is_none() && survey.named(&["td"]).nth(1).is_none())?;
        of(&Headline::new(first))
    })
}

fn stated(part: &Part) -> Option<Kind> {
    let statement = part.statement.as_str();
    if FAILURE_HEADLINES.has(statement)
        || part.status.is_some_and(|status| status >= 500) && VAGUE_HEADLINES.has(statement)
    {
        Some(Kind::Error)
    } else if LIMITS.find(statement).is_some_and(|phrase| phrase == statement) {
        Some(Kind::RateLimit)
    } else if matches!(part.status, Some(401 | 403)) && VAGUE_HEADLINES.has(statement) {
        Some(Kind::Challenge)
    } else {
        missing::is_headline(statement).then_some(Kind::NotFound)
    }
}

/// A server with no route for a request may only repeat it: "Cannot GET /mugs".
fn unrouted(survey: &Survey) -> Option<(Kind, String)> {
    let [line] = survey.content().collect::<Vec<_>>()[..] else { return None };
    let words: Vec<_> = line.written.split_whitespace().collect();
    (matches!(words[..], ["Cannot", "GET" | "POST", path] if path.starts_with('/')) && !survey.is_in_a_site())
        .then(|| (Kind::NotFound, "that says the server has no such route".to_owned()))
}

/// The first thing that a page says is about the page, whatever follows.
fn opened(survey: &Survey) -> Option<(Kind, String)> {
    let first = survey.statements().next().filter(|line| line.folded.len() <= OPENING_BYTES)?;
    let count = survey.statements().count();
    // Two words that merely meet could head a story or a question, so the rest must agree.
    let in_other_words = || {
        // "Oops!" is one word and a mark in most languages.
        let exclaims = first.written.split_whitespace().next().is_some_and(|word| word.ends_with('!'));
        let agrees = count == 1 || count <= 4 && (exclaims || leads_home(survey) || survey.says(&APOLOGIES).is_some());
        first
            .says(&missing::PAGE)
            .and(first.says(&missing::ABSENCES))
            .filter(|_| agrees && first.says(&missing::CONTENTS).is_none())
    };
    let phrase = first.says(&missing::PHRASES).filter(|_| is_heading(first) || count <= 4).or_else(in_other_words)?;
    (!survey.is_an_article() && !survey.describes_a_thing())
        .then(|| (Kind::NotFound, format!("that says {}", excerpt(phrase))))
}

fn leads_home(survey: &Survey) -> bool {
    survey.named(&["a"]).any(|(link, zone)| zone == Zone::Content && link.attr("href") == Some("/"))
}

fn is_heading(line: &Line) -> bool {
    matches!(line.role, Role::Heading(_))
}

/// Under a heading of its own, such a sentence is about a part of the page: its reviews, say, or a picture.
fn said(survey: &Survey) -> Option<(Kind, String)> {
    if survey.size.prose > PROSE_AROUND_A_PHRASE || survey.size.links > LINKS_AROUND_A_PHRASE {
        return None;
    }
    let lists = [(Kind::RateLimit, &LIMITS), (Kind::Error, &FAILURES), (Kind::NotFound, &missing::PHRASES)];
    let mut opening = survey.statements().take(2);
    let (kind, phrase) =
        opening.find_map(|line| lists.iter().find_map(|(kind, phrases)| Some((*kind, line.says(phrases)?))))?;
    let is_all = survey.statements().count() <= 4
        || survey.statements().next().is_some_and(|line| is_heading(line) && line.says(&APOLOGIES).is_some())
        || survey.headlines.iter().any(|headline| vague(headline).is_some());
    // Only the phrases for a missing page name the page itself.
    let is_about_a_part = kind != Kind::NotFound && survey.has_own_subject();
    (is_all && !is_about_a_part && !survey.is_an_article()).then(|| (kind, format!("that says {}", excerpt(phrase))))
}

/// "404", "Error" and "Maintenance" also name products and categories, so the rest of the page must agree.
fn vaguely_headed(survey: &Survey) -> Option<(Kind, String)> {
    let headlines = survey.headlines.iter().filter_map(|headline| Some((headline, vague(headline)?)));
    let (headline, part) = headlines.max_by_key(|(_, part)| part.status.is_some())?;
    let is_own_heading = |folded: &str| survey.headlines.iter().any(|h| h.folded == folded && vague(h).is_some());
    let rest: usize =
        survey.statements().filter(|line| !is_own_heading(&line.folded)).map(|line| line.folded.len()).sum();
    let is_missing = survey.says(&missing::PHRASES).or_else(|| survey.says(&missing::HINTS)).is_some();
    let is_sorry = survey.says(&APOLOGIES).or_else(|| survey.says(&FAILURES)).is_some();
    let is_bare =
        part.status.is_some() && rest <= SIGNATURE_BYTES && survey.size.links <= 3 && !has_other_heading(survey);
    let kind = match part.status {
        Some(404 | 410) if is_missing || is_sorry || is_bare => Kind::NotFound,
        Some(401 | 403) if is_sorry || is_bare => Kind::Challenge,
        Some(429) if is_sorry || is_bare => Kind::RateLimit,
        None if survey.says(&missing::PHRASES).is_some() => Kind::NotFound,
        Some(400 | 500 | 502..=504 | 520..=530) | None if is_sorry || is_bare => Kind::Error,
        _ => return None,
    };
    Some((kind, format!("headed {}", headline.shown())))
}

/// In a language that no list has, a status over a line or two of words is still plain.
fn numbered(survey: &Survey) -> Option<(Kind, String)> {
    let has_404 = |folded: &str| folded.split(' ').any(|word| word == "404");
    let is_bare =
        |line: &Line| Headline::new(line).parts.iter().any(|part| part.statement.is_empty() && part.status.is_some());
    let (numbers, words): (Vec<_>, Vec<_>) = survey.statements().partition(|line| line.has_figures());
    let title = survey.headlines.iter().find(|headline| headline.is_title);
    let titled = title.and_then(vague).and_then(|part| part.status);
    if numbers.len() > 1 || words.iter().map(|line| line.folded.len()).sum::<usize>() > PROSE_UNDER_A_NUMBER {
        return None;
    }
    let number = numbers.first();
    let is_404 = number.map_or(titled == Some(404), |line| has_404(&line.folded));
    // Below other words, a number that is no heading is a value.
    let leads = |line: &Line| is_heading(line) || survey.statements().next().is_some_and(Line::has_figures);
    let stands_alone = number.is_some_and(|line| is_bare(line) && leads(line));
    let has_home = survey.named(&["a"]).any(|(link, _)| link.attr("href") == Some("/"));
    let is_missing = survey.says(&missing::PAGE).and(survey.says(&missing::ABSENCES)).is_some()
        || number.is_some_and(|line| line.folded.contains("error code"));
    let kind = match titled.filter(|_| stands_alone && survey.size.all_links <= 3) {
        _ if is_404 && (is_missing || stands_alone && has_home) => Kind::NotFound,
        Some(401 | 403) => Kind::Challenge,
        Some(429) => Kind::RateLimit,
        Some(500 | 502..=504) => Kind::Error,
        _ => return None,
    };
    Some((kind, "that gives a status and little else".to_owned())).filter(|_| !survey.is_an_article())
}

fn vague(headline: &Headline) -> Option<&Part> {
    // A title may hold the site's name too, but a heading that says more is about something else.
    let is_whole = headline.is_title || headline.parts.iter().all(Part::is_vague);
    headline.parts.iter().filter(|part| part.is_vague()).max_by_key(|part| part.status.is_some()).filter(|_| is_whole)
}

fn has_other_heading(survey: &Survey) -> bool {
    survey.headlines.iter().any(|headline| !headline.is_title && vague(headline).is_none())
}
