//! An analyst who keeps querying while faults strike, and must see all of a run or none.

use std::collections::BTreeSet;

use super::story::{BY_SHELF, Ending};
use crate::support::Session;

pub const TABLES: &str = "concat(
    (SELECT string_agg((sku, name, shelf, price)::text, '' ORDER BY sku) FROM shop.products),
    (SELECT string_agg((sku, price)::text, '' ORDER BY sku) FROM shop.listed))";
pub const SHELVES: &str = "concat((SELECT string_agg(s::text, '' ORDER BY shelf) FROM derived.shelves s))";
pub const HISTORY: &str = "SELECT sku, name, price, _valid_to IS NULL, _valid_from < coalesce(_valid_to, 'infinity')
    FROM (SELECT sku, name, price, _valid_from, _valid_to FROM shop.products_history
          UNION ALL SELECT sku, '', price, _valid_from, _valid_to FROM shop.listed_history) h ORDER BY sku, name, _valid_from";

/// Each run has as many versions as the ledger says that it published, and the tables as many rows.
const IS_BALANCED: &str = "(
    WITH published AS (SELECT * FROM creel.runs WHERE status IN ('succeeded', 'partial')),
    versions AS (SELECT _run_id FROM shop.products_history UNION ALL SELECT _run_id FROM shop.listed_history)
    SELECT NOT EXISTS (
        SELECT FROM published FULL JOIN (SELECT _run_id AS id, count(*) FROM versions GROUP BY 1) v USING (id)
        WHERE coalesce(rows_inserted + rows_updated, 0) <> coalesce(count, 0)
    ) AND (SELECT coalesce(sum(rows_inserted - rows_deleted), 0) FROM published)
        = (SELECT count(*) FROM shop.products) + (SELECT count(*) FROM shop.listed))";
const IS_PARTIAL: &str = "coalesce((SELECT status = 'partial' FROM creel.runs
    WHERE status IN ('succeeded', 'partial') ORDER BY id DESC LIMIT 1), false)";

#[derive(Default)]
pub struct Reader {
    session: Option<Session>,
    /// Balanced, partial, the tables, and what the derived table should be for them: each from one snapshot.
    tables: BTreeSet<String>,
    shelves: BTreeSet<String>,
}

impl Reader {
    /// Fails while Postgres is down, and before there are tables.
    pub fn look(&mut self, database: &str) -> sqlx::Result<()> {
        let mut session = self.session.take().map_or_else(|| Session::try_open(database), Ok)?;
        let due = SHELVES.replace("derived.shelves", &format!("({BY_SHELF})"));
        self.tables.extend(session.rows(&format!("SELECT {IS_BALANCED}, {IS_PARTIAL}, {TABLES}, {due}"))?);
        self.shelves.extend(session.rows(&format!("SELECT {SHELVES}"))?);
        self.session = Some(session);
        Ok(())
    }

    /// A run that says that it is partial may hold some of the day's pages. Any other state is the old or the new.
    #[track_caller]
    pub fn assert_saw_only(self, before: &Ending, after: &Ending) {
        let mut due = vec![&*before.shelves, &after.shelves];
        for seen in &self.tables {
            let [is_balanced, is_partial, tables, shelves] = Vec::from_iter(seen.split('|')).try_into().unwrap();
            assert_eq!(is_balanced, "t", "the ledger and the tables disagreed: {tables}");
            assert!(is_partial == "t" || tables == before.tables || tables == after.tables, "half a run: {tables}");
            due.push(shelves);
        }
        self.shelves.iter().for_each(|seen| assert!(due.contains(&&**seen), "half a refresh: {seen}"));
    }
}
