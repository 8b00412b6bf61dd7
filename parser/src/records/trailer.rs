//! A file's trailer: its last line with any text, which is never a record. A file without it gives no record at all.

use creel_shared::project::PageFormat;
use creel_shared::text::{counted, excerpt};

use super::lines::{Lines, is_padding};
use crate::body::Body;

#[derive(Debug, Clone, Copy)]
pub struct Trailer {
    pub line: usize,
    count: Option<u64>,
}

/// Nothing, if the page declares none. The file is searched once, however many readers ask.
pub(super) fn of(body: &Body) -> Result<Option<Trailer>, String> {
    body.trailer.get_or_init(|| find(body)).clone()
}

/// Why a response is not whole. A zip's members are judged as they are read, and a web page may be a wall.
pub fn lack(body: &Body) -> Option<String> {
    match body.format() {
        _ if body.page.trailer.is_none() || body.is_zip() || body.html().is_some() => None,
        None | Some(PageFormat::Csv | PageFormat::Jsonl) => of(body).err(),
        Some(format) => Some(format!("`trailer` is for csv and jsonl, and the body is {format}; set `format`")),
    }
}

fn find(body: &Body) -> Result<Option<Trailer>, String> {
    let Some(regex) = body.page.trailer.as_ref().map(|trailer| &trailer.regex) else { return Ok(None) };
    let (mut lines, mut last, mut line) = (Lines::of_all(body)?, String::new(), 0);
    let or_cut = |why| format!("{why}; if that is where the file ends, it may be half-written");
    while let Some(text) = lines.next().map_err(or_cut)? {
        if !text.chars().all(is_padding) {
            text.trim_start_matches('\u{feff}').trim_end_matches(is_padding).clone_into(&mut last);
            line = lines.number;
        }
    }
    // The line is not quoted, since it may be a record with masked values.
    let found = regex.captures(&last).filter(|_| line > 0).ok_or_else(|| {
        format!("the last line is not the `trailer` {}, so the file may be half-written", excerpt(&regex.text))
    })?;
    let count = found.get(1).map(|count| count.as_str().replace([',', '.', ' '], "").parse());
    let count = count.transpose().map_err(|_| "the group in `trailer` is not a count; write (?:…) for other groups")?;
    Ok(Some(Trailer { line, count }))
}

pub(super) fn check_count(body: &Body, records: u64) -> Result<(), String> {
    match of(body)?.and_then(|trailer| trailer.count) {
        Some(count) if count != records => {
            Err(format!("the `trailer` counts {}, and the file has {records}", counted(count, "record")))
        }
        _ => Ok(()),
    }
}
