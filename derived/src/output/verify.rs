//! Comparing a table with its query as the user wrote it, which shares no code with its upkeep.

use creel_loader::db::{Db, Result};
use serde::Deserialize;

use super::{Output, table};
use crate::sql::listed;

const EXAMPLES: usize = 3;
const EXAMPLE_CHARS: usize = 200;

#[derive(Debug, Deserialize)]
pub struct Difference {
    /// Rows that the query gives and the table lacks.
    pub missing: u64,
    pub extra: u64,
    pub examples: Vec<String>,
}

impl Output<'_> {
    /// Numbers compare by value. Floats do so to ten digits, since their sum depends on the order of its terms.
    pub async fn compare(&self, db: &mut Db, query: &str) -> Result<Option<Difference>> {
        let values = self.columns.iter().zip(self.places()).map(|(column, place)| match &*column.sql_type {
            "double precision" => format!("to_char({place} + 0, '9.999999999EEEE')"),
            "real" => format!("to_char({place} + 0, '9.9999EEEE')"),
            "json" => format!("{place}::text"),
            _ => place.to_string(),
        });
        let (values, places) = (listed(values, []), listed(self.places(), []));
        let side = |rows: &str, weight| {
            format!("SELECT to_jsonb(ROW({values})) AS _row, {weight} AS _w FROM {rows} r ({places})")
        };
        let found: Vec<Difference> = db
            .records(&format!(
                "WITH _creel_differing AS (
                     SELECT _row, sum(_w) AS _w FROM ({} UNION ALL {}) r GROUP BY _row HAVING sum(_w) <> 0
                 )
                 SELECT sum(greatest(_w, 0)) AS missing, sum(greatest(-_w, 0)) AS extra,
                     ARRAY(SELECT CASE WHEN _w > 0 THEN 'missing ' ELSE 'extra ' END || left(
                               (SELECT jsonb_agg(value ORDER BY substr(key, 2)::int) FROM jsonb_each(_row))::text,
                               {EXAMPLE_CHARS})
                           FROM (TABLE _creel_differing ORDER BY _row LIMIT {EXAMPLES}) r) AS examples
                 FROM _creel_differing HAVING count(*) > 0",
                side(&format!("({query}\n)"), 1),
                side(&table(self.name), -1),
            ))
            .await?;
        Ok(found.into_iter().next())
    }
}
