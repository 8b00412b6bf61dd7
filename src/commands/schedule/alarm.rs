//! When a source gets its next turn. It is one time, so any number of missed ones make one turn.

use creel_shared::project::Schedule;
use jiff::{SignedDuration, Timestamp};

use super::outcome::Outcome;

const LONGEST_PAUSE_IF_BUSY: i64 = 30;
const LONGEST_PAUSE_IN_AN_OUTAGE: i64 = 300;

pub struct Alarm {
    due: Timestamp,
    /// What stood in the way of the last turn, and how many turns in a row have met something.
    setback: Option<(String, u32)>,
}

impl Alarm {
    pub fn at(due: Timestamp) -> Self {
        Self { due, setback: None }
    }

    pub fn due(&self) -> Timestamp {
        self.due
    }

    pub fn ring_by(&mut self, time: Timestamp) {
        self.due = self.due.min(time);
    }

    pub fn silence(&mut self) {
        self.due = Timestamp::MAX;
    }

    pub fn begin_turn(&mut self, schedule: &Schedule, now: Timestamp) {
        self.due = schedule.next_after(now).unwrap_or(Timestamp::MAX);
    }

    /// Gives false if the turn met just what the last one did.
    pub fn end_turn(&mut self, outcome: &Outcome, now: Timestamp) -> bool {
        let (last, count) = self.setback.take().unwrap_or_default();
        let after_a_pause = |longest: i64| now + SignedDuration::from_secs(2_i64.saturating_pow(count).min(longest));
        let obstacle = match outcome {
            Outcome::Done | Outcome::Failed(_) => return true,
            Outcome::Busy(name) => {
                self.due = after_a_pause(LONGEST_PAUSE_IF_BUSY);
                name.clone()
            }
            Outcome::Outage(error) => {
                self.ring_by(after_a_pause(LONGEST_PAUSE_IN_AN_OUTAGE));
                error.root_cause().to_string()
            }
        };
        let is_news = obstacle != last;
        self.setback = Some((obstacle, count.saturating_add(1)));
        is_news
    }
}

#[cfg(test)]
mod tests {
    use anyhow::anyhow;
    use jiff::tz::TimeZone;

    use super::*;

    /// The seconds between turns that take no time and all end alike, and how many of them were news.
    fn pauses(schedule: &str, outcome: &Outcome, turns: usize) -> (Vec<i64>, usize) {
        let schedule = Schedule::parse(schedule, &TimeZone::UTC).unwrap();
        let (mut alarm, mut news) = (Alarm::at(Timestamp::UNIX_EPOCH), 0);
        let pauses = (0..turns).map(|_| {
            let now = alarm.due();
            alarm.begin_turn(&schedule, now);
            news += usize::from(alarm.end_turn(outcome, now));
            alarm.due().duration_since(now).as_secs()
        });
        (pauses.collect(), news)
    }

    #[test]
    fn a_busy_source_is_asked_ever_less_often_whatever_its_schedule() {
        for schedule in ["@daily", "* * * * * *"] {
            assert_eq!(pauses(schedule, &Outcome::Busy("shop".into()), 7), (vec![1, 2, 4, 8, 16, 30, 30], 1));
        }
    }

    #[test]
    fn an_outage_is_tried_again_before_the_next_time_and_a_failure_is_not() {
        let outage = Outcome::Outage(anyhow!("no database"));
        let (daily, news) = pauses("@daily", &outage, 100);
        assert_eq!((&daily[..3], daily[99], news), (&[1, 2, 4][..], 300, 1));
        assert_eq!(pauses("*/5 * * * * *", &outage, 5).0, [1, 2, 2, 5, 5]);
        assert_eq!(pauses("@daily", &Outcome::Failed(anyhow!("no secret")), 2), (vec![86_400; 2], 2));
    }

    #[test]
    fn a_week_of_sleep_makes_one_turn() {
        let (schedule, mut alarm) = (Schedule::parse("@hourly", &TimeZone::UTC).unwrap(), Alarm::at(Timestamp::MIN));
        alarm.begin_turn(&schedule, "2026-06-01T09:00:00Z".parse().unwrap());
        alarm.begin_turn(&schedule, "2026-06-08T09:20:00Z".parse().unwrap());
        assert_eq!(alarm.due().to_string(), "2026-06-08T10:00:00Z");
    }
}
