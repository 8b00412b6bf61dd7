//! How long a `Retry-After` header asks to wait. One that cannot be read asks nothing.

use std::time::{Duration, SystemTime};

use http::header::{DATE, HeaderMap, RETRY_AFTER};
use jiff::Timestamp;

pub fn asked(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let text = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let value = text(RETRY_AFTER)?;
    if value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        return Some(Duration::try_from_secs_f64(value.parse().ok()?).unwrap_or(Duration::MAX));
    }
    // Both dates are by the server's clock, so their difference holds however wrong that is.
    date(value)?.duration_since(text(DATE).and_then(date).unwrap_or(now)).ok()
}

/// HTTP's three forms, and the mail form with a numeric zone that some servers send.
fn date(text: &str) -> Option<SystemTime> {
    let as_in_mail = || jiff::fmt::rfc2822::parse(text).ok().and_then(|time| Timestamp::from(time).try_into().ok());
    httpdate::parse_http_date(text).ok().or_else(as_in_mail)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(value: &str, date: Option<&str>) -> Option<f64> {
        let mut headers = HeaderMap::from_iter([(RETRY_AFTER, value.parse().unwrap())]);
        headers.extend(date.map(|date| (DATE, date.parse().unwrap())));
        let now = httpdate::parse_http_date("Sun, 06 Nov 1994 08:49:30 GMT").unwrap();
        asked(&headers, now).map(|wait| wait.as_secs_f64())
    }

    #[test]
    fn seconds_may_have_a_fraction_or_be_beyond_any_clock() {
        assert_eq!(["2", "0.5", "0"].map(|value| seconds(value, None)), [Some(2.0), Some(0.5), Some(0.0)]);
        assert!(seconds(&"9".repeat(400), None).unwrap() > 1e18);
    }

    #[test]
    fn a_date_in_any_form_is_measured_against_the_servers_own() {
        for value in [
            "Sun, 06 Nov 1994 08:49:37 GMT",
            "Sunday, 06-Nov-94 08:49:37 GMT",
            "Sun Nov  6 08:49:37 1994",
            "Sun, 06 Nov 1994 09:49:37 +0100",
        ] {
            assert_eq!(seconds(value, None), Some(7.0), "{value}");
            assert_eq!(seconds(value, Some("Sun, 06 Nov 1994 08:49:00 GMT")), Some(37.0), "{value}");
        }
    }

    #[test]
    fn nonsense_and_the_past_ask_nothing() {
        for value in ["soon", "", ".", "-1", "NaN", "inf", "1.2.3", "Sun, 06 Nov 1994 08:00:00 GMT"] {
            assert_eq!(seconds(value, None), None, "{value}");
        }
    }
}
