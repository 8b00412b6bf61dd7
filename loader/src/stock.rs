//! What a source's tables hold, and whether they fit its file, read with no lock and no write.

use creel_shared::project::Source;
use creel_shared::reading::ParserVersion;

use crate::db::{Db, Result};
use crate::layout::Layout;
use crate::ledger::PUBLISHED;
use crate::schema::Fitted;
use crate::sql::literal;

pub struct Stock {
    pub table: String,
    /// One table that is locked or forbidden does not hide the others.
    pub counted: Result<Counted>,
}

pub struct Counted {
    pub rows: u64,
    /// Those that another parser version read.
    pub old_rows: u64,
    /// What stops a run until the source is reparsed.
    pub differences: Vec<String>,
}

impl Stock {
    /// Scans each table once. With no `version`, as when `mask_key` cannot be had, it only counts.
    pub async fn take(db: &mut Db, source: &Source, version: Option<&ParserVersion>) -> Result<Vec<Self>> {
        let published = format!("SELECT FROM creel.runs WHERE source = {} AND {PUBLISHED}", literal(&source.name));
        let is_blank = !db.exists(&published).await?;
        let is_old = version.map_or("false".to_owned(), |version| format!("parser_version <> {}", literal(version)));
        // Without an old run there is no old row, and an index alone may give the count.
        let has_old_runs = db.exists(&format!("{published} AND {is_old}")).await?;
        let mut tables = Vec::new();
        for layout in Layout::all(source) {
            let counted = async {
                let fitted = Fitted::inspect(db, layout, is_blank).await?;
                let old = match (&fitted.current, version) {
                    (Some(table), Some(version))
                        if has_old_runs && table.type_of("_parser_version") == Some("text") =>
                    {
                        format!("count(*) FILTER (WHERE _parser_version <> {})", literal(version))
                    }
                    _ => "0::bigint".to_owned(),
                };
                let [rows, old_rows] = match fitted.current {
                    Some(_) => db.counts(format!("SELECT count(*), {old} FROM {}", layout.live().current)).await?,
                    None => [0, 0],
                };
                let is_free_to_change = version.is_none() || (is_blank && rows == 0);
                Ok(Counted {
                    rows,
                    old_rows,
                    differences: if is_free_to_change { Vec::new() } else { fitted.differences },
                })
            };
            tables.push(Self { table: layout.table.name.to_string(), counted: counted.await });
        }
        Ok(tables)
    }
}
