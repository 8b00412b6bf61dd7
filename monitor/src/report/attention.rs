//! The top of the report: what `status` finds, with the commands to type.

use maud::{Markup, html};

use super::Commands;
use super::source::anchor;
use super::words::{self, Tone, amount, more};
use crate::status::{Health, Level, Trouble};

/// Past the first few the list is folded, so that the sources stay in sight.
const UNFOLDED: usize = 8;
const MOST: usize = 100;

fn tone(trouble: &Trouble) -> Tone {
    match trouble.level {
        Level::Failing => Tone::Bad,
        Level::Warning => Tone::Warn,
    }
}

/// The worst of some troubles, of which that is the first.
pub fn worst(troubles: &[Trouble]) -> Option<(Tone, String)> {
    troubles.first().map(|trouble| (tone(trouble), trouble.kind.to_string()))
}

pub fn badge(troubles: &[Trouble]) -> Markup {
    worst(troubles).map_or_else(|| Tone::Good.badge("ok"), |(tone, word)| tone.badge(&word))
}

/// In a few words, which are the page's title too.
pub fn headline(health: &Health) -> String {
    match health.all_troubles().len() {
        0 => "Nothing needs attention".to_owned(),
        1 => "1 thing needs attention".to_owned(),
        count => format!("{} need attention", amount(count as u64, "thing")),
    }
}

pub fn html(health: &Health, commands: Commands) -> Markup {
    let troubles = health.all_troubles();
    let overall = troubles.first().map_or(Tone::Good, |(_, trouble)| tone(trouble));
    let list = |troubles: &[(String, &Trouble)]| {
        html! {
            ul.list { @for (subject, trouble) in troubles.iter().take(MOST) { li {
                (tone(trouble).badge(&trouble.kind.to_string()))
                div {
                    p {
                        @if health.sources.iter().any(|source| source.name == *subject) {
                            a href={ "#" (anchor(subject)) } { b { (subject) } }
                        } @else { b { (subject) } }
                        ": " (words::text(&trouble.text))
                    }
                    span.next { @for (place, next) in trouble.next.iter().enumerate() {
                        @if place > 0 { small { " or " } }
                        code { (commands(next)) }
                    } }
                }
            } } }
        }
    };
    let (first, rest) = troubles.split_at(troubles.len().min(UNFOLDED));
    html! {
        section.card.(overall.class()) #attention {
            h2 { i aria-hidden="true" { (overall.sign()) } " " (headline(health)) }
            @if !first.is_empty() { (list(first)) }
            @if !rest.is_empty() {
                details {
                    summary { (rest.len()) " more" }
                    (list(rest))
                    (more(rest.len().saturating_sub(MOST) as u64, "thing"))
                }
            }
        }
    }
}
