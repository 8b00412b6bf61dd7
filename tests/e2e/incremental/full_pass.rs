use super::{Orders, minutes_ago};

/// Ten orders over three steps are loaded. Then one changes silently, one is deleted and one comes very late.
fn behind_the_source(table: &str) -> Orders {
    let shop = Orders::new(&format!("start = {}\nstep = '1h'", minutes_ago(150)), table);
    (0..10).for_each(|id| shop.put(id, minutes_ago(id * 15 + 1), 1));
    shop.project.creel("run", 0);
    shop.put(1, shop.project.value("SELECT to_json(at) #>> '{}' FROM shop.orders WHERE id = 1"), 2);
    shop.remove(2);
    shop.put(10, minutes_ago(100), 1);
    shop.project.creel("run", 0);
    assert_eq!(shop.project.value("SELECT count(*), sum(amount) FROM shop.orders"), "10|10");
    shop.project.edit("[incremental]", "[incremental]\nfull_every = '1ms'");
    shop
}

#[test]
fn a_full_pass_mends_as_the_load_mode_allows_and_says_how_much() {
    for (table, told, totals) in [
        ("key = 'id'\nload = 'snapshot'", "missed 3 rows: 1 new, 1 changed, 1 removed", "10|11"),
        ("key = 'id'", "1 row of orders that the source no longer has", "11|12"),
    ] {
        let mut shop = behind_the_source(table);
        shop.project.creel("run", 0).prints(told).complains("the steps had missed");
        assert_eq!(shop.project.value("SELECT count(*), sum(amount) FROM shop.orders"), totals);
        assert_eq!(shop.project.last_run("pass, pages_ok"), "full|3");
        shop.rebuilds();
    }
}

#[test]
fn a_full_pass_adds_only_the_facts_that_were_missed() {
    let shop = behind_the_source("load = 'append'");
    shop.project.creel("run", 0).prints("missed 2 rows: 2 new");
    shop.project.creel("run", 0).prints("missed no row");
}

#[test]
fn a_full_pass_that_lacks_a_step_removes_none_of_its_rows_and_is_made_again() {
    let shop = Orders::new("start = 2025-01-01\nstep = '1y'\nfull_every = '1ms'", "key = 'id'\nload = 'snapshot'");
    shop.put(1, "2025-02-01T00:00:00Z", 1);
    shop.project.creel("run", 0);
    // It is last seen under a URL that the full pass does not ask for.
    shop.put(2, "2025-06-01T00:00:00Z", 1);
    shop.project.creel("run --start 2025-05-01 --end 2025-07-01 --refetch", 0);
    shop.state().faults = vec![("2025-01-01", 500)];
    shop.project.creel("run", 1);
    assert_eq!((shop.project.last_run("pass, status").as_str(), shop.loaded().len()), ("full|partial", 2));
    shop.state().faults.clear();
    shop.project.creel("run", 0);
    shop.project.edit("'1ms'", "'30d'");
    shop.project.creel("run", 0);
    assert_eq!(
        shop.project.rows("SELECT status FROM creel.runs WHERE pass = 'full' ORDER BY id"),
        ["partial", "succeeded"]
    );
}

#[test]
fn a_full_pass_keeps_what_was_backfilled_from_before_its_start() {
    let mut shop = Orders::new("start = 2025-01-01\nfull_every = '1ms'", "key = 'id'\nload = 'snapshot'");
    shop.put(1, "2024-06-01T00:00:00Z", 1);
    shop.put(2, "2025-06-01T00:00:00Z", 1);
    shop.project.creel("run --start 2024-01-01 --end 2025-01-01", 0);
    shop.project.creel("run", 0);
    shop.remove(2);
    shop.project.creel("run", 0).prints("1 removed");
    assert_eq!(shop.loaded(), ["1|1"]);
    shop.rebuilds();
}

#[test]
fn a_snapshot_of_a_page_that_no_window_narrows_needs_no_full_pass() {
    let shop = Orders::new("start = 2025-01-01", "key = 'id'\nload = 'snapshot'");
    let all = shop.server.url("/?first=0");
    shop.project.edit(
        "[tables.orders]",
        &format!(
            "[pages.all]\nstart = '{all}'\n[tables.ids]\npage = 'all'\nrows.json = '$[*]'\nkey = 'id'\nload = 'snapshot'\n\
             columns.id.json = '$.id'\n[tables.orders]"
        ),
    );
    (1..=2).for_each(|id| shop.put(id, minutes_ago(1), 1));
    shop.project.creel("run", 0);
    shop.remove(1);
    shop.project.creel("run", 0);
    assert_eq!((shop.project.rows("SELECT id FROM shop.ids"), shop.loaded().len()), (vec!["2".to_owned()], 2));
}
