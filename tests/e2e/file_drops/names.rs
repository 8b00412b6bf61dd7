//! Patterns, and the URLs that files get.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::{ITEMS, csv, dropping};
use crate::support::Project;

const URLS: &str = r#"SELECT _url FROM shop.items ORDER BY _url COLLATE "C""#;

#[test]
fn odd_names_are_safe_and_a_moved_project_has_no_new_file() {
    let mut project = dropping("file:./${var:folder}/**/*.csv", "", "load = 'append'");
    project.edit("[pages.file]", "vars.folder = 'my drop'\n[pages.file]");
    let names = ["a #1?.csv", "a%20.csv", "deep/er/b.CSV", ".c.csv", "~$d.csv", "e.csv.part", ".git/f.csv"];
    (0..).zip(names).for_each(|(id, name)| project.write(&format!("my drop/{name}"), csv(&format!("{id},1"))));
    std::fs::write(project.path("my drop").join(OsStr::from_bytes(b"\xb1\x1b.csv")), csv("x,1")).unwrap();
    std::os::unix::fs::symlink(".", project.path("my drop/loop")).unwrap();
    project.creel("validate", 0);
    project.creel("run", 0);
    let urls =
        ["%B1%1B.csv", "a%20%231%3F.csv", "a%2520.csv", "deep/er/b.CSV"].map(|it| format!("file:my%20drop/{it}"));
    assert_eq!(project.rows(URLS), urls);

    let mut moved = Project::new();
    moved.database = project.database.clone();
    assert!(
        std::process::Command::new("cp")
            .arg("-a")
            .args([project.path("."), moved.path("")])
            .status()
            .unwrap()
            .success()
    );
    moved.creel("run", 0).prints("no new file");
    moved.creel("raw ls shop", 0).prints(&urls[1]);
    assert_eq!(moved.creel(&format!("raw cat shop {}", urls[2]), 0).stdout, csv("1,1"));
    moved.creel("raw export shop -o all.warc", 0);
    moved.creel("raw verify shop", 0);
    project.lose_database();
    project.creel("run", 0).prints("no new file");
    assert_eq!(project.rows(URLS), urls);
}

#[test]
fn a_pattern_may_be_absolute_or_lead_out_of_the_project() {
    let outside = tempfile::tempdir().unwrap();
    let (path, name) = (outside.path().display(), outside.path().file_name().unwrap().to_string_lossy());
    std::fs::write(outside.path().join("a.csv"), csv("a,1")).unwrap();
    for (pattern, url) in [
        (format!("file:{path}/*.csv"), format!("file://{path}/a.csv")),
        (format!("file://{path}/a.csv"), format!("file://{path}/a.csv")),
        (format!("file:../{name}/?.csv"), format!("file:../{name}/a.csv")),
    ] {
        let project = dropping(&pattern, "", "key = 'id'");
        project.creel("run", 0);
        assert_eq!(project.rows(URLS), [url]);
    }
}

#[test]
fn two_kinds_may_read_one_file() {
    let project = dropping("file:drop/*.csv", "", "load = 'by_page'");
    let other = "[pages.again]\nstart = 'file:drop/a.csv'\n[tables.ids]\npage = 'again'\nkey = 'id'\nload = 'snapshot'";
    project.edit("[pages.file]", &format!("{other}\ncolumns.id.field = 'id'\n[pages.file]"));
    super::deliver(&project, "a.csv", "a,1 b,2");
    super::deliver(&project, "a.csv", "a,1");
    assert_eq!((project.rows(ITEMS), project.last_run("rows_deleted")), (vec!["a|1".into()], "2".into()));
    assert_eq!(project.value("SELECT count(*) FROM shop.items_history, shop.ids_history"), "4");
}

#[test]
fn a_pattern_or_trailer_that_cannot_work_is_refused() {
    for (pattern, page, why) in [
        ("file:drop/", "", "must end in a file's name"),
        ("file://drop/*.csv", "", "write file:drop/*.csv"),
        ("file:drop/**.csv", "", "`**` stands alone"),
        ("file:${env:DIR}/*.csv", "", "stored and logged"),
        ("file:${start:%F}.csv", "", "[incremental]"),
        ("s3://key:secret@lake/*.csv", "", "only the bucket"),
        ("file:*.xlsx", "format = 'xlsx'\ntrailer.regex = 'END'", "this is for csv and jsonl"),
        ("file:*.csv", "trailer = {}", "`regex` is missing"),
    ] {
        let refused = dropping(pattern, page, "key = 'id'").creel("validate", 2);
        assert!(!refused.complains(why).stderr.contains("key:secret"), "{}", refused.stderr);
    }
}
