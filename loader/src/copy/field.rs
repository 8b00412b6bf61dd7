//! Values in Postgres's binary format.

use bigdecimal::BigDecimal;
use creel_shared::value::{Type, Value};
use jiff::Timestamp;
use jiff::civil::{Date, date};
use sqlx::postgres::PgArgumentBuffer;
use sqlx::{Encode, Postgres};

use crate::LoadError;
use crate::db::Result;

const NULL: i32 = -1;
const POSTGRES_EPOCH: Date = date(2000, 1, 1);
const POSTGRES_EPOCH_MICROSECONDS: i64 = 946_684_800_000_000;
const JSONB_VERSION: u8 = 1;
const NUMERIC_BASE: u64 = 10_000;
const NUMERIC_NEGATIVE: i16 = 0x4000;

/// Something that one column of a COPY can hold.
pub(crate) trait Field {
    fn write(&self, out: &mut PgArgumentBuffer) -> Result<()>;

    fn is_null(&self) -> bool {
        false
    }
}

/// Writes a field after its length.
pub(super) fn framed(out: &mut PgArgumentBuffer, field: &(impl Field + ?Sized)) -> Result<()> {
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
        match memchr::memchr(0, self.as_bytes()) {
            None => put(out, self.as_bytes()),
            Some(_) => put(out, self.replace('\0', "").as_bytes()),
        }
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

impl Field for BigDecimal {
    fn write(&self, out: &mut PgArgumentBuffer) -> Result<()> {
        match short_numeric(self, out) {
            Some(()) => Ok(()),
            None => Encode::<Postgres>::encode_by_ref(self, out).map(drop).map_err(unencodable),
        }
    }
}

/// Writes a number that fits a machine word, for which sqlx would allocate three times: the count of its digits in
/// base 10,000, the power of the first, its sign, its decimal places, and those digits.
fn short_numeric(number: &BigDecimal, out: &mut PgArgumentBuffer) -> Option<()> {
    let (whole, scale) = number.as_bigint_and_scale();
    let (whole, scale) = (i64::try_from(&*whole).ok()?, u8::try_from(scale).ok()?);
    let mut rest = whole.unsigned_abs().checked_mul(10_u64.pow(u32::from(scale.wrapping_neg() % 4)))?;
    let (mut digits, mut count) = ([0; 5], 0);
    while rest > 0 {
        digits[count] = (rest % NUMERIC_BASE) as i16;
        (rest, count) = (rest / NUMERIC_BASE, count + 1);
    }
    let power = if count == 0 { 0 } else { count as i16 - 1 - i16::from(scale.div_ceil(4)) };
    // With no zeros at the end it is spelt as Postgres spells it.
    let digits = &digits[digits[..count].iter().take_while(|digit| **digit == 0).count()..count];
    let sign = if whole < 0 { NUMERIC_NEGATIVE } else { 0 };
    for part in [digits.len() as i16, power, sign, scale.into()].iter().chain(digits.iter().rev()) {
        out.extend(part.to_be_bytes());
    }
    Some(())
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
            Self::Decimal(number) => number.write(out),
            Self::Boolean(truth) => truth.write(out),
            Self::Date(date) => ((date.duration_since(POSTGRES_EPOCH).as_hours() / 24) as i32).write(out),
            Self::Timestamp(time) => time.write(out),
            Self::Json(json) => json.write(out),
            Self::List(kind, values) => array(out, *kind, values),
        }
    }
}
