//! The statements that make a table's relations, live or as a draft.

use crate::layout::{Layout, Relations};
use crate::sql::{Columns, Ident};

/// Only the key is NOT NULL: a column that is added later has no value in older rows.
pub(crate) fn create_current(layout: &Layout, Relations { current, .. }: &Relations) -> String {
    let primary_key = if layout.is_keyed() { format!(", PRIMARY KEY ({})", layout.key()) } else { String::new() };
    format!("CREATE TABLE {current} ({}{primary_key})", layout.definitions(&layout.stored()))
}

pub(crate) fn create_state(layout: &Layout, Relations { past, since, homes, .. }: &Relations) -> Vec<String> {
    let (key, home_key) = (layout.key(), layout.home_key());
    let mut statements = vec![
        format!(
            "CREATE TABLE {past} ({}, _valid_from timestamptz, _valid_to timestamptz, _creel_from text, _creel_to text)",
            layout.definitions(&layout.stored())
        ),
        format!(
            "CREATE TABLE {homes} ({}, _creel_page text, _creel_from text, _creel_to text)",
            layout.definitions(&home_key)
        ),
    ];
    if layout.is_keyed() {
        statements.extend([
            format!("CREATE INDEX ON {past} ({key})"),
            format!("CREATE INDEX ON {homes} ({key}) WHERE _creel_to IS NULL"),
            format!(
                "CREATE TABLE {since} ({}, _valid_from timestamptz, _creel_from text, PRIMARY KEY ({key}))",
                layout.definitions(&key)
            ),
        ]);
    }
    statements
}

/// The index that keeps a run's cost in step with the run and not with the table.
pub(crate) fn create_scope_index(relations: &Relations, scope: &[String]) -> Option<String> {
    let Relations { current, scope_index, .. } = relations;
    let scope: Columns = scope.iter().map(String::as_str).collect();
    (!scope.is_empty())
        .then(|| format!("CREATE INDEX {scope_index} ON {current} ((hash_record_extended(ROW({scope}), 0)))"))
}

/// Every version, open and closed, with `columns` in the order given.
pub(super) fn create_history_view(layout: &Layout, columns: &[&str]) -> String {
    let live = layout.live();
    let columns: Columns = columns.iter().copied().collect();
    let open = columns.map(", ", |column| match column {
        Ident("_valid_to") => "NULL::timestamptz AS _valid_to".to_owned(),
        column => column.to_string(),
    });
    let versions = layout.open_versions(&live, &layout.stored());
    format!(
        "CREATE OR REPLACE VIEW {} AS SELECT {open} FROM {versions} o UNION ALL SELECT {columns} FROM {}",
        layout.history_view(),
        live.past,
    )
}
