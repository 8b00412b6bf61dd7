//! Which files are new, and what each load mode makes of them.

use std::fs::File;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::{ITEMS, assert_rebuilds, csv, deliver, dropping, gzip, in_drop};
use crate::support::{Outcome, Site, eventually};

const READ: &str = "status, pages_ok, rows_read";

#[test]
fn only_new_bytes_are_an_arrival_and_a_return_to_old_ones_is_a_correction() {
    let mut project = in_drop("key = 'id'");
    deliver(&project, "1.csv", "a,1 b,2");
    project.creel("run", 0).prints("no new file");
    deliver(&project, "1.csv", "a,1 b,2");
    assert_eq!(project.last_run(READ), "succeeded|0|0");
    deliver(&project, "2.csv", "c,3");
    assert_eq!(project.last_run(READ), "succeeded|1|1");
    deliver(&project, "1.csv", "a,9 b,2");
    deliver(&project, "1.csv", "a,1 b,2");
    assert_eq!(project.rows(ITEMS), ["a|1", "b|2", "c|3"]);
    assert_rebuilds(&mut project);
    project.creel("run", 0).prints("no new file");
}

#[test]
fn an_old_file_is_not_read_again_and_a_correction_with_its_size_and_time_is() {
    let project = in_drop("key = 'id'");
    deliver(&project, "1.csv", "a,1");
    eventually("the file is old enough for its version to be kept", || {
        project.creel("run", 0);
        project.value(r#"SELECT count(*) FROM creel._files WHERE files::text LIKE '%"version": "%'"#) != "0"
    });
    // Reading it would fail now.
    project.edit("[pages.file]", "fetch.max_body = '2B'\n[pages.file]");
    project.creel("run", 0).prints("no new file");
    project.edit("fetch.max_body = '2B'", "");

    let path = project.path("drop/1.csv");
    let modified = path.metadata().unwrap().modified().unwrap();
    project.write("drop/1.csv", csv("a,2"));
    File::options().write(true).open(path).unwrap().set_modified(modified).unwrap();
    project.creel("run", 0);
    assert_eq!(project.rows(ITEMS), ["a|2"]);
}

#[test]
fn later_files_correct_earlier_ones_and_a_wrong_key_within_a_file_is_still_held() {
    let project = in_drop("key = 'id'");
    for day in [3, 1, 2] {
        project.write(&format!("drop/{day}.csv"), csv(&format!("a,{day} b,{day} c,{day}")));
    }
    project.creel("run", 0).prints("3 inserted, 6 duplicate");
    assert_eq!(project.rows(ITEMS), ["a|3", "b|3", "c|3"]);
    let read = project.rows("SELECT url FROM creel.fetches ORDER BY fetched_at");
    assert_eq!(read, ["file:drop/1.csv", "file:drop/2.csv", "file:drop/3.csv"]);
    project.write("drop/4.csv", csv("a,1 a,2 a,3"));
    project.write("drop/5.csv", csv("a,5"));
    project.creel("run", 3).prints("max_conflicting");
}

#[test]
fn the_files_of_a_held_run_are_taken_again() {
    let mut project = in_drop("key = 'id'");
    project.write("drop/1.csv", csv("a,1"));
    project.write("drop/2.csv", csv("b,x c,y"));
    project.creel("run", 3);
    project.creel("run", 3);
    deliver(&project, "2.csv", "b,2 c,3");
    assert_eq!(project.rows(ITEMS), ["a|1", "b|2", "c|3"]);
    assert_rebuilds(&mut project);
}

#[test]
fn fetches_that_wait_for_a_load_are_known_even_to_an_empty_database() {
    let mut project = in_drop("load = 'by_page'");
    deliver(&project, "1.csv", "a,1");
    for records in ["a,2", "a,1"] {
        project.write("drop/1.csv", csv(records));
        project.creel("fetch shop", 0);
    }
    project.lose_database();
    std::fs::rename(project.path("drop/1.csv"), project.path("drop/renamed.csv")).unwrap();
    project.creel("fetch shop", 0);
    project.creel("load shop", 0);
    assert_eq!(project.rows(ITEMS), ["a|1"]);
}

#[test]
fn a_snapshot_is_its_last_file_and_stays_when_nothing_is_new() {
    let mut project = dropping("file:drop/*.csv", "allow_gone = true", "key = 'id'\nload = 'snapshot'");
    project.write("drop/1.csv", csv("z,1"));
    deliver(&project, "3.csv", "a,1 b,2");
    deliver(&project, "2.csv", "y,1");
    assert_eq!(
        (project.rows(ITEMS), project.last_run(READ)),
        (vec!["a|1".into(), "b|2".into()], "succeeded|0|0".into())
    );
    deliver(&project, "4.csv", "a,5");
    (1..=4).for_each(|day| std::fs::remove_file(project.path(&format!("drop/{day}.csv"))).unwrap());
    project.creel("run", 0);
    assert_eq!(project.rows(ITEMS), ["a|5"]);
    assert_rebuilds(&mut project);
    project.edit("allow_gone = true", "");
    project.creel("run", 1).prints("file:drop/*.csv: no file matches");
    assert_eq!(project.value("SELECT verdict FROM creel.fetches ORDER BY run_id DESC LIMIT 1"), "gone");
}

#[test]
fn a_snapshot_of_two_patterns_needs_both_files_and_another_table_gets_every_file() {
    let mut project = dropping("file:drop/eu-*', 'file:drop/us-*", "", "key = 'id'\nload = 'snapshot'");
    project.edit(
        "[tables.items]",
        "[tables.log]\npage = 'file'\nload = 'append'\ncolumns.id.field = 'id'\n[tables.items]",
    );
    project.write("drop/eu-1.csv", csv("old,1"));
    project.write("drop/eu-2.csv", csv("e,1 f,1"));
    deliver(&project, "us-1.csv", "u,1");
    deliver(&project, "eu-3.csv", "e,2 f,2");
    assert_eq!(project.rows(ITEMS), ["e|2", "f|2", "u|1"]);
    project.write("drop/us-2.csv", "");
    project.write("drop/eu-4.csv", csv("e,3"));
    project.creel("run", 1);
    assert_eq!(project.rows(ITEMS), ["e|3", "f|2", "u|1"]);
    deliver(&project, "us-2.csv", "u,2");
    assert_eq!(project.rows(ITEMS), ["e|3", "u|2"]);
    assert_eq!(project.value("SELECT string_agg(id, '' ORDER BY id) FROM shop.log"), "eeeffolduu");
    assert_rebuilds(&mut project);
}

#[test]
fn the_same_bytes_under_another_name_count_once() {
    for load in ["append", "by_page"] {
        let mut project = in_drop(&format!("load = '{load}'"));
        project.write("drop/x (1).csv", csv("a,1 a,1"));
        deliver(&project, "x.csv", "a,1 a,1");
        deliver(&project, "resent.csv", "a,1 a,1");
        assert_eq!(project.last_run("status, rows_read, rows_duplicate"), "succeeded|2|2");
        project.write("drop/x.csv.gz", gzip(csv("a,1 a,1")));
        project.creel("run", 0).prints("2 duplicate");
        assert_eq!(project.rows("SELECT _url FROM shop.items"), ["file:drop/x.csv"; 2]);

        deliver(&project, "x.csv", "a,1 b,2");
        deliver(&project, "x (2).csv", "a,1 a,1");
        deliver(&project, "resent.csv", "c,3");
        let kept: &[&str] = if load == "append" { &["a|1", "a|1", "b|2", "c|3"] } else { &["a|1", "b|2", "c|3"] };
        assert_eq!(project.rows(ITEMS), kept);
        assert_rebuilds(&mut project);
    }
}

#[test]
fn equal_files_are_no_copies_where_the_name_gives_a_column_or_rows_have_a_key() {
    let project = in_drop("load = 'append'");
    project.edit("id = {", "day = { meta = 'url', regex = 'day(\\d)' }\nid = {");
    ["day1.csv", "day2.csv", "day2 (1).csv"].iter().for_each(|name| deliver(&project, name, "a,1"));
    assert_eq!(project.rows("SELECT day FROM shop.items ORDER BY 1"), ["1", "2"]);

    let project = in_drop("key = 'id'");
    [("1.csv", "a,1"), ("2.csv", "a,2"), ("3.csv", "a,1")]
        .iter()
        .for_each(|(name, rows)| deliver(&project, name, rows));
    assert_eq!(project.rows(ITEMS), ["a|1"]);
}

#[test]
fn a_growing_file_adds_its_new_rows_and_empty_days_may_be_filled_later() {
    let project = in_drop("load = 'append'");
    project.edit("[pages.file]", "gates.min_rows = 0\n[pages.file]");
    for (name, records) in [("1.csv", ""), ("2.csv", ""), ("2.csv", "a,1"), ("2.csv", "a,1 a,1 b,2")] {
        deliver(&project, name, records);
    }
    assert_eq!(project.rows(ITEMS), ["a|1", "a|1", "b|2"]);
}

#[test]
fn a_window_picks_its_files_and_its_partition_is_replaced_only_by_all_of_them() {
    let table = "load = 'partition'\npartition_by = ['day']";
    let mut project = dropping("file:drop/${start:%Y/%m%d}-*.csv", "", table);
    project.edit("id = {", "day = { meta = 'url', regex = '\\d+/\\d+', type = 'date', format = '%Y/%m%d' }\nid = {");
    project.edit("[pages.file]", "incremental = { start = '2024-03-01', step = '1d' }\n[pages.file]");
    for (name, records) in [("0301-a", "a,1"), ("0302-a", "b,2"), ("0303-a", "z,9")] {
        project.write(&format!("drop/2024/{name}.csv"), csv(records));
    }
    let backfill = "run --start 2024-03-01 --end 2024-03-03 --refetch";
    project.creel(backfill, 0);
    project.write("drop/2024/0302-b.csv", csv("c,3"));
    project.creel(backfill, 0);
    assert_eq!(project.rows(ITEMS), ["a|1", "b|2", "c|3"]);
    assert_rebuilds(&mut project);
}

#[test]
fn a_file_of_links_is_taken_again_until_its_pages_are_read_and_not_within_a_resumed_run() {
    let (site, project) = (Site::new(), in_drop("load = 'append'"));
    let follow = "follow = [{ field = 'id', page = 'item' }]";
    let item = "[pages.item]\n[tables.names]\npage = 'item'\nkey = 'name'\ncolumns.name.json = '$.name'";
    project.edit("[tables.items]", &format!("{follow}\n{item}\n[tables.items]"));
    project.edit("[pages.file]", "fetch = { hosts = ['127.0.0.1'], rate = 'unlimited', retries = 0 }\n[pages.file]");
    project.edit("[pages.file]", "gates.min_rows = 0\n[pages.file]");
    project.write("drop/1.csv", csv(&format!("{},1", site.url("/a"))));
    site.reply("/a", 500, "text/plain", "");
    project.creel("run", 1);

    site.json("/a", r#"{"name": "a"}"#);
    let held = site.hold("/a");
    let run = project.spawn("run");
    eventually("the link is followed again", || site.requests().iter().filter(|path| *path == "/a").count() == 2);
    kill(Pid::from_raw(run.id().cast_signed()), Signal::SIGTERM).unwrap();
    Outcome::of_child(run, 1);
    drop(held);
    project.creel("run", 0);
    assert_eq!(project.rows("SELECT status, pages_ok FROM creel.runs ORDER BY id"), ["partial|1", "succeeded|2"]);
    project.creel("run", 0).prints("no new file");
    assert_eq!(project.value("SELECT name, amount FROM shop.names, shop.items"), "a|1");
}

#[test]
fn a_private_site_that_a_file_led_to_may_link_on_in_a_resumed_run() {
    let (site, project) = (Site::new(), in_drop("load = 'append'"));
    let item = "follow = [{ field = 'id', page = 'item' }]\n[pages.item]\nnext = { json = '$.next' }\n\
                [tables.names]\npage = 'item'\nkey = 'name'\ncolumns.name.json = '$.name'";
    project.edit("[tables.items]", &format!("{item}\n[tables.items]"));
    project.edit("[pages.file]", "fetch = { hosts = ['127.0.0.1'], rate = 'unlimited' }\n[pages.file]");
    project.write("drop/1.csv", csv(&format!("{},1", site.url("/a"))));
    site.json("/a", r#"{"name": "a", "next": "/b"}"#);
    site.json("/b", r#"{"name": "b"}"#);
    let (held, run) = (site.hold("/b"), project.spawn("run"));
    eventually("the second page is asked for", || site.requests().contains(&"/b".to_owned()));
    kill(Pid::from_raw(run.id().cast_signed()), Signal::SIGTERM).unwrap();
    Outcome::of_child(run, 1);
    drop(held);
    project.creel("run", 0);
    assert_eq!(project.rows("SELECT name FROM shop.names ORDER BY 1"), ["a", "b"]);
}

#[test]
fn a_full_pass_removes_rows_only_while_every_step_has_its_file() {
    let project = dropping("file:drop/${start:%Y}.csv", "allow_gone = true", "key = 'id'\nload = 'snapshot'");
    let last_year = jiff::Timestamp::now().strftime("%Y").to_string().parse::<i32>().unwrap() - 1;
    project.edit(
        "[pages.file]",
        &format!("[incremental]\nstart = {last_year}-01-01\nstep = '1y'\nfull_every = '1ms'\n[pages.file]"),
    );
    let file = |years_on: i32| format!("drop/{}.csv", last_year + years_on);
    project.write(&file(0), csv("a,1 b,1"));
    project.creel("run", 0);
    project.write(&file(0), csv("a,2"));
    project.creel("run", 0).prints("no row of items was removed");
    assert_eq!(project.rows(ITEMS), ["a|2", "b|1"]);
    // The second is for a test that runs as the year turns.
    (1..=2).for_each(|years_on| project.write(&file(years_on), csv("c,3")));
    project.creel("run", 0);
    assert_eq!(project.rows(ITEMS), ["a|2", "c|3"]);
}
