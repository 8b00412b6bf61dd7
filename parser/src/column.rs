//! One cell: what a column's selector found, as the column's type, held against its rules.
//!
//! The values that a source file writes for a column are read once, so a bad one stops `validate` and not a run.

use creel_shared::project::{Column, Literal, Problems};
use creel_shared::reading::Reason;
use creel_shared::text::excerpt;
use creel_shared::value::{Type, Value};

use crate::select::{self, Item, Match, Selection};
use crate::types::{self, Marks, Refusal};

#[derive(Debug)]
pub struct ColumnReader {
    /// In the order of the selector's `map`. An empty text maps to nothing.
    mapped: Vec<Option<Value>>,
    min: Option<Value>,
    max: Option<Value>,
    one_of: Vec<Value>,
}

pub struct BrokenRule {
    pub rule: &'static str,
    pub detail: String,
}

impl ColumnReader {
    pub fn new(column: &Column, problems: &mut Problems) -> Self {
        let mut read = |literal: &Literal| {
            let problem = |refusal: Refusal| {
                literal.place.problem(format!("this does not fit the type {}: {}", column.kind, refusal.detail))
            };
            types::read_literal(column, literal).map_err(|refusal| problems.0.push(problem(refusal))).ok()
        };
        let rules = &column.rules;
        let map = column.selector.map.iter().flat_map(|map| map.values());
        let reader = Self {
            mapped: map.map(|literal| if literal.text.trim().is_empty() { None } else { read(literal) }).collect(),
            min: rules.min.as_ref().and_then(&mut read),
            max: rules.max.as_ref().and_then(&mut read),
            one_of: rules.one_of.iter().filter_map(&mut read).collect(),
        };
        if let (Some(literal), Some(min), Some(max)) = (&rules.min, &reader.min, &reader.max)
            && min > max
        {
            problems.0.push(literal.place.problem(format!("{min} is above `max`, {max}, so no value could pass")));
        }
        reader
    }

    pub fn read(
        &self,
        column: &Column,
        selection: &Selection,
        row: &Item,
        marks: &mut Marks,
    ) -> Result<Option<Value>, Refusal> {
        let value = match (find(column, selection, row), &column.selector.map) {
            (None, _) => None,
            (Some(Err(unreadable)), _) => return Err(unreadable.refusal),
            (Some(Ok(item)), None) => types::read(column, &item, selection.body, marks)?,
            (Some(Ok(item)), Some(map)) => {
                let text = item.text();
                let place = map.get_index_of(text.trimmed()).ok_or_else(|| select::unmapped(text.trimmed()))?;
                self.mapped[place].clone()
            }
        };
        if value.is_none() && !column.optional {
            return Err(Refusal::new(Reason::Missing, "no value was found; mend the selector or set optional = true"));
        }
        Ok(value)
    }

    pub fn broken_rules(&self, column: &Column, value: &Value) -> Vec<BrokenRule> {
        let mut broken = Vec::new();
        let mut breaks = |rule, how: String| {
            broken.push(BrokenRule { rule, detail: format!("{} {how}", excerpt(&value.to_string())) });
        };
        if let Some(min) = self.min.as_ref().filter(|min| value < *min) {
            breaks("min", format!("is below `min`, {min}"));
        }
        if let Some(max) = self.max.as_ref().filter(|max| value > *max) {
            breaks("max", format!("is above `max`, {max}"));
        }
        if let Some(pattern) = column.rules.pattern.as_ref().filter(|pattern| !pattern.is_match(&value.to_string())) {
            breaks("pattern", format!("does not match `pattern`, {}", excerpt(&pattern.text)));
        }
        if !self.one_of.is_empty() && !self.one_of.contains(value) {
            breaks("one_of", "is not in `one_of`".to_owned());
        }
        broken
    }
}

/// What the page said, for the reject queue.
pub fn found_text(column: &Column, selection: &Selection, row: &Item) -> Option<String> {
    Some(match find(column, selection, row)? {
        Ok(item) => item.text().trimmed().to_owned(),
        Err(unreadable) => unreadable.text,
    })
}

fn find<'s>(column: &'s Column, selection: &'s Selection, row: &'s Item<'s>) -> Option<Match<'s>> {
    selection.value(row, &column.selector, column.kind == Type::Json && column.selector.map.is_none())
}
