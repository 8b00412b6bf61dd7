//! The staging tables. They are temporary, so each connection has its own, and its runs use them in turn.

use creel_shared::project::Source;
use sqlx::Row;

use crate::db::{Db, Result};
use crate::layout::Layout;
use crate::sql::array;

pub(crate) const PAGES: &str = "pg_temp.creel_pages";
pub(crate) const REJECTED: &str = "pg_temp.creel_rejected";
pub(super) const LINKS: &str = "pg_temp.creel_links";
/// Requests whose rows must not be removed: from one table, or from all where `table_place` is NULL.
pub(crate) const SHELTERED: &str = "pg_temp.creel_sheltered";

/// Makes the staging tables of a connection.
pub(crate) async fn create_tables(db: &mut Db, source: &Source) -> Result<()> {
    let mut sql = format!(
        "CREATE TEMP TABLE {PAGES} (line integer, request text, request_id bigint, url text, fetched_at timestamptz,
             status integer, verdict text, reason text, raw_key text, content_hash text, page text, attempts integer,
             is_file boolean, wire_status integer, table_rows jsonb);
         CREATE TEMP TABLE {LINKS} (request text, is_inside boolean);
         CREATE TEMP TABLE {REJECTED} (line integer, position bigint, id text, row_id bigint, table_name text,
             column_name text, reason text, raw_value text, detail text, record jsonb);
         CREATE TEMP TABLE {SHELTERED} (table_place integer, request text);"
    );
    for layout in Layout::all(source) {
        let (declared, stored) = (layout.definitions(&layout.declared()), layout.definitions(&layout.stored()));
        sql += &format!(
            "CREATE TEMP TABLE {} (_creel_line integer, _creel_position bigint, _creel_row bigint,
                 _creel_may_repeat boolean, _flags text[], {declared});
             CREATE TEMP TABLE {} (_creel_page text, _creel_mask integer, {declared});
             CREATE TEMP TABLE {} ({stored}, _creel_page text, _creel_tid tid, _creel_change text);",
            layout.staged(),
            layout.refused(),
            layout.changes(),
        );
    }
    db.run(sql).await.map(drop)
}

/// Empties the staging tables for the next run.
pub(crate) async fn clear(db: &mut Db, source: &Source) -> Result<()> {
    let of_table = |layout: Layout| format!(", {}, {}, {}", layout.staged(), layout.refused(), layout.changes());
    let tables: String = Layout::all(source).into_iter().map(of_table).collect();
    db.run(format!("TRUNCATE {PAGES}, {LINKS}, {REJECTED}, {SHELTERED}{tables}")).await.map(drop)
}

/// For each of these tables, whether it has rows by its statistics.
pub(crate) async fn have_rows(db: &mut Db, tables: impl IntoIterator<Item = impl ToString>) -> Result<Vec<bool>> {
    let has_rows = "EXISTS (SELECT FROM pg_class WHERE oid = to_regclass(name) AND reltuples > 0)";
    let sql = format!("SELECT ARRAY(SELECT {has_rows} FROM unnest({}) name)", array(tables));
    Ok(db.row(sql).await?.try_get(0)?)
}
