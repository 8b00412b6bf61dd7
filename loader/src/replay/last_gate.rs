//! The gates once more, with the live tables as the run before and a whole draft as the run.

use creel_shared::project::Source;

use super::difference::Difference;
use crate::db::{Db, Result};
use crate::gates::{self, Evidence, Trip};
use crate::ledger;
use crate::target::Target;

pub(super) async fn judge(db: &mut Db, source: &Source, draft: &Target, difference: &Difference) -> Result<Vec<Trip>> {
    let mut trips = Vec::new();
    for ((table, drafted), difference) in source.tables.iter().zip(&draft.tables).zip(&difference.tables) {
        let owes_rows = difference.rows_before >= source.gates.min_rows && !drafted.is_declared_empty;
        let shrinkage = difference.rows_before.saturating_sub(difference.rows_after);
        let evidence = Evidence {
            rows: owes_rows.then_some(difference.rows_after),
            removed: if difference.is_paired { difference.rows_removed } else { shrinkage },
            rows_before: difference.rows_before,
            fills: Some((&difference.fills.0, &difference.fills.1)),
            ..Evidence::default()
        };
        trips.extend(gates::judge(&table.name, &source.gates, &evidence));

        // A stored default looks like any value, so here the last run is compared with what it gave before.
        let Some(mut now) = drafted.fill.clone() else { continue };
        now.filled.retain(|name, _| table.columns.iter().any(|c| c.name == *name && c.default.is_some()));
        if !now.filled.is_empty()
            && let Some(before) = ledger::last_fill(db, &source.name, &table.name, None).await?
        {
            let evidence = Evidence { fills: Some((&before, &now)), ..Evidence::default() };
            trips.extend(gates::judge(&table.name, &source.gates, &evidence));
        }
    }
    Ok(trips)
}
