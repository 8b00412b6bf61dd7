//! A reading as JSON, for `try --json` and for fixtures. Records are written as they are read, and never gathered.

use std::cell::Cell;
use std::ops::ControlFlow::{Break, Continue};

use creel_shared::project::{Source, Table};
use creel_shared::reading::{Fault, Link, Reading, Record, Reject, Row};
use creel_shared::records::TableReading;
use creel_shared::secret::shown;
use serde::ser::{Error, SerializeMap, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Try {
        input: &'a str,
    },
    /// With all that a link would request, and without creel's own wording, which a new release may change.
    Fixture {
        page: &'a str,
    },
}

pub struct Shown<'a> {
    source: &'a Source,
    reading: &'a Reading,
    purpose: Purpose<'a>,
    /// Set as the rows are written. It spares a large file with no rejects a second reading.
    has_rejects: Cell<bool>,
}

impl<'a> Shown<'a> {
    pub fn new(source: &'a Source, reading: &'a Reading, purpose: Purpose<'a>) -> Self {
        Self { source, reading, purpose, has_rejects: Cell::new(false) }
    }

    fn tables(&self) -> impl Iterator<Item = (&Table, &TableReading)> {
        let tables = if let Reading::Ok(content) = self.reading { content.tables.as_slice() } else { &[] };
        tables.iter().map(|read| (&self.source.tables[read.table], read))
    }

    fn link(&self, link: &Link) -> Json {
        let mut written = json!({ "url": shown(&link.request.url), "page": self.source.pages[link.page].name });
        if let Purpose::Fixture { .. } = self.purpose {
            if let Some(body) = &link.request.body {
                written["body"] = json!(body);
            }
            let carry = link.carry.iter().filter(|(name, _)| !name.contains(':'));
            // A carried value may be on its way to a masked column.
            let hidden = |value| if self.source.has_masks() { "[redacted]" } else { value };
            carry.for_each(|(name, value)| written["carry"][name] = json!(hidden(value.as_str())));
        }
        written
    }

    fn reject(&self, table: &Table, reject: &Reject) -> Json {
        let write = |fault: &Fault, mut written: Json| {
            written["column"] = json!(table.columns[fault.column].name);
            written["reason"] = json!(fault.reason.to_string());
            written["raw_value"] = json!(reject.found[fault.column]);
            if let Purpose::Try { .. } = self.purpose {
                written["detail"] = json!(fault.detail);
            }
            written
        };
        let mut written = write(&reject.fault, json!({ "table": table.name }));
        if !reject.other_faults.is_empty() {
            written["other_faults"] = reject.other_faults.iter().map(|fault| write(fault, json!({}))).collect();
        }
        written
    }
}

impl Serialize for Shown<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        match self.purpose {
            Purpose::Try { input } => map.serialize_entry("input", input)?,
            Purpose::Fixture { page } => map.serialize_entry("page", page)?,
        }
        map.serialize_entry("verdict", self.reading.verdict_name())?;
        if let Purpose::Try { .. } = self.purpose {
            map.serialize_entry("reason", &self.reading.reason())?;
        }
        map.serialize_entry("links", &Vec::from_iter(self.reading.links().iter().map(|link| self.link(link))))?;
        map.serialize_entry("rows", &Tables(self))?;
        map.serialize_entry("rejects", &Rejects(self))?;
        map.end()
    }
}

struct Tables<'a>(&'a Shown<'a>);

impl Serialize for Tables<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.tables().map(|(table, read)| (&table.name, Rows(self.0, table, read))))
    }
}

struct Rows<'a>(&'a Shown<'a>, &'a Table, &'a TableReading);

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (Self(shown, table, read), mut list) = (self, serializer.serialize_seq(None)?);
        try_each(read, |record| match record {
            Record::Row(row) => list.serialize_element(&Cells(table, row)),
            Record::Rejected(_) => {
                shown.has_rejects.set(true);
                Ok(())
            }
        })?;
        list.end()
    }
}

struct Cells<'a>(&'a Table, &'a Row);

impl Serialize for Cells<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (Self(table, row), mut map) = (self, serializer.serialize_map(None)?);
        for (column, cell) in table.columns.iter().zip(&row.cells) {
            map.serialize_entry(&column.name, cell)?;
        }
        if !row.flags.is_empty() {
            map.serialize_entry("_flags", &row.flags)?;
        }
        map.end()
    }
}

struct Rejects<'a>(&'a Shown<'a>);

impl Serialize for Rejects<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        for (table, read) in self.0.tables().filter(|_| self.0.has_rejects.get()) {
            try_each(read, |record| match record {
                Record::Row(_) => Ok(()),
                Record::Rejected(reject) => list.serialize_element(&self.0.reject(table, reject)),
            })?;
        }
        list.end()
    }
}

fn try_each<E: Error>(read: &TableReading, mut write: impl FnMut(&Record) -> Result<(), E>) -> Result<(), E> {
    let mut written = Ok(());
    let reread = read.records.for_each(|record| {
        written = write(record);
        if written.is_ok() { Continue(()) } else { Break(()) }
    });
    written.and(reread.map_err(E::custom))
}
