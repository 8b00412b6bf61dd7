//! Rows in Postgres's binary COPY format, sent in batches.
//!
//! Each batch is a whole COPY. One connection can so fill several tables in turn, and no COPY is
//! left open while a fetch waits.

use creel_shared::value::{Type, Value};
use jiff::Timestamp;
use jiff::civil::{Date, date};
use sqlx::postgres::PgArgumentBuffer;
use sqlx::{Encode, Postgres};

use crate::LoadError;
use crate::db::{Db, Result};

const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const TRAILER: i16 = -1;
const NULL: i32 = -1;
const BATCH_BYTES: usize = 1 << 20;
const POSTGRES_EPOCH: Date = date(2000, 1, 1);
const POSTGRES_EPOCH_MICROSECONDS: i64 = 946_684_800_000_000;
const JSONB_VERSION: u8 = 1;

/// Something that one column of a COPY can hold.
pub(crate) trait Field {
    fn write(&self, out: &mut PgArgumentBuffer) -> Result<()>;

    fn is_null(&self) -> bool {
        false
    }
}

pub(crate) struct CopyBuffer {
    table: String,
    bytes: PgArgumentBuffer,
}

impl CopyBuffer {
    pub fn new(table: &str) -> Self {
        Self { table: table.to_owned(), bytes: PgArgumentBuffer::default() }
    }

    /// Adds a row of `fields` followed by `cells`, and sends the batch once it is full.
    pub async fn push(&mut self, db: &mut Db, fields: &[&(dyn Field + Sync)], cells: &[Option<Value>]) -> Result<()> {
        if self.bytes.is_empty() {
            self.bytes.extend(HEADER);
        }
        self.bytes.extend(((fields.len() + cells.len()) as i16).to_be_bytes());
        fields.iter().try_for_each(|field| framed(&mut self.bytes, *field))?;
        cells.iter().try_for_each(|cell| framed(&mut self.bytes, cell))?;
        if self.bytes.len() >= BATCH_BYTES { self.flush(db).await } else { Ok(()) }
    }

    pub async fn flush(&mut self, db: &mut Db) -> Result<()> {
        if self.bytes.is_empty() {
            return Ok(());
        }
        self.bytes.extend(TRAILER.to_be_bytes());
        // `send` fails only when the connection has, so a COPY is never dropped half-way on a live one.
        let mut copy = db.0.copy_in_raw(&format!("COPY {} FROM STDIN (FORMAT binary)", self.table)).await?;
        copy.send(&self.bytes[..]).await?;
        copy.finish().await?;
        self.bytes.clear();
        Ok(())
    }
}

/// Writes a field after its length.
fn framed(out: &mut PgArgumentBuffer, field: &dyn Field) -> Result<()> {
    let start = out.len();
    out.extend(NULL.to_be_bytes());
    if !field.is_null() {
        field.write(out)?;
        let length = i32::try_from(out.len() - start - 4).map_err(unencodable)?;
        out[start..start + 4].copy_from_slice(&length.to_be_bytes());
    }
    Ok(())
}

fn unencodable(cause: impl ToString) -> LoadError {
    LoadError::Database { cause: format!("a value cannot be sent: {}", cause.to_string()) }
}

fn put(out: &mut PgArgumentBuffer, bytes: &[u8]) -> Result<()> {
    out.extend_from_slice(bytes);
    Ok(())
}

impl<T: Field> Field for Option<T> {
    fn write(&self, out: &mut PgArgumentBuffer) -> Result<()> {
        self.as_ref().map_or(Ok(()), |field| field.write(out))
    }

    fn is_null(&self) -> bool {
        self.is_none()
    }
}

impl Field for &str {
    /// Postgres text cannot hold a NUL.
    fn write(&self, out: &mut PgArgumentBuffer) -> Result<()> {
        self.split('\0').try_for_each(|part| put(out, part.as_bytes()))
    }
}

impl Field for String {
    fn write(&self, out: &mut PgArgumentBuffer) -> Result<()> {
        self.as_str().write(out)
    }
}

impl Field for bool {
    fn write(&self, out: &mut PgArgumentBuffer) -> Result<()> {
        put(out, &[u8::from(*self)])
    }
}

impl Field for i32 {
    fn write(&self, out: &mut PgArgumentBuffer) -> Result<()> {
        put(out, &self.to_be_bytes())
    }
}

impl Field for i64 {
    fn write(&self, out: &mut PgArgumentBuffer) -> Result<()> {
        put(out, &self.to_be_bytes())
    }
}

impl Field for Timestamp {
    fn write(&self, out: &mut PgArgumentBuffer) -> Result<()> {
        (self.as_microsecond() - POSTGRES_EPOCH_MICROSECONDS).write(out)
    }
}

impl Field for serde_json::Value {
    fn write(&self, out: &mut PgArgumentBuffer) -> Result<()> {
        out.push(JSONB_VERSION);
        serde_json::to_writer(&mut **out, self).map_err(unencodable)
    }
}

impl Field for Vec<String> {
    fn write(&self, out: &mut PgArgumentBuffer) -> Result<()> {
        array(out, Type::Text, self)
    }
}

/// Dimensions, whether any item is NULL, the items' type, then each dimension's length and first index.
fn array(out: &mut PgArgumentBuffer, kind: Type, items: &[impl Field + Sync]) -> Result<()> {
    let oid = match kind {
        Type::Text | Type::Url => 25,
        Type::Integer => 20,
        Type::Decimal | Type::Money => 1700,
        Type::Boolean => 16,
        Type::Date => 1082,
        Type::Timestamp => 1184,
        Type::Json => 3802,
    };
    let length = i32::try_from(items.len()).map_err(unencodable)?;
    let header: &[i32] = if length == 0 { &[0, 0, oid] } else { &[1, 0, oid, length, 1] };
    header.iter().try_for_each(|number| number.write(out))?;
    items.iter().try_for_each(|item| framed(out, item))
}

impl Field for Value {
    fn write(&self, out: &mut PgArgumentBuffer) -> Result<()> {
        match self {
            Self::Text(text) => text.write(out),
            Self::Integer(number) => number.write(out),
            Self::Decimal(number) => Encode::<Postgres>::encode_by_ref(number, out).map(drop).map_err(unencodable),
            Self::Boolean(truth) => truth.write(out),
            Self::Date(date) => ((date.duration_since(POSTGRES_EPOCH).as_hours() / 24) as i32).write(out),
            Self::Timestamp(time) => time.write(out),
            Self::Json(json) => json.write(out),
            Self::List(kind, values) => array(out, *kind, values),
        }
    }
}
