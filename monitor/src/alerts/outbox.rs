//! The outbox. A letter is queued in the transaction that changes its incident, and is sent by whichever command next
//! holds its channel's lock.

use std::collections::BTreeMap;

use creel_loader::Warehouse;
use creel_loader::db::{Db, Result};
use creel_loader::sql::literal;
use creel_shared::project::{Channel, DatabaseUrl, Settings};
use creel_shared::response::now;
use futures::future::join_all;
use serde_json::json;
use sqlx::Row;

use super::courier::Round;
use super::finding::Observation;
use super::message::{Event, Letter};
use super::outage::Outage;
use super::{Home, Overdue, array, digest, incidents, routing, time};

const COLUMNS: &str = "key, incident, source, channel, message, created_at, sent_at, not_before, error";
/// How long after an incident's end, or a digest's week, there is any use in telling of it.
const PATIENCE: &str = "interval '7 days'";

/// How many messages wait, and why the latest that was tried could not be sent.
pub async fn undelivered(db: &mut Db) -> Result<(u64, Option<String>)> {
    let sql =
        "SELECT count(*), (array_agg(channel || ': ' || error ORDER BY place DESC) FILTER (WHERE error IS NOT NULL))[1]
               FROM creel._outbox WHERE sent_at IS NULL";
    let row = db.row(sql.to_owned()).await?;
    Ok((row.try_get::<i64, _>(0)?.unsigned_abs(), row.try_get(1)?))
}

/// Notes what was seen, and queues all that is owed by now: alerts, recoveries, escalations and digests.
pub async fn record(
    db: &mut Db,
    home: &Home,
    settings: &Settings,
    seen: impl IntoIterator<Item = &Observation>,
    overdue: Overdue,
) -> Result<()> {
    // Trouble with this file must not cost the alerts that the database can keep.
    let outage = Outage::ended(settings).await.inspect_err(|error| tracing::warn!("{error}")).ok().flatten();
    db.begin().await?;
    let recorded = async {
        db.run("SET LOCAL lock_timeout = '10s'; SELECT pg_advisory_xact_lock(hashtextextended('creel incidents', 0))")
            .await?;
        if let Some((case, letters)) = outage.as_ref().and_then(Outage::story) {
            let incident = incidents::open(db, home, &case.finding, case.opened_at).await?;
            for letter in letters.iter().filter(|_| incident.is_some()) {
                queue(db, home, &Letter { incident, ..letter.clone() }).await?;
            }
        }
        for observation in seen {
            incidents::observe(db, home, observation).await?;
        }
        incidents::close_bygones(db, home).await?;
        route(db, home, &settings.channels, overdue).await
    }
    .await;
    db.finish(recorded).await?;
    outage.into_iter().for_each(Outage::forget);
    Ok(())
}

async fn route(db: &mut Db, home: &Home, channels: &[Channel], overdue: Overdue) -> Result<()> {
    let (now, owns) = (now(), home.owns());
    let long_ago = format!("{} - {PATIENCE}", time(now));
    let dropped = db
        .run(format!(
            "DELETE FROM creel._outbox o WHERE sent_at IS NULL AND project = {} AND (channel <> ALL ({})
                 OR CASE WHEN incident IS NULL THEN created_at
                    ELSE (SELECT closed_at FROM creel.incidents WHERE id = o.incident) END < {long_ago})",
            literal(&home.folder),
            array(channels.iter().map(|channel| &channel.name)),
        ))
        .await?;
    if dropped > 0 {
        tracing::warn!(dropped, "unsent alerts were dropped: their channel is gone, or they are a week out of date");
    }
    if channels.is_empty() {
        return Ok(());
    }
    let live = format!("{owns} AND (closed_at IS NULL OR closed_at >= {long_ago})");
    let mut told: BTreeMap<_, Vec<Letter>> = BTreeMap::new();
    for letter in letters(db, &format!("incident IN (SELECT id FROM creel.incidents WHERE {live})")).await? {
        told.entry(letter.incident).or_default().push(letter);
    }
    for case in incidents::cases(db, &live).await? {
        for letter in routing::owed(&case, &told.remove(&case.id).unwrap_or_default(), home, channels, now) {
            if overdue == Overdue::Escalate || letter.message["event"] != json!(Event::Escalated) {
                queue(db, home, &letter).await?;
            }
        }
    }
    for channel in channels {
        if let Some(letter) = digest::owed(db, home, channel, now).await? {
            queue(db, home, &letter).await?;
        }
    }
    Ok(())
}

async fn letters(db: &mut Db, condition: &str) -> Result<Vec<Letter>> {
    db.records(&format!("SELECT {COLUMNS} FROM creel._outbox WHERE {condition} ORDER BY place")).await
}

fn as_row(letter: &Letter) -> Result<String> {
    Ok(format!("json_populate_record(NULL::creel._outbox, {}::json)", literal(serde_json::to_string(letter)?)))
}

async fn queue(db: &mut Db, home: &Home, letter: &Letter) -> Result<()> {
    let rows = format!("SELECT {}, {COLUMNS} FROM {}", literal(&home.folder), as_row(letter)?);
    db.run(format!("INSERT INTO creel._outbox (project, {COLUMNS}) {rows} ON CONFLICT DO NOTHING")).await.map(drop)
}

/// Gives each channel that has letters waiting a round, all at once.
pub async fn deliver(db: &mut Db, url: &DatabaseUrl, home: &Home, channels: &[Channel]) -> Result<()> {
    let waiting = format!("sent_at IS NULL AND {}", home.owns());
    let names = db.texts(format!("SELECT DISTINCT channel FROM creel._outbox WHERE {waiting}")).await?;
    let rounds = channels.iter().filter(|channel| names.contains(&channel.name)).filter_map(Round::begin);
    join_all(rounds.map(|round| serve(round, url, &waiting))).await.into_iter().collect()
}

async fn serve(mut round: Round<'_>, url: &DatabaseUrl, waiting: &str) -> Result<()> {
    let db = &mut Warehouse::connect(url).await?.db;
    let name = literal(&round.channel.name);
    // Its holder may have read the outbox before this command wrote to it, so this waits its turn.
    let lock = format!("SELECT pg_advisory_lock(hashtextextended('creel channel ' || {name}, 0))");
    let Some(locked) = round.in_time(db.run(lock)).await else { return Ok(()) };
    locked?;
    for mut letter in letters(db, &format!("{waiting} AND channel = {name}")).await? {
        if round.send(&mut letter).await {
            let (row, key) = (as_row(&letter)?, literal(&letter.key));
            let set = format!("(sent_at, not_before, error) = (SELECT sent_at, not_before, error FROM {row})");
            db.run(format!("UPDATE creel._outbox SET {set} WHERE key = {key}")).await?;
        }
    }
    Ok(())
}
