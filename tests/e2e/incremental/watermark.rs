use jiff::Timestamp;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::{Orders, minutes_ago};
use crate::support::{Outcome, Project, Site, eventually};

#[test]
fn each_window_begins_where_the_last_ended_and_the_watermark_comes_back_in_a_rebuild() {
    let mut shop = Orders::new("start = 2025-01-01", "key = 'id'");
    shop.put(1, minutes_ago(5), 10);
    shop.project.creel("run", 0).prints("watermark");
    shop.put(2, Timestamp::now(), 20);
    shop.project.creel("run", 0);
    shop.project.creel("run", 0);
    let seen = shop.server.seen();
    assert_eq!(
        [seen[0].field("from"), seen[1].field("from")],
        ["2025-01-01T00:00:00Z".to_owned(), seen[0].field("to")]
    );
    assert_eq!(shop.watermark(), Some(seen[2].field("to")));
    assert_eq!(
        shop.project.rows("SELECT status, rows_read FROM creel.runs ORDER BY id"),
        ["succeeded|1", "succeeded|1", "succeeded|0"]
    );
    shop.rebuilds();
}

#[test]
fn lookback_finds_a_row_that_committed_late_and_loads_it_once() {
    let shop = Orders::new("start = 2025-01-01\nlookback = '10m'", "key = 'id'");
    shop.put(1, minutes_ago(6), 10);
    shop.project.creel("run", 0);
    shop.put(2, minutes_ago(5), 20);
    shop.put(3, minutes_ago(60), 30);
    shop.project.creel("run", 0);
    shop.project.creel("run", 0);
    assert_eq!(shop.project.rows("SELECT id FROM shop.orders_history ORDER BY 1"), ["1", "2"]);
}

#[test]
fn a_cursor_follows_the_data_but_not_back_or_into_the_future() {
    let mut shop = Orders::new("start = 2025-01-01\ncursor = 'orders.at'", "key = 'id'");
    shop.state().ignores_window = true;
    shop.project.creel("run", 0);
    assert_eq!(shop.watermark(), None);
    shop.put(1, "2025-03-01T10:00:00Z", 10);
    shop.put(2, "2999-01-01T00:00:00Z", 20);
    shop.project.creel("run", 0);
    let first = shop.project.last_run("id");
    shop.put(1, "2025-02-01T00:00:00Z", 11);
    shop.project.creel("run", 0);
    assert_eq!(
        shop.project.value("SELECT value, run_id FROM creel.watermarks"),
        format!("2025-03-01T10:00:00Z|{first}")
    );
    let starts: Vec<_> = shop.server.seen().iter().map(|seen| seen.field("from")).collect();
    assert_eq!(starts, ["2025-01-01T00:00:00Z", "2025-01-01T00:00:00Z", "2025-03-01T10:00:00Z"]);
    shop.rebuilds();
}

#[test]
fn rows_that_share_the_time_at_an_edge_each_load_once() {
    for table in ["key = 'id'", "load = 'append'"] {
        let shop = Orders::new("start = 2025-01-01\ncursor = 'orders.at'", table);
        (1..=3).for_each(|id| shop.put(id, "2025-03-01T10:00:00Z", 1));
        shop.project.creel("run", 0);
        shop.put(4, "2025-03-01T10:00:00Z", 1);
        shop.project.creel("run", 0);
        shop.project.creel("run", 0);
        assert_eq!(shop.loaded(), ["1|1", "2|1", "3|1", "4|1"], "{table}");
    }
}

#[test]
fn a_growing_id_is_a_cursor_too() {
    let mut shop = Orders::new("cursor = 'orders.id'\nstart = 5", "load = 'append'");
    shop.project.edit("from=${start}&to=${end}", "first=${start}");
    [4, 9, 10].into_iter().for_each(|id| shop.put(id, minutes_ago(0), 1));
    shop.project.creel("run", 0);
    shop.put(11, minutes_ago(0), 1);
    shop.project.creel("run", 0);
    assert_eq!(shop.server.seen().iter().map(|seen| seen.field("first")).collect::<Vec<_>>(), ["5", "10"]);
    assert_eq!(
        (shop.loaded(), shop.watermark()),
        (["9|1", "10|1", "11|1"].map(String::from).into(), Some("11".into()))
    );
    shop.project.creel("run --start 2025-01-01", 2).complains("counts by id");
    shop.rebuilds();
}

#[test]
fn a_held_run_moves_the_watermark_only_when_it_is_accepted() {
    let shop = Orders::new("start = 2025-01-01", "key = 'id'");
    shop.project.edit("type = 'integer' }\nat", "type = 'integer', min = 3 }\nat");
    (1..=3).for_each(|id| shop.put(id, minutes_ago(1), 1));
    shop.project.creel("run", 3);
    assert_eq!(shop.watermark(), None);
    shop.project.creel(&format!("load shop --accept {}", shop.project.last_run("id")), 0);
    assert_eq!(shop.watermark(), Some(shop.server.seen()[0].field("to")));
}

#[test]
fn fetched_windows_are_not_fetched_again_and_count_once_they_are_loaded() {
    let shop = Orders::new("start = 2025-01-01\nstep = '1d'", "key = 'id'");
    assert_eq!(shop.days_asked("fetch shop --end 2025-01-03", 0), ["01-01", "01-02"]);
    assert_eq!(shop.days_asked("fetch shop --end 2025-01-04", 0), ["01-03"]);
    assert_eq!(shop.watermark(), None);
    shop.project.creel("load shop", 0);
    assert_eq!(shop.watermark().unwrap(), "2025-01-04T00:00:00Z");
}

#[test]
fn a_resumed_run_keeps_the_end_that_it_began_with() {
    let site = Site::new();
    let project = Project::with_source(&format!(
        "[fetch]\nrate = 'unlimited'\n[incremental]\nstart = 2025-01-01\n\
         [pages.list]\nstart = '{}'\nfollow = {{ json = '$[*]', url = '/${{value}}?to=${{end}}', page = 'item' }}\n\
         [pages.gate]\nstart = '{}'\n[pages.item]\n\
         [tables.items]\npage = 'item'\nkey = 'url'\ncolumns.url.meta = 'url'",
        site.url("/list"),
        site.url("/gate"),
    ));
    site.json("/list", r#"["a"]"#);
    site.json("/gate", "{}");
    let held = site.hold("/gate");
    let run = project.spawn("run");
    eventually("the item is requested", || site.requests().iter().any(|path| path.starts_with("/a?")));
    kill(Pid::from_raw(run.id().try_into().unwrap()), Signal::SIGTERM).unwrap();
    Outcome::of_child(run, 1);
    let begun = project.last_run("id, window_end");
    drop(held);
    project.creel("run", 0);
    let first = "SELECT id, window_end, status FROM creel.runs ORDER BY id LIMIT 1";
    assert_eq!(project.value(first), format!("{begun}|succeeded"));
    assert_eq!(
        project.value(
            "SELECT count(DISTINCT url) FROM creel.fetches WHERE page = 'item' GROUP BY run_id ORDER BY run_id LIMIT 1"
        ),
        "1"
    );
}

#[test]
fn a_few_new_rows_that_all_lack_a_value_are_no_drift_and_a_renamed_field_is() {
    let shop = Orders::new("start = 2025-01-01", "key = 'id'");
    shop.project.edit("'$.amount', type = 'integer'", "'$.amount', type = 'integer', optional = true");
    let add = |ids: std::ops::Range<i64>, name: &str, amount: Option<i64>| {
        let order = |id| serde_json::json!({ "id": id, "at": Timestamp::now().to_string(), name: amount });
        shop.state().orders.extend(ids.map(order));
    };
    add(0..40, "amount", Some(1));
    shop.project.creel("run", 0);
    add(40..80, "amount", None);
    shop.project.creel("run", 0);
    add(80..83, "amount", Some(1));
    shop.project.creel("run", 0);
    add(83..86, "amounts", Some(1));
    shop.project.creel("run", 3).prints("did you mean `amounts`");
}

#[test]
#[rustfmt::skip]
fn mistakes_in_the_section_are_named() {
    for (incremental, table, message) in [
        ("step = '1d'", "key = 'id'", "`start` is missing"),
        ("start = 'soon'", "key = 'id'", "write it like 2026-06-18"),
        ("start = 2025-01-01\nstep = '0d'", "key = 'id'", "incremental.step"),
        ("lookback = '1h'", "load = 'append'", "give it a `key`"),
        ("cursor = 'orders.att'", "key = 'id'", "did you mean `orders.at`"),
        ("cursor = 'orders.id'\nstep = '1d'", "key = 'id'", "no steps"),
        ("start = 2025-01-01\nstep = '6h'", "load = 'partition'\npartition_by = 'day'", "whole days"),
    ] {
        Orders::new(incremental, table).project.creel("validate", 2).complains(message).complains("shop.toml:");
    }
    let shop = Orders::new("start = 2025-01-01\nstep = '1d'", "key = 'id'");
    shop.project.creel("run --start 2025-01-02 --end 2025-01-02", 2).complains("must be after");
    shop.project.edit("${end}", "${end:YYYY}");
    shop.project.creel("validate", 2).complains("no strftime format");
    shop.project.edit("?from=${start}&to=${end:YYYY}", "");
    shop.project.creel("validate", 2).complains("no request names the window");
    shop.project.edit("[incremental]\nstart = 2025-01-01\nstep = '1d'", "");
    shop.project.creel("run --start 2025-01-02", 2).complains("no [incremental] section");
}

#[test]
fn moving_start_past_a_cursor_keeps_the_watermark_and_still_waits_for_late_rows() {
    let shop = Orders::new("start = 2025-01-01\ncursor = 'orders.at'", "key = 'id'");
    shop.put(1, "2025-01-02T00:00:00Z", 1);
    shop.project.creel("run --end 2025-02-01", 0);
    shop.project.edit("2025-01-01", "2025-03-01");
    shop.project.creel("run", 0);
    assert_eq!(shop.watermark().unwrap(), "2025-01-02T00:00:00Z");
    shop.put(2, "2025-03-02T00:00:00Z", 1);
    shop.project.creel("run", 0);
    assert_eq!(shop.loaded(), ["1|1", "2|1"]);
}
