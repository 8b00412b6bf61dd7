//! A draft's first rows, cut to fit a terminal.

use std::io::Result;

use creel_parser::draft::Draft;
use creel_shared::secret::Scrubber;
use creel_shared::value::Value;

use crate::console::Console;

const WIDTH: usize = 110;
const CELL_WIDTH: usize = 32;
const LONE_CELL_WIDTH: usize = 72;

pub fn show(console: &Console, draft: &Draft, scrubber: &Scrubber) -> Result<()> {
    let text = |cell: &Option<Value>, width: usize| {
        cut(&scrubber.message(&cell.as_ref().map(Value::to_string).unwrap_or_default()), width)
    };
    if let [row] = draft.first_rows.as_slice() {
        let cells = draft.columns.iter().zip(row);
        let rows = cells.map(|((name, kind), cell)| {
            let list = if matches!(cell, Some(Value::List(..))) { " list" } else { "" };
            vec![name.clone(), format!("{kind}{list}"), text(cell, LONE_CELL_WIDTH)]
        });
        return console.table(&["column", "type", "value"].map(|name| (name.to_owned(), false)), &Vec::from_iter(rows));
    }
    let mut rows: Vec<Vec<String>> =
        draft.first_rows.iter().map(|row| row.iter().map(|cell| text(cell, CELL_WIDTH)).collect()).collect();
    let (mut header, mut used) = (Vec::new(), 0);
    for (place, (name, kind)) in draft.columns.iter().enumerate() {
        let texts = rows.iter().filter_map(|row| row.get(place)).chain([name]);
        used += texts.map(|text| text.chars().count()).max().unwrap_or_default() + " | ".len();
        if used > WIDTH && place > 0 {
            break;
        }
        header.push((name.clone(), kind.is_number()));
    }
    rows.iter_mut().for_each(|row| row.truncate(header.len()));
    console.table(&header, &rows)?;
    match Vec::from_iter(draft.columns.iter().skip(header.len()).map(|(name, _)| name.as_str())).join(", ") {
        rest if rest.is_empty() => Ok(()),
        rest => console.line(&cut(&format!("More columns: {rest}"), 3 * WIDTH)),
    }
}

/// A URL keeps its end, which is the part that differs.
fn cut(text: &str, width: usize) -> String {
    match text.chars().count() {
        length if length <= width => text.to_owned(),
        length if text.starts_with("http") => format!("…{}", String::from_iter(text.chars().skip(length + 1 - width))),
        _ => format!("{}…", String::from_iter(text.chars().take(width - 1))),
    }
}
