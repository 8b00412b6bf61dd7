//! A masked value is in the raw body and nowhere else.

use crate::support::{Feed, Outcome};

const COLUMNS: &str = "id = { json = '$.id' }
email = { json = '$.email' }
card = { json = '$.card', type = 'integer' }
age = { json = '$.age', type = 'integer' }";
/// Every clear value has one of these in it.
const CLEAR: [&str; 2] = ["clear.example", "41112222"];

fn person(id: &str, email: &str, card: &str, age: &str) -> String {
    format!(r#"{{"id": "{id}", "email": "{email}@clear.example", "card": "41112222{card}", "age": "{age}"}}"#)
}

fn people(key: &str) -> Feed {
    let feed = Feed::new(&format!("key = '{key}'\nload = 'snapshot'"), COLUMNS);
    let top = "mask_key = '${env:MASK_KEY}'\n[gates]\nmax_rejected = '100%'\n[fetch]";
    feed.project.edit("[fetch]", top);
    feed
}

#[track_caller]
fn creel(feed: &Feed, key: &str, words: &str, exit: i32) -> Outcome {
    let mut command = feed.project.command(&words.split(' ').chain(["-vv"]).collect::<Vec<_>>());
    Outcome::of(command.env("MASK_KEY", key), exit)
}

/// Two runs, which leave a past version, a fixed reject and two pending ones.
fn fill(feed: &Feed) -> [Outcome; 2] {
    let stays = [person("b", "bob", "5678", "40"), person("d", "dan", "x9", "50"), person("e", "eve", "1111", "old")];
    let first = [person("a", "ann", "1234", "30"), person("c", "cy", "9999", "?")];
    let second = [person("a", "anne", "4321", "30"), person("c", "cy", "9999", "20")];
    [first, second].map(|changing| {
        feed.site.json("/", &format!("[{},{}]", changing.join(","), stays.join(",")));
        creel(feed, "first-mask-key", "run", 0)
    })
}

fn add_masks(feed: &Feed) {
    feed.project.edit("'$.email'", "'$.email', mask = 'hash'");
    feed.project.edit("'$.card'", "'$.card', mask = 'last4'");
}

#[track_caller]
fn assert_masked(place: &str, text: &str) {
    let line = text.lines().find(|line| CLEAR.iter().any(|clear| line.contains(clear)));
    assert_eq!(line, None, "{place} has a clear value");
}

#[track_caller]
fn assert_prints_masked(outcome: &Outcome) {
    assert_masked("stdout", &outcome.stdout);
    assert_masked("stderr", &outcome.stderr);
}

#[track_caller]
fn assert_stored_masked(feed: &Feed) {
    let project = &feed.project;
    let tables = "SELECT table_schema || '.' || table_name FROM information_schema.tables
                  WHERE table_schema IN ('creel', 'shop')";
    for table in project.rows(tables).into_iter().chain(["pg_stats".to_owned()]) {
        assert_masked(&table, &project.rows(&format!("SELECT t::text FROM {table} t")).join("\n"));
    }
    assert_prints_masked(&creel(feed, "first-mask-key", "rejects list --all", 0));
    creel(feed, "first-mask-key", "rejects export --all -o out", 0);
    let exported = std::fs::read_to_string(project.path("out/BAD_NUMBER.csv")).unwrap();
    assert!(exported.contains("old"));
    assert_masked("the export", &exported);
}

#[test]
fn a_masked_value_reaches_no_table_reject_or_log() {
    let feed = people("id");
    add_masks(&feed);
    fill(&feed).iter().for_each(assert_prints_masked);
    assert_stored_masked(&feed);
    assert_eq!(feed.items("right(card, 4)"), ["4321", "5678", "9999"]);
    assert_eq!(feed.project.value("SELECT count(DISTINCT email) FROM shop.items_history"), "4");
}

#[test]
fn adding_a_mask_stops_runs_until_a_reparse_has_left_nothing_clear() {
    for key in ["id", "email"] {
        let feed = people(key);
        fill(&feed);
        feed.project.rows("ANALYZE");
        feed.project.rows("CREATE VIEW shop.emails AS SELECT email FROM shop.items");
        add_masks(&feed);
        creel(&feed, "first-mask-key", "run", 2).complains("column email is now masked by hash");
        for flags in ["--dry-run", "--dry-run --json"] {
            assert_prints_masked(
                creel(&feed, "first-mask-key", &format!("reparse shop {flags}"), 0).prints("(hidden)"),
            );
        }
        assert_prints_masked(&creel(&feed, "first-mask-key", "reparse shop", 0));
        assert_stored_masked(&feed);
        let statuses = feed.project.rows("SELECT status FROM creel.rejects ORDER BY 1");
        assert_eq!(statuses, ["fixed", "pending", "pending"]);
        creel(&feed, "first-mask-key", "run", 0).prints("3 unchanged");
    }
}

#[test]
fn another_mask_key_is_a_change_that_only_a_reparse_applies() {
    let feed = people("email");
    add_masks(&feed);
    fill(&feed);
    let before = feed.items("email");
    creel(&feed, "second-mask-key", "run", 2).complains("column email was masked with another `mask_key`");
    creel(&feed, "second-mask-key", "reparse shop", 0);
    let history = feed.project.rows("SELECT email FROM shop.items_history");
    assert!(history.len() == 4 && history.iter().all(|email| !before.contains(email)));
}

#[test]
fn the_rejects_of_a_run_that_was_never_published_are_masked_too() {
    let feed = people("id");
    feed.site.json("/", &format!("[{}]", person("e", "eve", "1111", "old")));
    creel(&feed, "first-mask-key", "run", 3);
    add_masks(&feed);
    creel(&feed, "first-mask-key", "load shop", 3);
    assert_stored_masked(&feed);
}
