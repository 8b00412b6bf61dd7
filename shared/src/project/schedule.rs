//! `schedule`: a cron expression in the source's time zone. It has no clock: its times are a function of a given one.

use std::fmt;
use std::time::Duration;

use croner::parser::{CronParser, FixedTimeRule, Year};
use croner::{Cron, CronError};
use jiff::civil::{Date, Time, date};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};

use super::toml_file::Node;
use crate::text::{excerpt, printable};

const FORM: &str = "write minute, hour, day of month, month and day of week, as in \"0 6 * * MON-FRI\"; \
                    or six fields, with seconds first; or @hourly, @daily, @weekly, @monthly or @yearly";

/// Gaps are measured from a fixed day, so that they are the same whenever they are asked for.
const FIRST_DAY: Date = date(2027, 1, 1);

#[derive(Debug, Clone, PartialEq)]
pub struct Schedule {
    written: String,
    cron: Cron,
    zone: TimeZone,
}

impl Schedule {
    pub(super) fn read(node: &Node, zone: &TimeZone) -> Option<Self> {
        Self::parse(node.text()?, zone).map_or_else(|why| node.fail(why), Some)
    }

    pub fn parse(text: &str, zone: &TimeZone) -> Result<Self, String> {
        let fields: Vec<&str> = text.split_whitespace().collect();
        let written = fields.join(" ");
        let parse = |rule| {
            let parser = CronParser::builder().year(Year::Disallowed).sloppy_ranges(true).fixed_time_rule(rule);
            parser.build().parse(&written).map_err(|error| {
                let why = match error {
                    CronError::InvalidPattern(why)
                    | CronError::IllegalCharacters(why)
                    | CronError::ComponentError(why)
                        if matches!(fields.len(), 5 | 6) =>
                    {
                        format!(" ({})", printable(why.trim_start_matches("CronPattern ").trim_end_matches('.')))
                    }
                    _ => String::new(),
                };
                format!("{} is not a cron expression{why}; {FORM}", excerpt(&written))
            })
        };
        // Where the clocks change, a time of day must come once, and a rhythm must go on. The library would take
        // "0 2,14 * * *" and "0 */6 * * *" for rhythms, and so drop one of their runs or make it twice.
        let mut cron = parse(FixedTimeRule::All)?;
        let hours = (0..24).filter(|hour| cron.pattern.hour_match(*hour).unwrap_or(false)).count();
        let has_any_minute = fields.iter().rev().nth(4).is_some_and(|minute| minute.starts_with('*'));
        if hours == 24 || (hours > 1 && has_any_minute) {
            cron = parse(FixedTimeRule::SingleValue)?;
        }
        let schedule = Self { written, cron, zone: zone.clone() };
        match schedule.next_after(Timestamp::UNIX_EPOCH) {
            Some(_) => Ok(schedule),
            None => Err(format!("{} never fires: none of its months has such a day", excerpt(&schedule.written))),
        }
    }

    /// The first of its times that is later than `time`. There is none only at the end of the calendar.
    pub fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        let second = Timestamp::from_second(time.as_second()).ok()?.to_zoned_datetime(self.zone.clone());
        self.cron.find_next_occurrence(&second, false).ok().map(|next| next.timestamp())
    }

    /// The most time that passes between two of its times, with the hour that a change of the clocks may add.
    pub fn longest_gap(&self) -> Duration {
        let across = |change: Timestamp| {
            let before = (change - SignedDuration::from_secs(1)).to_zoned_datetime(self.zone.clone());
            let last = self.cron.find_previous_occurrence(&before, true).ok()?.timestamp();
            Some(self.next_after(last)?.duration_since(last))
        };
        let start = TimeZone::UTC.to_timestamp(FIRST_DAY.into()).unwrap_or_default();
        let changes = self.zone.following(start).take(2 * self.years_in_cycle());
        let gaps = changes.filter_map(|change| across(change.timestamp()));
        gaps.fold(self.longest_gap_on_the_clock(), SignedDuration::max).unsigned_abs()
    }

    pub fn fires_daily(&self) -> bool {
        self.longest_gap_on_the_clock() <= SignedDuration::from_hours(24)
    }

    /// Every day that it fires on has the same times, so the fields are walked one by one and never their product.
    fn longest_gap_on_the_clock(&self) -> SignedDuration {
        let pattern = &self.cron.pattern;
        let field = |count: u32, unit: i64, matches: &dyn Fn(u32) -> Result<bool, CronError>| {
            Vec::from_iter((0..count).filter(|n| matches(*n).unwrap_or(false)).map(|n| i64::from(n) * unit))
        };
        let (mut first, mut spread, mut longest) = (0, 0, 0);
        let mut nest = |starts: Vec<i64>| {
            let gaps = starts.iter().zip(starts.iter().skip(1)).map(|(start, next)| next - start - spread);
            longest = gaps.fold(longest, i64::max);
            let (earliest, latest) = starts.first().zip(starts.last()).unwrap_or((&0, &0));
            (first, spread) = (first + earliest, spread + latest - earliest);
            first
        };
        nest(field(60, 1, &|second| pattern.second_match(second)));
        nest(field(60, 60, &|minute| pattern.minute_match(minute)));
        let time =
            Time::midnight() + SignedDuration::from_secs(nest(field(24, 3600, &|hour| pattern.hour_match(hour))));
        let days = FIRST_DAY.series(1.day()).zip(0..).take(366 * self.years_in_cycle());
        let days = days.filter(|(day, _)| self.cron.is_time_matching(&day.to_datetime(time)).unwrap_or(false));
        nest(days.map(|(_, nth)| nth * 86_400).collect());
        SignedDuration::from_secs(longest)
    }

    /// Dates meet the same weekdays again after 28 years, and the rarest pair must come twice.
    fn years_in_cycle(&self) -> usize {
        let pattern = &self.cron.pattern;
        let has_every_month = (1..=12).all(|month| pattern.month_match(month).unwrap_or(false));
        if has_every_month && pattern.is_dom_wildcard() && !self.written.contains('#') { 1 } else { 56 }
    }

    /// A time as the source's clocks show it.
    pub fn local(&self, time: Timestamp) -> impl fmt::Display {
        time.display_with_offset(self.zone.to_offset(time))
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\" in {}", self.written, self.zone.iana_name().unwrap_or("its time zone"))
    }
}
