//! Captchas, bot checks and refusals. A form that asks for something else has its own reason to hold a captcha.

use creel_shared::text::excerpt;

use super::survey::{Line, Role, Survey, is_input, mentions};
use super::words::challenge::{DEMANDS, HEADLINES, REFUSAL_HEADLINES, REFUSALS, SUSPICIONS, VISITOR};
use super::zone::Zone;
use super::{Kind, Wall, machinery, words};
use crate::html::{Element, Step};

const FEW_LINKS: usize = 15;
const PROSE_AROUND_A_PHRASE: usize = 1800;
const PROSE_AROUND_A_WIDGET: usize = 600;
/// Beyond these, a vendor's part may be a dormant overlay on a real page.
const CERTAIN_TEXT: usize = 3000;
const CERTAIN_LINKS: usize = 60;

pub fn by_machinery(survey: &Survey) -> Option<Wall> {
    let Some(vendor) = machinery::challenger(survey) else {
        let is_bare = survey.lines.iter().all(|line| line.role == Role::Title);
        let vendor = is_bare.then(|| machinery::sensor(survey)).flatten()?;
        return Some(Wall::suspected(Kind::Challenge, format!("a challenge from {vendor} with no other content")));
    };
    let is_certain = survey.size.text <= CERTAIN_TEXT && survey.size.all_links <= CERTAIN_LINKS;
    // Most vendors decide by script whether to show a puzzle, so the page seldom says which it is.
    let wall = Wall::suspected(Kind::Challenge, format!("a captcha or challenge page from {vendor}"));
    (is_certain || is_slight(survey)).then_some(Wall { is_certain, ..wall })
}

pub fn by_words(survey: &Survey) -> Option<Wall> {
    let reason = is_slight(survey).then(|| headed(survey).or_else(|| said(survey))).flatten()?;
    (!survey.sells() && !survey.lists_results()).then(|| Wall::suspected(Kind::Challenge, reason))
}

pub fn by_widget(survey: &Survey) -> Option<Wall> {
    let is_alone = survey.size.links <= FEW_LINKS && survey.size.prose <= PROSE_AROUND_A_WIDGET;
    let is_asked = || has_captcha(survey) && !asks_for_other_input(survey) || has_own_puzzle(survey);
    (is_alone && is_asked() && !survey.sells() && !survey.describes_a_thing())
        .then(|| Wall::suspected(Kind::Challenge, "a captcha with no other content"))
}

fn is_slight(survey: &Survey) -> bool {
    // The links may be menus that are not marked as such.
    let is_only_a_captcha =
        || survey.size.prose <= PROSE_AROUND_A_WIDGET && has_captcha(survey) && !asks_for_other_input(survey);
    survey.size.prose <= PROSE_AROUND_A_PHRASE && (survey.size.links <= FEW_LINKS || is_only_a_captcha())
}

fn headed(survey: &Survey) -> Option<String> {
    let is_a_firewalls = || {
        !survey.is_in_a_site()
            && !survey.is_an_article()
            && survey.statements().any(|line| words::has_diagnostics(&line.written))
    };
    survey.headlines.iter().filter(|_| !survey.describes_a_thing()).find_map(|headline| {
        if headline.states(&HEADLINES) {
            Some(format!("a captcha or challenge headed {}", headline.shown()))
        } else {
            (headline.states(&REFUSAL_HEADLINES) || headline.opens_with(&REFUSAL_HEADLINES) && is_a_firewalls())
                .then(|| format!("an access-denied page headed {}", headline.shown()))
        }
    })
}

fn said(survey: &Survey) -> Option<String> {
    // Hidden text counts on a page with little else, since challenges reveal theirs by script.
    let is_heard = |zone| zone == Zone::Content || survey.size.prose < 100 && zone != Zone::Banner;
    let lines = || survey.lines.iter().filter(|line| is_heard(line.zone) && !line.is_link);
    let refusal = || lines().find_map(|line| line.says(&REFUSALS)).or_else(|| accusation(survey));
    let reason = match lines().find_map(|line| line.says(&DEMANDS)) {
        Some(demand) => format!("a captcha or challenge that says {}", excerpt(demand)),
        None => format!("an access-denied page that says {}", excerpt(refusal()?)),
    };
    let is_told_of = || survey.is_an_article() || survey.has_own_subject();
    let is_meant = || !asks_for_other_input(survey) && (has_captcha(survey) || !is_told_of());
    (has_own_puzzle(survey) || is_meant()).then_some(reason)
}

fn accusation<'s>(survey: &'s Survey) -> Option<&'s str> {
    let is_alone = !survey.is_in_a_site() && survey.size.prose <= PROSE_AROUND_A_WIDGET;
    let accusing = |line: &'s Line| line.says(&VISITOR).and(line.says(&SUSPICIONS));
    survey.statements().filter(|_| is_alone).find_map(accusing)
}

/// A site's own captcha, in any language: one field, beside a picture that a program draws or a sum to work out.
fn has_own_puzzle(survey: &Survey) -> bool {
    let is_field = |element: &Element| is_input(*element, &["text", "number", "tel", "email", "password"]);
    let fields: Vec<_> = survey.elements.iter().map(|(element, _)| *element).filter(is_field).collect();
    let is_answer = |field: Element| {
        is_input(field, &["text", "number"])
            && field.attr("name") != Some("q")
            && !mentions(field, &["id", "name", "class"], &["search", "query", "mail", "qty", "quantity"])
    };
    if survey.is_in_a_site() || !matches!(fields[..], [field] if is_answer(field)) {
        return false;
    }
    let is_drawn = |step: Step| matches!(step, Step::Open(image) if image.name() == "img" && mentions(image, &["src"], &[".php", ".ashx", ".aspx"]));
    let is_sum = |line: &Line| {
        let signs: Vec<_> = line.written.chars().filter(|c| !c.is_whitespace()).collect();
        line.is_in_form
            && line.written.contains(['?', '='])
            && signs.windows(3).any(|sum| matches!(sum, ['0'..='9', '+' | '×', '0'..='9']))
    };
    let remarks: Vec<_> = survey.statements().filter(|line| !line.is_in_form).collect();
    remarks.len() <= 2
        && !remarks.iter().any(|line| line.has_figures())
        && (survey.named(&["form"]).take(1).any(|(form, _)| form.walk().any(is_drawn)) || survey.content().any(is_sum))
}

/// Whether there is a captcha for the visitor to solve. An invisible one only scores a real page's visitors.
fn has_captcha(survey: &Survey) -> bool {
    const WIDGETS: &[&str] = &["captcha", "cf-turnstile", "geetest", "arkoselabs", "altcha"];
    let is_scoring = |element| mentions(element, &["class", "data-size", "src"], &["invisible", "badge"]);
    // A picture is one to solve only where there is a field for the answer.
    let has_field = survey.named(&["input"]).any(|(_, zone)| zone == Zone::Content);
    let has_service = survey.named(&["script"]).any(|(script, _)| mentions(script, &["src"], WIDGETS));
    let is_widget = |&(element, zone): &(Element, Zone)| {
        (zone == Zone::Content || survey.size.prose == 0)
            && !is_input(element, &["hidden"])
            && (mentions(element, &["id", "class", "name", "action", "src"], WIDGETS)
                || has_service && element.attr("data-sitekey").is_some())
            && (element.name() != "img" || has_field)
    };
    let mut widgets = survey.named(&["div", "form", "iframe", "img", "input"]).filter(is_widget).peekable();
    widgets.peek().is_some() && !widgets.any(|(element, _)| is_scoring(element))
}

/// Whether a visitor can type anything but a captcha's answer or a search.
fn asks_for_other_input(survey: &Survey) -> bool {
    const OWN: &[&str] = &["captcha", "seccode", "verif", "answer", "search"];
    survey.elements.iter().any(|&(element, zone)| {
        (element.name() == "textarea" || is_input(element, &["text", "email", "password", "tel", "url", "number"]))
            && (zone == Zone::Content || survey.size.prose < 100)
            && !matches!(element.attr("name"), Some("q" | "code" | "vcode" | "checkcode"))
            && !mentions(element, &["id", "name", "class"], OWN)
    })
}
