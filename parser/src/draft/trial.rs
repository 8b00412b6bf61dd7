//! Tries a plan on its page with the real parser, and loosens it until it rejects nothing.

use std::collections::{BTreeMap, HashSet};
use std::ops::ControlFlow::Continue;
use std::sync::Arc;

use creel_shared::project::{PageFormat, Problems, Source};
use creel_shared::reading::{Content, Inherited, Reader, Reading, Reason, Record};
use creel_shared::response::{Fetch, Via};
use creel_shared::value::{Type, Value};

use super::plan::{Column, Plan};
use super::profile::{self, Mark, Profile};
use super::{Draft, Subject, key, names};
use crate::Parser;
use crate::body::Body;

const SHOWN: usize = 5;
/// A column goes at most from integer to decimal to text, and then its key may go.
const ROUNDS: usize = 4;

pub struct Trial<'a> {
    pub subject: &'a Subject<'a>,
    pub format: PageFormat,
    /// A run would take the response to be in that format without being told.
    pub is_stated: bool,
}

/// What a plan made of the page.
#[derive(Default)]
struct Outcome {
    first_rows: Vec<Vec<Option<Value>>>,
    count: usize,
    rejected: usize,
    /// The first reason for each column that has one.
    faults: BTreeMap<usize, Reason>,
    repeats_a_key: bool,
}

impl Trial<'_> {
    fn toml(&self, plan: &Plan) -> String {
        plan.toml(self.subject, (!self.is_stated).then_some(self.format))
    }

    fn parser(&self, plan: &Plan) -> Result<(Parser, Fetch), String> {
        let name = self.subject.name;
        let source = Source::read(name, &format!("sources/{name}.toml"), self.toml(plan).as_bytes());
        let parser = source.and_then(|source| Parser::new(Arc::new(source)));
        let parser = parser.map_err(|Problems(all)| all.first().map(ToString::to_string).unwrap_or_default())?;
        Ok((parser, Fetch { page: Some(plan.page.to_owned()), via: Via::Start, ..self.subject.fetch.clone() }))
    }

    fn read(&self, plan: &Plan) -> Result<Content, String> {
        let (parser, fetch) = self.parser(plan)?;
        match parser.read(&fetch, self.subject.payload, &Inherited::default()) {
            Reading::Ok(content) => Ok(content),
            Reading::NotOk { verdict, reason } => Err(format!("the page is {verdict}: {reason}")),
        }
    }

    /// With no rows and no `expect`, nothing in this source can speak for the page.
    fn probe(&self) -> Plan {
        let rows = (self.format == PageFormat::Html).then(|| r#"css = ":not(*)""#.to_owned());
        Plan { rows, ..Plan::of_page(0.0, "", "probe", vec![Column::of_page_url()]) }
    }

    /// Fails for a wall or an error. Gives the verdict on an empty shell, which holds unless its scripts have records.
    pub fn verdict(&self) -> Result<Option<String>, String> {
        let Err(verdict) = self.read(&self.probe()) else { return Ok(None) };
        // A match of an optional column clears a shell, and no other wall.
        let state = Column::new("state", r#"css = "script", regex = '\{'"#);
        match self.read(&Plan::of_page(0.0, "", "probe", vec![state])) {
            Ok(_) if self.format == PageFormat::Html => Ok(Some(verdict)),
            _ => Err(verdict),
        }
    }

    pub fn inspect<T>(&self, look: impl FnOnce(&Body) -> T) -> Result<T, String> {
        let (parser, fetch) = self.parser(&self.probe())?;
        let kind = parser.kinds.first().ok_or("the draft has no page kind")?;
        kind.select(&fetch, self.subject.payload, &Inherited::default(), |selection| look(selection.body))
    }

    fn run(&self, plan: &Plan, profiles: &mut [Profile]) -> Result<Outcome, String> {
        let (mut outcome, mut keys) = (Outcome::default(), HashSet::new());
        self.read(plan)?.tables.first().ok_or("it has no rows")?.records.for_each(|record| {
            match record {
                Record::Row(row) => {
                    for (profile, cell) in profiles.iter_mut().zip(&row.cells) {
                        cell.iter().for_each(|value| profile.add(value));
                    }
                    let key = plan.key.and_then(|place| row.cells.get(place)?.as_ref());
                    outcome.repeats_a_key |= key.is_some_and(|key| !keys.insert(profile::hash(&key.canonical())));
                    outcome.first_rows.extend((outcome.count < SHOWN).then(|| row.cells.clone()));
                    outcome.count += 1;
                }
                Record::Rejected(reject) => {
                    outcome.rejected += 1;
                    // A record that is broken as a whole is no column's fault.
                    for fault in reject.faults().filter(|fault| fault.reason != Reason::BadRecord) {
                        outcome.faults.entry(fault.column).or_insert(fault.reason);
                    }
                }
            }
            Continue(())
        })?;
        Ok(outcome)
    }

    pub fn settle(&self, mut plan: Plan) -> Result<Draft, String> {
        names::settle(&mut plan.columns);
        self.describe(&mut plan)?;
        for _ in 0..ROUNDS {
            let outcome = self.run(&plan, &mut [])?;
            if outcome.faults.is_empty() && !outcome.repeats_a_key {
                return self.finish(plan, outcome);
            }
            let is_unfit = |reason: &Reason| matches!(reason, Reason::TooLong | Reason::Missing);
            plan.key.take_if(|key| outcome.repeats_a_key || outcome.faults.get(key).is_some_and(is_unfit));
            outcome.faults.into_iter().for_each(|(place, reason)| loosen(&mut plan.columns[place], reason));
        }
        Err("its rows are rejected".to_owned())
    }

    /// Reads every column as text, and from that gives the plan its types and key.
    fn describe(&self, plan: &mut Plan) -> Result<(), String> {
        let mut profiles = Vec::from_iter(plan.columns.iter().map(|_| Profile::new()));
        let count = self.run(&Plan { later: None, ..plan.clone() }, &mut profiles)?.count;
        let described = std::mem::take(&mut plan.columns).into_iter().zip(profiles);
        let (columns, profiles): (Vec<_>, Vec<_>) =
            described.filter(|(_, profile)| profile.filled > 0 || plan.keeps_empty).unzip();
        plan.columns = columns;
        if plan.columns.iter().zip(&profiles).all(|(column, profile)| profile.filled == 0 || column.is_of_page_url()) {
            return Err("it has no rows".to_owned());
        }
        let mut marks = profiles.iter().filter_map(Profile::mark);
        let usual = marks.next().filter(|first| marks.all(|mark| mark == *first));
        let usual = if self.format == PageFormat::Xlsx { usual.or(Some(Mark::Point)) } else { usual };
        plan.columns.iter_mut().zip(&profiles).for_each(|(column, profile)| profile.give_type(column, usual));
        plan.key = key::choose(plan, &profiles, count);

        // One value from the page must be there, or a redesign would load rows of nothing.
        let is_read = |place: &usize| !plan.columns[*place].is_of_page_url();
        let is_sure = |place: &usize| profiles[*place].filled == count && !profiles[*place].has_placeholders();
        let anchor = plan.key.into_iter().chain(0..profiles.len()).filter(is_read).find(is_sure);
        for place in plan.key.into_iter().chain(anchor) {
            plan.columns[place].is_required = true;
        }
        Ok(())
    }

    fn finish(&self, plan: Plan, Outcome { first_rows, count, rejected, .. }: Outcome) -> Result<Draft, String> {
        // The share at which the default gate holds a run.
        if count == 0 || (rejected > 1 && rejected * 20 > count + rejected) {
            return Err(format!("{rejected} of its {} records are broken", count + rejected));
        }
        Ok(Draft {
            toml: self.toml(&plan),
            key: plan.key.map(|place| plan.columns[place].name.clone()),
            has_later_pages: plan.later.is_some(),
            columns: plan.columns.into_iter().map(|column| (column.name, column.kind)).collect(),
            found: plan.found,
            table: plan.table,
            first_rows,
            rows: count,
            rejected,
        })
    }
}

fn loosen(column: &mut Column, reason: Reason) {
    let kind = column.kind;
    match reason {
        Reason::Missing => column.is_required = false,
        Reason::TooLong => {}
        Reason::BadNumber if kind == Type::Integer => column.kind = Type::Decimal,
        _ => {
            column.kind = Type::Text;
            column.conventions.clear();
            column.note = match reason {
                Reason::AmbiguousDate => Some(format!(
                    "Text, since day or month could be first. Set type = \"{kind}\" and a format, such as \"%d/%m/%Y\"."
                )),
                Reason::AmbiguousNumber => Some(format!(
                    "Text, since some values could be read as two numbers. Narrow the selector, and set type = \"{kind}\"."
                )),
                _ if kind == Type::Money => Some("Text, since some values are not amounts.".to_owned()),
                _ => None,
            };
        }
    }
}
