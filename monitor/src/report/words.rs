//! Numbers, texts and addresses as the report shows them. [`link`] alone makes an `href` of outside text.

use creel_shared::text::printable;
use jiff::civil::Date;
use maud::{Markup, html};
use url::Url;

pub use crate::phrases::{amount, grouped as number};

const TEXT_CHARS: usize = 400;
const URL_CHARS: usize = 100;
const LONGEST_LINK: usize = 2000;

/// How something stands. Each has a sign of its own, so that colour is never the only signal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    Good,
    Quiet,
    Warn,
    Bad,
}

impl Tone {
    pub fn class(self) -> &'static str {
        self.into()
    }

    pub fn sign(self) -> &'static str {
        match self {
            Self::Good => "✓",
            Self::Quiet => "○",
            Self::Warn => "▼",
            Self::Bad => "✕",
        }
    }

    pub fn badge(self, word: &str) -> Markup {
        html! { span.badge.(self.class()) { i aria-hidden="true" { (self.sign()) } " " (word) } }
    }
}

/// Outside text, cut short and unable to turn the text around it.
pub fn text(text: &str) -> String {
    cut(text, TEXT_CHARS)
}

pub fn cut(text: &str, most: usize) -> String {
    let start = printable(&String::from_iter(text.chars().take(most))).into_owned();
    if text.chars().nth(most).is_some() { start + "…" } else { start }
}

/// A link if the address is on the web, and otherwise text. Neither has a password.
pub fn link(address: &str) -> Markup {
    match Url::parse(address) {
        Ok(mut url) => {
            let address = match url.password().is_some() && url.set_password(None).is_ok() {
                true => url.as_str(),
                false => address,
            };
            let is_link = matches!(url.scheme(), "http" | "https") && url.as_str().len() <= LONGEST_LINK;
            html! {
                @if is_link { a.url href=(url.as_str()) rel="noreferrer" { (cut(address, URL_CHARS)) } }
                @else { span.url { (cut(address, URL_CHARS)) } }
            }
        }
        Err(_) => html! { span.url { (cut(address, URL_CHARS)) } },
    }
}

/// A round number on an axis: "1.5k".
pub fn short(value: f64) -> String {
    let (unit, suffix) =
        [(1e9, "G"), (1e6, "M"), (1e3, "k")].into_iter().find(|(unit, _)| value >= *unit).unwrap_or((1.0, ""));
    format!("{}{suffix}", tenths(value / unit))
}

pub fn tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

/// Only all is 100%, and only none is 0%.
pub fn percent(part: u64, whole: u64) -> String {
    let share = tenths(100.0 * part as f64 / whole.max(1) as f64);
    format!("{}%", if part == 0 || part >= whole { share } else { share.clamp(0.1, 99.9) })
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..0.9995 => format!("{:.0} ms", seconds * 1000.0),
        ..120.0 => format!("{} s", tenths(seconds)),
        ..7200.0 => format!("{} min", tenths(seconds / 60.0)),
        _ => format!("{} h", tenths(seconds / 3600.0)),
    }
}

pub fn day(date: Date) -> String {
    date.strftime("%a %-d %b").to_string()
}

/// Ends a list that was cut.
pub fn more(count: u64, noun: &str) -> Markup {
    html! { @if count > 0 { p.note { "and " (amount(count, &format!("more {noun}"))) } } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_web_address_is_a_link_and_none_has_a_password() {
        let shown = |address| link(address).into_string();
        for address in
            ["javascript:alert(1)", " JAVA\nSCRIPT:x", "data:text/html,x", "file:drop/a.csv", "//a.example", ""]
        {
            assert!(shown(address).starts_with("<span"), "{address}");
        }
        assert_eq!(
            shown("https://me:hunter2@a.example/?q=1&r=\"<"),
            "<a class=\"url\" href=\"https://me@a.example/?q=1&amp;r=%22%3C\" rel=\"noreferrer\">\
             https://me@a.example/?q=1&amp;r=%22%3C</a>"
        );
        assert_eq!(shown("postgres://me:hunter2@db/x"), "<span class=\"url\">postgres://me@db/x</span>");
    }

    #[test]
    fn rounding_never_claims_all_or_none() {
        assert_eq!(
            [percent(99_999, 100_000), percent(1, 100_000), percent(3, 3), percent(0, 0)],
            ["99.9%", "0.1%", "100%", "0%"]
        );
        assert_eq!(
            [number(1_002_003), short(1500.0), duration(0.25), duration(150.0)],
            ["1,002,003", "1.5k", "250 ms", "2.5 min"]
        );
    }
}
