//! Login walls: pages whose business is to ask who the visitor is. A login box beside content is not one.

use creel_shared::text::excerpt;

use super::survey::{Line, Role, Survey, is_input, mentions};
use super::words::login::{DEMANDS, HEADLINES, PROVIDERS, TOPIC, WORDS, names_a_login};
use super::zone::Zone;
use super::{Kind, Wall};

/// A login page may praise its site at some length, beside the form.
const PROSE_UNDER_A_HEADLINE: usize = 2000;
const PROSE_WITHOUT_A_FORM: usize = 500;
const FEW_LINKS: usize = 15;
const LABEL_BYTES: usize = 30;
const REMARK_BYTES: usize = 100;

pub fn by_headline(survey: &Survey) -> Option<Wall> {
    let has_password = passwords(survey).any(|zone| zone == Zone::Content);
    // In any language, a login page tends to be headed with the words of its button.
    let is_on_a_button = |folded: &str| {
        survey.content().any(|line| line.role == Role::Button && line.is_in_form && line.folded == folded)
            && !remarks(survey).iter().any(|line| line.has_figures())
    };
    // A newsletter asks for an email too, so there must be next to nothing else.
    let asks_only_for_an_email = || {
        survey.elements.iter().any(|&(element, zone)| zone == Zone::Content && is_input(element, &["email"]))
            && remarks(survey).len() <= usize::from(!survey.is_in_a_site())
    };
    let headline = survey.headlines.iter().find(|headline| {
        headline.states(&HEADLINES)
            || names_a_login(&headline.folded) && (has_password || asks_only_for_an_email())
            || has_password && is_on_a_button(&headline.folded)
    })?;
    let is_slight = match has_password {
        true => survey.size.prose <= PROSE_UNDER_A_HEADLINE,
        false => {
            survey.size.prose <= PROSE_WITHOUT_A_FORM && survey.size.links <= FEW_LINKS && !survey.describes_a_thing()
        }
    };
    // A box's own heading may be the first on a page that has no other.
    let is_the_subject = || {
        let is_main = survey.content().any(|line| line.role == Role::Heading(1) && line.folded == headline.folded);
        headline.is_title || is_main || remarks(survey).iter().all(|line| !line.has_figures())
    };
    (is_slight && is_the_subject() && !headline.announces_an_article() && !survey.sells() && !survey.lists_results())
        .then(|| Wall::suspected(Kind::Login, format!("a login wall headed {}", headline.shown())))
}

pub fn by_form(survey: &Survey) -> Option<Wall> {
    let has_first_step = has_first_step(survey);
    let demand = (survey.size.prose <= PROSE_WITHOUT_A_FORM).then(|| survey.says(&DEMANDS)).flatten();
    // With both a demand and a form, the links are menus that are not marked as such.
    let signs = usize::from(demand.is_some()) + usize::from(has_first_step || passwords(survey).next().is_some());
    if signs < if survey.size.links > FEW_LINKS { 2 } else { 1 } {
        return None;
    }
    // One remark is allowed, since it may ask for the password in a language that no list has.
    let is_alone = match remarks(survey)[..] {
        [] => true,
        [remark] => remark.folded.len() <= REMARK_BYTES && !remark.has_figures() && !survey.has_own_subject(),
        _ => false,
    };
    let is_all_there_is = || {
        has_first_step
            || passwords(survey).any(|zone| zone == Zone::Content)
            || survey.content().next().is_none()
                && passwords(survey).any(|zone| zone == Zone::Chrome)
                && !survey.named(&["ul", "ol", "table", "img"]).any(|(_, zone)| zone == Zone::Content)
    };
    let reason = match demand {
        Some(demand) if !survey.is_an_article() => format!("a login wall that says {}", excerpt(demand)),
        _ if is_all_there_is() => "a login form with no other content".to_owned(),
        _ => return None,
    };
    (is_alone && !survey.sells() && !survey.lists_results()).then(|| Wall::suspected(Kind::Login, reason))
}

/// A login that leaves the password to a later page, or to another site.
fn has_first_step(survey: &Survey) -> bool {
    let asks_who = |(field, zone)| zone == Zone::Content && mentions(field, &["autocomplete"], &["username"]);
    let is_provider = |line: &Line| (line.is_link || line.role == Role::Button) && line.says(&PROVIDERS).is_some();
    !survey.is_in_a_site()
        && remarks(survey).is_empty()
        && (survey.named(&["input"]).any(asks_who) || survey.content().any(is_provider))
}

fn passwords(survey: &Survey) -> impl Iterator<Item = Zone> {
    survey.elements.iter().filter(|(element, _)| is_input(*element, &["password"])).map(|(_, zone)| *zone)
}

/// What the page says beside its heading, its form and its talk of logging in.
fn remarks<'s>(survey: &'s Survey) -> Vec<&'s Line> {
    let heading = survey.statements().position(|line| matches!(line.role, Role::Heading(_)));
    let lines = survey.statements().enumerate().filter(|(place, _)| Some(*place) != heading).map(|(_, line)| line);
    let is_label = |line: &Line| line.is_in_form && line.folded.len() <= LABEL_BYTES && !line.has_figures();
    let is_on_topic = |line: &Line| WORDS.find(&line.folded).or_else(|| TOPIC.find(&line.folded)).is_some();
    lines
        .filter(|line| line.folded.len() > 2 && !is_label(line) && !is_on_topic(line) && !line.written.contains('©'))
        .collect()
}
