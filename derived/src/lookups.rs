//! The indexes that let upkeep find a change's partners without a scan. creel makes them on its own tables, and only
//! recommends them on the user's.

use creel_loader::catalog::LOOKUP_PREFIX;
use creel_loader::db::{Db, Result};
use creel_loader::sql::{Ident, array, literal};
use serde::Deserialize;

use crate::catalog::{Column, Relation, members};
use crate::error::cause;
use crate::ledger;
use crate::locks::briefly;
use crate::output::SCHEMA;
use crate::plan::{Function, NodeId, Operator, Origin, Plan};
use crate::sql::short_hash;
use crate::upkeep::state_table;

/// A scan of a smaller table takes under a millisecond.
const LARGE_BYTES: u64 = 256 << 10;

/// An index that the user should make on a table of their own.
pub struct Advice {
    pub text: String,
    /// Whether the table's last refresh did not give it.
    pub is_new: bool,
}

#[derive(Deserialize)]
struct Lookup {
    schema: String,
    name: String,
    is_creels: bool,
    is_large: bool,
    /// An index that starts with one of the columns.
    index: Option<String>,
    /// The most selective of the columns that can be indexed, and the index's method.
    best: Option<(String, String)>,
}

/// Makes the indexes that are missing, and gives advice on those that are the user's to make.
pub(crate) async fn provide(db: &mut Db, name: &str, plan: &Plan, relations: &[Relation]) -> Result<Vec<Advice>> {
    let (mut used, mut advice) = (Vec::new(), Vec::new());
    for origin in plan.lookups(&resummed(db, name, plan).await?) {
        let (table, columns) = spell_out(name, plan, relations, &origin);
        match Lookup::find(db, &table, &columns).await? {
            Some(Lookup { index: Some(index), .. }) => used.push(index),
            Some(Lookup { is_large: true, is_creels: false, .. }) => {
                let columns = db.texts(format!("SELECT quote_ident(unnest({}))", array(&columns))).await?;
                let line = format!(
                    "{SCHEMA}.{name} would refresh faster with an index: CREATE INDEX ON {table} ({})",
                    columns.join(", ")
                );
                advice.extend((!advice.contains(&line)).then_some(line));
            }
            Some(Lookup { is_large: true, best: Some((column, method)), schema, name, .. }) => {
                let index = format!("{LOOKUP_PREFIX}{}", short_hash(&format!("{table} {column}")));
                let create = format!("CREATE INDEX {index} ON {table} USING {method} ({})", Ident(&column));
                match briefly(db, async |db| ledger::ddl(db, &schema, &name, &create).await).await {
                    Ok(()) => used.push(index),
                    Err(error) => tracing::info!("{table} gets no index for now: {}", cause(&error)),
                }
            }
            _ => {}
        }
    }
    let (lists, row) = (format!("({}, {})", array(&used), array(&advice)), format!("name = {}", literal(name)));
    let given = db.texts(format!("SELECT unnest(advice) FROM creel._derived WHERE {row}")).await?;
    db.run(format!(
        "UPDATE creel._derived SET (lookups, advice) = {lists} WHERE {row} AND (lookups, advice) <> {lists}"
    ))
    .await?;
    Ok(advice.into_iter().map(|text| Advice { is_new: !given.contains(&text), text }).collect())
}

/// The groups with a sum or mean that is not exact, which upkeep works out afresh.
async fn resummed(db: &mut Db, name: &str, plan: &Plan) -> Result<Vec<NodeId>> {
    let mut found = Vec::new();
    for id in plan.ids() {
        let Operator::Group(group) = &plan[id].operator else { continue };
        let sums = group.aggregates.iter().filter(|one| matches!(one.function, Function::Sum | Function::Avg));
        let sums = Vec::from_iter(sums.map(|one| one.result.to_string()));
        let is_inexact = |one: &Column| sums.contains(&one.name) && !matches!(&*one.sql_type, "bigint" | "numeric");
        if !sums.is_empty() && Column::of_relation(db, &state_table(name, id)).await?.iter().any(is_inexact) {
            found.push(id);
        }
    }
    Ok(found)
}

fn spell_out(name: &str, plan: &Plan, relations: &[Relation], origin: &Origin) -> (String, Vec<String>) {
    let node = &plan[origin.node];
    let Operator::Table { relation, attributes } = &node.operator else {
        return (state_table(name, origin.node), origin.columns.iter().map(ToString::to_string).collect());
    };
    let relation = &relations[*relation];
    let wanted = node.columns.iter().zip(attributes).filter(|(column, _)| origin.columns.contains(column));
    (relation.quoted.clone(), wanted.map(|(_, &place)| relation.columns[place].name.clone()).collect())
}

impl Lookup {
    /// A B-tree would fail the load of any text over 2 kB, so text gets a radix tree, which takes any length.
    async fn find(db: &mut Db, table: &str, columns: &[String]) -> Result<Option<Self>> {
        let columns = array(columns);
        let query = format!(
            "SELECT nspname AS schema, relname AS name,
                 nspname = 'creel' AND starts_with(relname, '_')
                     OR nspname = '{SCHEMA}' AND relname IN (SELECT name FROM creel._derived WHERE retired IS NULL)
                     OR (nspname, relname) IN (SELECT source, name FROM creel.tables) AS is_creels,
                 coalesce((SELECT sum(pg_relation_size(m.oid)) FROM {} m) >= {LARGE_BYTES}, false) AS is_large,
                 (SELECT i.relname FROM pg_index JOIN pg_class i ON i.oid = indexrelid
                  JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[0])
                  WHERE indrelid = c.oid AND indisvalid AND indpred IS NULL AND attname = ANY ({columns})
                  ORDER BY starts_with(i.relname, '{LOOKUP_PREFIX}') LIMIT 1) AS index,
                 (SELECT ARRAY[a.attname::text, CASE t.typcategory WHEN 'S' THEN 'spgist' ELSE 'btree' END]
                  FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
                  LEFT JOIN pg_stats s ON (s.schemaname, s.tablename, s.attname) = (nspname, relname, a.attname)
                  WHERE attrelid = c.oid AND a.attname = ANY ({columns})
                      AND (t.typcategory IN ('B', 'D', 'E', 'N', 'T') OR t.typname IN ('text', 'varchar', 'uuid'))
                  ORDER BY greatest(n_distinct, -n_distinct * reltuples) DESC NULLS LAST, attnum LIMIT 1) AS best
             FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = to_regclass({})",
            members("c.oid"),
            literal(table),
        );
        Ok(db.records(&query).await?.pop())
    }
}
