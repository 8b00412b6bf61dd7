//! What a channel is owed about an incident, given what it has been told. This has no clock and no database.

use creel_shared::project::{Audience, Channel, Severity};
use jiff::Timestamp;
use serde::Deserialize;

use super::Home;
use super::finding::Kind;
use super::incidents::Case;
use super::message::{Event, Letter};

/// What becomes of a P1 that has waited too long.
#[derive(Clone, Copy, PartialEq)]
pub enum Overdue {
    Escalate,
    /// The rest of this command may yet end it.
    Wait,
}

#[derive(Deserialize)]
struct Told {
    event: Event,
    severity: Severity,
    kind: Kind,
}

/// `earlier` are the letters about this incident, sent or not.
pub(super) fn owed(case: &Case, earlier: &[Letter], home: &Home, channels: &[Channel], now: Timestamp) -> Vec<Letter> {
    let letter = |channel: &Channel| {
        let own = earlier.iter().filter(|letter| letter.channel == channel.name);
        let told = Vec::from_iter(own.filter_map(|letter| Told::deserialize(&letter.message).ok()));
        Some(Letter::about(case, event(case, &told, &channel.audience, now)?, home, &channel.name, now))
    };
    channels.iter().filter_map(letter).collect()
}

fn event(case: &Case, told: &[Told], audience: &Audience, now: Timestamp) -> Option<Event> {
    let (severity, kind) = (case.finding.severity, case.finding.kind);
    if case.closed_at.is_some() {
        return (!told.is_empty() && told.iter().all(|told| told.event != Event::Recovered))
            .then_some(Event::Recovered);
    }
    match audience {
        Audience::Of(severities) if severity == Severity::P3 || !severities.contains(&severity) => None,
        Audience::Of(_) if told.is_empty() => Some(Event::Opened),
        Audience::Of(_) => {
            let weight = |severity, kind| (severity == Severity::P1, kind);
            told.iter().all(|told| weight(told.severity, told.kind) < weight(severity, kind)).then_some(Event::Worsened)
        }
        Audience::Escalation(after) => {
            let is_late = case.p1_since?.checked_add(*after).is_ok_and(|due| due <= now);
            let is_unheeded = severity == Severity::P1 && case.acked_at.is_none();
            (is_late && is_unheeded && told.is_empty()).then_some(Event::Escalated)
        }
    }
}
