//! The weekly digest. Weeks begin on Monday in UTC, and a channel's digest has the P3s from before this week that are
//! still open or that it has not heard of.

use creel_loader::db::{Db, Result};
use creel_loader::sql::literal;
use creel_shared::project::{Audience, Channel, Severity};
use creel_shared::text::counted;
use jiff::Timestamp;
use serde_json::json;

use super::finding::one_line;
use super::incidents::{self, Case};
use super::message::{Event, Letter, facts, headline};
use super::{Home, time};

const LISTED: usize = 50;

pub(super) async fn owed(db: &mut Db, home: &Home, channel: &Channel, now: Timestamp) -> Result<Option<Letter>> {
    if !matches!(&channel.audience, Audience::Of(severities) if severities.contains(&Severity::P3)) {
        return Ok(None);
    }
    let (project, name) = (literal(&home.folder), literal(&channel.name));
    let monday = format!("date_trunc('week', {}, 'UTC')", time(now));
    let last = format!(
        "(SELECT coalesce(date_trunc('week', max(created_at), 'UTC'), '-infinity') FROM creel._outbox
          WHERE incident IS NULL AND project = {project} AND channel = {name})"
    );
    let due = format!(
        "{last} < {monday} AND {} AND severity = 'P3' AND opened_at < {monday}
         AND (closed_at IS NULL OR opened_at >= {last})",
        home.owns()
    );
    let mut cases = incidents::cases(db, &due).await?;
    if cases.is_empty() {
        return Ok(None);
    }
    cases.sort_by_key(|case| (case.closed_at.is_some(), std::cmp::Reverse(case.id)));
    let count = cases.len();
    cases.truncate(LISTED);
    let mut lines = Vec::from_iter(cases.iter().map(line));
    lines.extend((count > LISTED).then(|| format!("and {} more, in creel.incidents", count - LISTED)));
    let (week, title) = (now.strftime("%G-W%V"), format!("[P3] weekly digest: {}", counted(count, "incident")));
    let facts =
        json!({ "severity": Severity::P3, "count": count, "incidents": Vec::from_iter(cases.iter().map(facts)) });
    let identity = format!("{} {week}", home.folder);
    Ok(Some(Letter::new(&identity, Event::Digest, (&title, &lines), facts, home, &channel.name, now)))
}

fn line(Case { finding, opened_at, closed_at, .. }: &Case) -> String {
    let (day, state) = (opened_at.strftime("%F"), if closed_at.is_some() { "" } else { ", still open" });
    let sample = finding.samples.first().map(|sample| format!(", such as {}", one_line(sample, 100)));
    let (reason, sample) = (one_line(&finding.reason, 200), sample.unwrap_or_default());
    format!("{} ({day}{state}): {reason}{sample}. Next: {}", headline(finding), finding.command)
}
