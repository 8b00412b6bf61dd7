//! Reading `[[checks]]` and `holidays`. A declared check takes the place of the default of its kind and table.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::civil::Date;

use super::checks::{self, Arrival, COUNTING_TIMEOUT, Check, CheckKind, CheckTest, DailyRows, Severity};
use super::checks_sql::CheckSql;
use super::names;
use super::quantity::{Share, duration, share};
use super::schedule::Schedule;
use super::table::Table;
use super::toml_file::{Node, Section};
use crate::text::excerpt;
use crate::value::Type;

const COMMON_KEYS: [&str; 4] = ["kind", "name", "severity", "enabled"];
const OWN_KEYS: [&str; 11] =
    ["within", "allow_empty", "table", "date", "column", "min", "left", "right", "tolerance", "query", "timeout"];
const SQL_TIMEOUT: Duration = Duration::from_secs(30);

fn keys_of(kind: CheckKind) -> &'static [&'static str] {
    match kind {
        CheckKind::Arrival => &["within", "allow_empty"],
        CheckKind::Baseline => &["table", "date", "timeout"],
        CheckKind::Conservation => &["left", "right", "tolerance", "timeout"],
        CheckKind::Coverage => &["table", "column", "date", "min", "timeout"],
        CheckKind::Sql => &["query", "timeout"],
    }
}

/// Either list may be empty, so that a source can do without its template's.
fn items<'a>(node: Option<&Node<'a>>) -> Vec<Node<'a>> {
    node.map(|node| node.items().unwrap_or_else(|| vec![node.clone()])).unwrap_or_default()
}

pub(super) fn holidays(node: Option<&Node>) -> BTreeSet<Date> {
    let day = |node: &Node| {
        let text = node.literal()?.text;
        // The library would also take a time, and drop it.
        let day = text.trim().parse().ok().filter(|day: &Date| day.to_string() == text.trim());
        day.or_else(|| node.fail(format!("{} is not a date; write it like 2026-12-25", excerpt(&text))))
    };
    items(node).iter().filter_map(day).collect()
}

/// The defaults that stand, then the declared checks.
pub(super) fn checks(node: Option<&Node>, schedule: Option<&Schedule>, tables: &[Table]) -> Vec<Check> {
    let mut reading =
        Reading { schedule, tables, defaults: checks::defaults(schedule, tables), names: BTreeSet::new() };
    let declared = Vec::from_iter(items(node).iter().filter_map(|node| reading.check(node)));
    let Reading { defaults, mut names, .. } = reading;
    let first_declared = defaults.len();
    let all = defaults.into_iter().map(|test| (None, None, test)).chain(declared);
    let named = all.enumerate().map(|(place, (name, severity, test))| {
        let name = name.unwrap_or_else(|| {
            let stem = test.default_name(tables);
            let mut choices = [stem.clone()].into_iter().chain((2..).map(|nth| format!("{stem}.{nth}")));
            choices.find(|name| names.insert(name.clone())).unwrap_or_default()
        });
        Check { name, severity: severity.unwrap_or(test.kind().severity()), test, is_default: place < first_declared }
    });
    named.collect()
}

struct Reading<'r> {
    schedule: Option<&'r Schedule>,
    tables: &'r [Table],
    defaults: Vec<CheckTest>,
    names: BTreeSet<String>,
}

impl Reading<'_> {
    fn check(&mut self, node: &Node) -> Option<(Option<String>, Option<Severity>, CheckTest)> {
        let check = node.section(&[&COMMON_KEYS[..], &OWN_KEYS].concat())?;
        let kind = check.require("kind", "choose arrival, baseline, conservation, coverage or sql")?.choice()?;
        let (own, foreign): (Vec<&str>, Vec<&str>) = OWN_KEYS.iter().partition(|key| keys_of(kind).contains(key));
        check.forbid(&foreign, &format!("this is no key of kind \"{kind}\", which takes {}", own.join(", ")));
        let severity = check.get("severity", Node::choice);
        if check.get("enabled", Node::boolean) == Some(false) {
            self.displace(kind, check.get("table", |node| self.table_named(node)));
            return None;
        }
        let name = check.get("name", |node| self.name(node));
        let test = self.test(kind, &check)?;
        self.displace(kind, test.daily_rows().map(|rows| rows.table));
        Some((name, severity, test))
    }

    /// With no table, every default of the kind goes.
    fn displace(&mut self, kind: CheckKind, table: Option<usize>) {
        let is_of_table = |test: &CheckTest| table.is_none() || test.daily_rows().map(|rows| rows.table) == table;
        self.defaults.retain(|test| test.kind() != kind || !is_of_table(test));
    }

    fn name(&mut self, node: &Node) -> Option<String> {
        let name = node.text()?;
        match names::check_page(name) {
            Err(why) => node.fail(why),
            Ok(()) if name.chars().count() > 200 => node.fail("a name has at most 200 characters"),
            Ok(()) if self.names.insert(name.to_owned()) => Some(name.to_owned()),
            Ok(()) => node.fail(format!("another check is called {}; give each its own name", excerpt(name))),
        }
    }

    fn test(&self, kind: CheckKind, check: &Section) -> Option<CheckTest> {
        let sql = |key, hint| check.require(key, hint).and_then(CheckSql::read);
        let timeout = || check.get("timeout", duration).unwrap_or(SQL_TIMEOUT);
        let share_or = |key, percent| check.get(key, share).unwrap_or(Share::percent(percent));
        Some(match kind {
            CheckKind::Arrival => {
                let allow_empty = check.get("allow_empty", Node::boolean).unwrap_or(false);
                let within = match self.schedule {
                    Some(schedule) if check.node("within").is_none() => Arrival::by(schedule).within,
                    _ => duration(check.require("within", r#"with no `schedule` to go by, add within = "26h""#)?)?,
                };
                CheckTest::Arrival(Arrival { within, allow_empty })
            }
            CheckKind::Baseline => CheckTest::Baseline(self.daily_rows(check)?),
            CheckKind::Coverage => {
                let (rows, min) = (self.daily_rows(check)?, share_or("min", 80));
                let table = &self.tables[rows.table];
                let column = column_of(table, check.require("column", "name the column whose values are counted")?)?;
                CheckTest::Coverage { rows, column: table.columns[column].name.clone(), min }
            }
            CheckKind::Conservation => {
                let [left, right] = ["left", "right"].map(|key| sql(key, "give a SELECT of one total"));
                let (tolerance, timeout) = (share_or("tolerance", 1), timeout());
                CheckTest::Conservation { left: left?, right: right?, tolerance, timeout }
            }
            CheckKind::Sql => {
                CheckTest::Sql { timeout: timeout(), query: sql("query", "give a SELECT of the rows that are wrong")? }
            }
        })
    }

    fn table_named(&self, node: &Node) -> Option<usize> {
        node.one_of("table", &Vec::from_iter(self.tables.iter().map(|table| &*table.name)))
    }

    fn daily_rows(&self, check: &Section) -> Option<DailyRows> {
        let table = match self.tables {
            [_] if check.node("table").is_none() => 0,
            _ => self.table_named(check.require("table", "name the table whose rows are counted")?)?,
        };
        let date = check.get("date", |node| {
            let place = column_of(&self.tables[table], node)?;
            let column = &self.tables[table].columns[place];
            match column.stored_kind() {
                Type::Date | Type::Timestamp if !column.list => Some(place),
                _ => node.fail(format!(
                    "`{}` cannot date a row; name a column of type \"date\" or \"timestamp\", with no `mask` or `list`",
                    column.name
                )),
            }
        });
        Some(DailyRows { table, date, timeout: check.get("timeout", duration).unwrap_or(COUNTING_TIMEOUT) })
    }
}

fn column_of(table: &Table, node: &Node) -> Option<usize> {
    node.one_of("column", &Vec::from_iter(table.columns.iter().map(|column| &*column.name)))
}
