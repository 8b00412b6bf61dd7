//! A message for one channel. It is written once, so that every attempt sends the same bytes under the same key.

use creel_shared::archive::ContentHash;
use creel_shared::project::Severity;
use creel_shared::text::printable;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Home;
use super::finding::{Finding, Kind};
use super::incidents::Case;

/// Of a webhook's body. Keys may be added without a new one.
const VERSION: u32 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Event {
    Opened,
    Worsened,
    Escalated,
    Recovered,
    Digest,
}

/// A row of the outbox.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Letter {
    pub key: String,
    pub incident: Option<i64>,
    pub source: Option<String>,
    pub channel: String,
    /// A webhook's body. Other channels send its `title` and `text`.
    pub message: Value,
    pub created_at: Timestamp,
    pub sent_at: Option<Timestamp>,
    /// As the channel itself asked.
    pub not_before: Option<Timestamp>,
    pub error: Option<String>,
}

impl Letter {
    pub fn about(case: &Case, event: Event, home: &Home, channel: &str, at: Timestamp) -> Self {
        let Finding { source, subject, severity, kind, .. } = &case.finding;
        let identity = format!("{source} {subject} {} {event:?} {severity} {kind:?}", case.opened_at);
        let title = match event {
            Event::Recovered => format!("[recovered] {}", headline(&case.finding)),
            Event::Escalated => format!("[{severity}, not acknowledged] {}", headline(&case.finding)),
            _ => format!("[{severity}] {}", headline(&case.finding)),
        };
        let letter = Self::new(&identity, event, (&title, &lines(case, event)), facts(case), home, channel, at);
        Self { incident: case.id, source: Some(source.clone()), ..letter }
    }

    pub fn new(
        identity: &str,
        event: Event,
        (title, lines): (&str, &[String]),
        facts: Value,
        home: &Home,
        channel: &str,
        at: Timestamp,
    ) -> Self {
        let key: String =
            ContentHash::of(format!("{identity} {channel}").as_bytes()).to_string().chars().take(32).collect();
        let project = format!("Project: {}", home.folder);
        let lines = [title].into_iter().chain(lines.iter().chain([&project]).map(String::as_str));
        let message = json!({
            "version": VERSION, "idempotency_key": key, "event": event, "title": printable(title),
            "text": Vec::from_iter(lines.map(printable)).join("\n"), "project": home.folder,
        });
        Self {
            key,
            incident: None,
            source: None,
            channel: channel.to_owned(),
            message: joined(message, facts),
            created_at: at,
            sent_at: None,
            not_before: None,
            error: None,
        }
    }

    pub fn field(&self, name: &str) -> &str {
        self.message[name].as_str().unwrap_or_default()
    }
}

fn joined(mut first: Value, second: Value) -> Value {
    if let (Some(first), Value::Object(second)) = (first.as_object_mut(), second) {
        first.extend(second);
    }
    first
}

pub(super) fn facts(case: &Case) -> Value {
    let Case { id, finding, opened_at, closed_at, resolution, .. } = case;
    let times = json!({ "opened_at": opened_at, "closed_at": closed_at, "resolution": resolution });
    joined(joined(json!({ "incident": id }), json!(finding)), times)
}

/// It has no scraped text.
pub(super) fn headline(Finding { source, subject, kind, .. }: &Finding) -> String {
    match kind {
        Kind::Partial => format!("{source}: run is partial"),
        Kind::Held => format!("{source}: run is held"),
        Kind::Failed => format!("{source}: run failed"),
        Kind::Check => format!("{source}: {subject} failed"),
        Kind::Refresh => format!("{source}.{subject}: refresh failed"),
        Kind::MissedRows => format!("{source}: the steps missed rows"),
        Kind::NewFields => format!("{source}: {subject}"),
        Kind::Database => format!("{source}: the database cannot be used"),
        Kind::Files => format!("{source}: a wrong project file stops every run"),
    }
}

fn lines(case: &Case, event: Event) -> Vec<String> {
    let Finding { source, run_id, step, reason, rows_affected, samples, command, accept_command, .. } = &case.finding;
    let is_over = event == Event::Recovered;
    let mut lines = Vec::from_iter(case.resolution.iter().map(|how| format!("Now: {how}")));
    lines.push(format!("{}: {reason}", if is_over { "Was" } else { "Reason" }));
    lines.push(format!("Source: {source}"));
    lines.extend(run_id.iter().map(|run| format!("Run: {run}")));
    lines.push(format!("Step: {step}"));
    if !is_over {
        lines.extend(rows_affected.iter().map(|rows| format!("Rows affected: {rows}")));
        lines.extend(samples.iter().map(|sample| format!("Sample: {sample}")));
        lines.push(format!("Next: {command}"));
        lines.extend(accept_command.iter().map(|command| format!("If the data is right as it is: {command}")));
    }
    let number = case.id.map(|id| format!(" {id}")).unwrap_or_default();
    lines.push(format!("Incident{number} opened at {:.0}", case.opened_at));
    if !is_over && case.finding.severity == Severity::P1 {
        lines.extend(case.id.map(|id| format!("To acknowledge it: creel ack {id}")));
    }
    lines
}
