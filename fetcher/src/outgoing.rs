//! One hop as it goes on the wire. Only here are placeholders filled and credentials added to a page's request,
//! and only for an origin that may have them.

use creel_shared::project::{BodyKind, Enctype, Page, percent_encode};
use creel_shared::response::Request;
use creel_shared::secret::Context;
use reqwest::Method;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue, ORIGIN, REFERER};
use url::{Origin, Url, form_urlencoded};

use crate::cookies::Cookies;
use crate::failure::Failure;
use crate::login::Bearer;
use crate::reuse::Conditions;
use crate::session::Session;

const FORM: HeaderValue = HeaderValue::from_static("application/x-www-form-urlencoded");
const JSON: HeaderValue = HeaderValue::from_static("application/json");

/// A request, with all that holds for every hop of it.
#[derive(Clone, Copy)]
pub(crate) struct Trip<'a> {
    pub request: &'a Request,
    /// It submits a form of its parent, so its body is not the one that its kind declares.
    pub is_submission: bool,
    /// The kind of page that is asked for, if it is one.
    pub page: Option<&'a Page>,
    /// The page that links to it.
    pub parent: Option<&'a Url>,
    pub conditions: Option<&'a Conditions>,
    /// A login's token, or a client's proof on the way to one.
    pub authorization: Option<&'a HeaderValue>,
    /// Gives each hop its `authorization`.
    pub bearer: Option<&'a Bearer<'a>>,
    /// If this is a step of a login, and no page: the one origin that may have its body and `authorization`.
    pub login: Option<&'a Origin>,
}

pub(crate) struct Outgoing<'a> {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<String>,
    pub cookies: &'a Cookies,
}

impl<'a> Trip<'a> {
    pub fn new(request: &'a Request) -> Self {
        Self {
            request,
            is_submission: false,
            page: None,
            parent: None,
            conditions: None,
            authorization: None,
            bearer: None,
            login: None,
        }
    }

    pub fn trusts(&self, origin: &Origin, session: &Session) -> bool {
        self.login.map_or_else(|| session.trust.may_have_credentials(origin), |login| login == origin)
    }
}

impl<'a> Outgoing<'a> {
    /// `address` is where `hop` leads. Once a trip `has_strayed` to another origin, nothing secret is sent.
    pub fn new(
        trip: &Trip,
        hop: &Request,
        mut address: Url,
        has_strayed: bool,
        session: &'a Session,
    ) -> Result<Self, Failure> {
        let (vault, origin) = (session.vault(), address.origin());
        let is_trusted = !has_strayed && trip.trusts(&origin, session);
        let is_own = session.trust.may_have_credentials(&origin);
        let may_fill = |placeholder: &str| is_trusted || !has_strayed && session.trust.may_have(&origin, placeholder);
        vault.fill_url(&mut address, may_fill);

        let mut headers = session.open_headers.clone();
        if is_own && !has_strayed {
            headers.extend(session.secret_headers.clone());
            if let (Some(param), Some(key)) = (session.source.fetch.key_param(), &session.key) {
                set_param(&mut address, param, key.expose());
            }
        }
        if let Some(authorization) = trip.authorization.filter(|_| is_trusted) {
            headers.insert(AUTHORIZATION, authorization.clone());
        }
        for conditions in trip.conditions.filter(|conditions| conditions.url == hop.url).iter() {
            for (name, value) in &conditions.headers {
                // A validator that a header cannot hold only costs a whole response.
                let _ = HeaderValue::try_from(value).map(|value| headers.insert(*name, value));
            }
        }

        // A site's guard against forged posts asks where the form was. A path could hold a secret, so it is not told.
        let is_of_own_page = |parent| vault.address(parent).is_some_and(|parent| parent.origin() == origin);
        if trip.is_submission && hop.body.is_some() && trip.parent.is_some_and(is_of_own_page) {
            for (name, path) in [(ORIGIN, ""), (REFERER, "/")] {
                if let Ok(value) = HeaderValue::try_from(origin.ascii_serialization() + path) {
                    headers.entry(name).or_insert(value);
                }
            }
        }

        let body = match &hop.body {
            Some(_) if trip.login.is_some() && !is_trusted => return Err(body_withheld(&address)),
            Some(body) if trip.login.is_some() => {
                headers.insert(CONTENT_TYPE, FORM);
                Some(body.clone())
            }
            Some(body) => {
                let kind = trip.page.and_then(Page::body_kind).filter(|_| !trip.is_submission);
                if trip.is_submission || kind == Some(BodyKind::Form) {
                    let content_type = HeaderValue::try_from(&*Enctype::content_type_of(body));
                    headers.insert(CONTENT_TYPE, content_type.unwrap_or(FORM));
                }
                let is_json = kind == Some(BodyKind::Json);
                let declared = headers.entry(CONTENT_TYPE).or_insert(if is_json { JSON } else { FORM });
                let context = if is_json { Context::Json } else { context_of(declared) };
                let filled = vault.fill(body, context, may_fill);
                if filled != vault.fill(body, context, |_| true) {
                    return Err(body_withheld(&address));
                }
                Some(filled)
            }
            None => {
                // A redirect that drops the body drops what describes it.
                if trip.request.body.is_some() {
                    headers.remove(CONTENT_TYPE);
                }
                None
            }
        };
        let method =
            Method::from_bytes(hop.method.as_bytes()).map_err(|_| Failure::lasting("the method is not valid"))?;
        // A login may pass through other origins, and needs its cookies when it comes back.
        let is_inside = is_trusted || trip.login.is_some_and(|login| is_own || *login == origin);
        let cookies = match &session.outside_cookies {
            Some(outside) if !is_inside => session.named_cookies.get(&origin).unwrap_or(outside),
            _ => &session.cookies,
        };
        Ok(Self { method, url: address, headers, body, cookies })
    }
}

fn body_withheld(to: &Url) -> Failure {
    let origin = to.origin().ascii_serialization();
    Failure::lasting(format!(
        "its body holds a secret, and was not sent to {origin}; use that address in the source, or add it to `auth.hosts`"
    ))
}

fn context_of(content_type: &HeaderValue) -> Context {
    let content_type = String::from_utf8_lossy(content_type.as_bytes()).to_ascii_lowercase();
    let kinds = [("json", Context::Json), ("x-www-form-urlencoded", Context::Form), ("xml", Context::Xml)];
    kinds.into_iter().find(|(word, _)| content_type.contains(word)).map_or(Context::Text, |(_, context)| context)
}

/// The other parameters keep their order and their bytes.
fn set_param(url: &mut Url, name: &str, value: &str) {
    let is_other = |pair: &&str| form_urlencoded::parse(pair.as_bytes()).any(|(known, _)| known != name);
    let own = format!("{}={}", percent_encode(name), percent_encode(value));
    let pairs: Vec<&str> = url.query().unwrap_or_default().split('&').filter(is_other).chain([&*own]).collect();
    url.set_query(Some(&pairs.join("&")));
}
