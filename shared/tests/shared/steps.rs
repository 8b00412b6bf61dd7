//! The windows that are planned leave no gap, whatever has been covered.

use creel_shared::project::Source;
use creel_shared::steps::{Backfill, Planner, Ranges, Standing};
use creel_shared::window::Mark;
use jiff::{SignedDuration, Timestamp};

fn source(zone: &str, incremental: &str) -> Source {
    let text = format!(
        "timezone = '{zone}'\n[incremental]\n{incremental}\n[pages.p]\nstart = 'https://a.example/${{start}}'\n\
         [tables.t]\npage = 'p'\nkey = 'url'\ncolumns.url.meta = 'url'"
    );
    Source::read("a", "a.toml", text.as_bytes()).unwrap()
}

fn planned(source: &Source, standing: &Standing, now: Timestamp) -> Vec<(Timestamp, Timestamp)> {
    let planner = Planner::of(source).unwrap();
    planner.steps(standing, Backfill::default(), now).map(|window| window.span.times().unwrap()).collect()
}

#[test]
fn months_keep_their_day_and_the_last_step_is_cut_at_now() {
    let steps = planned(
        &source("UTC", "start = 2025-01-31\nstep = '1mo'"),
        &Standing::default(),
        "2025-04-02T09:00Z".parse().unwrap(),
    );
    let ends: Vec<String> = steps.iter().map(|step| step.1.strftime("%m-%d %H").to_string()).collect();
    assert_eq!(ends, ["02-28 00", "03-31 00", "04-02 09"]);
}

#[test]
fn random_histories_are_planned_with_no_gap_and_no_needless_step() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..300 {
        let zone = random.choice(["UTC", "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"]).unwrap();
        let (step, lookback) = (random.choice(["7h", "1d", "1w", "1mo"]).unwrap(), random.i64(0..50));
        let source = source(zone, &format!("start = 2025-03-01\nstep = '{step}'\nlookback = '{lookback}h'"));
        let origin = source.incremental.as_ref().unwrap().origin().time().unwrap();
        let at = |hours| origin + SignedDuration::from_hours(hours);
        let earlier: Vec<_> =
            (0..random.usize(0..8)).map(|_| random.i64(-200..900)).map(|from| (at(from), at(from + 300))).collect();
        let (covered, now) = (Ranges::from_iter(earlier.iter().copied()), at(1200));
        let watermark = covered.reach(origin);
        let standing = Standing { watermark: Some(Mark::Time(watermark)), covered: covered.clone(), whole_at: None };
        let steps = planned(&source, &standing, now);

        let case = format!("{zone} {step} {lookback}h {earlier:?} {steps:?}");
        assert_eq!(steps[0].0, (watermark - SignedDuration::from_hours(lookback)).max(origin), "{case}");
        assert!(steps.windows(2).all(|pair| pair[0].1 <= pair[1].0), "{case}");
        let is_near_a_gap = |time| covered.reach(time) <= time + SignedDuration::from_hours(lookback);
        assert!(steps.iter().all(|(start, end)| start < end && is_near_a_gap(*start)), "{case}");
        let asked = Ranges::from_iter(steps.iter().copied());
        for gap in earlier.iter().map(|range| range.1).filter(|end| covered.reach(*end) == *end && *end > origin) {
            assert!(asked.reach((gap - SignedDuration::from_hours(lookback)).max(origin)) > gap, "{case}");
        }
        assert_eq!(Ranges::from_iter(earlier.into_iter().chain(steps)).reach(origin), now, "{case}");
    }
}

fn with_table(incremental: &str, query: &str, table: &str) -> Result<Source, String> {
    let text = format!(
        "[incremental]\n{incremental}\n[pages.p]\nstart = 'https://a.example/?{query}'\n[tables.t]\npage = 'p'\n{table}\n\
         columns.id = {{ json = '$.id', type = 'integer' }}\ncolumns.day = {{ json = '$.day', type = 'date' }}"
    );
    Source::read("a", "a.toml", text.as_bytes()).map_err(|problems| problems.to_string())
}

#[test]
fn a_partition_is_asked_for_whole() {
    let day = |day: &str| format!("{day}T00:00Z").parse::<Timestamp>().unwrap();
    let covered = Ranges::from_iter([(day("2025-01-01"), day("2025-03-10"))]);
    let (standing, now) = (Standing { covered, ..Standing::default() }, day("2025-03-12"));
    let backfill = Backfill { start: Some(day("2024-11-05")), end: Some(day("2024-11-06")), refetch: true };
    let (days, months) = (["2025-03-10", "2024-11-05", "2024-11-06"], ["2025-03-01", "2024-11-01", "2024-12-01"]);
    for (query, by, edges) in [("${start}", "day", days), ("${start}", "id", months), ("${start:%Y-%m}", "day", months)]
    {
        let table = format!("load = 'partition'\npartition_by = '{by}'");
        let source = with_table("start = 2025-01-01\nstep = '1mo'", query, &table).unwrap();
        let [again, start, end] = edges.map(day);
        assert_eq!(planned(&source, &standing, now), [(again, now)], "{query} {by}");
        let planner = Planner::of(&source).unwrap();
        let old: Vec<_> = planner.steps(&standing, backfill, now).filter_map(|window| window.span.times()).collect();
        assert_eq!(old, [(start, end)], "{query} {by}");
    }
}

#[test]
fn a_load_mode_that_the_windows_would_spoil_is_refused() {
    let refusal = |incremental, query, table| with_table(incremental, query, table).err().unwrap_or_default();
    let (by_id, by_page) = ("cursor = 't.id'", "load = 'by_page'");
    assert!(refusal(by_id, "${start}", "load = 'partition'\npartition_by = 'day'").contains("only its newest rows"));
    assert_eq!(refusal(by_id, "${start}", "load = 'partition'\npartition_by = 'id'"), "");
    for again in [by_id, "lookback = '1h'", "full_every = '1d'"] {
        assert!(refusal(again, "${start}", by_page).contains("twice"), "{again}");
    }
    assert_eq!(refusal("start = 2025-01-01\nstep = '1d'\nlookback = '1h'", "${start:%F}", by_page), "");
}

#[test]
fn equal_rows_of_two_windows_are_one_fact_only_if_requests_overlap_and_rows_are_dated_finely_enough() {
    let timed = "load = 'append'\ncolumns.at = { json = '$.at', type = 'timestamp' }";
    for (query, table, repeats) in [
        ("${start}&${end}", timed, false),
        ("${start:%F}", timed, false),
        ("${start}", timed, true),
        ("${start:%s}&${last:%s}", timed, true),
        ("${start:%s}&${last:%s}", "load = 'append'", false),
        ("${start:%F}&${last:%F}", "load = 'append'", true),
    ] {
        let source = with_table("start = 2025-01-01\nstep = '7d'", query, table).unwrap();
        assert_eq!(source.repeats_across_windows(&source.tables[0]), repeats, "{query} {table}");
    }
}
