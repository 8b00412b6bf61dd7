//! The records of a query. A body that has other than the server's own count of rows is refused whole.

use std::io::BufRead;

use creel_shared::query_rows::{Cell, Head, OPENING, Tail};

use super::header::{self, Header, Labels};
use super::query_cell::Reader;
use super::{Cells, Fields, Visit, Wanted, unread};
use crate::body::Body;
use crate::item::Item;

pub fn is_of_a_query(body: &Body) -> bool {
    body.text().starts_with(OPENING)
}

pub fn each_record(body: &Body, wanted: &Wanted, visit: Visit) -> Result<(), String> {
    let (mut lines, mut line) = (body.payload().open().map_err(unread)?, String::new());
    // serde's own message may quote a masked value.
    let damaged = |number: u64| format!("line {number} of the query's rows is damaged");
    lines.read_line(&mut line).map_err(unread)?;
    let head: Head = serde_json::from_str(&line).map_err(|_| damaged(1))?;
    let labels: Labels = head.columns.iter().map(|column| header::label(&column.name)).collect();
    let (header, readers) = (Header::of(&[&labels]), Reader::of_each(&head).ok_or_else(|| damaged(1))?);
    wanted.check(&header, "the query's result", "the query")?;
    let mut rows = 0;
    loop {
        line.clear();
        lines.read_line(&mut line).map_err(unread)?;
        if !line.starts_with('[') {
            break;
        }
        rows += 1;
        let cells = serde_json::from_str(&line).ok().filter(|cells: &Vec<Cell>| cells.len() == readers.len());
        let cells = cells.ok_or_else(|| damaged(rows + 1))?;
        if visit(Ok(Item::Fields(Fields { header: &header, cells: Cells::Query(&readers, &cells) }))).is_break() {
            return Ok(());
        }
    }
    match serde_json::from_str(&line) {
        Ok(Tail { rows: counted, .. }) if counted == rows => Ok(()),
        Ok(Tail { rows: counted, .. }) => Err(format!("the database counted {counted} rows, and the body has {rows}")),
        Err(_) => Err("the query's rows end without their count, so some may be missing".to_owned()),
    }
}
