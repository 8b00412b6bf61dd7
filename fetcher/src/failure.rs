//! Why an attempt gave no whole response: in a few words that name the cause, and sorted into what may pass
//! and what is final. A reason never quotes a URL's path or query, which could hold a secret.

use std::time::Duration;

use creel_shared::project::FetchSettings;
use creel_shared::text::{printable, root_cause};
use url::Url;

#[derive(Debug)]
pub(crate) struct Failure {
    pub reason: String,
    pub may_pass: bool,
}

impl Failure {
    pub fn lasting(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), may_pass: false }
    }

    fn passing(reason: String) -> Self {
        Self { reason, may_pass: true }
    }

    pub fn of_sending(error: &reqwest::Error, url: &Url, settings: &FetchSettings) -> Self {
        let host = url.host_str().unwrap_or_default();
        let address = format!("{host}:{}", url.port_or_known_default().unwrap_or_default());
        if error.is_builder() {
            return Self::lasting(format!("cannot request this URL: {}", cause(error)));
        }
        Self::passing(match (error.is_connect(), error.is_timeout()) {
            (true, true) => {
                format!("cannot connect to {address} within {:?} (connect_timeout)", settings.connect_timeout)
            }
            (true, false) if error.is_dns() => format!("cannot find the host {host}: {}", cause(error)),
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

    pub fn too_large(max_body: u64) -> Self {
        let units = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")];
        let (size, unit) = units.into_iter().find(|(size, _)| max_body.is_multiple_of(*size)).unwrap_or((1, "B"));
        Self::lasting(format!("the body is larger than {}{unit}; raise `max_body` to keep it", max_body / size))
    }
}

fn cause(error: &reqwest::Error) -> String {
    let cause = root_cause(error);
    printable(cause.split(" (os error").next().unwrap_or(&cause)).into_owned()
}
