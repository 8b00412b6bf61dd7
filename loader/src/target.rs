//! Where runs are published, the live tables or a draft of them, with what the gates remember of earlier runs.

use creel_shared::archive::RunEnd;
use creel_shared::run_id::RunId;

use crate::db::{Db, Result};
use crate::drift::Fields;
use crate::layout::Relations;
use crate::ledger::{self, Ends, Ledger};
use crate::report::{Fill, RunReport};
use crate::schema::Fitted;
use crate::stage;
use crate::watermark::Succeeded;

pub(crate) struct Target {
    pub ledger: Ledger,
    pub tables: Vec<TargetTable>,
    /// Only for the live tables.
    pub succeeded: Succeeded,
    pub ends: Ends,
}

pub(crate) struct TargetTable {
    pub relations: Relations,
    pub scope: Vec<String>,
    /// Of the last published run that says anything about it.
    pub fill: Option<Fill>,
    pub fields: Fields,
    /// Whether `empty_if` explained the last run that was published here.
    pub is_declared_empty: bool,
}

impl Target {
    /// The target for runs from `first` on.
    pub async fn new(db: &mut Db, ledger: Ledger, source: &str, tables: &[Fitted<'_>], first: RunId) -> Result<Self> {
        let ends = ledger::ends_before(db, source, first).await?;
        let mut target = Self { ledger, tables: Vec::new(), succeeded: Succeeded::default(), ends };
        for Fitted { layout, declaration, .. } in tables {
            let (table, mut fill) = (&layout.table.name, None);
            if layout.table.columns.iter().any(Fill::watches) {
                fill = ledger::last_fill(db, source, table, Some(first)).await?;
            }
            target.tables.push(TargetTable {
                relations: if ledger == Ledger::LIVE { layout.live() } else { layout.draft() },
                scope: declaration.scope.clone(),
                fill,
                fields: ledger::fields_before(db, source, table, first).await?,
                is_declared_empty: false,
            });
        }
        Ok(target)
    }

    pub async fn have_rows(&self, db: &mut Db) -> Result<Vec<bool>> {
        stage::have_rows(db, Vec::from_iter(self.tables.iter().map(|table| &table.relations.current))).await
    }

    /// Makes a settled run the one that the next is compared with, if it was published.
    pub fn remember(&mut self, run: &RunReport, end: &RunEnd) {
        self.ends.add(end);
        for (table, report) in self.tables.iter_mut().zip(&run.tables).filter(|_| run.status.is_published()) {
            if report.fill.is_telling() {
                table.fill = Some(report.fill.clone());
            }
            table.fields = report.fields.clone();
            table.is_declared_empty = report.is_declared_empty;
        }
    }
}
