//! One cell: what a column's selector found, as the column's type, held against its rules.
//!
//! The values that a source file writes for a column are read once, so a bad one stops `validate` and not a run.

use creel_shared::project::{Column, FieldName, Find, Literal, Problems, Selector};
use creel_shared::reading::Reason;
use creel_shared::text::excerpt;
use creel_shared::value::{Type, Value};

use crate::expr::Cells;
use crate::item::{Item, Match};
use crate::select::{self, Manner, Scope, Selection};
use crate::types::{self, Marks, Refusal};

#[derive(Debug)]
pub struct ColumnReader {
    /// The field that the selector tries first, if it has no step but `map` after that.
    field: Option<FieldName>,
    /// In the order of the selector's `map`. An empty text maps to nothing.
    mapped: Vec<Option<Value>>,
    default: Option<Value>,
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
        // With an `expr`, what `map` gives is not yet the column's value.
        let map = column.selector.map.iter().filter(|_| column.selector.expr.is_none()).flat_map(|map| map.values());
        let default = column.default.as_ref().map(|literals| literals.iter().filter_map(&mut read).collect());
        let reader = Self {
            field: plain_field(&column.selector).filter(|_| !column.list).cloned(),
            default: default.and_then(|values| gather(column, values)),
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

    /// Nothing, if the value is absent.
    pub fn read(
        &self,
        column: &Column,
        selection: &Selection,
        row: &Scope,
        cells: Cells,
        marks: &mut Marks,
    ) -> Result<Option<Value>, Refusal> {
        let selector = &column.selector;
        if let Item::Fields(fields) = &row.item {
            if fields.suggests_decimal_comma() {
                marks.doubt_lone_commas();
            }
            // Nearly every cell of a large file is this, and is spared the lists that a selector's steps hand on.
            if let Some(Ok(item @ Item::Text(_))) = &self.field.as_ref().and_then(|name| fields.get(name))
                && !item.is_absent(&column.null_if)
            {
                return self.typed(column, item, selection, marks);
            }
        }
        let mut found = find(column, selection, row, cells);
        if selector.expr.is_some() {
            found = selection.finished(found, selector, cells);
            found.retain(|made| !made.as_ref().is_ok_and(|item| item.is_absent(&column.null_if)));
        }
        let mut read = |item: Item| self.typed(column, &item, selection, marks);
        if !column.list || found.is_empty() {
            return found.pop().map_or(Ok(None), |found| read(found.map_err(|unreadable| unreadable.refusal)?));
        }
        let mut values = Vec::new();
        for found in found {
            let item = found.map_err(|unreadable| unreadable.refusal)?;
            let items = if column.kind == Type::Json { vec![item] } else { select::spread(item) };
            for item in items.into_iter().filter(|item| !item.is_absent(&column.null_if)) {
                values.extend(read(item)?);
            }
        }
        Ok(gather(column, values))
    }

    fn typed(
        &self,
        column: &Column,
        item: &Item,
        page: &Selection,
        marks: &mut Marks,
    ) -> Result<Option<Value>, Refusal> {
        match column.selector.map.as_ref().filter(|_| column.selector.expr.is_none()) {
            None => types::read(column, item, page, marks),
            Some(map) => {
                let text = item.text();
                let place = map.get_index_of(text.trimmed()).ok_or_else(|| select::unmapped(text.trimmed()))?;
                Ok(self.mapped[place].clone())
            }
        }
    }

    /// What an absent value becomes.
    pub fn stand_in(&self, column: &Column) -> Result<Option<Value>, Refusal> {
        if column.is_required() {
            return Err(Refusal::new(Reason::Missing, "no value was found; mend the selector or set optional = true"));
        }
        Ok(self.default.clone())
    }

    /// Whether [`Self::broken_rules`] could find any.
    pub fn has_rules(&self, column: &Column) -> bool {
        self.min.is_some() || self.max.is_some() || column.rules.pattern.is_some() || !self.one_of.is_empty()
    }

    /// A list breaks each rule that one of its values does.
    pub fn broken_rules(&self, column: &Column, value: &Value) -> Vec<BrokenRule> {
        if let Value::List(_, values) = value {
            let mut broken: Vec<_> = values.iter().flat_map(|value| self.broken_rules(column, value)).collect();
            broken.sort_by_key(|broken| broken.rule);
            broken.dedup_by_key(|broken| broken.rule);
            return broken;
        }
        let mut broken = Vec::new();
        let mut breaks = |rule, how: String| {
            let shown = if column.mask.is_some() { "the masked value".to_owned() } else { excerpt(&value.to_string()) };
            broken.push(BrokenRule { rule, detail: format!("{shown} {how}") });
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

fn plain_field(selector: &Selector) -> Option<&FieldName> {
    match selector {
        Selector {
            find: Find::Field(names),
            from: None,
            text: None,
            attr: None,
            json,
            regex: None,
            map: _,
            expr: None,
        } if json.is_empty() => names.first(),
        _ => None,
    }
}

fn gather(column: &Column, mut values: Vec<Value>) -> Option<Value> {
    if column.list { Some(Value::List(column.kind, values)) } else { values.pop() }
}

/// What the page said, for the reject queue. Several matches are given as a JSON array.
pub fn found_text(column: &Column, selection: &Selection, row: &Scope) -> Option<String> {
    let text = |found: Match| found.map_or_else(|unreadable| unreadable.text, |item| item.text().trimmed().to_owned());
    let mut texts: Vec<String> = find(column, selection, row, &[]).into_iter().map(text).collect();
    if texts.len() > 1 { Some(serde_json::Value::from(texts).to_string()) } else { texts.pop() }
}

fn find<'s>(column: &'s Column, selection: &'s Selection, row: &'s Scope<'s>, cells: Cells) -> Vec<Match<'s>> {
    let verbatim = column.kind == Type::Json && column.selector.map.is_none();
    selection.values(
        row,
        &column.selector,
        Manner { verbatim, every_match: column.list, null_if: &column.null_if, cells },
    )
}
