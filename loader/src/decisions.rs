//! The sum of a source's decisions. The archive holds them; the database only mirrors them.

use std::collections::{BTreeMap, BTreeSet};

use creel_shared::archive::{Action, Archive, Decision};
use creel_shared::run_id::RunId;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;

use crate::db::{Db, Result, statement};

#[derive(Default, Clone)]
pub(crate) struct Decisions {
    pub accepted: BTreeSet<RunId>,
    /// Reject ids, with when each was first exempted.
    pub exempted: BTreeMap<String, Timestamp>,
    owners: BTreeMap<String, String>,
    /// With their keys in the archive.
    all: Vec<(String, Decision)>,
}

impl Decisions {
    pub async fn read(archive: &Archive) -> Result<Self> {
        let mut decisions = Self::default();
        let read = |key: String| async move { archive.decision(&key).await.map(|decision| (key, decision)) };
        let mut reads = stream::iter(archive.decision_keys().await?).map(read).buffered(archive.reads_in_flight());
        while let Some((key, decision)) = reads.try_next().await? {
            decisions.add(key, decision);
        }
        Ok(decisions)
    }

    /// Stores a new decision in the archive, where it is safe whatever then happens to the database.
    pub async fn take(&mut self, archive: &Archive, action: Action, note: Option<String>) -> Result<()> {
        let decision = Decision::new(action, note);
        self.add(archive.decide(&decision).await?, decision);
        Ok(())
    }

    fn add(&mut self, key: String, decision: Decision) {
        match &decision.action {
            Action::Accept { runs } => self.accepted.extend(runs),
            Action::Exempt { rejects } => {
                for id in rejects {
                    self.exempted.entry(id.clone()).or_insert(decision.at);
                }
            }
            Action::Assign { rejects, owner } => {
                self.owners.extend(rejects.iter().map(|id| (id.clone(), owner.clone())));
            }
        }
        self.all.push((key, decision));
    }

    /// Brings the audit log, and the status and owner of each reject, in line with the decisions.
    pub async fn mirror(&self, db: &mut Db, source: &str) -> Result<()> {
        if self.all.is_empty() {
            return Ok(());
        }
        let entries = self.all.iter().map(|(key, Decision { who, at, note, action, .. })| {
            let (action, subjects, owner) = match action {
                Action::Accept { runs } => ("accept", runs.iter().map(RunId::to_string).collect(), None),
                Action::Exempt { rejects } => ("exempt", rejects.clone(), None),
                Action::Assign { rejects, owner } => ("assign", rejects.clone(), Some(owner)),
            };
            serde_json::json!({
                "who": who, "at": at, "action": action, "subjects": subjects, "owner": owner, "note": note, "key": key,
            })
        });
        let sql = "
            WITH logged AS (
                INSERT INTO creel.audit_log (source, who, decided_at, action, subject, owner, note, raw_key)
                SELECT $1, who, at, action, unnest(subjects), owner, note, key FROM jsonb_to_recordset($2)
                    AS d (who text, at timestamptz, action text, subjects text[], owner text, note text, key text)
                ON CONFLICT DO NOTHING
            ), decided AS (
                SELECT key AS id, e.value::timestamptz AS exempted_at, o.value AS owner
                FROM jsonb_each_text($3) e FULL JOIN jsonb_each_text($4) o USING (key)
            )
            UPDATE creel.rejects r SET owner = d.owner,
                status = CASE WHEN d.exempted_at IS NULL THEN r.status ELSE 'exempted' END,
                closed_at = coalesce(d.exempted_at, r.closed_at),
                closed_run_id = CASE WHEN d.exempted_at IS NULL THEN r.closed_run_id END
            FROM decided d
            WHERE r.id = d.id AND (r.owner IS DISTINCT FROM d.owner OR (d.exempted_at IS NOT NULL AND r.status <> 'exempted'))";
        statement(sql.to_owned())
            .bind(source)
            .bind(serde_json::Value::from_iter(entries))
            .bind(serde_json::to_value(&self.exempted)?)
            .bind(serde_json::to_value(&self.owners)?)
            .execute(&mut db.0)
            .await?;
        Ok(())
    }
}
