use super::{Orders, minutes_ago};
use crate::support::{Answer, Project, Recorder};

const DAILY: &str = "start = 2025-01-01\nstep = '1d'";
const BY_DAY: &str = "load = 'partition'\npartition_by = 'day'";

fn three_days(table: &str) -> Orders {
    let shop = Orders::new(DAILY, table);
    for id in 0..12 {
        shop.put(id, format!("2025-01-0{}T{:02}:00:00Z", id / 4 + 1, id % 4 * 6), 1);
    }
    shop
}

#[test]
fn after_a_failed_step_the_same_command_starts_there() {
    let mut shop = three_days("key = 'id'");
    let backfill = "run --start 2025-01-01 --end 2025-01-05";
    shop.state().faults = vec![("2025-01-03", 500)];
    assert_eq!(shop.days_asked(backfill, 1), ["01-01", "01-02", "01-03"]);
    assert_eq!(shop.watermark().unwrap(), "2025-01-03T00:00:00Z");
    shop.state().faults.clear();
    assert_eq!(shop.days_asked(backfill, 0), ["01-03", "01-04"]);
    shop.project.creel(backfill, 0).prints("--refetch");
    assert_eq!(shop.days_asked("run --start 2025-01-02 --end 2025-01-03 --refetch", 0), ["01-02"]);
    assert_eq!((shop.loaded().len(), shop.watermark().unwrap().as_str()), (12, "2025-01-05T00:00:00Z"));
    shop.rebuilds();
}

#[test]
fn the_watermark_waits_at_a_gap_and_passes_all_that_lay_beyond_it_once_it_is_filled() {
    let shop = three_days("key = 'id'");
    shop.project.creel("run --start 2025-01-03 --end 2025-01-05", 0);
    assert_eq!(shop.watermark(), None);
    shop.project.creel("run --end 2025-01-02", 0);
    assert_eq!(shop.watermark().unwrap(), "2025-01-02T00:00:00Z");
    shop.state().faults = vec![("2025-01-06", 500)];
    assert_eq!(shop.days_asked("run", 1), ["01-02", "01-05", "01-06"]);
    assert_eq!(shop.watermark().unwrap(), "2025-01-06T00:00:00Z");
}

#[test]
fn a_day_that_is_backfilled_again_however_it_is_cut_does_not_double() {
    for table in ["load = 'append'", BY_DAY, "load = 'partition'\npartition_by = ['amount', 'day']"] {
        let mut shop = three_days(table);
        shop.project.creel("run --end 2025-01-04", 0);
        shop.project.creel("run --end 2025-01-04 --refetch", 0);
        shop.project.creel("run --start 2025-01-01T09:00:00Z --end 2025-01-03T09:00:00Z --refetch", 0);
        assert_eq!(shop.project.value("SELECT count(*) FROM shop.orders_history"), "12", "{table}");
        shop.rebuilds();
    }
}

#[test]
fn facts_that_a_request_gives_from_beyond_its_window_do_not_double() {
    let shop = three_days("load = 'append'");
    shop.project.edit("&to=${end}", "&to=2030-01-01T00:00:00Z");
    shop.project.creel("run --end 2025-01-04", 0);
    assert_eq!(shop.loaded().len(), 12);
}

#[test]
fn equal_facts_of_different_days_each_count() {
    let shop = three_days("load = 'append'");
    shop.project.edit(&super::COLUMNS[..super::COLUMNS.find("amount").unwrap()], "");
    shop.project.creel("run --end 2025-01-04", 0);
    shop.project.creel("run --start 2025-01-02 --end 2025-01-03 --refetch", 0);
    assert_eq!(shop.project.value("SELECT sum(amount) FROM shop.orders"), "12");
}

#[test]
fn a_partition_run_replaces_its_windows_dates_even_with_nothing_and_no_other_date() {
    for key in ["", "key = 'id'"] {
        let shop = three_days(&format!("{BY_DAY}\n{key}"));
        shop.project.edit("[fetch]", "[gates]\nmax_removed = '100%'\n[fetch]");
        shop.project.creel("run --end 2025-01-04", 0);
        shop.state().orders.retain(|order| order["id"] == 0);
        shop.state().ignores_window = true;
        shop.project.creel("run --start 2025-01-02 --end 2025-01-03 --refetch", 0);
        let days = shop.project.rows("SELECT day, count(*) FROM shop.orders GROUP BY 1 ORDER BY 1");
        assert_eq!(days, ["2025-01-01|4", "2025-01-03|4"], "{key}");
    }
}

#[test]
fn a_later_run_of_the_same_day_keeps_the_partitions_earlier_rows() {
    let shop = Orders::new(&format!("start = {}", minutes_ago(0)), BY_DAY);
    shop.put(1, jiff::Timestamp::now(), 1);
    shop.project.creel("run", 0);
    shop.put(2, jiff::Timestamp::now(), 2);
    shop.project.creel("run", 0);
    assert_eq!(shop.loaded(), ["1|1", "2|2"]);
}

#[test]
fn a_missing_day_stops_a_backfill_unless_it_is_allowed() {
    let mut shop = three_days("key = 'id'");
    shop.state().faults = vec![("2025-01-02", 404)];
    shop.project.creel("run --end 2025-01-04", 1);
    shop.project.edit("[pages.list]", "[gates]\nmin_rows = 1\n[pages.list]\nallow_gone = true");
    assert_eq!(shop.days_asked("run --end 2025-01-04", 0), ["01-03"]);
    assert_eq!((shop.loaded().len(), shop.watermark().unwrap().as_str()), (8, "2025-01-04T00:00:00Z"));
    shop.project.creel("reparse shop", 0);
    shop.rebuilds();
}

#[test]
fn days_are_the_sources_own_where_the_clocks_change_and_fill_urls_bodies_and_columns() {
    let server = Recorder::new(|_| Answer::json("{}"));
    let project = Project::with_source(&format!(
        "timezone = 'Europe/Berlin'\n[fetch]\nrate = 'unlimited'\n[incremental]\nstart = 2025-03-29\nstep = '1d'\n\
         [pages.day]\nstart = '{}'\njson_body = {{ from = '${{start}}', upto = '${{last}}', day = '${{last:%d %b}}' }}\n\
         [tables.days]\npage = 'day'\nkey = 'day'\ncolumns.day = {{ meta = 'window_start', type = 'date' }}",
        server.url("/${start:%Y/%m/%d}?end=${end:%H:%M%z}")
    ));
    project.creel("run --start 2025-03-30 --end 2025-04-01", 0).prints("2025-03-30 to 2025-03-31");
    let first = &server.seen()[0];
    assert_eq!((&*first.path, &*first.field("end")), ("/2025/03/30", "00:00+0200"));
    assert_eq!(first.body, r#"{"from":"2025-03-29T23:00:00Z","upto":"2025-03-30T21:59:59.999999Z","day":"30 Mar"}"#);
    assert_eq!(project.rows("SELECT day FROM shop.days ORDER BY 1"), ["2025-03-30", "2025-03-31"]);
}
