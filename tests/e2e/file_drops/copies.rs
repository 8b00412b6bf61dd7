//! Files that come again under another name.

use super::{ITEMS, assert_rebuilds, csv, deliver, dropping, gzip, in_drop};

#[test]
fn a_rotated_file_counts_once_however_its_new_name_sorts() {
    for load in ["append", "by_page"] {
        let project = in_drop(&format!("load = '{load}'"));
        deliver(&project, "current.csv", "a,1");
        for (name, records) in [("archive", "b,2"), ("old", "c,3")] {
            std::fs::rename(project.path("drop/current.csv"), project.path(&format!("drop/{name}.csv"))).unwrap();
            deliver(&project, "current.csv", records);
        }
        assert_eq!(project.rows(ITEMS), ["a|1", "b|2", "c|3"], "{load}");
    }
}

#[test]
fn packing_an_old_file_brings_back_no_value_and_removes_no_row() {
    for (table, rows) in [("key = 'id'", &["a|2"][..]), ("load = 'partition'\npartition_by = 'id'", &["a|1", "a|2"])] {
        let mut project = in_drop(table);
        project.write("drop/1.csv", csv("a,1"));
        deliver(&project, "2.csv", "a,2");
        std::fs::remove_file(project.path("drop/1.csv")).unwrap();
        project.write("drop/1.csv.gz", gzip(csv("a,1")));
        project.creel("run", 0).prints("1 duplicate");
        assert_eq!(project.rows(ITEMS), rows);
        assert_rebuilds(&mut project);
    }
}

#[test]
fn a_window_s_partition_has_a_copy_s_rows_once() {
    let project = dropping("file:drop/${start:%m%d}*", "", "load = 'partition'\npartition_by = ['day']");
    project.edit("id = {", "day = { meta = 'window_start', type = 'date' }\nid = {");
    project.edit("[pages.file]", "incremental = { start = '2024-03-01', step = '1d' }\n[pages.file]");
    let rows_after = |name: &str, records| {
        project.write(&format!("drop/0301{name}.csv"), csv(records));
        project.creel("run --start 2024-03-01 --end 2024-03-02 --refetch", 0);
        project.rows(ITEMS)
    };
    assert_eq!(rows_after("", "a,1"), ["a|1"]);
    assert_eq!(rows_after(" (1)", "a,1"), ["a|1"]);
    std::fs::remove_file(project.path("drop/0301.csv")).unwrap();
    assert_eq!(rows_after(" (2)", "a,1"), ["a|1"]);
    assert_eq!(rows_after("", "a,2"), ["a|2"]);
}
