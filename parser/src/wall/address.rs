//! Redirects and refreshes that end at the address of a wall. An address that was asked for says nothing.

use creel_shared::response::Fetch;
use url::Url;

use super::survey::{Survey, is_input};
use super::{Kind, Wall};
use crate::html::{Document, Step};

/// "You are being redirected. If nothing happens, follow this link."
const PROSE_AROUND_A_REFRESH: usize = 300;
const LINKS_AROUND_A_REFRESH: usize = 3;
/// A slower refresh is a page that keeps itself fresh, or a session's end.
const PROMPT_SECONDS: f64 = 10.0;

/// First labels of hosts, and whole segments of paths, less extension, hyphens and underscores.
#[rustfmt::skip]
const PLACES: &[(Kind, &[&str], &[&str])] = &[
    (Kind::Challenge, &["captcha"], &[
        "captcha", "showcaptcha", "recaptcha", "antispider", "antibot", "botcheck", "areyouhuman", "areyouahuman",
    ]),
    (Kind::Consent, &["consent", "myprivacy"], &[
        "consent", "collectconsent", "cookieconsent", "cookiewall", "privacygate", "privacywall", "zustimmung",
    ]),
    (Kind::Login, &["login", "signin", "sso", "auth", "idp", "passport"], &[
        "login", "logon", "signin", "wplogin", "servicelogin", "userlogin", "sso", "authorize", "authwall", "anmelden",
        "anmeldung", "connexion", "iniciarsesion", "entrar", "accedi", "inloggen", "logowanie", "giris",
    ]),
    (Kind::NotFound, &[], &["notfound", "pagenotfound", "404notfound"]),
];

pub fn redirect(fetch: &Fetch) -> Option<Wall> {
    let (asked, end) = (&fetch.request.url, &fetch.redirects.last()?.to);
    let kind = kind_of(end).filter(|kind| kind_of(asked) != Some(*kind))?;
    Some(wall_at(kind, "a redirect"))
}

/// A full page may be about its address, so it must also have a password field or a way back in its query.
pub fn redirect_to_full_page(document: &Document, fetch: &Fetch) -> Option<Wall> {
    let wall = redirect(fetch).filter(|wall| wall.kind != Kind::NotFound)?;
    let is_password = |step| matches!(step, Step::Open(element) if is_input(element, &["password"]));
    let has_own_query = fetch.final_url().query().is_some_and(|query| Some(query) != fetch.request.url.query());
    (has_own_query || wall.kind == Kind::Consent || document.root().walk().any(is_password)).then_some(wall)
}

pub fn refresh(survey: &Survey, fetch: &Fetch) -> Option<Wall> {
    if survey.size.prose > PROSE_AROUND_A_REFRESH || survey.size.links > LINKS_AROUND_A_REFRESH {
        return None;
    }
    let is_refresh = |value: &str| value.eq_ignore_ascii_case("refresh");
    let (meta, _) = survey.named(&["meta"]).find(|(meta, _)| meta.attr("http-equiv").is_some_and(is_refresh))?;
    let (delay, target) = meta.attr("content")?.split_once([';', ','])?;
    let target =
        target.split_once('=').filter(|(key, _)| key.trim().eq_ignore_ascii_case("url")).map_or(target, |(_, to)| to);
    let target = fetch.final_url().join(target.trim().trim_matches(['\'', '"'])).ok()?;
    let is_prompt = delay.trim().parse().is_ok_and(|delay: f64| delay <= PROMPT_SECONDS);
    (is_prompt && target != *fetch.final_url() && !survey.sells())
        .then(|| wall_at(kind_of(&target).unwrap_or(Kind::Shell), "a refresh"))
}

fn wall_at(kind: Kind, how: &str) -> Wall {
    let what = match kind {
        Kind::Challenge => "a captcha or challenge",
        Kind::Consent => "a consent wall",
        Kind::Login => "a login wall",
        Kind::NotFound => "not found",
        Kind::Shell | Kind::RateLimit | Kind::Error => {
            return Wall::suspected(kind, "an empty shell that only forwards to another address");
        }
    };
    // The address is left out, because it may echo a secret.
    Wall::suspected(kind, format!("{what}, by the address that {how} leads to"))
}

fn kind_of(url: &Url) -> Option<Kind> {
    let host = url.domain().filter(|host| host.matches('.').count() > 1).and_then(|host| host.split('.').next());
    let stem = |segment: &str| segment.split(['.', ';']).next().unwrap_or_default().replace(['-', '_'], "");
    let stems: Vec<_> = url.path().to_ascii_lowercase().split('/').filter(|s| !s.is_empty()).map(stem).collect();
    // `/items/404` is an item, and `/login/tips` is about logging in.
    if matches!(&stems[..], [only] if only == "404" || only == "error404") {
        return Some(Kind::NotFound);
    }
    let last = stems.iter().rev().find(|stem| !matches!(stem.as_str(), "index" | "default" | "new" | "identifier"));
    let is_at = |hosts: &[&str], paths: &[&str]| {
        host.is_some_and(|host| hosts.contains(&host)) || last.is_some_and(|last| paths.contains(&last.as_str()))
    };
    PLACES.iter().find(|(_, hosts, paths)| is_at(hosts, paths)).map(|(kind, ..)| *kind)
}
