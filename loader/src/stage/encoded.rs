//! Good rows as COPY takes them. A large file's are encoded where they are parsed, since values that pass to another
//! core cost more there to read and free than to make.

use creel_shared::project::Table;
use creel_shared::reading::Row;
use sqlx::postgres::PgArgumentBuffer;

use crate::copy::{self, Tail};
use crate::db::Result;
use crate::rejects::identity;

#[derive(Default)]
pub(super) struct Encoded {
    bytes: PgArgumentBuffer,
    pub rows: Vec<Entry>,
    /// For each column, in how many rows it has a value.
    pub not_null: Vec<u64>,
}

pub(super) struct Entry {
    /// Counted from the first record of its reading.
    pub position: i64,
    pub id: Option<i64>,
    bytes: std::ops::Range<usize>,
}

impl Encoded {
    pub fn add(&mut self, table: &Table, position: i64, row: &Row) -> Result<()> {
        let start = self.bytes.len();
        copy::encode_fields(&mut self.bytes, &[&row.flags], &row.cells)?;
        self.rows.push(Entry { position, id: identity::of_key(table, &row.cells), bytes: start..self.bytes.len() });
        self.not_null.resize(row.cells.len(), 0);
        self.not_null.iter_mut().zip(&row.cells).for_each(|(count, cell)| *count += u64::from(cell.is_some()));
        Ok(())
    }

    /// A row's `_flags` and declared columns.
    pub fn values(&self, row: &Entry) -> Tail<'_> {
        Tail { fields: 1 + self.not_null.len(), bytes: &self.bytes[row.bytes.clone()] }
    }

    pub fn size(&self) -> usize {
        self.bytes.len() + size_of_val(&self.rows[..])
    }
}
