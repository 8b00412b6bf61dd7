//! Recognises challenge, captcha and access-denied pages.
//!
//! A wall is known by what it asks of its visitor, never by a vendor's name or by being short: real pages
//! carry captchas in their forms and bot detection in their scripts. A page with much prose is never one.

mod machinery;
mod phrases;
mod survey;

use creel_shared::text::excerpt;

use crate::html::Document;
use survey::Survey;

/// The limits for weak signs. Prose is in bytes, which weighs a dense script's characters about fairly.
const FEW_LINKS: usize = 15;
const PROSE_AROUND_A_PHRASE: usize = 1800;
const PROSE_AROUND_A_WIDGET: usize = 600;

pub struct Wall {
    pub reason: String,
    /// Otherwise it is a suspicion, which the page's own rows can clear.
    pub is_certain: bool,
}

pub fn recognise(document: &Document) -> Option<Wall> {
    let survey = Survey::of_sparse_page(document)?;
    match machinery::challenger(&survey.elements) {
        Some(vendor) => Some(Wall { reason: format!("a challenge page from {vendor}"), is_certain: true }),
        None => suspicion(&survey).map(|reason| Wall { reason, is_certain: false }),
    }
}

fn suspicion(survey: &Survey) -> Option<String> {
    let prose = survey.prose.as_str();
    if survey.links > FEW_LINKS || prose.len() > PROSE_AROUND_A_PHRASE {
        return None;
    }
    if let Some(headline) = survey.headlines().find(|headline| phrases::is_wall_headline(headline.as_str())) {
        return Some(format!("a wall headed {}", excerpt(headline.as_str())));
    }
    // A contact or newsletter form has its own reason to ask whether its visitor is human.
    if survey.asks_for_other_input() {
        return None;
    }
    if let Some(phrase) = phrases::find(prose) {
        return Some(format!("a wall that says {}", excerpt(phrase)));
    }
    if prose.len() <= PROSE_AROUND_A_WIDGET && survey.has_captcha() {
        return Some("a captcha with no other content".to_owned());
    }
    let vendor = prose.is_empty().then(|| machinery::sensor(&survey.elements)).flatten()?;
    Some(format!("a bot check from {vendor} with no other content"))
}
