//! Keeping tables in the shape that their source declares.
//!
//! A table is altered in place and never dropped or swapped, so that what analysts built on it survives.
//! Three things are compared: today's file, the declaration that creel last applied, and the catalog.

mod alter;
pub mod catalog;
pub(crate) mod ddl;
mod declaration;

use creel_shared::project::{Load, Source};
use serde::Deserialize;

pub(crate) use self::catalog::Relation;
pub(crate) use self::declaration::Declaration;
use crate::LoadError;
use crate::db::{Db, Result};
use crate::layout::{LINEAGE, Layout};
use crate::sql::{Columns, literal};

/// A declared table beside what the database has for it.
pub(crate) struct Fitted<'a> {
    pub layout: Layout<'a>,
    /// What the table will be once this is applied.
    pub declaration: Declaration,
    pub current: Option<Relation>,
    /// `None` unless every table that holds its history is there.
    pub past: Option<Relation>,
    /// Why stored rows cannot be kept. Only a whole rebuild can apply these.
    pub differences: Vec<String>,
    recorded: Option<Recorded>,
    view: Option<Relation>,
    hand_changes: Vec<String>,
}

#[derive(Deserialize)]
struct Recorded {
    declaration: Declaration,
}

/// Compares each table of a source with the database. `anew` says that no stored row will be kept.
pub(crate) async fn inspect<'a>(db: &mut Db, source: &'a Source, anew: bool) -> Result<Vec<Fitted<'a>>> {
    let mut tables = Vec::new();
    for layout in Layout::all(source) {
        tables.push(Fitted::inspect(db, layout, anew).await?);
    }
    Ok(tables)
}

impl<'a> Fitted<'a> {
    pub async fn inspect(db: &mut Db, layout: Layout<'a>, anew: bool) -> Result<Self> {
        let (live, source, name) = (layout.live(), literal(&layout.source.name), literal(&layout.table.name));
        let recorded = format!("SELECT declaration FROM creel.tables WHERE source = {source} AND name = {name}");
        let recorded: Option<Recorded> = db.records(&recorded).await?.pop();
        let current = Relation::find(db, &live.current).await?;
        if recorded.is_none() && current.as_ref().is_some_and(|table| table.type_of("_parser_version").is_none()) {
            return Err(LoadError::Foreign { table: layout.name() });
        }
        let was_keyed = recorded.as_ref().is_some_and(|recorded| !recorded.declaration.key.is_empty());
        let has_state = Relation::find(db, &live.homes).await?.is_some()
            && (!was_keyed || Relation::find(db, &live.since).await?.is_some());
        let mut table = Self {
            layout,
            declaration: Declaration::of(&layout),
            current,
            past: Relation::find(db, &live.past).await?.filter(|_| has_state),
            differences: Vec::new(),
            recorded,
            view: Relation::find(db, &layout.history_view()).await?,
            hand_changes: Vec::new(),
        };
        table.compare();
        // Old rows are NULL in an added column. Comparing on it would append every one of them again.
        if let Some(Recorded { declaration }) = &table.recorded
            && (declaration.load, layout.table.load, anew) == (Load::Append, Load::Append, false)
        {
            table.declaration.scope.retain(|name| name == "_url" || declaration.scope.contains(name));
        }
        Ok(table)
    }

    fn compare(&mut self) {
        let (mut harmful, mut harmless) = (Vec::new(), Vec::new());
        match (&self.recorded, &self.current) {
            (None, None) => {}
            (None, Some(_)) => self.differences.push("schema creel has no record of it".to_owned()),
            (Some(_), None) => harmful.push("the table was dropped or renamed by hand".to_owned()),
            (Some(Recorded { declaration: made }), Some(current)) => {
                self.differences = made.breaks(&self.declaration);
                let made_columns = || made.columns.iter().map(|(name, kind)| (&**name, &**kind)).chain(LINEAGE);
                for (name, was) in made_columns() {
                    match current.type_of(name) {
                        None => harmful.push(format!("column {name} was dropped or renamed by hand")),
                        Some(now) if now != was => harmful.push(format!("column {name} was changed by hand to {now}")),
                        Some(_) => {}
                    }
                }
                for (name, kind) in current.columns.iter().filter(|(name, _)| made_columns().all(|made| made.0 != name))
                {
                    match self.declaration.type_of(name) {
                        Some(wanted) if wanted != kind => {
                            harmful.push(format!("column {name} was added by hand as {kind}, not {wanted}"));
                        }
                        _ => harmless.push(format!("column {name} was added by hand")),
                    }
                }
                if !made.key.is_empty() && current.primary_key != made.key {
                    harmful.push("its primary key was changed by hand".to_owned());
                }
                if self.past.is_none() {
                    harmful.push("the tables in schema creel that hold its history were dropped by hand".to_owned());
                }
                if made.history && self.view.is_none() {
                    harmless.push("its history view was dropped by hand".to_owned());
                }
            }
        }
        self.differences.extend(harmful.iter().cloned());
        self.hand_changes = [harmful, harmless].concat();
    }

    pub fn require_fit(&self) -> Result<()> {
        if self.differences.is_empty() {
            return Ok(());
        }
        let Layout { source, .. } = self.layout;
        Err(LoadError::Unfit {
            name: source.name.clone(),
            file: source.path.clone(),
            table: self.layout.name(),
            differences: self.differences.clone(),
        })
    }

    /// The masked columns whose values may be stored in the clear, or under another mask, perhaps by another name.
    /// With no difference that is none: a column that is only added has no past.
    pub fn newly_masked(&self) -> Vec<&str> {
        let was = |name: &String| self.recorded.as_ref().and_then(|made| made.declaration.masks.get(name));
        let masks = self.declaration.masks.iter().filter(|_| !self.differences.is_empty());
        masks.filter(|&(name, mask)| was(name) != Some(mask)).map(|(name, _)| &**name).collect()
    }

    pub async fn has_rows(&self, db: &mut Db) -> Result<bool> {
        Ok(self.current.is_some() && db.exists(&format!("SELECT FROM {}", self.layout.live().current)).await?)
    }

    /// The stored columns that the live table has, with today's type.
    pub fn live_columns(&self) -> Columns<'a> {
        let has = |name, kind| self.current.as_ref().is_some_and(|current| current.type_of(name) == Some(kind));
        self.layout.types().filter(|&(name, kind)| has(name, kind)).map(|(name, _)| name).collect()
    }
}
