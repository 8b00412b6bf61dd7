//! Rejects as CSV files that are safe to open in a spreadsheet.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use creel_loader::{QueuedReject, RejectFilter, Warehouse};
use creel_shared::reading::Reason;
use creel_shared::text::counted;
use serde_json::json;
use strum::VariantNames;

use crate::console::Console;
use crate::exit::Exit;

const HEADER: &str =
    "id source table_name column_name reason raw_value detail url status owner run_id created_at raw_key record";

struct Sheet {
    path: PathBuf,
    csv: csv::Writer<File>,
    rows: u64,
}

pub async fn run(console: &Console, warehouse: &mut Warehouse, filter: &RejectFilter, folder: &Path) -> Result<Exit> {
    let mut sheets: BTreeMap<Reason, Sheet> = BTreeMap::new();
    let write = |reject: QueuedReject| {
        // The file is named by the reason that creel knows, never by text from the database.
        let sheet = match sheets.entry(reject.reason.parse()?) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let path = folder.join(format!("{}.csv", entry.key()));
                entry.insert(Sheet::create(folder, &path).with_context(|| unwritable(&path))?)
            }
        };
        sheet.push(&reject).with_context(|| unwritable(&sheet.path))
    };
    warehouse.rejects(filter, write).await?;
    // Someone may have written in an earlier export's file, so it is not deleted.
    let unwritten = Reason::VARIANTS.iter().map(|reason| folder.join(format!("{reason}.csv")));
    for path in unwritten.filter(|path| path.exists() && sheets.values().all(|sheet| sheet.path != *path)) {
        tracing::warn!("{} is from an earlier export; no reject has that reason now", path.display());
    }
    if sheets.is_empty() {
        console.summary(&["No reject matches, so no file was written.".to_owned()])?;
    }
    for (reason, Sheet { path, mut csv, rows }) in sheets {
        csv.flush().with_context(|| unwritable(&path))?;
        let record = json!({ "file": path.to_string_lossy(), "reason": reason.to_string(), "rows": rows });
        console.report(&[format!("{}: {}", path.display(), counted(rows, "reject"))], &[record])?;
    }
    Ok(Exit::Success)
}

fn unwritable(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

impl Sheet {
    fn create(folder: &Path, path: &Path) -> Result<Self> {
        std::fs::create_dir_all(folder)?;
        let mut file = File::create(path)?;
        // Without a byte order mark, Excel reads UTF-8 as the machine's own code page.
        file.write_all("\u{feff}".as_bytes())?;
        let mut csv = csv::Writer::from_writer(file);
        csv.write_record(HEADER.split(' '))?;
        Ok(Self { path: path.to_owned(), csv, rows: 0 })
    }

    fn push(&mut self, reject: &QueuedReject) -> Result<()> {
        let fields = serde_json::to_value(reject)?;
        let cells = HEADER.split(' ').map(|name| match &fields[name] {
            serde_json::Value::Null => String::new(),
            serde_json::Value::String(text) => as_text(text).into_owned(),
            record => as_text(&record.to_string()).into_owned(),
        });
        self.csv.write_record(cells)?;
        self.rows += 1;
        Ok(())
    }
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn as_text(cell: &str) -> Cow<'_, str> {
    let is_formula = cell.starts_with(['\t', '\r', '\n'])
        || cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{cell}").into() } else { cell.into() }
}
