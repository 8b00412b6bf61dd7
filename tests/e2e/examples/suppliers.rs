//! The project in `examples/suppliers/`, edited as `docs/patterns.md` says.

use std::path::Path;

use crate::support::Project;

const REPORT: &str = "SELECT * FROM derived.spend_by_year ORDER BY 1, 2, 3";
const QUEUE: &str = "SELECT * FROM derived.unmatched_codes ORDER BY 1, 2";
const CANDIDATES: &str = "SELECT * FROM derived.duplicate_candidates ORDER BY 1, 2";
const OVERLAPS: &str = "SELECT * FROM derived.mapping_overlaps ORDER BY 1, 2, 3, 4";
const KEYS: &str = "SELECT number, supplier_key FROM derived.facts ORDER BY 1";
const MAPPING: &str = "curated/mapping.csv";

const FIRST_REPORT: [&str; 8] = [
    "2024|1|1|1|1000.00",
    "2024|2|1|1|400.00",
    "2025|1|2|2|2600.00",
    "2025|3|2|1|730.00",
    "2025|NULL|2|2|1420.00",
    "2026|3|2|1|945.00",
    "2026|4|2|1|315.00",
    "2026|NULL|2|2|342.50",
];

fn copy(project: &Project, relative: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/suppliers").join(relative);
    if path.is_dir() {
        for entry in path.read_dir().unwrap() {
            copy(project, &format!("{relative}/{}", entry.unwrap().file_name().display()));
        }
    } else {
        project.write(relative, std::fs::read(path).unwrap());
    }
}

fn after_the_first_run() -> Project {
    let project = Project::new();
    for folder in ["sources", "derived", "curated", "drop"] {
        copy(&project, folder);
    }
    project.creel("run", 0);
    project
}

fn append(project: &Project, file: &str, line: &str) {
    project.write(file, std::fs::read_to_string(project.path(file)).unwrap() + line + "\n");
}

/// Runs the project, and gives `name|deleted|inserted` for each table that changed. All must be incremental.
#[track_caller]
fn run(project: &Project) -> Vec<String> {
    let last = project.value("SELECT max(id) FROM creel.refreshes");
    project.creel("run", 0);
    let new = format!("FROM creel.refreshes WHERE id > {last}");
    let modes = project.rows(&format!("SELECT mode, reason, error, count(DISTINCT name) {new} GROUP BY 1, 2, 3"));
    assert_eq!(modes, ["incremental|NULL|NULL|8"]);
    let written = project.rows(&format!(
        "SELECT name, rows_deleted, rows_inserted {new} AND rows_deleted + rows_inserted > 0 ORDER BY name"
    ));
    project.creel("refresh --verify", 0);
    written
}

#[test]
fn codes_of_two_systems_get_the_key_of_their_date() {
    let project = after_the_first_run();
    assert_eq!(
        project.rows(KEYS),
        ["501|1", "502|NULL", "503|NULL", "504|NULL", "505|NULL", "E-1|1", "E-2|2", "E-3|3", "E-4|1", "E-5|4", "E-6|3"]
    );
    assert_eq!(project.rows(REPORT), FIRST_REPORT);
    assert_eq!(
        project.rows(QUEUE),
        [
            "depot|23|Quorvane Tooling|2|1450.00|2025-05-19",
            "depot|31|TESSOMAR INKS|1|150.00|2025-11-07",
            "depot|44|NULL|1|80.00|2026-01-21",
        ]
    );
    assert_eq!(
        project.rows(CANDIDATES),
        ["depot|23|Quorvane Tooling|3|Quorvane Tools Ltd|tax id", "depot|31|TESSOMAR INKS|4|Tessomar Inks Ltd|name"]
    );
    assert_eq!(project.rows(OVERLAPS), [""; 0]);
}

#[test]
fn one_mapping_row_settles_a_candidate_and_regroups_past_facts() {
    let project = after_the_first_run();
    append(&project, MAPPING, "depot,23,3,2020-01-01,,Same tax id");
    assert_eq!(
        run(&project),
        ["duplicate_candidates|1|0", "facts|2|2", "spend|2|2", "spend_by_year|4|4", "unmatched_codes|1|0"]
    );
    assert_eq!(
        project.rows(REPORT),
        [
            "2024|1|1|1|1000.00",
            "2024|2|1|1|400.00",
            "2025|1|2|2|2600.00",
            "2025|3|2|2|1990.00",
            "2025|NULL|2|1|160.00",
            "2026|3|2|2|1207.50",
            "2026|4|2|1|315.00",
            "2026|NULL|2|1|80.00",
        ]
    );
    assert_eq!(project.rows(CANDIDATES), ["depot|31|TESSOMAR INKS|4|Tessomar Inks Ltd|name"]);

    append(&project, MAPPING, "depot,31,5,2020-01-01,,Another company of that name");
    run(&project);
    assert_eq!(project.rows(CANDIDATES), [""; 0]);
    assert_eq!(project.rows(QUEUE), ["depot|44|NULL|1|80.00|2026-01-21"]);
    assert_eq!(project.value("SELECT * FROM derived.spend_by_year WHERE supplier_key = 5"), "2025|5|2|1|160.00");
}

#[test]
fn a_new_version_of_the_metric_leaves_earlier_years_alone() {
    let project = after_the_first_run();
    append(&project, "curated/spend_rules.csv", "3,2026-01-01,yes,yes,Duty counts too");
    assert_eq!(run(&project), ["spend|4|4", "spend_by_year|3|3"]);
    let report = project.rows(REPORT);
    assert_eq!(report[..5], FIRST_REPORT[..5]);
    assert_eq!(report[5..], ["2026|3|3|1|963.00", "2026|4|3|1|321.00", "2026|NULL|3|2|347.50"]);
}

#[test]
fn late_invoices_take_the_key_and_the_rule_of_their_date() {
    let project = after_the_first_run();
    project.write(
        "drop/erp/invoices_late.csv",
        "Invoice,Vendor,Date,Goods,Freight,Duty\nE-7,V200,2024-07-01,60.00,9.00,1.00\nE-8,V100,2019-12-31,5.00,0,0\n",
    );
    append(&project, "drop/depot/creditors.csv", "44;Brindlewick Paper Inc.;");
    run(&project);
    assert_eq!(project.rows(REPORT)[..3], ["2019|NULL|NULL|1|NULL", "2024|1|1|1|1000.00", "2024|2|1|2|460.00"]);
    assert_eq!(
        project.rows(QUEUE)[2..],
        ["depot|44|Brindlewick Paper Inc.|1|80.00|2026-01-21", "erp|V100|Brindlewick Paper Ltd|1|5.00|2019-12-31"]
    );
    assert_eq!(
        project.rows("SELECT DISTINCT supplier_key, same FROM derived.duplicate_candidates WHERE code = '44'"),
        ["1|name"]
    );
}

#[test]
fn overlapping_ranges_are_listed_and_double_no_fact() {
    let project = after_the_first_run();
    append(&project, MAPPING, "erp,V100,6,2025-06-01,,Sold");
    append(&project, MAPPING, "depot,17,7,2020-01-01,2026-01-01,A slip");
    run(&project);
    assert_eq!(project.rows(OVERLAPS), ["depot|17|1|7|2020-01-01|2026-01-01", "erp|V100|1|6|2025-06-01|NULL"]);
    assert_eq!(
        project.rows(KEYS),
        ["501|1", "502|NULL", "503|NULL", "504|NULL", "505|NULL", "E-1|1", "E-2|2", "E-3|3", "E-4|6", "E-5|4", "E-6|3"]
    );

    let mended = std::fs::read_to_string(project.path(MAPPING))
        .unwrap()
        .replace("erp,V100,1,2020-01-01,,", "erp,V100,1,2020-01-01,2025-06-01,")
        .replace("depot,17,7,2020-01-01,2026-01-01,A slip\n", "");
    project.write(MAPPING, mended);
    assert_eq!(run(&project), ["mapping_overlaps|2|0"]);
}
