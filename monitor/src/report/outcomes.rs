//! A source's checks: arrival as it is now, and the others as they were last recorded.

use creel_loader::db::{Db, Result};
use creel_shared::project::{Severity, Source};
use maud::{Markup, html};

use super::Commands;
use super::days::Days;
use super::words::{self, Tone, more};
use crate::checks::{self, Kind, Outcome, Status};
use crate::status::ago;

const MOST_CHECKS: usize = 30;
const SAMPLES: usize = 3;

/// The worst first.
pub struct Outcomes(Vec<Outcome>);

fn standing(outcome: &Outcome) -> (Tone, String) {
    match outcome.status {
        Status::Pass => (Tone::Good, "pass".to_owned()),
        Status::NoData => (Tone::Quiet, "no data".to_owned()),
        Status::Fail => (
            if outcome.severity == Severity::P3 { Tone::Warn } else { Tone::Bad },
            format!("fail {}", outcome.severity),
        ),
    }
}

impl Outcomes {
    pub async fn of(db: &mut Db, source: &Source, days: &Days) -> Result<Self> {
        let mut outcomes = checks::arrival(db, source, days.now).await?;
        outcomes.extend(checks::latest(db, source).await?.into_iter().filter(|outcome| outcome.kind != Kind::Arrival));
        outcomes.sort_by_key(|outcome| (std::cmp::Reverse(standing(outcome).0), outcome.severity));
        // They may have been judged where the secrets could not be read.
        Ok(Self(outcomes.into_iter().map(|outcome| outcome.scrubbed(source)).collect()))
    }

    pub fn html(&self, source: &Source, days: &Days, commands: Commands) -> Markup {
        let names = source.checks.iter().map(|check| &*check.name);
        let unjudged = Vec::from_iter(names.filter(|name| self.0.iter().all(|outcome| outcome.name != *name)));
        html! {
            @if source.checks.is_empty() {
                p.note { "It has none. A schedule or [[checks]] in " (source.path) " gives it some." }
            }
            ul.list.checks {
                @for outcome in self.0.iter().take(MOST_CHECKS) {
                    @let (tone, word) = standing(outcome);
                    li {
                        (tone.badge(&word))
                        div {
                            b { (words::text(&outcome.name)) } " "
                            small title=(days.clock(outcome.checked_at)) { (ago(outcome.checked_at, days.now)) }
                            p.note { (words::text(&outcome.reason)) }
                            @for sample in outcome.samples.iter().take(SAMPLES) { p.sample { (words::text(sample)) } }
                        }
                    }
                }
                @if !unjudged.is_empty() { li {
                    (Tone::Quiet.badge("not judged"))
                    div {
                        p { (words::text(&unjudged.join(", "))) } code { (commands(&format!("check {}", source.name))) }
                    }
                } }
            }
            (more(self.0.len().saturating_sub(MOST_CHECKS) as u64, "check"))
        }
    }
}
