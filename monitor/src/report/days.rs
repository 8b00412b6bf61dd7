//! The days that the report shows of one source. They are cut by creel's own time zones, never by the server's.

use creel_loader::sql::quoted;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

/// A new source is drawn on this many days, so that its first bar is neither a wall nor a speck.
const FEWEST: usize = 14;

pub struct Days {
    /// In order, each with its first moment. The last is today.
    starts: Vec<(Date, Timestamp)>,
    pub zone: TimeZone,
    pub now: Timestamp,
}

impl Days {
    pub fn ending(now: Timestamp, zone: &TimeZone, count: u16) -> Self {
        let dates = zone.to_datetime(now).date().series(-1.day()).take(count.into());
        let mut starts = Vec::from_iter(dates.filter_map(|date| Some((date, zone.to_timestamp(date.into()).ok()?))));
        starts.reverse();
        Self { starts, zone: zone.clone(), now }
    }

    /// Leaves out the days before the source had anything.
    pub fn skip_to(&mut self, first: Date) {
        let blank = self.starts.partition_point(|(date, _)| *date < first);
        self.starts.drain(..blank.min(self.starts.len().saturating_sub(FEWEST)));
    }

    pub fn dates(&self) -> impl ExactSizeIterator<Item = Date> + '_ {
        self.starts.iter().map(|(date, _)| *date)
    }

    pub fn date_of(&self, time: Timestamp) -> Date {
        self.zone.to_datetime(time).date()
    }

    pub fn today(&self) -> Date {
        self.date_of(self.now)
    }

    pub fn first(&self) -> Date {
        self.dates().next().unwrap_or(self.today())
    }

    /// SQL for the first moment shown.
    pub fn start(&self) -> String {
        format!("{}::timestamptz", quoted(self.starts.first().map_or(self.now, |(_, start)| *start)))
    }

    /// SQL for whether a run started in these days. Its id begins with its date in UTC, and has an index.
    pub fn has_run(&self) -> String {
        let eve = self.first().saturating_sub(1.day()).strftime("%Y%m%d");
        format!("started_at >= {} AND id >= {}", self.start(), quoted(eve))
    }

    /// SQL for the place, from 0, of the day that a time is in.
    pub fn place_of(&self, time: &str) -> String {
        let starts = Vec::from_iter(self.starts.iter().map(|(_, start)| start.to_string()));
        format!("(width_bucket({time}, {}::timestamptz[]) - 1)", quoted(format!("{{{}}}", starts.join(","))))
    }

    /// "3 Jun 06:00", with the year if that is not this one.
    pub fn clock(&self, time: Timestamp) -> String {
        let local = self.zone.to_datetime(time);
        local.strftime(if local.year() == self.today().year() { "%-d %b %H:%M" } else { "%-d %b %Y %H:%M" }).to_string()
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn days_are_the_zones_and_a_new_source_keeps_a_fortnight() {
        let mut days =
            Days::ending("2026-03-29T23:30:00Z".parse().unwrap(), &TimeZone::get("Europe/Paris").unwrap(), 42);
        assert_eq!((days.first(), days.today()), (date(2026, 2, 17), date(2026, 3, 30)));
        assert!(days.place_of("t").contains("2026-03-28T23:00:00Z,2026-03-29T22:00:00Z}"));
        days.skip_to(date(2026, 3, 1));
        assert_eq!(days.first(), date(2026, 3, 1));
        days.skip_to(date(2026, 3, 30));
        assert_eq!(days.dates().len(), 14);
    }
}
