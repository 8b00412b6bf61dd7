//! `schedule`: a cron expression in the source's time zone. It has no clock: its times are a function of a given one.

use std::fmt;

use croner::parser::{CronParser, FixedTimeRule, Year};
use croner::{Cron, CronError};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::toml_file::Node;
use crate::text::{excerpt, printable};

const FORM: &str = "write minute, hour, day of month, month and day of week, as in \"0 6 * * MON-FRI\"; \
                    or six fields, with seconds first; or @hourly, @daily, @weekly, @monthly or @yearly";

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
