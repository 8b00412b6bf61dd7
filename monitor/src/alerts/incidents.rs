//! The table `creel.incidents`.

use creel_loader::db::{Db, Result};
use creel_loader::sql::literal;
use creel_shared::project::Severity;
use creel_shared::response::now;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::Row;

use super::finding::{Finding, Observation, one_line};
use super::{DERIVED, Home, NO_SOURCE, array, time};

const FINDING: &str = "kind, severity, run_id, step, reason, rows_affected, samples, command, accept_command";

/// An open incident, as `status` lists it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Incident {
    pub id: i64,
    pub source: String,
    pub subject: String,
    pub kind: super::Kind,
    pub severity: Severity,
    pub reason: String,
    pub opened_at: Timestamp,
    pub acked_at: Option<Timestamp>,
    /// The arguments of the command that mends or repeats it, without `creel`.
    pub command: String,
}

/// The worst first, then the oldest.
pub async fn open_incidents(db: &mut Db) -> Result<Vec<Incident>> {
    db.records(
        "SELECT id, source, subject, kind, severity, reason, opened_at, acked_at,
             regexp_replace(command, '^creel ', '') AS command
         FROM creel.incidents WHERE closed_at IS NULL ORDER BY severity, id",
    )
    .await
}

/// All that an alert tells of an incident.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Case {
    /// None until the database has it.
    pub id: Option<i64>,
    pub finding: Finding,
    pub opened_at: Timestamp,
    pub p1_since: Option<Timestamp>,
    pub acked_at: Option<Timestamp>,
    pub closed_at: Option<Timestamp>,
    pub resolution: Option<String>,
}

pub(super) async fn cases(db: &mut Db, condition: &str) -> Result<Vec<Case>> {
    let sql = format!("SELECT i.*, to_json(i) AS finding FROM creel.incidents i WHERE {condition} ORDER BY id");
    db.records(&sql).await
}

/// The caller holds the lock on incidents, for this and for all that writes here.
pub(super) async fn observe(db: &mut Db, home: &Home, observation: &Observation) -> Result<()> {
    match observation {
        Observation::Trouble(finding, at) => open(db, home, finding, *at).await.map(drop),
        Observation::Notice(finding) => {
            open(db, home, finding, now()).await?;
            close(db, &about(&finding.source, &finding.subject), "noted", now()).await
        }
        Observation::Sound { source, subject, run_id, how, at } => {
            let mut condition = format!("{} AND NOT ({})", about(source, subject), overtakes("seen_at", *at));
            condition.extend(run_id.iter().map(|run| format!(" AND coalesce(run_id <= {}, true)", literal(run))));
            close(db, &condition, how, *at).await
        }
        Observation::Past { source, subject, step, how, at } => {
            let (about, is_later) = (about(source, subject), overtakes("seen_at", *at));
            close(db, &format!("{about} AND step = {} AND NOT ({is_later})", literal(step)), how, *at).await
        }
        Observation::Remaining { source, kind, subjects } => {
            let (source, kind) = (literal(source), literal(serde_json::to_string(kind)?.trim_matches('"')));
            let gone = format!("source = {source} AND kind = {kind} AND subject <> ALL ({})", array(subjects));
            close(db, &gone, "it is no longer watched", now()).await
        }
    }
}

fn about(source: &str, subject: &str) -> String {
    format!("source = {} AND subject = {}", literal(source), literal(subject))
}

/// Of two commands at once, the one that looked first may write last. A far later time is only a wrong clock.
fn overtakes(column: &str, at: Timestamp) -> String {
    format!("{column} > {0} AND {column} < {0} + interval '10 minutes'", time(at))
}

/// Opens an incident or brings the open one up to date, and gives its id. One that turns P1 needs a new acknowledgement.
pub(super) async fn open(db: &mut Db, home: &Home, finding: &Finding, at: Timestamp) -> Result<Option<i64>> {
    let (about, project) = (about(&finding.source, &finding.subject), literal(&home.folder));
    let json = literal(serde_json::to_string(&finding.tamed())?);
    let found = format!("json_populate_record(NULL::creel.incidents, {json}::json)");
    let (overtaken, at) = (overtakes("closed_at", at), time(at));
    let p1_since = if finding.severity == Severity::P1 { &at } else { "NULL::timestamptz" };
    let stands = format!("p1_since IS NOT NULL OR {p1_since} IS NULL");
    let sql = format!(
        "WITH met AS (
             UPDATE creel.incidents SET ({FINDING}) = (SELECT {FINDING} FROM {found}), seen_at = {at},
                 project = {project}, p1_since = coalesce(p1_since, {p1_since}),
                 acked_at = CASE WHEN {stands} THEN acked_at END, acked_by = CASE WHEN {stands} THEN acked_by END
             WHERE {about} AND closed_at IS NULL RETURNING id
         ), opened AS (
             INSERT INTO creel.incidents (source, subject, {FINDING}, opened_at, seen_at, p1_since, project)
             SELECT source, subject, {FINDING}, {at}, {at}, {p1_since}, {project} FROM {found}
             WHERE NOT EXISTS (SELECT FROM met) AND NOT EXISTS (SELECT FROM creel.incidents WHERE {about} AND {overtaken})
             RETURNING id
         )
         SELECT coalesce((TABLE met), (TABLE opened))"
    );
    Ok(db.row(sql).await?.try_get(0)?)
}

async fn close(db: &mut Db, condition: &str, how: &str, at: Timestamp) -> Result<()> {
    let (how, at) = (literal(one_line(how, 400)), time(at));
    let set = format!("closed_at = greatest({at}, opened_at), resolution = {how}");
    db.run(format!("UPDATE creel.incidents SET {set} WHERE closed_at IS NULL AND {condition}")).await.map(drop)
}

/// Closes what this connection, or the lack of a file, shows to be over.
pub(super) async fn close_bygones(db: &mut Db, home: &Home) -> Result<()> {
    let here = format!("project = {}", literal(&home.folder));
    close(db, &format!("{here} AND kind = 'database'"), "the database answers again", now()).await?;
    let sources = array(home.sources().chain([DERIVED, NO_SOURCE]));
    let (derived, tables) = (literal(DERIVED), array(&home.derived));
    let deleted = format!("source <> ALL ({sources}) OR source = {derived} AND subject <> ALL ({tables})");
    close(db, &format!("{here} AND ({deleted})"), "its file was deleted", now()).await
}

pub struct Acknowledged {
    /// Its row of `creel.incidents`.
    pub record: serde_json::Value,
    /// Otherwise it was acknowledged before, or is closed.
    pub is_news: bool,
}

/// Nothing, if there is no such incident.
pub async fn acknowledge(db: &mut Db, id: i64, who: &str, note: Option<&str>) -> Result<Option<Acknowledged>> {
    let (who, note) = (literal(who), note.map_or("NULL".to_owned(), literal));
    let sql = format!(
        "WITH acked AS (
             UPDATE creel.incidents SET acked_at = now(), acked_by = {who}
             WHERE id = {id} AND acked_at IS NULL AND closed_at IS NULL RETURNING *
         )
         INSERT INTO creel.audit_log (source, who, decided_at, action, subject, note, raw_key)
         SELECT source, acked_by, acked_at, 'ack', id::text, {note}, '' FROM acked
         ON CONFLICT (raw_key, subject) DO UPDATE SET (who, decided_at, note) = (excluded.who, excluded.decided_at, excluded.note)"
    );
    let is_news = db.run(sql).await? > 0;
    let record = db.records(&format!("SELECT * FROM creel.incidents WHERE id = {id}")).await?.pop();
    Ok(record.map(|record| Acknowledged { record, is_news }))
}
