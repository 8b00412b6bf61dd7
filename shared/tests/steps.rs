//! The windows that are planned leave no gap, whatever has been covered.
#![cfg(test)]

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
        assert!(
            steps.iter().all(|(start, end)| start < end && (*start < watermark || covered.reach(*start) == *start)),
            "{case}"
        );
        assert_eq!(Ranges::from_iter(earlier.into_iter().chain(steps)).reach(origin), now, "{case}");
    }
}
