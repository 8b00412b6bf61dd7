//! Sample WARC files from other tools, with a gzip body, a chunked one, a revisit, and no response at all.

use crate::support::{Outcome, Project};

const SOURCE: &str = r#"
[pages.home]
start = ["http://example.com/"]

[tables.titles]
page = "home"
key = ["title"]

[tables.titles.columns]
title = { css = "title" }
"#;

fn import(project: &Project, name: &str) -> Outcome {
    let file = std::path::absolute(super::path(&format!("feeds-and-tables/warc/{name}"))).unwrap();
    Outcome::of(project.command(&["raw", "import", "shop"]).arg(file), 0)
}

#[test]
fn a_gzip_body_and_its_revisit_are_two_runs_with_one_body() {
    for [first, second] in [["example.warc", "example.warc.gz"], ["example.warc.gz", "example.warc"]] {
        let project = Project::with_source(SOURCE);
        import(&project, first).prints("2 responses as 2 runs").prints("2 warcinfo");
        import(&project, second).prints("nothing new");
        project.creel("load shop", 0);
        let runs = project.rows("SELECT id, rows_inserted, rows_unchanged FROM creel.runs ORDER BY id");
        assert_eq!(runs, ["20170306-040206-01|1|0", "20170306-040348-01|0|1"]);
        assert_eq!(project.value("SELECT title FROM shop.titles"), "Example Domain");
        project.creel("raw verify shop", 0).prints("1 body");
    }
}

#[test]
fn a_chunked_body_loses_its_chunk_sizes() {
    let project = Project::with_source(SOURCE);
    import(&project, "example-iana.org-chunked.warc").prints("1 response as 1 run");
    let body = project.creel("raw cat shop http://www.iana.org/", 0).stdout;
    assert!(body.starts_with("<!doctype html>") && body.len() == 0x1c37, "{body}");
    project.creel("load shop", 0);
    assert_eq!(project.value("SELECT title FROM shop.titles"), "Internet Assigned Numbers Authority");
}

#[test]
fn a_file_with_only_a_resource_makes_no_run() {
    let project = Project::with_source(SOURCE);
    import(&project, "example-resource.warc.gz").prints("nothing to import").prints("1 resource, 2 warcinfo");
    assert_eq!(project.value("SELECT count(*) FROM creel.runs"), "0");
}
