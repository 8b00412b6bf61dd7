//! Reading a table's rows out, to be matched with a run's.
//!
//! The connection is idle while a large file is archived and judged, so a start is made then, outside the run's
//! transaction. That part counts only if the transaction finds every row of it as it was.

use sqlx::Row;

use super::PAGES;
use super::matching::Matching;
use crate::copy;
use crate::db::{Db, Result};
use crate::layout::{Layout, Relations};
use crate::sql::{Columns, literal};

/// A step reads as many of the table's blocks as all before it, within these, so that no page waits long for one.
const LEAST_BLOCKS: i64 = 16;
const MOST_BLOCKS: i64 = 1024;

/// The first blocks of the live table.
pub(super) struct Start {
    blocks: i64,
    rows: u64,
    all_blocks: i64,
    /// An SQL condition that only a row can meet which was where it is before the first step.
    is_old: String,
}

impl Start {
    pub async fn new(db: &mut Db, layout: &Layout<'_>) -> Result<Self> {
        let table = format!("{}::regclass", literal(layout.live().current));
        let sql = format!(
            "SELECT pg_relation_size({table}) / current_setting('block_size')::bigint, pg_relation_filenode({table})::text,
                 pg_snapshot_xmin(pg_current_snapshot())::xid::text"
        );
        let row = db.row(sql).await?;
        let (file, oldest_open): (String, String) = (row.try_get(1)?, row.try_get(2)?);
        let is_old = format!(
            "(SELECT pg_relation_filenode({table})::text = {}) AND age(xmin) > (SELECT age({}::xid))",
            literal(file),
            literal(oldest_open),
        );
        Ok(Self { blocks: 0, rows: 0, all_blocks: row.try_get(0)?, is_old })
    }

    /// Gives false once there is no more.
    pub async fn step(&mut self, db: &mut Db, layout: &Layout<'_>, matching: &mut Matching) -> Result<bool> {
        if self.blocks >= self.all_blocks {
            return Ok(false);
        }
        let end = self.blocks + self.blocks.clamp(LEAST_BLOCKS, MOST_BLOCKS);
        let within = format!("ctid >= '({},0)' AND ctid < '({end},0)'", self.blocks);
        self.rows += read(db, layout, &layout.live(), &within, matching).await?;
        self.blocks = end;
        Ok(true)
    }
}

/// Leaves `matching` with the rows of `from` that an equal staged row would not change. Within the run's transaction.
pub(super) async fn read_rest(
    db: &mut Db,
    layout: &Layout<'_>,
    from: &Relations,
    start: Option<Start>,
    matching: &mut Matching,
) -> Result<()> {
    let Relations { current, since, .. } = from;
    // A row that is older than the table's is a duplicate, whatever it holds.
    let first_fetch = format!("(SELECT min(fetched_at) FROM {PAGES})");
    let mut wanted = format!(
        "_run_id IS NOT NULL AND _fetched_at <= {first_fetch}
         AND NOT EXISTS (SELECT FROM {since} WHERE _valid_from > {first_fetch})"
    );
    if let Some(Start { blocks, rows, is_old, .. }) = start {
        let count = format!("SELECT count(*) FROM {current} WHERE ctid < '({blocks},0)' AND {is_old} AND {wanted}");
        if *current == layout.live().current && db.counts(count).await? == [rows] {
            wanted += &format!(" AND ctid >= '({blocks},0)'");
        } else {
            matching.forget_stored();
        }
    }
    read(db, layout, from, &wanted, matching).await.map(drop)
}

async fn read(
    db: &mut Db,
    layout: &Layout<'_>,
    from: &Relations,
    wanted: &str,
    matching: &mut Matching,
) -> Result<u64> {
    let (mut columns, mut rows) = (Columns::default().and(&["_flags"]), 0);
    columns.0.extend(layout.declared().0);
    let query = format!("SELECT {columns} FROM {} WHERE {wanted}", from.current);
    let add = |row: &[u8]| {
        matching.add_stored(copy::from_field(row, 0));
        rows += 1;
    };
    copy::each_row_of(db, &query, add).await?;
    Ok(rows)
}
