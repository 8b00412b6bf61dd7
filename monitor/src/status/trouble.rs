//! One thing that needs a person, with what to type.

use creel_shared::project::Severity;
use jiff::Timestamp;
use serde::Serialize;

use crate::alerts::{self, Incident};
use crate::phrases::{ago, amount};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Trouble {
    pub kind: Kind,
    pub level: Level,
    pub text: String,
    /// The arguments of each `creel` command that may come next, the likeliest first.
    pub next: Vec<String>,
    /// The number of its open incident.
    pub incident: Option<i64>,
    /// The name of the check that fails.
    #[serde(skip)]
    pub(super) check: Option<String>,
}

/// The worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Data is late, missing or wrong.
    Failing,
    Warning,
}

/// Within a level, the more telling first. Displayed, it is a label of at most 11 characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Stale,
    Unfit,
    Held,
    Killed,
    Failed,
    Interrupted,
    Partial,
    Check,
    Incident,
    Undelivered,
    Unreadable,
    #[strum(to_string = "never run")]
    NeverRun,
    #[strum(to_string = "never built")]
    NeverBuilt,
    Edited,
    Behind,
    Waiting,
    #[strum(to_string = "old parser")]
    OldParser,
    Rejects,
}

impl Level {
    pub(super) fn of(severity: Severity) -> Self {
        if severity == Severity::P3 { Self::Warning } else { Self::Failing }
    }
}

impl Trouble {
    pub(super) fn new(level: Level, kind: Kind, text: impl Into<String>, next: impl Into<Vec<String>>) -> Self {
        Self { kind, level, text: text.into(), next: next.into(), incident: None, check: None }
    }

    pub(super) fn with_check(self, name: &str) -> Self {
        Self { check: Some(name.to_owned()), ..self }
    }

    /// For an incident whose cause does not show as a trouble.
    pub(super) fn incident(incident: &Incident, at: Timestamp) -> Self {
        let Incident { id, subject, severity, reason, command, .. } = incident;
        let (opened, state) = (ago(incident.opened_at, at), acknowledgement(incident, at));
        let text = format!("{severity} incident {id} ({subject}) opened {opened}, and {state}: {reason}");
        let mut trouble = Self::new(Level::Warning, Kind::Incident, text, []);
        trouble.adopt(incident);
        trouble.next.push(command.clone());
        trouble
    }

    pub(super) fn is_cause_of(&self, incident: &Incident) -> bool {
        self.incident.is_none()
            && match incident.kind {
                alerts::Kind::Check => {
                    self.check.as_ref().is_some_and(|name| incident.subject.strip_prefix("check ") == Some(name))
                }
                alerts::Kind::Partial => self.kind == Kind::Partial,
                alerts::Kind::Held => self.kind == Kind::Held,
                alerts::Kind::Failed | alerts::Kind::Refresh => self.kind == Kind::Failed,
                _ => false,
            }
    }

    /// A cause and its incident are one thing to attend to.
    pub(super) fn join(&mut self, incident: &Incident, at: Timestamp) {
        self.text += &format!("; incident {} {}", incident.id, acknowledgement(incident, at));
        self.adopt(incident);
    }

    fn adopt(&mut self, incident: &Incident) {
        self.incident = Some(incident.id);
        if incident.acked_at.is_none() {
            self.level = self.level.min(Level::of(incident.severity));
            self.next.push(format!("ack {}", incident.id));
        }
    }

    pub(super) fn undelivered(count: u64, error: Option<String>) -> Option<Self> {
        let text = format!("{} not delivered yet{}", amount(count, "alert"), because(error.as_deref()));
        (count > 0).then(|| Self::new(Level::Failing, Kind::Undelivered, text, ["check".to_owned()]))
    }

    /// For a part that could not be looked at, which must not pass for sound.
    pub(super) fn unreadable(what: &str, why: impl std::fmt::Display) -> Self {
        Self::new(Level::Warning, Kind::Unreadable, format!("cannot read {what}: {why}"), [])
    }
}

fn acknowledgement(incident: &Incident, at: Timestamp) -> String {
    incident.acked_at.map_or("is not acknowledged".to_owned(), |time| format!("was acknowledged {}", ago(time, at)))
}

pub(super) fn sort(troubles: &mut [Trouble]) {
    troubles.sort_by_key(|trouble| (trouble.level, trouble.kind));
}

/// Orders subjects by the level of their worst trouble, and those with none last.
pub(super) fn rank(troubles: &[Trouble]) -> (bool, Option<Level>) {
    (troubles.is_empty(), troubles.iter().map(|trouble| trouble.level).min())
}

pub(super) fn because(why: Option<&str>) -> String {
    why.map(|why| format!(": {why}")).unwrap_or_default()
}
