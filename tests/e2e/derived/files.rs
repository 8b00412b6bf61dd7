//! The files of `derived/`, and the commands that read them.

use serde_json::json;

use crate::support::{Api, Project, Site};

#[test]
fn definitions_are_listed_in_order_and_refreshed_however_they_were_saved() {
    let project = Project::new();
    project.write("derived/z.SQL", "\u{feff}-- Every: 90s\r\nVALUES ('a;\r\nb');; -- done\r\n");
    project.write("derived/a.sql", "SELECT derived.column1 AS now FROM Derived.Z AS derived -- now()");
    for litter in [".a.sql", "._a.sql", "a.sql~", "#a.sql#", "a.sql.swp", "README.md"] {
        project.write(&format!("derived/{litter}"), b"\xff");
    }
    assert_eq!(project.creel("validate", 0).stdout, "derived/z.SQL: ok, every 1m 30s\nderived/a.sql: ok, after z\n");
    assert_eq!(project.creel("validate --json", 0).json()[1], json!({"derived": "a", "every": null, "reads": ["z"]}));
    project.creel("run", 2).complains("`creel refresh` refreshes");
    project.creel("refresh derived/a.sql", 0);
    assert_eq!(project.value("SELECT now FROM derived.a"), "a;\nb");

    project.write("derived/a.sql", "SELECT 1\nFROM derived.z WHER true = true");
    project.creel("validate", 0).complains("derived/a.sql:2: this may be a mistake");
}

#[test]
fn broken_files_are_all_told_and_stop_only_the_commands_that_refresh() {
    let site = Site::new();
    site.json("/items", r#"[{"id": 1}]"#);
    let project = Project::with_source(&Api::source(&site.url("/items"), "id = { json = '$.id' }"));
    project.write("derived/a.sql", "TABLE derived.b");
    project.write("derived/b.sql", "SELECT * FROM derived.a");
    project.write("derived/clock.sql", "SELECT 1,\nnow()");
    project.write("derived/twin.sql", "SELECT 1");
    project.write("derived/twin.SQL", "SELECT 2");
    project.write("derived/two.sql", "SELECT 1;\nSELECT 2");
    let has_case = std::fs::read_to_string(project.path("derived/twin.sql")).unwrap() == "SELECT 1";
    for command in ["validate", "refresh", "run", "schedule"] {
        let outcome = project.creel(command, 2);
        outcome.complains("a -> b -> a").complains("derived/clock.sql:2: `now`").complains("derived/two.sql:2:");
        assert_eq!(outcome.stderr.contains("names the same table"), has_case);
    }
    assert_eq!(site.requests(), [""; 0]);
    project.creel("fetch shop", 0);
    project.creel("load shop", 0).prints("creel refresh");
    assert!(!project.creel("load shop", 0).stdout.contains("creel refresh"));
    project.creel("reparse shop", 0).prints("creel refresh");
}
