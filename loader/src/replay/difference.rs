//! How a draft differs from the live tables: for the last gate, and for a dry run to show.

use serde::{Deserialize, Serialize};
use sqlx::Row;

use super::draft::Origin;
use crate::db::{Db, Result};
use crate::layout::sql_type;
use crate::rejects::{self, QueuedReject};
use crate::report::Fill;
use crate::schema::Fitted;
use crate::sql::{Ident, literal};

const EXAMPLES: usize = 3;
/// Stands for a stored value that today's file would mask.
const HIDDEN: &str = "(hidden)";

#[derive(Debug, Default)]
pub struct Difference {
    pub tables: Vec<TableDifference>,
}

#[derive(Debug, Default, Serialize)]
pub struct TableDifference {
    pub table: String,
    pub rows_before: u64,
    pub rows_after: u64,
    pub rows_added: u64,
    pub rows_removed: u64,
    /// Rows with no key cannot be paired, so one that changes is one removed and one added.
    pub rows_changed: u64,
    /// Closed versions in the history that would be new or different, and those that would go.
    pub past_versions_added: u64,
    pub past_versions_removed: u64,
    pub schema_changes: Vec<String>,
    pub columns: Vec<ColumnChange>,
    pub added_examples: Vec<Example>,
    pub removed_examples: Vec<Example>,
    pub newly_rejected: u64,
    pub newly_rejected_examples: Vec<QueuedReject>,
    pub newly_let_through: u64,
    pub newly_let_through_examples: Vec<QueuedReject>,
    #[serde(skip)]
    pub(super) is_paired: bool,
    #[serde(skip)]
    pub(super) fills: (Fill, Fill),
}

#[derive(Debug, Serialize)]
pub struct ColumnChange {
    pub column: String,
    pub changed: u64,
    pub examples: Vec<Example>,
}

/// One column's value, or a whole row's.
#[derive(Debug, Serialize, Deserialize)]
pub struct Example {
    pub old: Option<String>,
    pub new: Option<String>,
    pub url: Option<String>,
}

/// The live rows `o` and the draft's rows `n`, each column of both spelt so that they can be compared.
struct Pairing<'a> {
    table: &'a Fitted<'a>,
    /// The name, live value and draft value of each declared column.
    columns: Vec<(&'a str, String, String)>,
    is_by_key: bool,
    /// Gives `o._creel_here` and `n._creel_here`, which are NULL on the side that lacks the row.
    join: String,
}

impl<'a> Pairing<'a> {
    fn new(table: &'a Fitted<'a>) -> Self {
        let (layout, live) = (&table.layout, table.current.as_ref());
        let columns: Vec<_> = (layout.table.columns.iter())
            .map(|column| {
                let (name, kind) = (Ident(&column.name), sql_type(column));
                match live.and_then(|live| live.type_of(&column.name)) {
                    Some(live) if live == kind => (name.0, format!("o.{name}"), format!("n.{name}")),
                    Some(_) => (name.0, format!("o.{name}::text"), format!("n.{name}::text")),
                    None => (name.0, format!("NULL::{kind}"), format!("n.{name}")),
                }
            })
            .collect();
        // A value cannot be matched with its mask, so rows are paired by their other columns.
        let (masked, key) = (table.newly_masked(), &table.declaration.key);
        let is_shared = |name: &str| live.is_some_and(|live| live.type_of(name).is_some()) && !masked.contains(&name);
        let is_by_key = layout.is_keyed()
            && live.is_some_and(|live| live.primary_key == *key)
            && key.iter().all(|name| is_shared(name));
        let old = match live {
            Some(_) => layout.live().current,
            None => "(SELECT WHERE false)".to_owned(),
        };
        let url = if is_shared("_url") { "o._url" } else { "NULL::text" };
        let new = layout.draft().current;
        let join = if is_by_key {
            let key = layout.table.key.iter().filter_map(|&place| columns.get(place));
            format!(
                "(SELECT o.*, true AS _creel_here, {url} AS _creel_url FROM {old} o) o
                 FULL JOIN (SELECT n.*, true AS _creel_here FROM {new} n) n ON {}",
                key.map(|(_, old, new)| format!("{old} = {new}")).collect::<Vec<_>>().join(" AND "),
            )
        } else {
            let shared = || columns.iter().filter(|(name, ..)| is_shared(name));
            let side = |values: Vec<&str>| {
                let hash = format!("hash_record_extended(ROW({}), 0)", values.join(", "));
                format!(
                    "true AS _creel_here, {hash} AS _creel_hash, row_number() OVER (PARTITION BY {hash}) AS _creel_nth"
                )
            };
            format!(
                "(SELECT o.*, {url} AS _creel_url, {} FROM {old} o) o
                 FULL JOIN (SELECT n.*, {} FROM {new} n) n ON (o._creel_hash, o._creel_nth) = (n._creel_hash, n._creel_nth)",
                side(shared().map(|(_, old, _)| &**old).collect()),
                side(shared().map(|(_, _, new)| &**new).collect()),
            )
        };
        Self { table, columns, is_by_key, join }
    }

    fn changes((_, old, new): &(&str, String, String)) -> String {
        format!("(o._creel_here AND n._creel_here AND {old} IS DISTINCT FROM {new})")
    }

    /// The live value, as it may be printed.
    fn shown_old(&self, (name, old, _): &(&str, String, String)) -> String {
        match self.table.newly_masked().contains(name) {
            true => format!("CASE WHEN {old} IS NOT NULL THEN {} END", literal(HIDDEN)),
            false => old.clone(),
        }
    }

    async fn count(&self, db: &mut Db) -> Result<TableDifference> {
        let declared = self.table.layout.table.columns.iter();
        let optional: Vec<_> = declared
            .zip(&self.columns)
            .filter(|(column, _)| column.optional && column.default.is_none())
            .map(|pair| pair.1)
            .collect();
        let changes: Vec<String> = self.columns.iter().map(Self::changes).collect();
        let counts = |conditions: &[String]| {
            let counts = conditions.iter().map(|condition| format!("count(*) FILTER (WHERE {condition})"));
            format!("ARRAY[{}]::bigint[]", counts.collect::<Vec<_>>().join(", "))
        };
        let sql = format!(
            "SELECT count(o._creel_here), count(n._creel_here), count(*), count(*) FILTER (WHERE {}), {}, {}, {} FROM {}",
            changes.join(" OR "),
            counts(&changes),
            counts(&optional.iter().map(|(_, old, _)| format!("{old} IS NOT NULL")).collect::<Vec<_>>()),
            counts(&optional.iter().map(|(_, _, new)| format!("{new} IS NOT NULL")).collect::<Vec<_>>()),
            self.join,
        );
        let row = db.row(sql).await?;
        let count = |place: usize| row.try_get(place).map(i64::unsigned_abs);
        let list = |place: usize| row.try_get::<Vec<i64>, _>(place).map(|list| list.into_iter().map(i64::unsigned_abs));
        let (rows_before, rows_after, pairs) = (count(0)?, count(1)?, count(2)?);
        let names = || optional.iter().map(|(name, ..)| (*name).to_owned());
        let changed = self.columns.iter().zip(list(4)?).filter(|(_, changed)| *changed > 0);
        Ok(TableDifference {
            table: self.table.layout.table.name.clone(),
            rows_before,
            rows_after,
            rows_added: pairs - rows_before,
            rows_removed: pairs - rows_after,
            rows_changed: count(3)?,
            schema_changes: self.schema_changes(),
            columns: changed
                .map(|((name, ..), changed)| ColumnChange { column: (*name).to_owned(), changed, examples: Vec::new() })
                .collect(),
            is_paired: self.is_by_key,
            fills: (
                Fill { rows: rows_before, filled: names().zip(list(5)?).collect() },
                Fill { rows: rows_after, filled: names().zip(list(6)?).collect() },
            ),
            ..TableDifference::default()
        })
    }

    fn schema_changes(&self) -> Vec<String> {
        let Some(live) = &self.table.current else { return vec!["the table is made".to_owned()] };
        let added = self.columns.iter().filter(|(name, ..)| live.type_of(name).is_none());
        self.table
            .differences
            .iter()
            .cloned()
            .chain(added.map(|(name, ..)| format!("column {name} is added")))
            .collect()
    }

    async fn examples(&self, db: &mut Db, old: &str, new: &str, condition: &str) -> Result<Vec<Example>> {
        let sql = format!(
            r#"SELECT ({old})::text AS old, ({new})::text AS new, coalesce(n._url, o._creel_url) COLLATE "C" AS url
            FROM {} WHERE {condition} ORDER BY 3, 1, 2 LIMIT {EXAMPLES}"#,
            self.join,
        );
        db.records(&sql).await
    }

    /// Adds what only a dry run needs.
    async fn illustrate(&self, db: &mut Db, from: Origin, difference: &mut TableDifference) -> Result<()> {
        for change in &mut difference.columns {
            if let Some(column) = self.columns.iter().find(|(name, ..)| *name == change.column) {
                change.examples = self.examples(db, &self.shown_old(column), &column.2, &Self::changes(column)).await?;
            }
        }
        let row = |values: Vec<String>| format!("ROW({})", values.join(", "));
        let old = row(self.columns.iter().map(|column| self.shown_old(column)).collect());
        let new = row(self.columns.iter().map(|(_, _, new)| new.clone()).collect());
        difference.added_examples = self.examples(db, "NULL", &new, "o._creel_here IS NULL").await?;
        difference.removed_examples = self.examples(db, &old, "NULL", "n._creel_here IS NULL").await?;

        let layout = &self.table.layout;
        if let Some(past) = &self.table.past {
            let shared =
                layout.filter(|column| past.type_of(&column.name).is_some()).and(&["_valid_from", "_valid_to"]);
            let versions = |table: &str| format!("SELECT {} FROM {table} v", shared.spelling("v"));
            let old = format!("{} WHERE {}", versions(&layout.live().past), from.covers("_creel_to"));
            let new = versions(&layout.draft().past);
            let lacking = |a: &str, b: &str| format!("(SELECT count(*) FROM ({a} EXCEPT ALL {b}) v)");
            [difference.past_versions_added, difference.past_versions_removed] =
                db.counts(format!("SELECT {}, {}", lacking(&new, &old), lacking(&old, &new))).await?;
        }
        let table = &layout.table.name;
        (difference.newly_rejected, difference.newly_rejected_examples) =
            sample_rejects(db, &rejects::draft::newly_rejected(), table).await?;
        (difference.newly_let_through, difference.newly_let_through_examples) =
            sample_rejects(db, &rejects::draft::newly_let_through(&layout.source.name), table).await?;
        if !self.table.newly_masked().is_empty() {
            // These come from the live queue, which quotes whole records.
            for reject in &mut difference.newly_let_through_examples {
                (reject.raw_value, reject.detail, reject.record) = (None, HIDDEN.to_owned(), Default::default());
            }
        }
        Ok(())
    }
}

async fn sample_rejects(db: &mut Db, rejects: &str, table: &str) -> Result<(u64, Vec<QueuedReject>)> {
    let of_table = format!("FROM ({rejects}) r WHERE table_name = {}", literal(table));
    db.with_hash_joins(async |db| {
        let [count] = db.counts(format!("SELECT count(*) {of_table}")).await?;
        Ok((count, db.records(&format!("SELECT * {of_table} ORDER BY url, id LIMIT {EXAMPLES}")).await?))
    })
    .await
}

impl Difference {
    pub(super) async fn find(db: &mut Db, tables: &[Fitted<'_>], from: Origin, with_examples: bool) -> Result<Self> {
        let mut difference = Self::default();
        for table in tables {
            let pairing = Pairing::new(table);
            let mut counted = pairing.count(db).await?;
            if with_examples {
                pairing.illustrate(db, from, &mut counted).await?;
            }
            difference.tables.push(counted);
        }
        Ok(difference)
    }
}
