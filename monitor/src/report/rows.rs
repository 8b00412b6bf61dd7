//! A table's rows a day against what is usual for each weekday. The counts and the band are the baseline check's own.

use std::collections::BTreeMap;

use creel_loader::db::{Db, Result};
use creel_shared::project::Source;
use jiff::ToSpan;
use jiff::civil::Date;
use maud::{Markup, html};

use super::chart::{Bar, chart, strip};
use super::days::Days;
use super::words::{self, Tone, amount, number};
use crate::{arrivals, checks};

/// How far back the band of a day looks.
const HISTORY_DAYS: i32 = 28;
const HOLIDAY: &str = "H";

pub struct Rows {
    counts: BTreeMap<Date, u64>,
    /// A later day may still be filling, so it is never called thin or empty.
    last_whole: Date,
    is_dated: bool,
}

impl Rows {
    pub async fn of(db: &mut Db, source: &Source, table: &str, days: &Days) -> Result<Self> {
        let from = days.first().saturating_sub(HISTORY_DAYS.days());
        let counts = arrivals::daily(db, source, table, from, days.now).await?;
        let baseline = arrivals::baseline_of(source, table);
        // With no rows there may be no table to ask.
        let last_whole = match baseline.filter(|_| !counts.is_empty()) {
            Some(rows) => checks::last_whole_day(db, source, rows, days.now).await?,
            None => days.today().saturating_sub(1.day()),
        };
        Ok(Self { counts, last_whole, is_dated: baseline.is_some_and(|rows| rows.date.is_some()) })
    }

    /// What a day's rows are.
    pub fn meaning(&self) -> &'static str {
        if self.is_dated { "by their own date" } else { "as fetched, new or unchanged" }
    }

    pub fn first(&self) -> Option<Date> {
        self.counts.iter().find(|(_, rows)| **rows > 0).map(|(date, _)| *date)
    }

    /// The days before `born` are blank, and not empty.
    fn bars(&self, source: &Source, days: &Days, born: Date) -> Vec<Bar> {
        let bar = |date: Date| Bar {
            label: date.strftime("%-d %b").to_string(),
            ..if date < born { Bar::default() } else { self.bar(source, date, days.today()) }
        };
        days.dates().map(bar).collect()
    }

    fn bar(&self, source: &Source, date: Date, today: Date) -> Bar {
        let rows = self.counts.get(&date).copied().unwrap_or(0);
        let band = checks::band(source, &self.counts, date);
        let floor = band.map_or(0.0, |band| band.floor);
        let is_unfinished = date == today || (date > self.last_whole && (rows as f64) < floor.max(1.0));
        let is_holiday = source.holidays.contains(&date);
        let (tone, remark) = match rows {
            _ if is_unfinished => (None, " so far"),
            0 if floor > 0.0 => (Some(Tone::Bad), ", empty"),
            0 => (Some(Tone::Quiet), ""),
            _ if (rows as f64) < floor => (Some(Tone::Warn), ", thin"),
            _ => (None, ""),
        };
        let holiday = if is_holiday { ", a holiday" } else { "" };
        let usual = match band.map(|band| [band.p10, band.p90].map(|rows| number(rows.round() as u64))) {
            Some([low, high]) if low == high => format!("; usually {low}"),
            Some([low, high]) => format!("; usually {low} to {high}"),
            None => String::new(),
        };
        Bar {
            value: rows as f64,
            band: band.map(|band| (band.p10, band.p90)),
            tick: band.map(|band| band.median),
            is_unfinished,
            tone,
            foot: is_holiday.then_some(HOLIDAY),
            tip: format!("{}{holiday}: {}{remark}{usual}", words::day(date), amount(rows, "row")),
            ..Bar::default()
        }
    }

    pub fn html(&self, source: &Source, days: &Days, born: Date) -> Markup {
        let bars = self.bars(source, days, born);
        if bars.iter().all(|bar| bar.value <= 0.0 && bar.band.is_none()) {
            return html! { p.note { "It has no rows in these days." } };
        }
        // A phone has no tooltips, so the last two days are spelled out.
        let latest = bars.iter().skip(bars.len().saturating_sub(2)).filter(|bar| !bar.tip.is_empty());
        let has_band = bars.iter().any(|bar| bar.band.is_some());
        let marks = [(Tone::Warn, "thin"), (Tone::Bad, "empty"), (Tone::Quiet, "no rows")];
        html! {
            p.latest { @for bar in latest { span class=[bar.tone.map(Tone::class)] { (bar.tip) } } }
            (chart("Rows a day", &bars, 0, if has_band { 130.0 } else { 80.0 }, words::short))
            p.key {
                @if has_band {
                    span { i {} " usual for the weekday" } span { i.tick {} " its median" }
                } @else { span { "too few days or rows to say what is usual" } }
                @for (tone, word) in marks {
                    @if bars.iter().any(|bar| bar.tone == Some(tone)) {
                        span { i.(tone.class()) { (tone.sign()) } " " (word) }
                    }
                }
                @if bars.iter().any(|bar| bar.foot.is_some()) { span { b { (HOLIDAY) } " holiday" } }
                span { i.open {} " so far" }
            }
        }
    }

    /// The last fortnight at a glance.
    pub fn sketch(&self, source: &Source, days: &Days, born: Date) -> Markup {
        let bars = self.bars(source, days, born);
        let plain = |bar: &Bar| Bar {
            value: bar.value,
            tip: bar.tip.clone(),
            is_unfinished: bar.is_unfinished,
            ..Bar::default()
        };
        let bars = Vec::from_iter(bars.iter().skip(bars.len().saturating_sub(14)).map(plain));
        strip("Rows a day, lately", &bars, bars.iter().map(|bar| bar.value).fold(1.0, f64::max))
    }
}
