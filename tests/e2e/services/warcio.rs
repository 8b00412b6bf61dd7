//! warcio, an independent WARC library, reads our export and checks its digests.

use std::process::Command;

use axum::response::Redirect;
use axum::routing::get;

use crate::support::{Outcome, Project, Shop};

fn warcio(project: &Project, arguments: &[&str]) -> Outcome {
    assert!(Command::new("warcio").arg("--version").output().is_ok(), "no warcio; run `just test-services`");
    Outcome::of(Command::new("warcio").current_dir(project.path("")).args(arguments), 0)
}

#[test]
fn warcio_checks_every_record_and_reads_the_same_bodies() {
    let Shop { project, site } = Shop::new(&[("a", "1"), ("b", "2")]);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let (moved, to) = (format!("http://{}/", listener.local_addr().unwrap()), Redirect::permanent(&site.url("/")));
    runtime.spawn(axum::serve(listener, axum::Router::new().route("/", get(async move || to))).into_future());
    project.edit(&site.url("/"), &moved);
    project.edit("retries = 0", "retries = 0\nrobots = false\nmax_body = \"1KiB\"");
    site.html("/p/b", &"too long ".repeat(200));
    project.creel("run", 1);

    for file in ["out.warc", "out.warc.gz"] {
        project.creel(&format!("raw export shop {file}"), 0).prints("2 responses and 1 failure");
        let index = warcio(&project, &["index", "-f", "offset,warc-type,warc-target-uri,http:status", file]).json();
        let text = |record: &serde_json::Value, field: &str| record[field].as_str().unwrap_or_default().to_owned();
        let mut kinds: Vec<_> = index.iter().map(|r| text(r, "warc-type") + &text(r, "http:status")).collect();
        kinds.sort();
        assert_eq!(kinds.join(" "), "metadata request request request response200 response200 response308 warcinfo");
        assert_eq!(warcio(&project, &["check", "-v", file]).stdout.matches("digest pass").count(), index.len());
        for record in index.iter().filter(|record| record["http:status"] == "200") {
            let theirs = warcio(&project, &["extract", "--payload", file, &text(record, "offset")]).stdout;
            assert_eq!(theirs, project.creel(&format!("raw cat shop {}", text(record, "warc-target-uri")), 0).stdout);
        }
    }
}
