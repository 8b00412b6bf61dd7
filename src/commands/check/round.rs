//! Live checks: they are judged now, recorded, told and alerted on, whatever called for them.

use anyhow::Result;
use creel_loader::Warehouse;
use creel_loader::db::Db;
use creel_monitor::checks::{self, Kind, Outcome, Recorded, Status};
use creel_shared::project::{Check, Settings, Source};
use creel_shared::response::now;
use creel_shared::text::{excerpt, printable};
use jiff::{SignedDuration, Timestamp};

use crate::console::Console;
use crate::{alerting, project};

#[derive(Clone, Copy)]
pub enum Occasion {
    /// Every result is printed.
    Asked,
    /// Failures are printed, and the rest counted.
    Run,
    /// A result is recorded if it is news, or the last is this old. Only failures and recoveries are printed.
    Scheduled(SignedDuration),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    All,
    Arrivals,
    /// Those that may be costly.
    Others,
}

impl Part {
    pub fn of(self, source: &Source) -> impl Iterator<Item = &Check> {
        let has = move |kind| self == Self::All || (self == Self::Arrivals) == (kind == Kind::Arrival);
        source.checks.iter().filter(move |check| has(check.test.kind()))
    }
}

pub struct Round<'a> {
    console: &'a Console,
    settings: &'a Settings,
    warehouse: Warehouse,
    pub occasion: Occasion,
    /// How long the last judging took.
    pub took: SignedDuration,
}

impl<'a> Round<'a> {
    pub async fn open(console: &'a Console, settings: &'a Settings, occasion: Occasion) -> Result<Self> {
        Ok(Self {
            console,
            settings,
            warehouse: project::warehouse(settings).await?,
            occasion,
            took: SignedDuration::ZERO,
        })
    }

    pub fn db(&mut self) -> &mut Db {
        &mut self.warehouse.db
    }

    /// A check that loses the connection fails alone, as long as the database is there.
    pub async fn judge(&mut self, source: &Source, part: Part, at: Timestamp) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::new();
        for check in part.of(source) {
            let outcome = checks::judge(self.db(), source, check, at).await;
            if outcome.status == Status::Fail && self.db().run("SELECT").await.is_err() {
                self.warehouse = project::warehouse(self.settings).await?;
            }
            outcomes.push(outcome);
        }
        Ok(outcomes)
    }

    pub async fn check(&mut self, source: &Source, part: Part) -> Result<Vec<Outcome>> {
        let (console, settings, occasion, at) = (self.console, self.settings, self.occasion, now());
        let outcomes = self.judge(source, part, at).await?;
        self.took = now().duration_since(at);
        let earlier = match occasion {
            Occasion::Scheduled(_) => checks::latest(self.db(), source).await?,
            _ => Vec::new(),
        };
        let last_of = |outcome: &Outcome| earlier.iter().find(|last| last.name == outcome.name);
        let is_a_repeat = |outcome: &Outcome| match (occasion, last_of(outcome)) {
            (Occasion::Scheduled(age), Some(last)) => {
                (last.status, last.severity) == (outcome.status, outcome.severity)
                    && at.duration_since(last.checked_at) < age
            }
            _ => false,
        };
        let kept = outcomes.iter().filter(|outcome| !is_a_repeat(outcome));
        let rows = Vec::from_iter(kept.map(|outcome| Recorded { outcome, is_replay: false }));
        // An alert is owed even if its result cannot be kept or printed.
        let recorded = checks::record(self.db(), &rows).await;
        let has_failed = |outcome: Option<&Outcome>| outcome.is_some_and(|outcome| outcome.status == Status::Fail);
        let news = outcomes.iter().filter(|outcome| has_failed(Some(outcome)) != has_failed(last_of(outcome)));
        let told = match occasion {
            Occasion::Asked => console.report(&Vec::from_iter(outcomes.iter().map(line)), &rows),
            Occasion::Run => tell(console, Some(super::tally(source, &outcomes)), news),
            // A service goes on whatever has become of its output.
            Occasion::Scheduled(_) => tell(console, None, news).or(Ok(())),
        };
        alerting::of_checks(settings, source, &outcomes).await;
        recorded?;
        told?;
        Ok(outcomes)
    }
}

fn tell<'a>(console: &Console, tally: Option<String>, news: impl Iterator<Item = &'a Outcome>) -> std::io::Result<()> {
    let mut lines = Vec::from_iter(tally);
    for outcome in news {
        let Outcome { source, name, severity, status, reason, .. } = outcome;
        if *status == Status::Fail && !console.is_watched() {
            tracing::warn!(source, check = name, %severity, "a check failed: {}", printable(reason));
        }
        lines.push(line(outcome));
    }
    console.summary(&lines)
}

pub fn line(Outcome { source, name, severity, status, reason, samples, .. }: &Outcome) -> String {
    let shown = samples.iter().take(3).map(|sample| excerpt(sample));
    // A query's row is JSON, which has quotes of its own.
    let shown = shown.map(|text| if text.starts_with("\"{") { text[1..text.len() - 1].to_owned() } else { text });
    let samples = match Vec::from_iter(shown).join(", ") {
        none if none.is_empty() => none,
        some => format!(", such as {some}"),
    };
    format!("{source}: {name} ({severity}): {status}: {reason}{samples}")
}
