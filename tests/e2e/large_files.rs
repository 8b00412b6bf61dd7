//! Bodies that do not fit in memory, and files with too many records to hold.

use std::fmt::Write;

use crate::support::{Outcome, Project, Site};

const PAST_MAX_BODY: usize = 65 << 20;
const PAST_MEMORY: usize = 5 << 20;
const TOTALS: &str = "SELECT count(*), sum(id), sum(amount) FROM shop.items";

/// Records 1 to `count`, each with twice its id as its amount, padded to `size` in all by a column that is not read.
fn csv(count: usize, size: usize) -> String {
    let (mut file, padding) = ("id,amount,padding\n".to_owned(), "x".repeat(size / count));
    (1..=count).for_each(|id| writeln!(file, "{id},{},{padding}", 2 * id).unwrap());
    file
}

fn serving(content_type: &str, body: &str) -> (Site, Project) {
    let site = Site::new();
    site.reply("/export", 200, content_type, body);
    let project = Project::with_source(&format!(
        "[fetch]\nrate = 'unlimited'\nretries = 0\n[pages.file]\nstart = ['{}']\n\
         [tables.items]\npage = 'file'\nkey = ['id']\n[tables.items.columns]\n\
         id = {{ field = 'id', type = 'integer' }}\namount = {{ field = 'amount', type = 'integer' }}\n",
        site.url("/export")
    ));
    (site, project)
}

#[test]
fn a_csv_past_the_usual_max_body_loads_whole_and_rebuilds() {
    let (_site, mut project) = serving("text/csv", &csv(1000, PAST_MAX_BODY));
    project.creel("run", 0).prints("1000 inserted");
    assert_eq!(project.value(TOTALS), "1000|500500|1001000");
    project.lose_database();
    project.creel("reparse shop", 0);
    assert_eq!(project.value(TOTALS), "1000|500500|1001000");
}

#[test]
fn a_page_past_the_usual_max_body_fails_and_a_declared_one_holds_for_a_csv_too() {
    let (site, project) = serving("text/html", &"x".repeat(PAST_MAX_BODY));
    project.creel("run", 1).prints("the body is larger than 64MiB");
    site.reply("/export", 200, "text/csv", csv(10, 2000));
    project.edit("retries = 0", "max_body = '1KiB'");
    project.creel("run", 1).prints("the body is larger than 1KiB");
}

#[test]
fn streamed_records_keep_their_order_and_their_rejects() {
    let (_site, project) = serving("text/csv", &(csv(30_000, 0) + "1,7,\n30001,none,\n"));
    project.creel("run", 0).prints("30002 rows read: 30000 inserted, 1 duplicate, 1 rejected");
    assert_eq!(project.value("SELECT amount FROM shop.items WHERE id = 1"), "7");
    assert_eq!(project.value("SELECT reason, raw_value FROM creel.rejects"), "BAD_NUMBER|none");
    project.creel("fetch shop", 0);
    project.creel("load shop", 0).prints("30000 unchanged");
}

#[test]
fn a_large_body_is_stored_once_reused_printed_and_exported_exactly() {
    let file = csv(100, PAST_MEMORY);
    let (site, project) = serving("text/csv", &file);
    project.creel("run", 0);
    site.use_etags();
    project.creel("run", 0).prints("100 unchanged");
    project.creel("run", 0).prints("100 unchanged");
    assert_eq!(project.rows("SELECT status FROM creel.fetches ORDER BY run_id"), ["200", "200", "304"]);
    let key = project.value("SELECT DISTINCT raw_key FROM creel.fetches");
    assert!(key.contains(blake3::hash(file.as_bytes()).to_hex().as_str()));
    assert!(project.creel(&format!("raw cat shop {key}"), 0).stdout == file);

    let run = project.value("SELECT min(id) FROM creel.runs");
    project.creel(&format!("raw export shop --run {run} -o shop.warc"), 0);
    let copy = Project::with_source(&std::fs::read_to_string(project.path("sources/shop.toml")).unwrap());
    copy.creel(&format!("raw import shop {}", project.path("shop.warc").display()), 0);
    copy.creel("load shop", 0);
    assert_eq!(copy.value(TOTALS), "100|5050|10100");
}

#[test]
fn a_large_body_that_was_cut_in_the_archive_is_a_loss_and_never_fewer_rows() {
    let (_site, project) = serving("text/csv", &csv(100, PAST_MEMORY));
    project.creel("run", 0);
    project.creel("raw verify shop", 0);
    let object = project.path(&format!(".creel/raw/{}", project.value("SELECT raw_key FROM creel.fetches")));
    let packed = std::fs::read(&object).unwrap();
    std::fs::write(&object, &packed[..packed.len() - 9]).unwrap();
    project.creel("raw verify shop", 1).prints("is damaged");
    project.creel("reparse shop", 1).complains("is damaged");
    assert_eq!(project.value(TOTALS), "100|5050|10100");
}

#[test]
fn a_temporary_folder_that_takes_no_file_fails_the_page_by_name() {
    let (_site, project) = serving("text/csv", &csv(100, PAST_MEMORY));
    let run = Outcome::of(project.command(&["run"]).env("TMPDIR", project.path("none")), 1);
    run.prints("cannot keep a large body in").prints("set TMPDIR");
    assert_eq!(project.value("SELECT count(*) FROM shop.items"), "0");
}
