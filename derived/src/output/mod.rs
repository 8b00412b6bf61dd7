//! The table `derived.NAME`. It has the query's columns and no other, so a row is found by an index on its hash.
//! Only rows that differ are written, and the table is never dropped or swapped.

pub(crate) mod identity;
mod reshape;
mod verify;

use creel_loader::LoadError;
use creel_loader::db::{Db, Result};
use creel_loader::sql::{Ident, literal};

pub use self::verify::Difference;
use crate::catalog::Column;
use crate::ledger;
use crate::plan::Col;
use crate::scratch::Scratch;
use crate::sql::{allow_deletes, hash, listed, short_hash, spelling};

pub(crate) const SCHEMA: &str = "derived";
const ROWS_INDEX: &str = "_creel_rows_";

pub(crate) struct Output<'a> {
    pub name: &'a str,
    pub columns: &'a [Column],
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Written {
    pub inserted: u64,
    pub deleted: u64,
}

pub(crate) fn table(name: &str) -> String {
    format!("{SCHEMA}.{}", Ident(name))
}

fn index(name: &str) -> String {
    format!("{ROWS_INDEX}{}", short_hash(name))
}

impl Output<'_> {
    pub async fn create(&self, db: &mut Db) -> Result<()> {
        if !db.exists(&format!("SELECT FROM pg_namespace WHERE nspname = '{SCHEMA}'")).await? {
            self.ddl(db, &format!("CREATE SCHEMA {SCHEMA}")).await?;
        }
        let columns = listed(self.columns.iter().map(Column::definition), []);
        self.ddl(db, &format!("CREATE TABLE {} ({columns})", table(self.name))).await?;
        allow_deletes(db, &table(self.name)).await
    }

    /// A foreign key that would delete or clear rows of another table when a row of this one is replaced.
    pub async fn cascade(&self, db: &mut Db) -> Result<Option<String>> {
        let keys = format!(
            "SELECT format('%I of %s', conname, conrelid::regclass) FROM pg_constraint
             WHERE confrelid = to_regclass({}) AND confdeltype IN ('c', 'n', 'd')",
            literal(table(self.name))
        );
        Ok(db.texts(keys).await?.pop())
    }

    /// Makes the table hold the rows of a query.
    pub async fn fill(&self, db: &mut Db, scratch: &mut Scratch, query: &str) -> Result<Written> {
        let (table, places) = (table(self.name), self.places());
        let (rows, typed) = (format!("({query}) r ({})", listed(&places, [])), self.typed());
        let written = if db.exists(&format!("SELECT FROM {table}")).await? {
            let each = self.names("(_row).").zip(&places).map(|(field, place)| format!("{field} AS {place}"));
            // OFFSET keeps each text from being read once for each column.
            let change = format!(
                "SELECT {} FROM (
                     SELECT _text::{table} AS _row, sum(_w) AS _w
                     FROM (SELECT {} AS _text, 1 AS _w FROM {rows} UNION ALL SELECT {}, -1 FROM {table} o) r
                     GROUP BY _text HAVING sum(_w) <> 0 OFFSET 0
                 ) r",
                listed(each, ["_w"]),
                spelling(typed),
                spelling(self.names("o.")),
            );
            let change = scratch.table(db, &change).await?;
            self.write(db, change).await?
        } else {
            let inserted = db.run(format!("INSERT INTO {table} SELECT * FROM {rows}")).await?;
            self.equip(db).await?;
            Written { inserted, deleted: 0 }
        };
        if written.inserted + written.deleted > 0 {
            db.run(format!("ANALYZE {table}")).await?;
        }
        Ok(written)
    }

    /// `change` has the table's columns, and then a weight.
    pub async fn apply(&self, db: &mut Db, scratch: &mut Scratch, change: &str) -> Result<Written> {
        let places = self.places();
        let typed = self.typed().into_iter().zip(&places).map(|(value, place)| format!("{value} AS {place}"));
        let change = format!("SELECT {} FROM ({change}) r ({})", listed(typed, ["_w"]), listed(&places, []));
        let change = scratch.settle(db, &places, &change).await?;
        self.write(db, change).await
    }

    async fn write(&self, db: &mut Db, change: Option<String>) -> Result<Written> {
        self.equip(db).await?;
        let Some(change) = change else { return Ok(Written::default()) };
        let (table, places) = (table(self.name), self.places());
        let given = || places.iter().map(|place| format!("d.{place}"));
        let [owed] = db.counts(format!("SELECT coalesce(-sum(_w), 0)::bigint FROM {change} WHERE _w < 0")).await?;
        // Under a LIMIT the planner bets that a scan will meet a copy early, and would lose once for each row.
        let delete = format!(
            "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;
             DELETE FROM {table} WHERE ctid = ANY (ARRAY(
                 SELECT o.ctid FROM {change} d,
                     LATERAL (SELECT ctid FROM {table} o WHERE {} = {} AND {} = {} LIMIT abs(d._w)) o
                 WHERE d._w < 0));
             RESET enable_seqscan; RESET enable_bitmapscan",
            self.hash(self.names("o.")),
            self.hash(given()),
            spelling(self.names("o.")),
            spelling(given()),
        );
        let deleted = if owed > 0 { db.run(delete).await? } else { 0 };
        if deleted != owed {
            return Err(LoadError::Database { cause: "the table lacks rows that it should have".to_owned() });
        }
        let copies = format!("SELECT {} FROM {change} d, generate_series(1, d._w)", listed(given(), []));
        Ok(Written { inserted: db.run(format!("INSERT INTO {table} {copies}")).await?, deleted })
    }

    /// `values` has one for each column. Those of a type with no hash are left out, but for JSON and XML.
    fn hash(&self, values: impl Iterator<Item = String>) -> String {
        let hashed = self.columns.iter().zip(values).filter_map(|(column, value)| match &*column.sql_type {
            "json" | "xml" => Some(format!("{value}::text")),
            _ => column.as_bytes(&value).or(column.is_hashable.then_some(value)),
        });
        hash(hashed)
    }

    fn names(&self, prefix: &str) -> impl Iterator<Item = String> {
        self.columns.iter().map(move |column| format!("{prefix}{}", Ident(&column.name)))
    }

    /// Names for the columns that cannot clash with creel's own.
    fn places(&self) -> Vec<Col> {
        (0..self.columns.len()).map(Col).collect()
    }

    fn typed(&self) -> Vec<String> {
        self.columns.iter().zip(self.places()).map(|(column, place)| column.cast(place)).collect()
    }

    async fn ddl(&self, db: &mut Db, statement: &str) -> Result<()> {
        ledger::ddl(db, SCHEMA, self.name, statement).await
    }
}
