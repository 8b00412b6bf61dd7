//! A draft: temporary copies of a source's tables, rewound to some run, that can later replace the live rows.
//!
//! Nobody else sees a draft, so each run replayed into it is a transaction of its own, and readers wait for nothing.

use creel_shared::run_id::RunId;

use crate::db::{Db, Result};
use crate::layout::{Layout, Relations};
use crate::ledger::Ledger;
use crate::loader::{Context, apply_declarations};
use crate::merge::refresh_statistics;
use crate::schema::{Fitted, ddl};
use crate::sql::literal;
use crate::target::Target;
use crate::{rejects, watermark};

/// Where a replay starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// With empty tables.
    Scratch,
    /// With the tables as they were before this run.
    Run(RunId),
}

impl Origin {
    /// Whether the run that `column` names is replayed.
    pub fn covers(self, column: &str) -> String {
        match self {
            Self::Scratch => format!("{column} IS NOT NULL"),
            Self::Run(first) => format!("{column} >= {}", literal(first)),
        }
    }
}

pub(super) async fn create(db: &mut Db, context: &Context, tables: &[Fitted<'_>], from: Origin) -> Result<Target> {
    let mut sql = Vec::new();
    for (draft, live) in Ledger::DRAFT.tables().into_iter().zip(Ledger::LIVE.tables()) {
        sql.push(format!(
            "DROP TABLE IF EXISTS {draft}; CREATE TABLE {draft} (LIKE {live} INCLUDING DEFAULTS INCLUDING INDEXES)"
        ));
    }
    for table in tables {
        let (layout, draft) = (&table.layout, table.layout.draft());
        sql.push(format!("DROP TABLE IF EXISTS {}, {}, {}, {}", draft.current, draft.past, draft.since, draft.homes));
        sql.push(ddl::create_current(layout, &draft));
        sql.extend(ddl::create_state(layout, &draft));
        sql.extend(ddl::create_scope_index(&draft, &table.declaration.scope));
        if from != Origin::Scratch && table.current.is_some() {
            sql.push(rewind(table, from));
        }
    }
    let first = match from {
        Origin::Scratch => RunId::first_at(jiff::Timestamp::UNIX_EPOCH),
        Origin::Run(first) => {
            sql.push(rejects::draft::rewind(&context.source.name, first));
            first
        }
    };
    db.run(sql.join(";\n")).await?;
    Target::new(db, Ledger::DRAFT, &context.source.name, tables, first).await
}

/// Fills the draft with the versions that were open before the first replayed run.
fn rewind(table: &Fitted, from: Origin) -> String {
    let (layout, live, draft) = (&table.layout, table.layout.live(), table.layout.draft());
    let mut columns = table.live_columns();
    // An analyst's column that the file has just declared is in the table, but not yet in its past.
    columns.0.retain(|name| table.past.as_ref().is_some_and(|past| past.type_of(name.0).is_some()));
    let (opened_later, closed_later) = (from.covers("_creel_from"), from.covers("_creel_to"));
    let versions = format!(
        "(SELECT * FROM {} o UNION ALL SELECT {columns}, _valid_from, _creel_from FROM {} WHERE {closed_later}) v
         WHERE NOT {opened_later}",
        layout.open_versions(&live, &columns),
        live.past,
    );
    let home = layout.home_key().and(&["_creel_page", "_creel_from"]);
    let mut sql = format!(
        "INSERT INTO {current} ({columns}) SELECT {columns} FROM {versions};
         INSERT INTO {homes} ({home}) SELECT {home} FROM {live_homes}
         WHERE NOT {opened_later} AND (_creel_to IS NULL OR {closed_later});
         ANALYZE {current}, {homes}",
        current = draft.current,
        homes = draft.homes,
        live_homes = live.homes,
    );
    if layout.is_keyed() {
        let since = layout.key().and(&["_valid_from", "_creel_from"]);
        sql += &format!(
            "; INSERT INTO {} ({since}) SELECT {since} FROM {versions} AND (_creel_from, _valid_from) <> (_run_id, _fetched_at)",
            draft.since
        );
    }
    sql
}

/// Autovacuum cannot reach a temporary table, and a long replay leaves many dead rows in one.
pub(super) async fn vacuum(db: &mut Db, target: &Target) -> Result<()> {
    let tables = target.tables.iter().flat_map(|table| [&*table.relations.current, &table.relations.homes]);
    db.run(format!("VACUUM {}", tables.chain([target.ledger.rejects]).collect::<Vec<_>>().join(", "))).await.map(drop)
}

/// Makes the live tables equal to the draft, within the caller's transaction. Equal rows are not rewritten.
pub(super) async fn commit(db: &mut Db, context: &Context, tables: &[Fitted<'_>], from: Origin) -> Result<()> {
    apply_declarations(db, context, tables).await?;
    for table @ Fitted { layout, .. } in tables {
        let copied = async {
            let written = match layout.is_keyed() {
                true => copy_by_key(db, layout).await?,
                false => db.run(copy_as_multiset(layout)).await?,
            };
            db.run(copy_state(layout, from)).await?;
            if !table.newly_masked().is_empty() {
                // The planner's statistics hold samples of the values that were there.
                db.run(format!("ANALYZE {}", layout.live().current)).await?;
            }
            refresh_statistics(db, layout, &layout.live(), written).await
        };
        copied.await.map_err(|error| error.in_table(&layout.name()))?;
    }
    Ledger::commit_draft(db).await?;
    watermark::Succeeded::default().write_watermark(db, &context.source.name).await?;
    rejects::draft::commit(db, &context.source.name).await?;
    context.decisions.mirror(db, &context.source.name).await
}

/// Updates in place, so that a column which an analyst added keeps its values. Gives how many rows came and went.
async fn copy_by_key(db: &mut Db, layout: &Layout<'_>) -> Result<u64> {
    let (live, draft, stored) = (layout.live().current, layout.draft().current, layout.stored());
    let same_key = layout.key().equal("o", "n");
    let gone =
        db.run(format!("DELETE FROM {live} o WHERE NOT EXISTS (SELECT FROM {draft} n WHERE {same_key})")).await?;
    // After a change of parser every row differs, and need not be spelt out to show it.
    db.run(format!(
        "UPDATE {live} o SET {assign} FROM {draft} n
         WHERE {same_key} AND (o._parser_version <> n._parser_version OR {old} <> {new})",
        assign = stored.assign_from("n"),
        old = stored.spelling("o"),
        new = stored.spelling("n"),
    ))
    .await?;
    let is_new = format!("NOT EXISTS (SELECT FROM {live} o WHERE {same_key})");
    Ok(gone + db.run(format!("INSERT INTO {live} ({stored}) SELECT {stored} FROM {draft} n WHERE {is_new}")).await?)
}

/// Rows that differ only in their parser version are the same rows, and are stamped in place.
fn copy_as_multiset(layout: &Layout) -> String {
    let (live, draft, stored) = (layout.live().current, layout.draft().current, layout.stored());
    let mut compared = stored.clone();
    compared.0.retain(|column| column.0 != "_parser_version");
    let numbered = |table: &str| {
        format!(
            "(SELECT *, row_number() OVER (PARTITION BY digest ORDER BY version) AS nth
              FROM (SELECT t.ctid AS place, t._parser_version AS version, sha256(textsend({})) AS digest FROM {table} t) d)",
            compared.spelling("t"),
        )
    };
    format!(
        "LOCK TABLE {live} IN SHARE ROW EXCLUSIVE MODE;
         WITH unequal AS (
             SELECT o.place AS old, n.place AS new, n.version FROM {old} o FULL JOIN {new} n USING (digest, nth)
             WHERE o.place IS NULL OR n.place IS NULL OR o.version IS DISTINCT FROM n.version
         ), deleted AS (
             DELETE FROM {live} o USING unequal u WHERE o.ctid = u.old AND u.new IS NULL
         ), stamped AS (
             UPDATE {live} o SET _parser_version = u.version FROM unequal u WHERE o.ctid = u.old AND u.new IS NOT NULL
         )
         INSERT INTO {live} ({stored}) SELECT {columns} FROM {draft} n JOIN unequal u ON n.ctid = u.new AND u.old IS NULL",
        old = numbered(&live),
        new = numbered(&draft),
        columns = stored.of("n"),
    )
}

/// The draft holds only what the replayed runs could have changed; the rest of the past stays as it is.
fn copy_state(layout: &Layout, from: Origin) -> String {
    let (Relations { past, since, homes, .. }, draft) = (layout.live(), layout.draft());
    let closed_later = from.covers("_creel_to");
    let version = layout.stored().and(&["_valid_from", "_valid_to", "_creel_from", "_creel_to"]);
    let home = layout.home_key().and(&["_creel_page", "_creel_from", "_creel_to"]);
    let mut sql = format!(
        "DELETE FROM {past} WHERE {closed_later};
         INSERT INTO {past} ({version}) SELECT {version} FROM {};
         DELETE FROM {homes} WHERE _creel_to IS NULL OR {closed_later};
         INSERT INTO {homes} ({home}) SELECT {home} FROM {};",
        draft.past, draft.homes,
    );
    if layout.is_keyed() {
        let columns = layout.key().and(&["_valid_from", "_creel_from"]);
        sql += &format!("DELETE FROM {since}; INSERT INTO {since} ({columns}) SELECT {columns} FROM {}", draft.since);
    }
    sql
}
