//! Recognises pages that stand in for the one asked for: walls, empty shells, soft 404s and error pages.
//!
//! Each is known by what it is made of and what it asks of its visitor, never by a vendor's name or by being
//! short: real pages carry captchas, login boxes and cookie banners too. Words count only where there are few.

mod address;
mod challenge;
mod consent;
mod headline;
mod login;
mod machinery;
mod notice;
mod proof;
mod shell;
mod size;
mod subject;
mod survey;
mod words;
mod zone;

use creel_shared::reading::Verdict;
use creel_shared::response::Fetch;

use crate::html::Document;
use survey::Survey;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    /// A captcha, a bot check, or a refusal.
    Challenge,
    Login,
    Consent,
    Shell,
    RateLimit,
    NotFound,
    Error,
}

pub struct Wall {
    pub verdict: Verdict,
    pub reason: String,
    /// Otherwise it is a suspicion, which the page's own rows can clear.
    pub is_certain: bool,
    kind: Kind,
}

impl Wall {
    fn suspected(kind: Kind, reason: impl Into<String>) -> Self {
        let verdict = match kind {
            Kind::NotFound => Verdict::Gone,
            Kind::Error => Verdict::Failed,
            Kind::Challenge | Kind::Login | Kind::Consent | Kind::Shell | Kind::RateLimit => Verdict::Blocked,
        };
        Self { verdict, reason: reason.into(), is_certain: false, kind }
    }

    /// Whether it says more than an error status does. A shell that comes with a 503 is only a 503.
    pub fn outranks_status(&self) -> bool {
        matches!(self.kind, Kind::Challenge | Kind::Login | Kind::Consent)
    }
}

pub fn recognise(document: &Document, fetch: &Fetch) -> Option<Wall> {
    let Some(survey) = Survey::of_sparse_page(document) else {
        return address::redirect_to_full_page(document, fetch);
    };
    // A challenge goes first, so that one headed "404" removes nothing. A shell goes last: any of the rest may be
    // as empty, and says more.
    challenge::by_machinery(&survey)
        .or_else(|| challenge::by_words(&survey))
        .or_else(|| address::redirect(fetch))
        .or_else(|| login::by_headline(&survey))
        .or_else(|| notice::recognise(&survey, fetch))
        .or_else(|| login::by_form(&survey))
        .or_else(|| challenge::by_widget(&survey))
        .or_else(|| consent::recognise(&survey))
        .or_else(|| address::refresh(&survey, fetch))
        .or_else(|| shell::recognise(&survey, document))
}
