//! Six weeks of settlements, as a WARC with one file a day: 2,800 rows on weekdays and 600 at weekends, from 850
//! merchants. Each file also states its day's total, which goes to a table of its own.

use std::collections::BTreeMap;
use std::fmt::Write;

use jiff::civil::{Date, Weekday, date};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use crate::support::Project;

/// The source, which is called `shop`. Keys that belong above its first section go before it.
pub const SOURCE: &str = r#"
[pages.day]
match = "/day"
start = ["http://127.0.0.1:1/settlements.csv"]
[tables.settlements]
page = "day"
load = "append"
[tables.settlements.columns]
day = { field = "day", type = "date" }
merchant = { field = "merchant" }
amount = { field = "amount", type = "integer" }
[pages.total]
match = "/total"
[tables.totals]
page = "total"
key = ["day"]
[tables.totals.columns]
day = { field = "day", type = "date" }
total = { field = "total", type = "integer" }
[gates]
min_rows = 0
"#;

pub const CHECKS: &str = r#"
[[checks]]
kind = "arrival"
within = "26h"
[[checks]]
kind = "baseline"
table = "settlements"
date = "day"
[[checks]]
kind = "coverage"
table = "settlements"
column = "merchant"
date = "day"
[[checks]]
kind = "conservation"
name = "amounts"
left = "SELECT sum(amount) FROM shop.settlements WHERE day = ${at}::date - 1"
right = "SELECT total FROM shop.totals WHERE day = ${at}::date - 1"
"#;

/// A Sunday.
pub const LAST_DAY: Date = date(2024, 6, 30);
const MERCHANTS: u64 = 850;

#[derive(Clone, Copy)]
pub struct Day {
    pub rows: u64,
    pub merchants: u64,
    /// Of each row. The stated total is 10 a row, whatever this is.
    pub amount: u64,
    /// Whether each row's merchant is drawn at random, and not taken in turn.
    pub is_random: bool,
    /// When its file is fetched, in hours from the day's start in UTC.
    pub hour: i64,
}

pub struct Settlements {
    /// Remove a day for an outage.
    pub days: BTreeMap<Date, Day>,
}

impl Settlements {
    pub fn until(last: Date) -> Self {
        let day = |day: Date| {
            let rows = if matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday) { 600 } else { 2800 };
            (day, Day { rows, merchants: MERCHANTS, amount: 10, is_random: false, hour: 23 })
        };
        Self { days: last.series(-1.day()).take(42).map(day).collect() }
    }

    /// With a tenth of the rows and merchants, for a test that needs the shape and not the size.
    pub fn small(mut self) -> Self {
        self.days.values_mut().for_each(|day| (day.rows, day.merchants) = (day.rows / 10, day.merchants / 10));
        self
    }

    pub fn day(&mut self, day: Date) -> &mut Day {
        self.days.get_mut(&day).unwrap()
    }

    /// Every URL is another, so it is all one run.
    pub fn warc(&self) -> String {
        let (mut warc, mut random) = (String::new(), fastrand::Rng::with_seed(7));
        for (day, Day { rows, merchants, amount, is_random, hour }) in &self.days {
            let mut csv = "day,merchant,amount\n".to_owned();
            for row in 0..*rows {
                let merchant = if *is_random { random.u64(..merchants) } else { row % merchants };
                writeln!(csv, "{day},m{merchant:03},{amount}").unwrap();
            }
            let time = TimeZone::UTC.to_timestamp((*day).into()).unwrap() + hour.hours();
            warc += &response(&format!("/day/{day}"), time, &csv);
            warc += &response(&format!("/total/{day}"), time, &format!("day,total\n{day},{}\n", rows * 10));
        }
        warc
    }

    /// A project that has loaded these days. `top` holds top-level keys, and `checks` is such as [`CHECKS`].
    pub fn project(&self, top: &str, checks: &str) -> Project {
        let project = Project::with_source(&format!("{top}\n{SOURCE}{checks}"));
        load(&project, &self.warc());
        project
    }
}

/// One WARC record of a CSV file.
pub fn response(path: &str, time: Timestamp, csv: &str) -> String {
    let block = format!("HTTP/1.1 200 OK\r\nContent-Type: text/csv\r\n\r\n{csv}");
    format!(
        "WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: http://127.0.0.1:1{path}\r\nWARC-Date: {time}\r\n\
         Content-Length: {}\r\n\r\n{block}\r\n\r\n",
        block.len()
    )
}

#[track_caller]
pub fn load(project: &Project, warc: &str) {
    project.write("import.warc", warc);
    project.creel("raw import shop import.warc", 0);
    project.creel("load shop", 0);
}
