//! Tells the login form that a site serves in place of a page from a login box on a real page.

use std::collections::HashSet;
use std::sync::Mutex;

use scraper::{ElementRef, Html};
use url::Url;

use super::form::{has_type, named, tree};
use crate::host::locked;

pub(super) struct Lookout {
    /// The names of `auth.fields`.
    fields: Vec<String>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// Where the first login found its form.
    url: Option<Url>,
    /// The login page's text at the first login, and at the latest, when it may tell of a lapse.
    texts: Vec<Vec<String>>,
    /// The places where pages have the form even straight after a login.
    boxes: HashSet<String>,
}

/// A page that has the login form.
pub(super) struct Sighting {
    /// What a reader sees, less digits. Tokens, scripts and clocks differ between two copies of one page.
    text: Vec<String>,
    /// For each such form, its id and class and the elements around it.
    places: Vec<String>,
}

impl Lookout {
    pub fn new(fields: Vec<String>) -> Self {
        Self { fields, known: Mutex::default() }
    }

    pub fn sight(&self, body: &[u8]) -> Option<Sighting> {
        if !may_have_password_field(body) {
            return None;
        }
        let page = tree(body)?;
        let forms = named(page.root_element(), "form").filter(|form| self.is_login_form(*form));
        let places: Vec<_> = forms.map(place).collect();
        (!places.is_empty()).then(|| Sighting { text: text(&page), places })
    }

    /// Not every field is asked for, since a source may declare some that a script adds.
    fn is_login_form(&self, form: ElementRef) -> bool {
        let is_declared = |input: &ElementRef| self.fields.iter().any(|name| input.attr("name") == Some(name));
        let declared: Vec<_> = form.descendent_elements().filter(is_declared).collect();
        declared.len() >= self.fields.len().min(2) && declared.iter().any(|input| has_type(input, "password"))
    }

    pub fn note_login_page(&self, url: &Url, body: &[u8]) {
        let Some(sighting) = self.sight(body) else { return };
        let mut known = locked(&self.known);
        // One who is still logged in may be sent on from the login page to a real one.
        if known.url.get_or_insert_with(|| url.clone()).path() == url.path() {
            known.texts.truncate(1);
            known.texts.push(sighting.text);
        }
    }

    pub fn url(&self) -> Option<Url> {
        locked(&self.known).url.clone()
    }

    pub fn is_login_page(&self, sighting: &Sighting) -> bool {
        locked(&self.known).texts.contains(&sighting.text)
    }

    /// Without this, a box in the site's header would cost a login for every page.
    pub fn believe(&self, sighting: &Sighting) {
        locked(&self.known).boxes.extend(sighting.places.iter().cloned());
    }

    pub fn is_believed(&self, sighting: &Sighting) -> bool {
        let known = locked(&self.known);
        sighting.places.iter().all(|place| known.boxes.contains(place))
    }
}

/// Looks for `type=password` in any spelling, so that other pages need not be parsed.
fn may_have_password_field(body: &[u8]) -> bool {
    body.iter().enumerate().filter(|(_, byte)| **byte == b'=').any(|(at, _)| {
        let (name, value) = (body[..at].trim_ascii_end(), body[at + 1..].trim_ascii_start());
        let value = value.strip_prefix(b"\"").or_else(|| value.strip_prefix(b"'")).unwrap_or(value);
        name.last_chunk::<4>().is_some_and(|name| name.eq_ignore_ascii_case(b"type"))
            && value.first_chunk::<8>().is_some_and(|value| value.eq_ignore_ascii_case(b"password"))
    })
}

fn place(form: ElementRef) -> String {
    let own = ["id", "class"].map(|name| form.attr(name).unwrap_or_default());
    let around = form.ancestors().filter_map(|node| Some(node.value().as_element()?.name()));
    own.into_iter().chain(around).collect::<Vec<_>>().join("<")
}

fn text(page: &Html) -> Vec<String> {
    let elements = page.root_element().descendent_elements();
    let shown = elements.filter(|element| !matches!(element.value().name(), "script" | "style" | "title"));
    let texts = shown.flat_map(|element| element.children()).filter_map(|node| Some(node.value().as_text()?.trim()));
    texts.filter(|text| !text.is_empty()).map(|text| text.replace(|c: char| c.is_ascii_digit(), "")).collect()
}
