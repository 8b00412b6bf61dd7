//! How long a source's runs took, and how they ended.

use creel_loader::Status;
use creel_loader::db::{Db, Result};
use creel_loader::sql::literal;
use jiff::Timestamp;
use maud::{Markup, html};
use serde::Deserialize;

use super::chart::{Bar, chart};
use super::days::Days;
use super::words::{self, Tone, amount, duration, number};

/// With more runs than this, a bar is a day.
const MOST_BARS: u64 = 60;
const LISTED: u64 = 3;
/// The fetch, and the load that went on after it.
const SECONDS: &str = "greatest(0, extract(epoch FROM finished_at - started_at + coalesce((
    SELECT sum(duration) FROM creel.steps s
    WHERE (s.source, s.run_id) = (r.source, r.id) AND step IN ('gates', 'publish') AND s.error IS NULL
), '0')))::float8";

pub struct Runs {
    groups: Vec<Group>,
    /// The latest few, and the latest few that went wrong. The newest is first.
    listed: Vec<Run>,
}

/// One run, or those of one day.
#[derive(Deserialize)]
struct Group {
    day: usize,
    started_at: Timestamp,
    median: f64,
    longest: f64,
    statuses: Vec<Status>,
}

#[derive(Deserialize)]
struct Run {
    id: String,
    status: Status,
    started_at: Timestamp,
    seconds: f64,
    rows_read: u64,
    rows_inserted: u64,
    rows_updated: u64,
    rows_deleted: u64,
    rows_rejected: u64,
    error: Option<String>,
}

fn tone(status: Status) -> Tone {
    match status {
        Status::Succeeded => Tone::Good,
        Status::Running | Status::Fetched => Tone::Quiet,
        Status::Partial | Status::Interrupted => Tone::Warn,
        Status::Held | Status::Failed => Tone::Bad,
    }
}

/// How many have each status, the best first.
fn tally<'a>(statuses: impl Iterator<Item = &'a Status>) -> Vec<(Status, u64)> {
    let mut counts = Vec::<(Status, u64)>::new();
    for status in statuses {
        match counts.iter_mut().find(|(counted, _)| counted == status) {
            Some((_, count)) => *count += 1,
            None => counts.push((*status, 1)),
        }
    }
    counts.sort_by_key(|(status, _)| tone(*status));
    counts
}

impl Runs {
    pub async fn of(db: &mut Db, source: &str, days: &Days) -> Result<Self> {
        let (source, is_shown) = (literal(source), days.has_run());
        let groups = format!(
            "SELECT day, min(started_at) AS started_at, percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds) AS median,
                 max(seconds) AS longest, array_agg(status) AS statuses
             FROM (SELECT id, status, started_at, {SECONDS} AS seconds, {} AS day, count(*) OVER () AS runs
                   FROM creel.runs r WHERE source = {source} AND {is_shown}) r
             GROUP BY day, CASE WHEN runs <= {MOST_BARS} THEN id END ORDER BY 2, min(id)",
            days.place_of("started_at"),
        );
        let latest = |which| {
            format!("(SELECT id FROM creel.runs WHERE source = {source} {which} ORDER BY id DESC LIMIT {LISTED})")
        };
        let listed = format!(
            "SELECT id, status, started_at, {SECONDS} AS seconds, rows_read, rows_inserted, rows_updated, rows_deleted,
                 rows_rejected, error
             FROM creel.runs r WHERE source = {source} AND id IN ({} UNION {}) ORDER BY id DESC",
            latest(String::new()),
            latest(format!("AND {is_shown} AND status IN ('partial', 'held', 'failed', 'interrupted')")),
        );
        Ok(Self { groups: db.records(&groups).await?, listed: db.records(&listed).await? })
    }

    pub async fn first_start(db: &mut Db, source: &str) -> Result<Option<Timestamp>> {
        let query = format!(
            "SELECT to_json(started_at)::text FROM creel.runs WHERE source = {} ORDER BY id LIMIT 1",
            literal(source)
        );
        Ok(db.texts(query).await?.first().map(|time| serde_json::from_str(time)).transpose()?)
    }

    pub fn html(&self, days: &Days) -> Markup {
        let counts = tally(self.groups.iter().flat_map(|group| &group.statuses));
        let is_by_day = counts.iter().map(|(_, count)| count).sum::<u64>() > MOST_BARS;
        html! {
            section.runs {
                h3 {
                    "Runs" small {
                        @if is_by_day { "each day's median time, and a line at its longest" } @else {
                            "the time of each"
                        }
                    }
                }
                @if self.groups.is_empty() { p.note { "No run started in these days." } } @else {
                    p.tally {
                        @for (status, count) in counts {
                            (tone(status).badge(&format!("{} {status}", number(count)))) " "
                        }
                    }
                    (self.chart(days, is_by_day))
                }
                ul.list { @for run in &self.listed { (run.html(days)) } }
            }
        }
    }

    fn chart(&self, days: &Days, is_by_day: bool) -> Markup {
        let longest = self.groups.iter().map(|group| group.longest).fold(0.0, f64::max);
        let units = [(7200.0, 3600.0, "h"), (120.0, 60.0, "min"), (0.8, 1.0, "s")];
        let (_, unit, name) = units.into_iter().find(|(least, ..)| longest >= *least).unwrap_or((0.0, 0.001, "ms"));
        let bar = |group: &Group| {
            let counts = tally(group.statuses.iter());
            let date = days.date_of(group.started_at);
            let told = Vec::from_iter(counts.iter().map(|(status, count)| match is_by_day {
                true => format!("{count} {status}"),
                false => status.to_string(),
            }));
            let (told, median) = (told.join(", "), duration(group.median));
            Bar {
                value: group.median / unit,
                tick: is_by_day.then_some(group.longest / unit),
                tone: counts.last().map(|(status, _)| tone(*status)).filter(|tone| *tone != Tone::Good),
                tip: match is_by_day {
                    true => {
                        format!("{}: {told}; median {median}, longest {}", words::day(date), duration(group.longest))
                    }
                    false => format!("{}: {told}, {median}", days.clock(group.started_at)),
                },
                ..Bar::default()
            }
        };
        let dated = |date: jiff::civil::Date, bar: Bar| Bar { label: date.strftime("%-d %b").to_string(), ..bar };
        let bars = match is_by_day {
            true => Vec::from_iter(days.dates().enumerate().map(|(place, date)| {
                dated(date, self.groups.iter().find(|group| group.day == place).map(bar).unwrap_or_default())
            })),
            false => Vec::from_iter(self.groups.iter().map(|group| dated(days.date_of(group.started_at), bar(group)))),
        };
        chart("How long the runs took", &bars, 14, 70.0, |value| format!("{} {name}", words::tenths(value)))
    }
}

impl Run {
    fn html(&self, days: &Days) -> Markup {
        let changes = [
            (self.rows_inserted, "new"),
            (self.rows_updated, "changed"),
            (self.rows_deleted, "removed"),
            (self.rows_rejected, "rejected"),
        ];
        html! {
            li {
                (tone(self.status).badge(&self.status.to_string()))
                div {
                    b title={ "run " (self.id) } { (days.clock(self.started_at)) }
                    @if self.status != Status::Running {
                        " · " (duration(self.seconds)) " "
                        span.note.counts {
                            (amount(self.rows_read, "row"))
                            @for (count, how) in changes { @if count > 0 { ", " (number(count)) " " (how) } }
                        }
                    }
                    @if let Some(error) = &self.error { p.note { (self.id) ": " (words::text(error)) } }
                }
            }
        }
    }
}
