//! A listing's link to its next page. One that leaves the host is never drafted: the user asked for this site.

use std::sync::LazyLock;

use creel_shared::response::Headers;
use regex::Regex;
use url::Url;

use super::hooks;
use super::names::{has_word, words};
use super::outline::Outline;
use super::plan::{Later, Plan, step};
use crate::body::Body;
use crate::{link_header, links};

#[rustfmt::skip]
const LABELS: &[&str] = &[
    "next", "next page", "older", "older posts", "older entries", "more", "load more", "weiter", "nächste",
    "nächste seite", "suivant", "suivante", "page suivante", "siguiente", "próxima", "próximo", "seguinte",
    "successiva", "avanti", "volgende", "nästa", "neste", "næste", "następna", "další", "sonraki", "далее", "следующая",
    "вперед", "次へ", "次のページ", "下一页", "下一頁", "다음",
];
const MOST_TRIED: usize = 20;

static PAGE_NUMBER: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?i)(?:pag[a-z]*|seite|index|list|offset|start|\bp|\bpg)[-_/=]?[0-9]+|/[0-9]{1,2}/?$").ok()
});

pub struct Pager<'a> {
    pub body: &'a Body<'a>,
    pub url: &'a Url,
    pub headers: &'a Headers,
}

#[derive(Default)]
pub struct Paging {
    pub later: Option<Later>,
    /// Its URL counts pages, so it is not the next article or product.
    pub is_numbered: bool,
    /// Why later pages that there seem to be are not read.
    pub note: Option<&'static str>,
}

impl Paging {
    /// `is_surely_listing` if the rows are what the page is for.
    pub fn apply(&self, plan: Plan, is_surely_listing: bool) -> Plan {
        let later = self.later.clone().filter(|_| self.is_numbered || is_surely_listing);
        Plan { note: self.note.filter(|_| later.is_none()), later, ..plan }
    }
}

impl Pager<'_> {
    /// The first of these links that leads on within the host, with one that counts pages before any other.
    pub fn choose(&self, links: impl Iterator<Item = (String, String)>) -> Paging {
        let of_header = self.headers.iter().filter(|(name, _)| *name == "link");
        let of_header = of_header.filter_map(|(_, value)| link_header::next_target(value));
        let mut paging = Paging::default();
        for (selector, target) in links.chain(of_header.map(|target| (step("header", "Link"), target.to_owned()))) {
            let Some(url) = self.body.resolve(target.trim()).ok().and_then(links::for_the_web) else { continue };
            let is_same_path = url.path() == self.url.path();
            if url.host() != self.url.host() {
                paging.note = Some("The next page is on another host. To follow it, add `next` and [fetch] `hosts`.");
            } else if !is_same_path || url.query() != self.url.query() {
                let is_counted = |pattern: &Regex| pattern.is_match(&url[url::Position::BeforePath..]);
                let is_item = url.query_pairs().any(|(name, _)| name == "id");
                if (is_same_path && !is_item) || PAGE_NUMBER.as_ref().is_some_and(is_counted) {
                    return Paging { later: Some(Later::Next(selector)), is_numbered: true, note: None };
                }
                paging.later.get_or_insert(Later::Next(selector));
            }
        }
        paging
    }

    pub fn of_header(&self) -> Paging {
        self.choose(std::iter::empty())
    }

    pub fn of_html(&self, outline: &Outline) -> Paging {
        let links = (0..outline.nodes.len()).filter(|place| matches!(outline.name(*place), "a" | "link"));
        let mut found: Vec<_> = links.filter_map(|place| hold(outline, place)).collect();
        found.sort_by_key(|(trust, _)| *trust);
        let href = |place: usize| Some(outline.nodes[place].element.attr("href")?.to_owned());
        // A run takes a selector's first match, which need not be the link that suggested it.
        self.choose(found.into_iter().take(MOST_TRIED).filter_map(|(_, hold)| match hold {
            Hold::Css(css) => Some((step("css", &css), hooks::matches(outline, &css)?.into_iter().find_map(href)?)),
            Hold::Text(text) => {
                let mut same =
                    outline.named("a").filter(|at| outline.nodes[*at].text < 30 && outline.text(*at) == text);
                let test = format!("normalize-space()=\"{text}\"");
                Some((step("xpath", &format!("//a[{test}]")), same.find_map(href)?))
            }
        }))
    }
}

enum Hold {
    Css(String),
    Text(String),
}

/// How to select a link that calls itself the next, with a number that is lower for surer signs.
fn hold(outline: &Outline, place: usize) -> Option<(u8, Hold)> {
    let node = &outline.nodes[place];
    let element = node.element;
    element.attr("href").filter(|href| !href.starts_with('#'))?;
    if element.attr("rel").is_some_and(|rel| rel.split_whitespace().any(|word| word == "next")) {
        return Some((0, Hold::Css(format!("{}[rel~=next]", element.name()))));
    }
    let says_next = |place: usize| {
        let element = outline.nodes[place].element;
        let classes = hooks::of(element).into_iter().map(|hook| hook.css).chain(hooks::id(element));
        let mut named = classes.filter(|css| has_word(css, &["next"]) && !has_word(css, &["prev", "previous"]));
        named.next().map(|css| format!("{}{css}", hooks::tag(element)))
    };
    if element.name() != "a" {
        return None;
    }
    if let Some(css) = says_next(place).or_else(|| Some(says_next(node.parent?)? + " a")) {
        return Some((1, Hold::Css(css)));
    }
    let is_label = |text: &str| {
        LABELS.contains(&words(text).join(" ").trim_start_matches("go to ")) && !text.contains(['"', '\\'])
    };
    for attr in ["aria-label", "title"] {
        if let Some(label) = element.attr(attr).filter(|label| is_label(label)) {
            return Some((2, Hold::Css(format!("a[{attr}=\"{label}\"]"))));
        }
    }
    let text = (node.text < 30).then(|| outline.text(place))?;
    let trust =
        if is_label(&text) { 3 } else { ["›", ">", "→", "»"].iter().position(|arrow| *arrow == text)? as u8 + 4 };
    Some((trust, Hold::Text(text)))
}
