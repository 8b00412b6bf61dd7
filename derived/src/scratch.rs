//! Tables that last for one transaction.

use creel_loader::db::{Db, Result};

use crate::plan::Col;
use crate::sql::{listed, spelling};

#[derive(Default)]
pub(crate) struct Scratch {
    made: usize,
}

impl Scratch {
    /// Stores a query's rows, if it has any, with the statistics that the next statement is planned by.
    pub async fn table(&mut self, db: &mut Db, query: &str) -> Result<Option<String>> {
        self.made += 1;
        let table = format!("pg_temp._creel_scratch_{}", self.made);
        if db.run(format!("CREATE TEMP TABLE {table} ON COMMIT DROP AS {query}")).await? == 0 {
            return Ok(None);
        }
        db.run(format!("ANALYZE {table}")).await?;
        Ok(Some(table))
    }

    /// Stores a change with each row once, and none whose weights cancel.
    pub async fn settle(&mut self, db: &mut Db, columns: &[Col], change: &str) -> Result<Option<String>> {
        let summed = listed(columns, ["sum(_w) OVER same AS _sum", "row_number() OVER same AS _place"]);
        let settled = format!(
            "SELECT {} FROM (SELECT {summed} FROM ({change}) r WINDOW same AS (PARTITION BY {})) r
             WHERE _place = 1 AND _sum <> 0",
            listed(columns, ["_sum::bigint AS _w"]),
            spelling(columns),
        );
        self.table(db, &settled).await
    }
}
