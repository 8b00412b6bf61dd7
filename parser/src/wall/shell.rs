//! Empty shells: pages that leave all of their content to a script. An empty list is not one.

use serde_json::Value as Json;

use super::survey::{Line, Role, Survey, mentions};
use super::words;
use super::words::shell::{NEEDS_SCRIPT, PLACEHOLDERS};
use super::zone::Zone;
use super::{Kind, Wall};
use crate::html::{Document, Element, Step};
use crate::jsonld;

/// Servers that stream a page send its content hidden, and a script then only moves it.
const HIDDEN_CONTENT_BYTES: usize = 400;
const PLACEHOLDER_BYTES: usize = 60;
const WORD_BYTES: usize = 30;
const NOTICE_BYTES: usize = 300;
/// A site's name and a few links, beside a notice that nothing works without scripts.
const TRIM_BYTES: usize = 200;

#[rustfmt::skip]
const MOUNT_IDS: &[&str] = &[
    "root", "app", "__next", "__nuxt", "___gatsby", "svelte", "q-app", "application", "mount", "react", "spa",
    "main-app", "app-container", "app-mount", "react-app", "reactapp", "vue-app", "react-container",
];
const MOUNT_ATTRIBUTES: &[&str] = &["ng-view", "data-ng-view", "ui-view", "data-reactroot", "data-v-app"];

pub fn recognise(survey: &Survey, document: &Document) -> Option<Wall> {
    let hidden = survey.lines.iter().filter(|line| line.zone == Zone::Hidden).map(|line| line.folded.len());
    if survey.size.prose > TRIM_BYTES + NOTICE_BYTES || hidden.sum::<usize>() > HIDDEN_CONTENT_BYTES {
        return None;
    }
    let content: usize =
        survey.content().filter(|line| !is_placeholder(line)).map(|line| line.written.trim().len()).sum();
    let is_told = survey.says(&NEEDS_SCRIPT).is_some();
    let is_shell = if content == 0 {
        is_told || is_waiting(survey)
    } else {
        // Real pages carry such notices too, so there must be a hole where the content would be.
        let is_trim = || survey.statements().all(|line| is_placeholder(line) || is_a_name(line));
        let has_notice = || is_told || noscript_asks(survey) || survey.statements().any(is_placeholder);
        content <= TRIM_BYTES && is_trim() && has_empty_mount(survey) && has_notice() || says_one_moment(survey)
    };
    (is_shell && !survey.lists_results() && !describes_a_place(&jsonld::blocks(document.root())))
        .then(|| Wall::suspected(Kind::Shell, "an empty shell that needs JavaScript"))
}

/// Places have hundreds of types, so one is known by its address. It clears only a shell, because a restaurant's
/// own site puts the same block on its login and error pages.
fn describes_a_place(items: &[Json]) -> bool {
    const PUBLISHERS: &[&str] = &["organization", "corporation", "store", "onlinebusiness"];
    let is_publisher = |kind: &str| PUBLISHERS.iter().any(|end| kind.to_ascii_lowercase().ends_with(end));
    items.iter().any(|item| match item {
        Json::Array(items) => describes_a_place(items),
        _ if item.get("name").and(item.get("address")).is_some() => !jsonld::types(item).any(is_publisher),
        _ => ["@graph", "mainEntity"]
            .iter()
            .filter_map(|key| item.get(key))
            .map(std::slice::from_ref)
            .any(describes_a_place),
    })
}

/// In any language, one word that trails off is a placeholder, where a script could replace it.
fn says_one_moment(survey: &Survey) -> bool {
    let is_one_word =
        |line: &Line| line.folded.len() <= WORD_BYTES && !line.folded.contains(' ') && !line.has_figures();
    let [line] = survey.content().collect::<Vec<_>>()[..] else { return false };
    line.role == Role::Prose && !line.is_link && is_one_word(line) && trails_off(&line.written) && has_script(survey)
}

/// Whether a page with no content has signs that a script would bring some.
fn is_waiting(survey: &Survey) -> bool {
    let has = |names| survey.named(names).any(|(_, zone)| zone == Zone::Content);
    let is_pictured = survey.named(&["img"]).filter(|(_, zone)| *zone == Zone::Content).count() > 1;
    if is_pictured || has(&["video", "audio"]) {
        return false;
    }
    if has_empty_mount(survey) || survey.statements().any(is_placeholder) {
        return true;
    }
    let is_blank = survey.lines.iter().all(|line| line.role == Role::Title || line.zone == Zone::Hidden);
    let is_stand_in = |&(element, zone): &(Element, Zone)| {
        zone == Zone::Content && mentions(element, &["class"], &["skeleton", "shimmer"])
    };
    let is_picture = |(image, zone)| zone == Zone::Content && !mentions(image, &["src", "class"], &["logo", "spinner"]);
    !has(&["ul", "ol", "table"])
        && !survey.named(&["img"]).any(is_picture)
        && survey.size.links == 0
        && (noscript_asks(survey) || (is_blank || survey.elements.iter().any(is_stand_in)) && has_script(survey))
}

pub fn has_empty_mount(survey: &Survey) -> bool {
    let is_mount = |element: Element| {
        let id = element.attr("id").unwrap_or_default().to_ascii_lowercase();
        MOUNT_IDS.contains(&id.as_str())
            || [&id, element.name()].iter().any(|name| matches!(*name, "app-root" | "react-root" | "vue-root"))
            || MOUNT_ATTRIBUTES.iter().any(|name| element.attr(name).is_some())
    };
    // A few steps pass over a spinner, and keep the search linear.
    let is_empty = |element: Element| {
        let is_text = |step: Step| matches!(step, Step::Text(text) if !is_filler(text));
        element.walk().nth(40).is_none() && !element.walk().any(is_text)
    };
    survey.elements.iter().any(|&(element, zone)| zone == Zone::Content && is_mount(element) && is_empty(element))
}

fn has_script(survey: &Survey) -> bool {
    survey.elements.iter().any(|&(element, _)| match element.name() {
        "script" => !mentions(element, &["type"], &["json"]),
        "link" => {
            element.attr("as") == Some("script")
                || mentions(element, &["rel", "href"], &["modulepreload", "/_next/", "/_nuxt/"])
        }
        _ => false,
    })
}

fn noscript_asks(survey: &Survey) -> bool {
    survey.named(&["noscript"]).any(|(noscript, _)| {
        let markup = noscript.code().to_lowercase();
        ["javascript", "enablejs", "enable js", "http-equiv"].iter().any(|word| markup.contains(word))
    })
}

fn is_placeholder(line: &Line) -> bool {
    // A heading such as "Loading dock" only starts like one.
    let goes_on = matches!(line.role, Role::Heading(_))
        && line.folded.contains(' ')
        && !trails_off(&line.written)
        && PLACEHOLDERS.find(&line.folded) != Some(&line.folded);
    is_filler(&line.written) && !goes_on || line.folded.len() <= NOTICE_BYTES && line.says(&NEEDS_SCRIPT).is_some()
}

fn is_filler(written: &str) -> bool {
    let folded = words::fold(written);
    let opens_so = |phrase| folded.starts_with(phrase) && folded.split(' ').count() <= 6;
    written.chars().all(|c| c.is_whitespace() || matches!(c, '.' | '…'))
        || folded.len() <= PLACEHOLDER_BYTES && PLACEHOLDERS.find(&folded).is_some_and(opens_so)
}

fn trails_off(written: &str) -> bool {
    written.trim_end().ends_with('…') || written.trim_end().ends_with("...")
}

fn is_a_name(line: &Line) -> bool {
    matches!(line.role, Role::Heading(_)) || line.written.contains('©')
}
