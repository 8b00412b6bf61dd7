//! A zip's list of files: which of them a table reads, and whether they may be unpacked.

use std::collections::HashMap;
use std::io::{self, Cursor, Read};

use bytes::Bytes;
use creel_shared::payload::Payload;
use creel_shared::project::{MemberPattern, PageFormat, Table};
use creel_shared::text::{counted, excerpt, printable, suggestion};
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::{Member, about};
use crate::body::{Body, unread};
use crate::records::listed;

/// What the smallest file counts for, so that `max_body` also limits how many are read.
const LEAST_SIZE: u64 = 512;
const NOT_AS_STATED: &str =
    "the zip is damaged: the data has another checksum than is stated, or another size than `max_body` was held to";

pub struct Directory {
    bytes: Bytes,
    zip: ZipArchive<Cursor<Bytes>>,
    /// In name order.
    files: Vec<File>,
    /// By their places. A file that two tables read counts once.
    unpacked: HashMap<usize, Payload>,
    max_body: u64,
    spent: u64,
}

struct File {
    name: String,
    place: usize,
    /// As the zip states it.
    size: u64,
}

impl Directory {
    pub fn open(body: &Body, max_body: u64) -> Result<Self, String> {
        let bytes = body.payload().whole().map_err(unread)?;
        let mut zip = ZipArchive::new(Cursor::new(bytes.clone())).map_err(|why| match why {
            _ if bytes.is_empty() => "the body is empty, not a zip".to_owned(),
            _ if !bytes.starts_with(b"PK") => "the body is not a zip; check the page's `format`".to_owned(),
            why => damaged(why),
        })?;
        if !is_all_listed(&zip, &bytes) {
            return Err("the zip is damaged or cut short: its list of files is not whole".to_owned());
        }
        if zip.has_overlapping_entries().map_err(damaged)? {
            return Err("the zip's files overlap, as in one that is made to unpack far past `max_body`".to_owned());
        }
        // The library keeps only the last.
        if zip.has_duplicate_names() {
            return Err("the zip has two files with one name, so which to read is not known".to_owned());
        }
        let (entries, mut files) = (zip.metadata(), Vec::new());
        for place in 0..entries.len() {
            let entry = entries.entry(place).map_err(damaged)?;
            // Some Windows programs write their own separator.
            let name = entry.name().map_err(damaged)?.replace('\\', "/").trim_start_matches("./").to_owned();
            files.extend((entry.is_file() && !is_litter(&name)).then(|| File { name, place, size: entry.size() }));
        }
        files.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Self { bytes, zip, files, unpacked: HashMap::new(), max_body, spent: 0 })
    }

    pub fn members(&mut self, table: &Table) -> Result<Vec<Member>, String> {
        let chosen = self.choose(table)?;
        let new = chosen.iter().map(|at| &self.files[*at]).filter(|file| !self.unpacked.contains_key(&file.place));
        self.spend(new.fold(0, |sum, file| file.size.max(LEAST_SIZE).saturating_add(sum)))?;
        let member = |at: usize| {
            let (name, place) = (self.files[at].name.clone(), self.files[at].place);
            let payload = match self.unpacked.get(&place) {
                Some(payload) => payload.clone(),
                None => self.unpack(place, &name).map_err(|why| about(&name, &why))?,
            };
            self.unpacked.insert(place, payload.clone());
            Ok(Member { name, payload })
        };
        chosen.into_iter().map(member).collect()
    }

    /// Gives places in `files`.
    fn choose(&self, table: &Table) -> Result<Vec<usize>, String> {
        let names = || self.files.iter().map(|file| file.name.as_str());
        if self.files.is_empty() {
            return Err("the zip has no files".to_owned());
        }
        if table.member.is_empty() {
            let has = counted(self.files.len(), "file");
            return match self.files.len() {
                1 => Ok(vec![0]),
                _ if names().any(|name| name == "xl/workbook.xml") => {
                    Err(r#"the zip is a workbook; set format = "xlsx""#.to_owned())
                }
                _ => Err(format!(
                    "the zip has {has}; set `member` in [tables.{}] to one of {}",
                    table.name,
                    listed(names())
                )),
            };
        }
        if let Some(missed) = table.member.iter().find(|pattern| !names().any(|name| pattern.matches(name))) {
            return Err(self.lacks(missed));
        }
        let is_wanted = |at: &usize| table.member.iter().any(|pattern| pattern.matches(&self.files[*at].name));
        Ok((0..self.files.len()).filter(is_wanted).collect())
    }

    fn lacks(&self, pattern: &MemberPattern) -> String {
        let names = || self.files.iter().map(|file| file.name.as_str());
        let own = |name| if pattern.text().contains('/') { name } else { own_name(name) };
        // Comparing two names takes the product of their lengths.
        let nearest = match suggestion(pattern.text(), names().map(own).filter(|name| name.len() < 256)) {
            nearest if nearest.starts_with("did you") => format!(" ({})", printable(&nearest)),
            _ => String::new(),
        };
        format!("no file in the zip matches `member` {}{nearest}; it has {}", excerpt(pattern.text()), listed(names()))
    }

    fn spend(&mut self, size: u64) -> Result<(), String> {
        self.spent = self.spent.saturating_add(size);
        if self.spent > self.max_body {
            let advice = "raise it, or narrow `member`";
            return Err(format!("the zip's files unpack to more than `max_body`, {} bytes; {advice}", self.max_body));
        }
        Ok(())
    }

    /// Goes through it once for its size and checksum, since a reader may stop early. It stays packed.
    fn unpack(&mut self, place: usize, name: &str) -> Result<Payload, String> {
        let entries = self.zip.metadata();
        let entry = entries.entry(place).map_err(damaged)?;
        let (size, is_stored) = (entry.size(), entry.compression() == CompressionMethod::Stored);
        if entry.encrypted() {
            return Err("the data is encrypted; a zip with a password cannot be read".to_owned());
        }
        if !is_stored && entry.compression() != CompressionMethod::Deflated {
            return Err(format!("the method is {}; only stored and deflated files can be read", entry.compression()));
        }
        let mut file = self.zip.by_index(place).map_err(damaged)?;
        let start = file.data_start().unwrap_or_default();
        let packed = self.bytes.get(start as usize..start.saturating_add(entry.compressed_size()) as usize);
        let read = io::copy(&mut file.by_ref().take(size), &mut io::sink()).map_err(damaged)?;
        // The library compares the checksum, and refuses any further byte, on the read after the last.
        let is_whole = read == size && file.read(&mut [0]).is_ok_and(|count| count == 0);
        let packed = self.bytes.slice_ref(packed.filter(|_| is_whole).ok_or(NOT_AS_STATED)?);
        let payload = if is_stored { packed.into() } else { Payload::of_deflated(packed, size) };
        drop(file);
        self.spend(inner_size(name, &payload).map_err(damaged)?)?;
        Ok(payload)
    }
}

/// With its own list cut off, the library takes that of a zip that is stored inside. It also believes a count of
/// files that is too low, as old programs write past 65,535.
fn is_all_listed(zip: &ZipArchive<Cursor<Bytes>>, bytes: &[u8]) -> bool {
    const ENTRY_BYTES: usize = 46;
    let last = zip.metadata().entry(zip.len().saturating_sub(1)).map(|entry| entry.central_header_start() as usize);
    let after = last.ok().and_then(|last| bytes.get(last + ENTRY_BYTES..)).unwrap_or_default();
    let is_inner = zip.offset() > 0 && bytes.starts_with(b"PK\x03\x04");
    !is_inner && (zip.has_duplicate_names() || memchr::memmem::find(after, b"PK\x01\x02").is_none())
}

/// A workbook is a zip too. Its reader holds it to the sizes that it states.
fn inner_size(name: &str, payload: &Payload) -> io::Result<u64> {
    if PageFormat::of_name(name).is_some_and(|format| format != PageFormat::Xlsx) || payload.start(2)? != b"PK"[..] {
        return Ok(0);
    }
    let Ok(parts) = ZipArchive::new(Cursor::new(payload.whole()?)).map(|zip| zip.metadata()) else { return Ok(0) };
    Ok((0..parts.len())
        .filter_map(|place| parts.entry(place).ok())
        .fold(0, |sum, part| part.size().saturating_add(sum)))
}

fn own_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// What macOS, Windows and Office leave beside real files.
fn is_litter(path: &str) -> bool {
    let name = own_name(path);
    matches!(name, "" | ".DS_Store" | "Thumbs.db" | "desktop.ini")
        || name.starts_with("._")
        || name.starts_with("~$")
        || path.split('/').any(|folder| folder == "__MACOSX")
}

fn damaged(why: impl Into<ZipError>) -> String {
    format!("the zip is damaged or cut short: {}", printable(&why.into().to_string()))
}
