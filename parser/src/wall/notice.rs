//! Notices served as if they were the page: not found, too many requests, a server error, maintenance.
//!
//! `gone` can remove rows, so a page that also reads as a passing failure is never called not found.

use creel_shared::response::Fetch;
use creel_shared::text::excerpt;

use super::headline::{Headline, Part};
use super::survey::{Role, Survey};
use super::words::missing;
use super::words::notice::{APOLOGIES, FAILURE_HEADLINES, FAILURES, LIMITS, VAGUE_HEADLINES};
use super::{Kind, Wall};

const PROSE_UNDER_A_HEADLINE: usize = 900;
const LINKS_UNDER_A_HEADLINE: usize = 40;
const PROSE_AROUND_A_PHRASE: usize = 500;
const LINKS_AROUND_A_PHRASE: usize = 10;
/// A server's signature, or a request's id.
const SIGNATURE_BYTES: usize = 24;
const SEARCH_PARAMETERS: &[&str] = &["q", "s", "query", "search", "keyword", "keywords"];

pub fn recognise(survey: &Survey, fetch: &Fetch) -> Option<Wall> {
    if survey.prose > PROSE_UNDER_A_HEADLINE || survey.links > LINKS_UNDER_A_HEADLINE {
        return None;
    }
    let (mut kind, how) = headed(survey).or_else(|| said(survey)).or_else(|| vaguely_headed(survey))?;
    if survey.sells() || survey.lists_results() || survey.says(&super::words::notice::EXPLANATION).is_some() {
        return None;
    }
    if kind == Kind::NotFound {
        if fetch.final_url().query_pairs().any(|(name, _)| SEARCH_PARAMETERS.contains(&&*name)) {
            return None;
        }
        // "Something went wrong" is said of missing pages too, but a status settles it.
        let has_status = survey.headlines.iter().flat_map(|headline| &headline.parts).any(|part| part.status.is_some());
        if !has_status && survey.says(&FAILURES).is_some() {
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

fn headed(survey: &Survey) -> Option<(Kind, String)> {
    let of =
        |headline: &Headline| Some((headline.parts.iter().find_map(stated)?, format!("headed {}", headline.shown())));
    let found = survey.headlines.iter().filter_map(of).min_by_key(|(kind, _)| *kind == Kind::NotFound);
    // A page with no markup to speak of is its own headline.
    found.or_else(|| {
        let mut lines = survey.statements();
        let first = lines.next().filter(|_| survey.links <= 2 && lines.nth(1).is_none())?;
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

/// Under a heading of its own, such a sentence is about a part of the page: its reviews, say, or a picture.
fn said(survey: &Survey) -> Option<(Kind, String)> {
    if survey.prose > PROSE_AROUND_A_PHRASE || survey.links > LINKS_AROUND_A_PHRASE {
        return None;
    }
    let lists = [(Kind::RateLimit, &LIMITS), (Kind::Error, &FAILURES), (Kind::NotFound, &missing::PHRASES)];
    let mut opening = survey.statements().take(2);
    let (kind, phrase) =
        opening.find_map(|line| lists.iter().find_map(|(kind, phrases)| Some((*kind, line.says(phrases)?))))?;
    let is_all = survey.statements().count() <= 4 || survey.headlines.iter().any(|headline| vague(headline).is_some());
    (is_all && !survey.is_an_article()).then(|| (kind, format!("that says {}", excerpt(phrase))))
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
    let is_bare = part.status.is_some() && rest <= SIGNATURE_BYTES && survey.links <= 3 && !has_other_heading(survey);
    // In a language that no list has, a bare number over a line or two and a way home is still plain.
    let is_number = survey.content().any(|line| matches!(line.role, Role::Heading(_)) && line.folded == "404");
    let leads_home = is_number && rest <= 200 && survey.named(&["a"]).any(|(link, _)| link.attr("href") == Some("/"));
    let kind = match part.status {
        Some(404 | 410) if is_missing || is_sorry || is_bare || leads_home => Kind::NotFound,
        Some(401 | 403) if is_sorry || is_bare => Kind::Challenge,
        Some(429) if is_sorry || is_bare => Kind::RateLimit,
        None if survey.says(&missing::PHRASES).is_some() => Kind::NotFound,
        Some(400 | 500..=504 | 520..=530) | None if is_sorry || is_bare => Kind::Error,
        _ => return None,
    };
    Some((kind, format!("headed {}", headline.shown())))
}

fn vague(headline: &Headline) -> Option<&Part> {
    let is_vague = |part: &&Part| part.statement.is_empty() || VAGUE_HEADLINES.has(&part.statement);
    // A title may hold the site's name too, but a heading that says more is about something else.
    let is_whole = headline.is_title || headline.parts.iter().all(|part| is_vague(&part));
    headline.parts.iter().filter(is_vague).max_by_key(|part| part.status.is_some()).filter(|_| is_whole)
}

fn has_other_heading(survey: &Survey) -> bool {
    survey.headlines.iter().any(|headline| !headline.is_title && vague(headline).is_none())
}
