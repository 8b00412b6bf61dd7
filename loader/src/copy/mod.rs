//! Rows in Postgres's binary COPY format, sent in batches.
//!
//! Each batch is a whole COPY. One connection can so fill several tables in turn, and no COPY is
//! left open while a fetch waits.

mod field;

use creel_shared::value::Value;
use futures::TryStreamExt;
use sqlx::postgres::PgArgumentBuffer;
use tokio::sync::mpsc;

pub(crate) use self::field::Field;
use self::field::framed;
use crate::LoadError;
use crate::db::{Db, Result};

const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const TRAILER: i16 = -1;
pub(crate) const BATCH_BYTES: usize = 1 << 20;

pub(crate) struct CopyBuffer {
    table: String,
    bytes: PgArgumentBuffer,
}

impl CopyBuffer {
    pub fn new(table: &str) -> Self {
        let mut bytes = PgArgumentBuffer::default();
        bytes.extend(HEADER);
        Self { table: table.to_owned(), bytes }
    }

    /// Adds a row of `fields` followed by `cells`, and sends the batch once it is full.
    pub async fn push(
        &mut self,
        out: &mut Sink<'_>,
        fields: &[&(dyn Field + Sync)],
        cells: &[Option<Value>],
    ) -> Result<()> {
        self.bytes.extend(((fields.len() + cells.len()) as i16).to_be_bytes());
        encode_fields(&mut self.bytes, fields, cells)?;
        if self.bytes.len() >= BATCH_BYTES { self.flush(out).await } else { Ok(()) }
    }

    /// Adds a row whose last fields are encoded already.
    pub async fn push_with_tail(
        &mut self,
        out: &mut Sink<'_>,
        fields: &[&(dyn Field + Sync)],
        tail: Tail<'_>,
    ) -> Result<()> {
        encode(&mut self.bytes, fields, tail)?;
        if self.bytes.len() >= BATCH_BYTES { self.flush(out).await } else { Ok(()) }
    }

    /// Adds rows that [`encode`] wrote.
    pub async fn push_encoded(&mut self, out: &mut Sink<'_>, rows: &[u8]) -> Result<()> {
        self.bytes.extend(rows);
        if self.bytes.len() >= BATCH_BYTES { self.flush(out).await } else { Ok(()) }
    }

    pub async fn flush(&mut self, out: &mut Sink<'_>) -> Result<()> {
        if self.bytes.len() == HEADER.len() {
            return Ok(());
        }
        self.bytes.extend(TRAILER.to_be_bytes());
        match out {
            Sink::Db(db) => send(db, &self.table, &self.bytes).await?,
            Sink::Queue(queue) => {
                let batch = Batch { table: self.table.clone(), bytes: self.bytes.to_vec() };
                queue.send(batch).await.map_err(|_| LoadError::Interrupted)?;
            }
        }
        self.bytes.truncate(HEADER.len());
        Ok(())
    }
}

/// Where full batches go: to Postgres, or to whoever holds the connection.
pub(crate) enum Sink<'a> {
    Db(&'a mut Db),
    Queue(mpsc::Sender<Batch>),
}

pub(crate) struct Batch {
    table: String,
    bytes: Vec<u8>,
}

impl Batch {
    pub async fn send(self, db: &mut Db) -> Result<()> {
        send(db, &self.table, &self.bytes).await
    }
}

async fn send(db: &mut Db, table: &str, bytes: &[u8]) -> Result<()> {
    // `send` fails only when the connection has, so a COPY is never dropped half-way on a live one.
    let mut copy = db.0.copy_in_raw(&format!("COPY {table} FROM STDIN (FORMAT binary)")).await?;
    copy.send(bytes).await?;
    copy.finish().await?;
    Ok(())
}

/// A row's last fields, as [`encode_fields`] wrote them.
#[derive(Clone, Copy)]
pub(crate) struct Tail<'a> {
    pub fields: usize,
    pub bytes: &'a [u8],
}

/// Writes a whole row.
pub(crate) fn encode(out: &mut PgArgumentBuffer, fields: &[&(dyn Field + Sync)], tail: Tail) -> Result<()> {
    out.extend(((fields.len() + tail.fields) as i16).to_be_bytes());
    encode_fields(out, fields, &[])?;
    out.extend(tail.bytes);
    Ok(())
}

pub(crate) fn encode_fields(
    out: &mut PgArgumentBuffer,
    fields: &[&(dyn Field + Sync)],
    cells: &[Option<Value>],
) -> Result<()> {
    fields.iter().try_for_each(|field| framed(out, *field))?;
    cells.iter().try_for_each(|cell| framed(out, cell))
}

/// Visits each row of a query, as [`encode`] would write it.
pub(crate) async fn each_row_of(db: &mut Db, query: &str, mut visit: impl FnMut(&[u8])) -> Result<()> {
    let sql = format!("COPY ({query}) TO STDOUT (FORMAT binary)");
    tracing::trace!(sql);
    // Postgres sends a message for each row, and the header with the first.
    let mut messages = db.0.copy_out_raw(&sql).await?;
    while let Some(message) = messages.try_next().await? {
        match message.strip_prefix(HEADER).unwrap_or(&message) {
            row if row == TRAILER.to_be_bytes() => {}
            row => visit(row),
        }
    }
    Ok(())
}

/// Parts what [`encode`] wrote into its rows.
pub(crate) fn rows(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let rest = from_field(bytes, u16::from_be_bytes(*bytes.first_chunk()?).into());
        bytes.split_off(..bytes.len() - rest.len())
    })
}

/// A row's bytes from one of its fields on.
pub(crate) fn from_field(row: &[u8], place: usize) -> &[u8] {
    let skip = |at: usize, _| {
        let length = i32::from_be_bytes(*row.get(at..)?.first_chunk()?);
        Some(at + size_of::<i32>() + usize::try_from(length).unwrap_or(0))
    };
    (0..place).try_fold(size_of::<i16>(), skip).and_then(|at| row.get(at..)).unwrap_or_default()
}

/// One of a row's fields, if it has `N` bytes.
pub(crate) fn fixed_field<const N: usize>(row: &[u8], place: usize) -> Option<[u8; N]> {
    from_field(row, place).strip_prefix(&(N as i32).to_be_bytes())?.first_chunk().copied()
}
