//! Consent walls: pages that ask for agreement and show nothing else. A banner over content is not one.

use super::survey::{Line, Role, Survey, mentions};
use super::words::consent::{AGE, ANSWERS, HEADLINES, TOPIC};
use super::zone::Zone;
use super::{Kind, Wall, shell};

const FEW_LINKS: usize = 25;
const ANSWER_BYTES: usize = 60;
/// More than a banner's sentence or two.
const PLEA_BYTES: usize = 400;
const PROSE_AROUND_AN_AGE_GATE: usize = 600;

pub fn recognise(survey: &Survey) -> Option<Wall> {
    cookie_wall(survey).or_else(|| age_gate(survey))
}

/// One that lies over a page leaves that page its own heading.
fn age_gate(survey: &Survey) -> Option<Wall> {
    let mut lines = survey.statements();
    lines
        .next()?
        .says(&AGE)
        .filter(|_| survey.size.prose <= PROSE_AROUND_AN_AGE_GATE && survey.size.links <= FEW_LINKS)?;
    let is_alone = !lines.any(|line| matches!(line.role, Role::Heading(_))) && !lists_something(survey);
    let has_button = survey.content().any(|line| line.role == Role::Button);
    (is_alone && has_button && !survey.sells() && !survey.describes_a_thing())
        .then(|| Wall::suspected(Kind::Consent, "a consent wall that asks for an age"))
}

fn cookie_wall(survey: &Survey) -> Option<Wall> {
    let is_answer = |line: &Line| {
        (line.role == Role::Button || line.is_link)
            && line.folded.len() <= ANSWER_BYTES
            && ANSWERS.find(&line.folded).is_some()
    };
    let has_form = survey.named(&["form"]).any(|(form, _)| mentions(form, &["action"], &["consent"]));
    let has_banner_button = survey.lines.iter().any(|line| line.zone == Zone::Banner && line.role == Role::Button);
    if survey.size.links > FEW_LINKS || !(has_form || has_banner_button || survey.lines.iter().any(is_answer)) {
        return None;
    }
    let is_on_topic = |line: &Line| TOPIC.find(&line.folded).is_some();
    // Under its headings it speaks of nothing else, though it may offer to do without tracking for a fee.
    let (headings, text): (Vec<_>, Vec<_>) =
        survey.statements().partition(|line| matches!(line.role, Role::Heading(_)));
    // A baker heads a page with cookies too.
    let is_about_consent = |line: &&Line| TOPIC.find(&line.folded).is_some_and(|word| word != "cookie");
    let is_all_plea = !text.is_empty()
        && text.iter().all(|line| is_on_topic(line))
        && !headings.iter().any(|line| line.has_figures())
        && (text.len() > 1 && headings.len() > 2 || headings.first().is_some_and(is_about_consent));
    let is_answered = survey.content().any(is_answer) && !survey.lines.iter().any(|line| line.zone == Zone::Banner);
    if is_all_plea && is_answered && !lists_something(survey) && !survey.is_an_article() {
        return Some(Wall::suspected(Kind::Consent, "a consent form with no other content"));
    }
    if survey.sells() || survey.lists_results() {
        return None;
    }
    let size = |on_topic: bool| -> usize {
        survey.statements().filter(|line| is_on_topic(line) == on_topic).map(|line| line.folded.len()).sum()
    };
    let (plea, rest) = (size(true), size(false));
    let is_asked = plea > 0 || survey.lines.iter().any(|line| line.zone == Zone::Banner);
    // An unmarked banner's heading may be the first on a page that has content too.
    let headline = survey.headlines.iter().find(|headline| HEADLINES.find(&headline.folded).is_some());
    if let Some(headline) = headline.filter(|headline| is_asked && (headline.is_title || rest <= plea + ANSWER_BYTES)) {
        return Some(Wall::suspected(Kind::Consent, format!("a consent wall headed {}", headline.shown())));
    }
    let is_headed = survey.content().any(|line| line.role == Role::Heading(1));
    let is_alone = rest == 0 && !is_headed && !lists_something(survey) && !shell::has_empty_mount(survey);
    (is_asked && is_alone || has_form && plea >= PLEA_BYTES && rest * 2 <= plea)
        .then(|| Wall::suspected(Kind::Consent, "a consent form with no other content"))
}

/// Links, pictures or an empty list are content, though they state nothing.
fn lists_something(survey: &Survey) -> bool {
    let is_in_content = |names| survey.named(names).filter(|(_, zone)| *zone == Zone::Content).count();
    survey.size.links > 4 || is_in_content(&["ul", "ol", "table"]) > 0 || is_in_content(&["img"]) > 1
}
