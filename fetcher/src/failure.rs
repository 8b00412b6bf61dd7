//! Why an attempt gave no whole response: in a few words that name the cause, and sorted into what may pass
//! and what is final. A reason never quotes a URL's path or query, which could hold a secret.

use std::error::Error;
use std::time::Duration;

use creel_shared::project::FetchSettings;
use creel_shared::response::Outcome;
use creel_shared::text::{printable, root_cause, without_error_number};
use url::Url;

use crate::reach::Moved;

#[derive(Debug, Clone)]
pub(crate) struct Failure {
    pub reason: String,
    pub may_pass: bool,
    ban: Option<Ban>,
}

/// How robots.txt kept a request from being sent.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Ban {
    ByRule,
    Unreachable,
}

impl Failure {
    pub fn lasting(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), may_pass: false, ban: None }
    }

    pub fn passing(reason: String) -> Self {
        Self { reason, may_pass: true, ban: None }
    }

    pub fn into_lasting(self) -> Self {
        Self { may_pass: false, ..self }
    }

    pub fn into_outcome(self) -> Outcome {
        match self.ban {
            Some(ban) => Outcome::Disallowed { reason: self.reason, is_unreachable: ban == Ban::Unreachable },
            None => Outcome::Error(self.reason),
        }
    }

    pub fn forbidden(url: &Url) -> Self {
        let reason = format!("the robots.txt of {} disallows it", url.host_str().unwrap_or_default());
        Self { ban: Some(Ban::ByRule), ..Self::lasting(reason) }
    }

    pub fn robots_unreachable(url: &Url, status: u16) -> Self {
        let host = url.host_str().unwrap_or_default();
        let reason = format!(
            "the robots.txt of {host} answered {status}, which disallows every page; \
             run again later, or set `robots = false` if you may do without it"
        );
        Self { ban: Some(Ban::Unreachable), ..Self::lasting(reason) }
    }

    /// For a failure that would otherwise seem to be the page's own.
    pub fn on_the_way_to_robots(self) -> Self {
        Self { reason: format!("cannot read robots.txt: {}", self.reason), ..self }
    }

    pub fn of_lookup(host: &str, cause: &str) -> Self {
        Self::passing(format!("cannot find the host {host}: {}", printable(cause)))
    }

    pub fn of_sending(error: &reqwest::Error, url: &Url, settings: &FetchSettings) -> Self {
        let host = url.host_str().unwrap_or_default();
        let address = format!("{host}:{}", url.port_or_known_default().unwrap_or_default());
        let address = if settings.proxy.is_some() { format!("{address} through the proxy") } else { address };
        if error.is_builder() {
            return Self::lasting(format!("cannot request this URL: {}", cause(error)));
        }
        if let Some(moved) = causes(error).find_map(|cause| cause.downcast_ref::<Moved>()) {
            return Self::lasting(moved.to_string());
        }
        // The TLS library's error is wrapped where `source` does not lead, so only its text can be had.
        if let Some(flaw) = cause(error).strip_prefix("invalid peer certificate: ") {
            return Self::lasting(format!(
                "the certificate of {address} is not trusted ({flaw}); \
                 if a private authority signed it, name that authority's PEM file in `ca_file`"
            ));
        }
        if cause(error).ends_with("proxy authorization required") {
            return Self::lasting("the proxy wants a user and a password, or refuses those in `proxy` (407)");
        }
        Self::passing(match (error.is_connect(), error.is_timeout()) {
            (true, true) => {
                format!("cannot connect to {address} within {:?} (connect_timeout)", settings.connect_timeout)
            }
            (true, false) if error.is_dns() && settings.proxy.is_none() => {
                format!("cannot find the host {host}: {}", cause(error))
            }
            (true, false) => format!("cannot connect to {address}: {}", cause(error)),
            (false, _) => format!("no answer from {address}: {}", cause(error)),
        })
    }

    pub fn of_body(error: &reqwest::Error) -> Self {
        Self::passing(format!("the body was cut short or damaged: {}", cause(error)))
    }

    pub fn timed_out(limit: Duration, has_answered: bool) -> Self {
        let what = if has_answered { "the body did not finish" } else { "no answer" };
        Self::passing(format!("{what} within {limit:?} (timeout)"))
    }

    pub fn stalled(limit: Duration, size: u64) -> Self {
        Self::passing(format!(
            "the body stalled after {} KiB: too little more came within {limit:?} (timeout)",
            size >> 10
        ))
    }

    /// The body came, and this machine could not keep it. Fetching it again would only load the site.
    pub fn of_keeping(error: std::io::Error) -> Self {
        Self::lasting(error.to_string())
    }

    pub fn too_large(max_body: u64) -> Self {
        let units = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")];
        let (size, unit) = units.into_iter().find(|(size, _)| max_body.is_multiple_of(*size)).unwrap_or((1, "B"));
        Self::lasting(format!("the body is larger than {}{unit}; raise `max_body` to keep it", max_body / size))
    }
}

fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(error.source(), |&error| error.source())
}

fn cause(error: &reqwest::Error) -> String {
    printable(without_error_number(&root_cause(error))).into_owned()
}
