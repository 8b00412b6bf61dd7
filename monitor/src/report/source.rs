//! One source's card: a line that sums it up, which opens on its parts.

use creel_loader::db::{Db, Result};
use creel_shared::project::{Source, Table};
use jiff::civil::Date;
use maud::{Markup, html};

use super::days::Days;
use super::fills::Fills;
use super::outcomes::Outcomes;
use super::rejects::Rejects;
use super::rows::Rows;
use super::runs::Runs;
use super::verdicts::Verdicts;
use super::words::{self, Tone, amount, more};
use super::{Commands, attention};
use crate::status::{SourceHealth, ago};

const MOST_TABLES: usize = 12;

/// What there is to show of a source that has run.
pub struct Parts<'a> {
    source: &'a Source,
    days: Days,
    /// The first day that may have had rows.
    born: Date,
    /// A table may be locked or forbidden, and that hides nothing else.
    rows: Vec<(&'a Table, Result<Rows>)>,
    outcomes: Result<Outcomes>,
    verdicts: Verdicts,
    fills: Fills,
    rejects: Rejects,
    runs: Runs,
}

impl<'a> Parts<'a> {
    pub async fn of(db: &mut Db, source: &'a Source, mut days: Days) -> Result<Self> {
        let (mut rows, outcomes) = (Vec::new(), Outcomes::of(db, source, &days).await);
        for table in source.tables.iter().take(MOST_TABLES) {
            rows.push((table, Rows::of(db, source, &table.name, &days).await));
        }
        let first_run = Runs::first_start(db, &source.name).await?.map(|start| days.date_of(start));
        let first_rows = rows.iter().filter_map(|(_, rows)| rows.as_ref().ok()?.first());
        let born = first_rows.chain(first_run).min().unwrap_or(days.today());
        days.skip_to(born);
        Ok(Self {
            verdicts: Verdicts::of(db, &source.name, &days).await?,
            fills: Fills::of(db, &source.name, &days).await?,
            rejects: Rejects::of(db, &source.name).await?,
            runs: Runs::of(db, &source.name, &days).await?,
            source,
            days,
            born,
            outcomes,
            rows,
        })
    }

    pub fn card(&self, health: &SourceHealth, is_open: bool, commands: Commands) -> Markup {
        let Self { source, days, born, .. } = self;
        let total = health.tables.iter().map(|table| table.rows).sum::<Option<u64>>();
        html! {
            details.card open[is_open] {
                summary {
                    h2 { (source.name) }
                    span { (attention::badge(&health.troubles)) }
                    span.note {
                        @if let Some(total) = total { (amount(total, "row")) " · " }
                        @if let Some(time) = health.last_arrival { "last arrival " (ago(time, days.now)) } @else {
                            "nothing has arrived"
                        }
                    }
                    @if let Some((_, Ok(rows))) = self.rows.first() { (rows.sketch(source, days, *born)) }
                }
                div.parts id=(anchor(&source.name)) {
                    @for (table, rows) in &self.rows {
                        section.wide {
                            h3 {
                                "Rows a day in " (table.name)
                                @if let Ok(rows) = rows {
                                    small { (rows.meaning()) " · " (days.zone.iana_name().unwrap_or("local time")) }
                                }
                            }
                            (or_why(rows, |rows| rows.html(source, days, *born)))
                        }
                    }
                    @if source.tables.len() > MOST_TABLES {
                        div.wide { (more((source.tables.len() - MOST_TABLES) as u64, "table")) }
                    }
                    div {
                        section {
                            h3 { "Checks" } (or_why(&self.outcomes, |outcomes| outcomes.html(source, days, commands)))
                        }
                        (self.verdicts.html(days))
                        (self.fills.html(&Vec::from_iter(self.rows.iter().map(|(table, _)| *table)), days))
                    }
                    div {
                        (self.rejects.html(&commands(&format!("rejects list {}", source.name))))
                        (self.runs.html(days))
                    }
                }
            }
        }
    }
}

/// The card of a source that has never run.
pub fn blank_card(health: &SourceHealth) -> Markup {
    let tables = Vec::from_iter(health.tables.iter().map(|table| &*table.name));
    html! {
        div.card.blank id=(anchor(&health.name)) {
            h2 { (health.name) }
            span { (attention::badge(&health.troubles)) }
            span.note { "Its first run will fill " (words::text(&tables.join(", "))) "." }
        }
    }
}

pub fn anchor(source: &str) -> String {
    format!("source-{source}")
}

fn or_why<T>(part: &Result<T>, html: impl Fn(&T) -> Markup) -> Markup {
    match part {
        Ok(part) => html(part),
        Err(error) => html! { p { (Tone::Warn.badge("unreadable")) " " (words::text(&error.to_string())) } },
    }
}
