//! When a schedule fires, above all where the clocks change.

use creel_shared::project::Schedule;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

/// With changes at midnight, of half an hour, of two hours, in the southern summer, and none.
const ZONES: [&str; 9] = [
    "Europe/Berlin",
    "Europe/London",
    "America/New_York",
    "America/Santiago",
    "America/Havana",
    "Australia/Lord_Howe",
    "Pacific/Chatham",
    "Antarctica/Troll",
    "Asia/Kathmandu",
];
const MINUTE: SignedDuration = SignedDuration::from_mins(1);

fn schedule(text: &str, zone: &str) -> Schedule {
    Schedule::parse(text, &TimeZone::get(zone).unwrap()).unwrap()
}

fn times(schedule: &Schedule, after: Timestamp) -> impl Iterator<Item = Timestamp> {
    std::iter::successors(schedule.next_after(after), |time| schedule.next_after(*time))
}

#[track_caller]
fn assert_times(text: &str, after: &str, expected: &[&str]) {
    let schedule = schedule(text, "Europe/Berlin");
    let shown = times(&schedule, after.parse().unwrap()).map(|time| schedule.local(time).to_string());
    assert_eq!(shown.take(expected.len()).collect::<Vec<_>>(), expected, "{text}");
}

/// A whole hour, one or two days before the clocks change, if they do.
fn before_a_change(random: &mut fastrand::Rng, zone: &TimeZone) -> Timestamp {
    let some_day = Timestamp::from_second(random.i64(1_600_000_000..2_200_000_000)).unwrap();
    let change = zone.following(some_day).next().map_or(some_day, |change| change.timestamp());
    Timestamp::from_second((change.as_second() / 3600 - random.i64(24..48)) * 3600).unwrap()
}

#[test]
fn half_past_two_comes_once_on_each_night_that_the_clocks_change() {
    let spring = ["2026-03-28T02:30:00+01:00", "2026-03-29T03:00:00+02:00", "2026-03-30T02:30:00+02:00"];
    assert_times("30 2 * * *", "2026-03-28T00:00:00Z", &spring);
    let autumn = ["2026-10-24T02:30:00+02:00", "2026-10-25T02:30:00+02:00", "2026-10-26T02:30:00+01:00"];
    assert_times("30 2 * * *", "2026-10-24T00:00:00Z", &autumn);
}

#[test]
fn names_nicknames_seconds_and_both_kinds_of_day_are_read() {
    let friday = "2026-01-02T11:00:00.5Z";
    assert_times("0 6 * * mon-fri", friday, &["2026-01-05T06:00:00+01:00"]);
    assert_times(" @daily ", friday, &["2026-01-03T00:00:00+01:00"]);
    assert_times("0 0 * * 7", friday, &["2026-01-04T00:00:00+01:00"]);
    assert_times("*/20 * * * * *", friday, &["2026-01-02T12:00:20+01:00", "2026-01-02T12:00:40+01:00"]);
    assert_times("5/30 * * * *", friday, &["2026-01-02T12:05:00+01:00", "2026-01-02T12:35:00+01:00"]);
    assert_times("0 0 L FEB *", friday, &["2026-02-28T00:00:00+01:00"]);
    assert_times("0 0 29 2 *", friday, &["2028-02-29T00:00:00+01:00"]);
    assert_times("0 0 3 * MON", friday, &["2026-01-03T00:00:00+01:00", "2026-01-05T00:00:00+01:00"]);
    assert_times("0 0 * * MON#2", friday, &["2026-01-12T00:00:00+01:00"]);
}

#[test]
fn what_is_no_schedule_is_refused() {
    let refusal = |text| Schedule::parse(text, &TimeZone::UTC).unwrap_err();
    for text in ["", "daily", "@reboot", "0 6 * *", "0 24 * * *", "*/0 * * * *", "0 6 * * ? *", "0 0 6 * * * 2026"] {
        assert!(refusal(text).contains("is not a cron expression"), "{text}");
    }
    for text in ["0 0 30 2 *", "0 0 31 APR,JUN *"] {
        assert!(refusal(text).contains("never fires"), "{text}");
    }
}

#[test]
fn times_of_day_fire_when_the_clock_first_reaches_them_in_any_zone() {
    for seed in 0..400 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (minute, hours) = (random.i8(0..60), [random.i8(0..4), random.i8(0..24)]);
        let text = format!("{minute} {},{} * * *", hours[0], hours[1]);
        let zone = ZONES[random.usize(..ZONES.len())];
        let (schedule, zone) = (schedule(&text, zone), TimeZone::get(zone).unwrap());
        let start = before_a_change(random, &zone);
        let (mut reached, mut expected) = (zone.to_datetime(start), Vec::new());
        for time in (1..4 * 24 * 60).map(|minutes| start + MINUTE * minutes) {
            while reached < zone.to_datetime(time) {
                reached += MINUTE;
                if reached.minute() == minute && hours.contains(&reached.hour()) {
                    expected.push(time);
                }
            }
        }
        expected.dedup();
        assert_eq!(Vec::from_iter(times(&schedule, start).take(expected.len())), expected, "seed {seed}");
        for _ in 0..50 {
            let time = start + SignedDuration::from_millis(random.i64(0..50 * 3_600_000));
            let next = expected.iter().copied().find(|next| *next > time);
            assert_eq!(schedule.next_after(time), next, "seed {seed}, after {time}");
        }
    }
}

#[test]
fn a_rhythm_goes_on_through_a_change_in_any_zone() {
    let rhythms = [("*/15 * * * *", 15), ("7,37 * * * *", 30), ("@hourly", 60), ("30 0-23 * * *", 60)];
    for seed in 0..200 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let ((text, minutes), zone) = (rhythms[random.usize(..rhythms.len())], ZONES[random.usize(..ZONES.len())]);
        // Its clocks move by half an hour, so the same minute cannot be an hour later.
        if zone == "Australia/Lord_Howe" && minutes == 60 {
            continue;
        }
        let (schedule, gap) = (schedule(text, zone), MINUTE * minutes);
        let first = schedule.next_after(before_a_change(random, &TimeZone::get(zone).unwrap())).unwrap();
        for due in (0..3 * 24 * 60 / minutes).map(|count| first + gap * count) {
            let later = due + SignedDuration::from_millis(random.i64(0..i64::from(minutes) * 60_000));
            assert_eq!([due, later].map(|time| schedule.next_after(time)), [Some(due + gap); 2], "seed {seed}");
        }
    }
    let night = ["2026-10-25T02:30:00+02:00", "2026-10-25T02:00:00+01:00", "2026-10-25T02:30:00+01:00"];
    assert_times("*/30 0-6 * * *", "2026-10-25T00:00:00Z", &night);
}
