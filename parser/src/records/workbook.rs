//! Opens an xlsx file, once it is known to be whole and to unpack to a size that can be read.

use std::io::{self, Cursor, Read};

use bytes::Bytes;
use calamine::{Reader, Xlsx};
use creel_shared::text::printable;
use zip::ZipArchive;

use super::unread;
use crate::body::Body;

pub type Workbook = Xlsx<Cursor<Bytes>>;

pub const ZIP: &[u8] = b"PK\x03\x04";
/// The container of Office's older formats, in which it also wraps whatever it encrypts.
pub const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";
pub const OLD_OR_LOCKED: &str =
    "the body is an old .xls workbook, or one with a password; save it as .xlsx with no password, or as CSV";

const MAX_UNPACKED: u64 = 1 << 30;
/// Real sheets pack to about a tenth. A small file may do better than `MAX_RATIO`.
const MAX_RATIO: u64 = 200;
const ALWAYS_UNPACKED: u64 = 32 << 20;

pub fn open(body: &Body, is_private: bool) -> Result<Workbook, String> {
    let bytes = body.payload().whole().map_err(unread)?;
    if bytes.starts_with(COMPOUND_FILE) {
        return Err(OLD_OR_LOCKED.to_owned());
    }
    if bytes.is_empty() {
        return Err("the body is empty, not an xlsx workbook".to_owned());
    }
    if !bytes.starts_with(ZIP) {
        return Err(r#"the body is not an xlsx workbook; if it is text, set format = "csv""#.to_owned());
    }
    check(&bytes)?;
    Xlsx::new(Cursor::new(bytes)).map_err(|why| damaged(why, is_private))
}

/// calamine trusts the sizes that a zip states, and stops reading a part before its checksum.
fn check(bytes: &[u8]) -> Result<(), String> {
    let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(|why| damaged(why, false))?;
    for (part, kind) in [("content.xml", "an OpenDocument file"), ("xl/workbook.bin", "an .xlsb workbook")] {
        if zip.index_for_name(part).is_some() {
            return Err(format!("the body is {kind}; save it as .xlsx or as CSV"));
        }
    }
    if !zip.file_names_raw().any(|name| name.ends_with(b".rels")) {
        return Err(r#"the body is a zip, and no xlsx file; set format = "zip""#.to_owned());
    }
    if zip.has_overlapping_entries().map_err(|why| damaged(why, false))? {
        return Err(damaged("its parts overlap", false));
    }
    let most = (bytes.len() as u64).saturating_mul(MAX_RATIO).clamp(ALWAYS_UNPACKED, MAX_UNPACKED);
    let mut left = most;
    for place in 0..zip.len() {
        let part = zip.by_index(place).map_err(|why| damaged(why, false))?;
        let size = part.size();
        left = left.checked_sub(size).ok_or_else(|| {
            format!("the workbook unpacks to more than {} MiB, the most for a file of its size; use CSV", most >> 20)
        })?;
        if io::copy(&mut part.take(size + 1), &mut io::sink()).map_err(|why| damaged(why, false))? != size {
            return Err(damaged("a part is not of the size that it states", false));
        }
    }
    Ok(())
}

/// Whether the workbook asks to be calculated when it is opened, as one does that a library has written.
pub fn awaits_calculation(body: &Body) -> bool {
    let index = || {
        let (mut zip, mut xml) = (ZipArchive::new(Cursor::new(body.payload().whole().ok()?)).ok()?, String::new());
        zip.by_name("xl/workbook.xml").ok()?.take(ALWAYS_UNPACKED).read_to_string(&mut xml).ok()?;
        Some(xml)
    };
    index().is_some_and(|xml| xml.contains(r#"fullCalcOnLoad="1""#) || xml.contains(r#"fullCalcOnLoad="true""#))
}

/// calamine's errors can quote a cell.
pub fn damaged(why: impl ToString, is_private: bool) -> String {
    let why: String = why.to_string().chars().take(200).collect();
    let cause = if is_private { String::new() } else { format!(": {}", printable(&why)) };
    format!("the workbook is damaged or is no xlsx file{cause}")
}
