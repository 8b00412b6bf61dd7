//! A run into an empty table lists no changes, and a run with no repeated key looks for none. Neither shows.

use crate::support::{Feed, Project};

const COLUMNS: &str = "id = { json = '$[0]', type = 'decimal' }\nday = { json = '$[1]', type = 'integer' }";
const COUNTS: &str = "status, rows_read, rows_inserted, rows_updated, rows_unchanged, rows_duplicate, rows_rejected";

#[test]
fn an_empty_table_takes_a_run_as_one_with_a_row_does() {
    let by_day = "load = 'partition'\npartition_by = ['day']";
    for table in ["key = ['id']\norder_by = 'day'", "load = 'append'", by_day, &format!("{by_day}\nkey = ['id']")] {
        let [empty, other] = [false, true].map(|has_a_row| {
            let feed = Feed::new(table, COLUMNS);
            feed.run("[[0, 0]]", 0);
            if !has_a_row {
                feed.project.rows("DELETE FROM shop.items");
            }
            let runs = [
                r#"[[3, 1], [1.0, 2], [2, 1], [1, 1], [3, 1], [4, 1], [5, "x"]]"#,
                "[[1.00, 2], [2, 1], [1, 1], [3, 1], [4, 1]]",
            ];
            runs.map(|items| {
                feed.run(items, 0);
                let versions = "SELECT id, day, _status, _flags, _valid_to IS NULL, _valid_from = _fetched_at,
                                    _run_id = (SELECT max(id) FROM creel.runs)
                                FROM shop.items_history WHERE id > 0 ORDER BY 1, 2, 5, 7";
                (feed.project.last_run(COUNTS), feed.project.rows(versions))
            })
        });
        assert_eq!(empty, other, "{table}");
    }
}

#[test]
fn a_key_that_repeats_after_very_many_others_is_found() {
    let project = Project::with_source(
        "[pages.file]\nstart = 'file:items.csv'\n[tables.items]\npage = 'file'\nkey = ['id']\n\
         [tables.items.columns]\nid = { field = 'id', type = 'decimal' }\n",
    );
    let ids: String = (1..=100_100).rev().map(|id| format!("{id}\n")).collect();
    project.write("items.csv", format!("id\n{ids}100100.0\n1.00\n"));
    project.creel("run", 0).prints("100100 inserted, 2 duplicate");
    assert_eq!(project.value("SELECT min(id), max(id), count(*) FROM shop.items"), "1.00|100100.0|100100");
}
