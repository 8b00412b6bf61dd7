//! A login form, filled in as a person would: the page is fetched first, for its cookies and hidden fields.

use std::sync::Arc;

use creel_shared::html::{self, Excess};
use creel_shared::project::Template;
use creel_shared::response::Request;
use creel_shared::secret::{Secret, Vault};
use scraper::{ElementRef, Html};
use url::{Url, form_urlencoded};

use super::sighting::Lookout;
use super::{Grant, step};
use crate::failure::Failure;
use crate::hosts::Hosts;
use crate::outgoing::Trip;
use crate::session::{Session, credential};

/// A field with one of these in its name is a secret even if the source file spells its value out.
const SECRET_WORDS: [&str; 6] = ["pass", "pwd", "secret", "token", "key", "pin"];

pub(super) struct Form {
    fields: Vec<(String, Secret)>,
    pub lookout: Arc<Lookout>,
}

/// What the login page adds to the declared fields.
#[derive(Default)]
struct Blank {
    action: Option<String>,
    hidden: Vec<(String, String)>,
}

impl Form {
    pub fn new(fields: &[(String, Template)], vault: &mut Vault) -> Self {
        let field = |(name, template): &(String, Template)| {
            let is_secret = SECRET_WORDS.iter().any(|word| name.to_ascii_lowercase().contains(word));
            (name.clone(), if is_secret { credential(vault, name, template) } else { vault.render(template) })
        };
        let lookout = Arc::new(Lookout::new(fields.iter().map(|(name, _)| name.clone()).collect()));
        Self { fields: fields.iter().map(field).collect(), lookout }
    }

    pub async fn submit(&self, url: &Url, session: &Session, hosts: &Hosts) -> Result<Grant, Failure> {
        // An address that only takes a POST answers this with an error, and has no form to read.
        let (page, page_url) = step(Trip::new(&Request::get(url.clone())), url, session, hosts).await?;
        self.lookout.note_login_page(&page_url, page.small_body());
        let blank = self.blank(page.small_body()).unwrap_or_default();
        // The page may say where on the login's own origin to post, but cannot send the password elsewhere.
        let vault = session.vault();
        let action = blank.action.and_then(|action| vault.scrubber().url(&page_url.join(&action).ok()?, None));
        let origin = |url: &Url| vault.address(url).map(|address| address.origin());
        let action = action.filter(|action| origin(action) == origin(url)).unwrap_or_else(|| url.clone());
        let body = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(&blank.hidden)
            .extend_pairs(self.fields.iter().map(|(name, value)| (name, value.expose())))
            .finish();
        let request = Request { method: "POST".into(), body: Some(body), ..Request::get(action) };
        let (answer, end) = step(Trip::new(&request), url, session, hosts).await?;
        // The page that a login leads on to may be missing, and the login good all the same.
        let has_moved_on = ![url, &page_url, &request.url].iter().any(|login| login.path() == end.path());
        let why = match answer.status {
            404 | 410 if has_moved_on => return Ok(Grant::default()),
            status @ 400.. => format!("it answered {status}"),
            _ if !has_moved_on && asks_for_password(answer.small_body()) => {
                "it asked for the password again".to_owned()
            }
            _ => return Ok(Grant::default()),
        };
        Err(Failure::lasting(format!("{why}; check `auth.fields`")))
    }

    /// The page's form that has the most of the declared fields.
    fn blank(&self, page: &[u8]) -> Option<Blank> {
        let page = tree(page)?;
        let is_declared = |input: &ElementRef| self.fields.iter().any(|(name, _)| input.attr("name") == Some(name));
        let forms =
            named(page.root_element(), "form").map(|form| (named(form, "input").filter(is_declared).count(), form));
        let (_, form) = forms.filter(|(count, _)| *count > 0).min_by_key(|(count, _)| std::cmp::Reverse(*count))?;
        let hidden = named(form, "input").filter(|input| has_type(input, "hidden") && !is_declared(input));
        let pair =
            |input: ElementRef| Some((input.attr("name")?.to_owned(), input.attr("value").unwrap_or("").to_owned()));
        Some(Blank {
            action: Some(form.attr("action").unwrap_or("").to_owned()),
            hidden: hidden.filter_map(pair).collect(),
        })
    }
}

pub(super) fn asks_for_password(page: &[u8]) -> bool {
    tree(page).is_some_and(|page| named(page.root_element(), "input").any(|input| has_type(&input, "password")))
}

/// Nothing, for a page that is past a limit.
pub(super) fn tree(page: &[u8]) -> Option<Html> {
    html::parse::<Excess>(&String::from_utf8_lossy(page), |_| Ok(())).ok().map(|(tree, _)| tree)
}

pub(super) fn named<'a>(within: ElementRef<'a>, name: &'a str) -> impl Iterator<Item = ElementRef<'a>> {
    within.descendent_elements().filter(move |element| element.value().name() == name)
}

pub(super) fn has_type(input: &ElementRef, kind: &str) -> bool {
    input.attr("type").is_some_and(|own| own.eq_ignore_ascii_case(kind))
}
