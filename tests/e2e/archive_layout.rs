//! The archive as other tools see it, and `fetch` and `load` as its two sides.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use crate::support::{Project, Shop, eventually};

/// Each file of the default store, by its key.
fn stored(project: &Project) -> BTreeMap<String, Vec<u8>> {
    fn collect(root: &Path, folder: &Path, files: &mut BTreeMap<String, Vec<u8>>) {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                collect(root, &path, files);
            } else {
                files.insert(path.strip_prefix(root).unwrap().display().to_string(), std::fs::read(path).unwrap());
            }
        }
    }
    let (root, mut files) = (project.path(".creel/raw"), BTreeMap::new());
    collect(&root, &root, &mut files);
    files
}

fn bodies(project: &Project) -> Vec<String> {
    stored(project).into_keys().filter(|key| !key.starts_with("shop/runs/")).collect()
}

fn unpack(bytes: &[u8]) -> String {
    String::from_utf8(zstd::decode_all(bytes).unwrap()).unwrap()
}

#[test]
fn a_body_is_named_by_its_fetch_time_and_the_hash_of_its_bytes() {
    let Shop { site, project } = &Shop::new(&[("a", "1"), ("b", "2")]);
    site.reply("/p/b", 500, "text/plain", "errors are kept too");
    project.creel("run", 1);
    let files = stored(project);
    let named =
        "SELECT raw_key, to_char(fetched_at, 'YYYY/MM/DD/HH24MISS'), content_hash FROM creel.fetches ORDER BY url";
    let mut texts = Vec::new();
    for row in project.rows(named) {
        let [key, time, hash] = row.split('|').collect::<Vec<_>>().try_into().unwrap();
        assert_eq!(key, format!("shop/{time}-{hash}.zst"));
        texts.push(unpack(&files[key]));
        assert_eq!(blake3::hash(texts.last().unwrap().as_bytes()).to_string(), hash);
    }
    let product = r#"<h1>Item a</h1><p class="sku">a</p><p class="price">1</p>"#;
    assert_eq!(texts, [&Shop::links(&["a", "b"]), product, "errors are kept too"]);
    assert_eq!(bodies(project).len(), 4, "those three, and the answer for robots.txt");
}

#[test]
fn a_manifest_has_a_versioned_line_for_each_response_and_no_cookie() {
    let Shop { site, project } = &Shop::new(&[("a", "1")]);
    site.add_header("set-cookie", "session=hunter2");
    site.add_header("x-served-by", "edge-7");
    project.creel("run", 0);
    let (files, folder) = (stored(project), format!("shop/runs/{}", project.last_run("id")));
    let end: Value = serde_json::from_slice(&files[&format!("{folder}/end.json")]).unwrap();
    assert_eq!(format!("{} {} {}", end["format"], end["command"], end["ending"]), r#"1 "run" "finished""#);

    let segments = 1..=end["segments"].as_u64().unwrap();
    let manifest: String = segments.map(|number| unpack(&files[&format!("{folder}/{number:06}.jsonl.zst")])).collect();
    assert!(!manifest.contains("cookie") && !manifest.contains("hunter2"), "{manifest}");
    let lines: Vec<Value> = manifest.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let [robots, listing, product] = &lines[..] else { panic!("{manifest}") };
    assert_eq!((&robots["via"], &robots["page"]), (&"robots".into(), &Value::Null));
    assert_eq!((&listing["page"], &listing["parent"]), (&"listing".into(), &Value::Null));
    assert_eq!((&product["format"], &product["page"]), (&1.into(), &"product".into()));
    assert_eq!(product["request"]["url"], site.url("/p/a"));
    assert_eq!(product["parent"], site.url("/"));
    let response = &product["outcome"]["response"];
    assert_eq!(response["status"], 200);
    assert_eq!(response["raw_key"], project.value("SELECT _raw_key FROM shop.products"));
    assert!(response["headers"].to_string().contains(r#"["x-served-by","edge-7"]"#), "{response}");
}

#[test]
fn a_later_run_stores_only_the_bodies_that_changed_and_alters_no_object() {
    let shop = Shop::new(&[("a", "1"), ("b", "2")]);
    let project = &shop.project;
    project.creel("run", 0);
    let (files, first_bodies) = (stored(project), bodies(project));
    // A key holds the second of its fetch, so within that second a second copy would take the same name.
    let is_later = "SELECT date_trunc('second', clock_timestamp()) > max(fetched_at) FROM creel.fetches";
    eventually("the second has passed", || project.value(is_later) == "t");
    project.creel("run", 0);
    assert_eq!(bodies(project), first_bodies);

    shop.stock(&[("a", "1"), ("b", "3")]);
    project.creel("run", 0);
    assert_eq!(bodies(project).len(), first_bodies.len() + 1);
    let now = stored(project);
    assert!(files.iter().all(|(key, bytes)| now[key] == *bytes));
}

#[test]
fn fetch_publishes_nothing_and_load_sends_no_request_and_loads_once() {
    let shop = Shop::new(&[("a", "1"), ("b", "2")]);
    let Shop { site, project } = &shop;
    project.creel("fetch shop", 0).prints("Next: creel load shop");
    shop.stock(&[("a", "1"), ("b", "3")]);
    project.creel("fetch shop", 0);
    assert_eq!(project.rows("SELECT status, rows_inserted FROM creel.runs"), ["fetched|0", "fetched|0"]);
    assert_eq!(project.value("SELECT to_regclass('shop.products')"), "NULL");

    let requests = site.requests();
    project.creel("load shop", 0);
    assert_eq!(shop.prices(), ["a|1", "b|3"]);
    let ledger = || project.rows("SELECT command, status, rows_inserted, rows_updated FROM creel.runs ORDER BY id");
    let state = || (ledger(), project.rows("SELECT xmin, * FROM shop.products ORDER BY sku"));
    assert_eq!(ledger(), ["fetch|succeeded|2|0", "fetch|succeeded|0|1"]);

    let before = state();
    project.creel("load shop", 0).prints("no run is waiting");
    assert_eq!(state(), before);
    assert_eq!(project.value("SELECT count(*) FROM creel.fetches"), "6");
    assert_eq!(site.requests(), requests);
}

#[test]
fn a_run_from_a_newer_creel_is_refused_and_not_taken_for_damage() {
    for file in ["000001.jsonl.zst", "end.json"] {
        let shop = Shop::new(&[("a", "1")]);
        let project = &shop.project;
        project.creel("fetch shop", 0);
        let key = format!("shop/runs/{}/{file}", project.last_run("id"));
        let (path, original) = (format!(".creel/raw/{key}"), stored(project).remove(&key).unwrap());
        let newer = |text: &str| text.replace(r#""format":1"#, r#""format":2"#).into_bytes();
        match file {
            "end.json" => project.write(&path, newer(str::from_utf8(&original).unwrap())),
            _ => project.write(&path, zstd::encode_all(&newer(&unpack(&original))[..], 0).unwrap()),
        }
        for command in ["load shop", "reparse shop"] {
            project.creel(command, 1).complains(&format!("{key} was written in archive format 2 by a newer creel"));
        }
        assert_eq!(shop.prices(), [""; 0]);

        project.write(&path, original);
        project.creel("load shop", 0);
        assert_eq!(shop.prices(), ["a|1"]);
    }
}

#[test]
fn a_database_from_a_newer_creel_is_refused_before_any_request() {
    let Shop { site, project } = &Shop::new(&[("a", "1")]);
    project.creel("run", 0);
    project.rows(
        "INSERT INTO creel.migrations (version, description, success, checksum, execution_time)
         VALUES (9999, 'later', true, '', 0)",
    );
    let requests = site.requests();
    project.creel("run", 1).complains("a newer creel has upgraded it; upgrade creel");
    assert_eq!(site.requests(), requests);
    assert_eq!(project.value("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"), "0");
}
