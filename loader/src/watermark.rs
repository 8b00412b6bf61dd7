//! A source's watermark. It is a function of the ledger's runs, so it commits with their rows and comes back with them.

use creel_shared::project::Source;
use creel_shared::run_id::RunId;
use creel_shared::steps::{Ranges, Standing};
use creel_shared::value::Type;
use creel_shared::window::{Edge, Mark, Pass, Span, Window};
use jiff::Timestamp;
use jiff::civil::Date;
use serde::Deserialize;
use sqlx::Row;

use crate::db::{Db, Result};
use crate::layout::Layout;
use crate::loader::Loader;
use crate::sql::{Ident, literal};

#[derive(Deserialize)]
struct Run {
    id: RunId,
    has_succeeded: bool,
    pass: Pass,
    started_at: Timestamp,
    window_start: Option<Timestamp>,
    window_end: Option<Timestamp>,
    window_origin: Mark,
    reached: Option<Mark>,
}

/// The runs that read all of their window, and are published or wait to be.
const WHOLE: &str = "status = 'succeeded' OR status = 'fetched' AND pages_blocked + pages_failed = 0";

/// In order, and only those with a window.
async fn runs_where(db: &mut Db, source: &str, condition: &str) -> Result<Vec<Run>> {
    let sql = format!(
        "SELECT id, status = 'succeeded' AS has_succeeded, pass, started_at, window_start, window_end, window_origin, reached
         FROM creel.runs WHERE source = {} AND pass IS NOT NULL AND ({condition}) ORDER BY id",
        literal(source)
    );
    db.records(&sql).await
}

fn covered<'a>(runs: impl Iterator<Item = &'a Run>) -> Ranges {
    runs.filter_map(|run| run.window_start.zip(run.window_end)).collect()
}

/// With the first run that reached it. Only runs that count as the latest does, in times or in ids, have a say.
fn watermark(runs: &[Run]) -> Option<(Mark, RunId)> {
    let latest = runs.iter().rfind(|run| run.has_succeeded)?.window_origin;
    let runs = || runs.iter().filter(|run| run.has_succeeded && run.window_origin.is_like(latest));
    let origin = runs().map(|run| run.window_origin).max()?;
    let gap = origin.time().map(|origin| Mark::Time(covered(runs()).reach(origin)));
    // Each by its own `start`, so that moving that forward takes no watermark away.
    let reached = runs().filter_map(|run| Some((run.reached.filter(|mark| *mark >= run.window_origin)?, run.id)));
    let in_reach = reached.filter(|(mark, _)| gap.is_none_or(|gap| *mark <= gap));
    in_reach.max_by_key(|&(mark, run)| (mark, std::cmp::Reverse(run)))
}

/// The runs that have succeeded, as far as they have been read. Runs are published on top of them, so only the later
/// ones need be read the next time. A rebuild or a rollback outdates it.
#[derive(Default)]
pub(crate) struct Succeeded(Vec<Run>);

impl Succeeded {
    /// Brings `creel.watermarks` up to date with `creel.runs`, within the caller's transaction.
    pub async fn write_watermark(&mut self, db: &mut Db, source: &str) -> Result<Option<Mark>> {
        let later = self.0.last().map_or(String::new(), |last| format!("AND id > {}", literal(last.id)));
        self.0.extend(runs_where(db, source, &format!("status = 'succeeded' {later}")).await?);
        let (watermark, source) = (watermark(&self.0), literal(source));
        let sql = match watermark {
            None => format!("DELETE FROM creel.watermarks WHERE source = {source}"),
            Some((mark, run)) => format!(
                "INSERT INTO creel.watermarks AS w VALUES ({source}, {}, {}) ON CONFLICT (source) DO UPDATE
                 SET value = excluded.value, run_id = excluded.run_id
                 WHERE (w.value, w.run_id) <> (excluded.value, excluded.run_id)",
                literal(mark),
                literal(run),
            ),
        };
        db.run(sql).await?;
        Ok(watermark.map(|(mark, _)| mark))
    }
}

/// How far a staged run can move the watermark. A value at or past the window's end is a wrong clock's, and is left out.
pub(crate) async fn reached(db: &mut Db, source: &Source, Window { span, .. }: &Window) -> Result<Option<Mark>> {
    let Some(cursor) = source.incremental.as_ref().and_then(|incremental| incremental.cursor) else {
        return Ok(span.times().map(|(_, end)| Mark::Time(end)));
    };
    let Some(layout) = Layout::all(source).into_iter().nth(cursor.table) else { return Ok(None) };
    let column = &layout.table.columns[cursor.column];
    let (name, last) = (Ident(&column.name), span.edge(Edge::Last));
    let last = match (span, column.kind) {
        (Span::Times { .. }, Type::Date) => literal(span.write(Edge::Last, Some("%F")).unwrap_or_default()) + "::date",
        (Span::Times { .. }, Type::Timestamp) => literal(last) + "::timestamptz",
        (Span::Ids { .. }, Type::Integer) => last.to_string(),
        _ => return Ok(None),
    };
    let sql = format!("SELECT to_json(max({name})) #>> '{{}}' FROM {} WHERE {name} <= {last}", layout.staged());
    let Some(greatest) = db.row(sql).await?.try_get::<Option<String>, _>(0)? else { return Ok(None) };
    Ok(match (span, column.kind) {
        (Span::Times { zone, .. }, Type::Date) => {
            let day = greatest.parse::<Date>().and_then(|day| day.to_zoned_datetime(zone.clone()));
            day.ok().map(|day| Mark::Time(day.timestamp()))
        }
        _ => greatest.parse().ok(),
    })
}

impl Loader {
    pub async fn standing(&mut self) -> Result<Standing> {
        let runs = runs_where(&mut self.db, &self.context.source.name, WHOLE).await?;
        let whole = runs.iter().rfind(|run| run.pass == Pass::Full).or(runs.first());
        Ok(Standing {
            watermark: watermark(&runs).map(|(mark, _)| mark),
            covered: covered(runs.iter()),
            whole_at: whole.map(|run| run.started_at),
        })
    }
}
