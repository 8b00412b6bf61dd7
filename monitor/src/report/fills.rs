//! How many of a table's rows have a value in each column. It is read from the ledger, so no table is scanned.

use creel_loader::PUBLISHED;
use creel_loader::db::{Db, Result};
use creel_loader::sql::literal;
use creel_shared::project::Table;
use maud::{Markup, html};
use serde::Deserialize;

use super::chart::{Bar, ends, strip};
use super::days::Days;
use super::words::{self, Tone, amount, more, number, percent};

const MOST_COLUMNS: usize = 20;
/// A fall of this share of the rows is marked, on a day with enough rows to tell.
const FALL: f64 = 0.2;
const ENOUGH_ROWS: u64 = 20;

/// In order of their days.
pub struct Fills(Vec<Fill>);

#[derive(Deserialize)]
struct Fill {
    day: usize,
    table: String,
    column: String,
    rows: u64,
    filled: u64,
}

/// One column's days, of which the last is `latest`.
struct Trend<'a> {
    name: &'a str,
    days: Vec<&'a Fill>,
    latest: &'a Fill,
    /// The filled and all rows of the days before.
    before: (u64, u64),
}

fn share(filled: u64, rows: u64) -> f64 {
    filled as f64 / rows.max(1) as f64
}

impl Fills {
    pub async fn of(db: &mut Db, source: &str, days: &Days) -> Result<Self> {
        let query = format!(
            "SELECT {} AS day, t.key AS table, c.key AS column,
                 sum((t.value -> 'fill' ->> 'rows')::bigint) AS rows, sum(c.value::bigint) AS filled
             FROM creel.runs, jsonb_each(tables) t, jsonb_each_text(t.value -> 'fill' -> 'filled') c
             WHERE source = {} AND {} AND {PUBLISHED}
                 AND (t.value -> 'fill' ->> 'rows')::bigint > 0
             GROUP BY 1, 2, 3 ORDER BY 1",
            days.place_of("started_at"),
            literal(source),
            days.has_run(),
        );
        Ok(Self(db.records(&query).await?))
    }

    pub fn html(&self, tables: &[&Table], days: &Days) -> Markup {
        html! {
            section.fills {
                h3 { "Fill rates" @if !self.0.is_empty() { small { "each day, and the latest" } } }
                @for table in tables {
                    @if tables.len() > 1 { h4 { (table.name) } }
                    (self.table(table, days))
                }
            }
        }
    }

    fn table(&self, table: &Table, days: &Days) -> Markup {
        let (mut trends, mut required, mut unseen) = (Vec::new(), Vec::new(), Vec::new());
        for column in &table.columns {
            let name = &*column.name;
            let days = Vec::from_iter(self.0.iter().filter(|fill| fill.table == table.name && fill.column == name));
            match days.split_last() {
                _ if !column.optional && column.default.is_none() => required.push(name),
                None => unseen.push(name),
                Some((&latest, earlier)) => {
                    let before = earlier.iter().fold((0, 0), |sum, fill| (sum.0 + fill.filled, sum.1 + fill.rows));
                    trends.push(Trend { name, days, latest, before });
                }
            }
        }
        trends.sort_by_key(|trend| !trend.has_fallen());
        let names = |names: &[&str]| words::text(&names.join(", "));
        html! {
            @if !trends.is_empty() {
                div.strips {
                    @for trend in trends.iter().take(MOST_COLUMNS) { (trend.html(days)) }
                    (ends(&words::day(days.first())))
                }
                (more(trends.len().saturating_sub(MOST_COLUMNS) as u64, "column"))
            }
            @if !required.is_empty() {
                p { b { "100%" } " " (names(&required)) span.note { " · a row that lacks one is rejected" } }
            }
            @if !unseen.is_empty() { p { (names(&unseen)) span.note { " · no row in these days" } } }
        }
    }
}

impl Trend<'_> {
    fn has_fallen(&self) -> bool {
        let (Fill { filled, rows, .. }, before) = (self.latest, self.before);
        *rows >= ENOUGH_ROWS && share(before.0, before.1) - share(*filled, *rows) >= FALL
    }

    fn html(&self, days: &Days) -> Markup {
        let bars = Vec::from_iter(days.dates().enumerate().map(|(place, date)| {
            self.days.iter().find(|fill| fill.day == place).map_or_else(
                Bar::default,
                |Fill { filled, rows, .. }| Bar {
                    value: share(*filled, *rows),
                    band: Some((0.0, 1.0)),
                    tone: (place == self.latest.day && self.has_fallen()).then_some(Tone::Warn),
                    tip: format!("{}: {} of {}", words::day(date), number(*filled), amount(*rows, "row")),
                    ..Bar::default()
                },
            )
        }));
        html! {
            div { (self.name) }
            (strip(&format!("The fill rate of {} by day", self.name), &bars, 1.0))
            b { (percent(self.latest.filled, self.latest.rows)) }
            @if self.has_fallen() {
                p.note { (Tone::Warn.badge(&format!("down from {}", percent(self.before.0, self.before.1)))) }
            }
        }
    }
}
