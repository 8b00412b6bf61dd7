//! Files that are dropped in an S3 bucket.

use super::minio::Bucket;
use crate::file_drops::{ITEMS, csv, dropping, gzip};
use crate::support::Outcome;

#[test]
fn objects_arrive_once_and_a_correction_replaces_its_rows() {
    let bucket = Bucket::new();
    let mut project = dropping(&format!("s3://{}/in box/**/*.csv*", bucket.name), "", "load = 'by_page'");
    bucket.creel(&project, "run", 1).prints("no file matches");
    bucket.put("in box/a #1%.csv", csv("a,1"));
    bucket.put("in box/2024/b.csv.gz", gzip(csv("b,2")));
    bucket.put("in box/c.csv.part", csv("c,3"));
    bucket.put("in box/large.csv", csv("d,4") + &format!("{}\n", " ".repeat(1 << 20)).repeat(9) + "e,5\n");
    bucket.creel(&project, "run", 0).prints("4 inserted");
    let url = project.value("SELECT _url FROM shop.items WHERE id = 'a'");
    assert_eq!(url, format!("s3://{}/in%20box/a%20%231%25.csv", bucket.name));

    // Reading any of them would fail now.
    project.edit("[pages.file]", "fetch.max_body = '2B'\n[pages.file]");
    bucket.creel(&project, "run", 0).prints("no new file");
    project.edit("fetch.max_body = '2B'", "");
    bucket.put("in box/a #1%.csv", csv("a,7"));
    bucket.put("in box/b again.csv", csv("b,2"));
    bucket.creel(&project, "run", 0).prints("1 inserted, 1 duplicate; 1 removed");
    project.lose_database();
    bucket.creel(&project, "run", 0).prints("no new file");
    assert_eq!(project.rows(ITEMS), ["a|7", "b|2", "d|4", "e|5"]);
}

#[test]
fn a_bucket_that_cannot_be_listed_fails_even_with_allow_gone() {
    let bucket = Bucket::new();
    let project = dropping("s3://no-such-bucket/*.csv", "allow_gone = true", "key = 'id'");
    bucket.creel(&project, "run", 1).prints("there is no such bucket");
    project.edit("no-such-bucket", &bucket.name);
    let mut run = bucket.command(&project, "run");
    let refused = Outcome::of(run.env_remove("CREEL_STORE_URL").env("AWS_SECRET_ACCESS_KEY", "a-wrong-secret"), 1);
    assert!(!refused.prints("the secret key is wrong").stdout.contains("a-wrong-secret"));
}
