//! A table's records from all of its members, as if they were one file. Each member has its own header, delimiter
//! and decimal mark.

use std::ops::ControlFlow::Continue;
use std::sync::Arc;

use creel_shared::project::{PageFormat, Table};
use creel_shared::reading::{Reason, Record};
use creel_shared::records::{Records, TableReading, Visit};

use super::{Directory, about, reads_members};
use crate::digest::Digest;
use crate::format::Needs;
use crate::kind::Kind;
use crate::record::Learnt;
use crate::select::Selection;
use crate::table::{MOST_HELD, Pass, TableReader};

/// One for each of the kind's tables.
pub fn read(kind: &Arc<Kind>, zip: &Selection, mut digest: Option<&mut Digest>) -> Result<Vec<Pass>, String> {
    let table = |reader: &TableReader| &kind.source.tables[reader.place];
    let is_meant = kind.page().format == Some(PageFormat::Zip) || kind.tables.iter().map(table).any(reads_members);
    if is_meant && Needs::of(kind.page(), [].into_iter()).text {
        return Err("the page is a zip, whose files only tables read; `expect`, `follow` and `next` cannot".to_owned());
    }
    // A zip that is merely one of a site's attachments is not looked into.
    let mut directory = is_meant.then(|| Directory::open(zip.body, kind.source.fetch.max_body)).transpose()?;
    let read = |(place, reader): (usize, &TableReader)| match &mut directory {
        Some(directory) if reads_members(table(reader)) => of_members(kind, place, directory, zip, &mut digest),
        _ => reader.read(table(reader), zip, digest.as_deref_mut()),
    };
    kind.tables.iter().enumerate().map(read).collect()
}

fn of_members(
    kind: &Arc<Kind>,
    place: usize,
    directory: &mut Directory,
    zip: &Selection,
    digest: &mut Option<&mut Digest>,
) -> Result<Pass, String> {
    let (reader, table) = table_at(kind, place);
    let reading = TableReading { defaulted: vec![0; table.columns.len()], ..TableReading::empty(reader.place) };
    let mut all = Pass { reading, count: 0, outermost: 0, has_row: false, too_many: None };
    let (mut held, mut learnt) = (Some(Vec::new()), Vec::new());
    for member in directory.members(table)? {
        let pass = member.select(table, zip, |member| reader.read(table, member, digest.as_deref_mut()))?;
        all.count += pass.count;
        all.outermost += pass.outermost;
        all.has_row |= pass.has_row;
        all.reading.filtered += pass.reading.filtered;
        all.reading.defaulted.iter_mut().zip(pass.reading.defaulted).for_each(|(all, own)| *all += own);
        for (name, records) in pass.reading.fields {
            *all.reading.fields.entry(name).or_default() += records;
        }
        held = held.filter(|_| pass.too_many.is_none() && all.count <= MOST_HELD);
        if let (Some(held), Records::Held(records)) = (&mut held, pass.reading.records) {
            held.extend(records.into_iter().map(|record| placed(record, &member.name)));
        }
        learnt.push(pass.too_many);
    }
    all.reading.records = held.map_or_else(|| streamed(kind, place, zip, all.count, learnt), Records::Held);
    Ok(all)
}

/// The zip is opened anew, so that it is not in memory while its records wait for the loader.
fn streamed(kind: &Arc<Kind>, place: usize, zip: &Selection, count: usize, learnt: Vec<Option<Learnt>>) -> Records {
    let (kind, payload) = (kind.clone(), zip.body.payload().clone());
    let (fetch, inherited) = (zip.fetch.clone(), zip.inherited.clone());
    let reread = move |visit: Visit| {
        kind.select(&fetch, &payload, &inherited, |zip| read_again(&kind, place, zip, &learnt, visit))?
    };
    Records::Streamed { count, reread: Arc::new(reread) }
}

fn read_again(
    kind: &Kind,
    place: usize,
    zip: &Selection,
    learnt: &[Option<Learnt>],
    visit: Visit,
) -> Result<(), String> {
    let ((reader, table), mut flow) = (table_at(kind, place), Continue(()));
    for (member, learnt) in Directory::open(zip.body, kind.source.fetch.max_body)?.members(table)?.iter().zip(learnt) {
        let mut visit = |record| {
            flow = visit(placed(record, &member.name));
            flow
        };
        member.select(table, zip, |member| match learnt {
            Some(learnt) => reader.read_again(table, member, learnt.clone(), &mut visit),
            None => {
                if let Records::Held(records) = reader.read(table, member, None)?.reading.records {
                    let _ = records.into_iter().try_for_each(visit);
                }
                Ok(())
            }
        })?;
        if flow.is_break() {
            break;
        }
    }
    Ok(())
}

fn table_at(kind: &Kind, place: usize) -> (&TableReader, &Table) {
    (&kind.tables[place], &kind.source.tables[kind.tables[place].place])
}

/// A line's number needs its file.
fn placed(mut record: Record, member: &str) -> Record {
    if let Record::Rejected(reject) = &mut record {
        let faults = std::iter::once(&mut reject.fault).chain(&mut reject.other_faults);
        for fault in faults.filter(|fault| matches!(fault.reason, Reason::BadRecord | Reason::BadJson)) {
            fault.detail = about(member, &fault.detail);
        }
    }
    record
}
