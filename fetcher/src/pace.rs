//! When a host's next request may leave. Idle time earns no burst, and a late timer does not delay the
//! requests after it. This holds no clock: every time is given to it.

use std::time::Duration;

use creel_shared::project::Rate;
use tokio::time::Instant;

/// Refusals in a row after which a host is given up.
pub(crate) const MOST_REFUSALS: u32 = 10;
/// Added to the gap at the first refusal, and doubled at each further one.
const FIRST_PENALTY: Duration = Duration::from_millis(20);
/// How long the second request waits for the first to end.
const LONGEST_WARMING: Duration = Duration::from_secs(1);
/// Bounds on how much of a timer's lateness is made up. Timers tick in milliseconds.
const SLACK: (Duration, Duration) = (Duration::from_millis(2), Duration::from_millis(10));

#[derive(Debug, Default)]
pub(crate) struct Pace {
    /// From `rate`, or from `Crawl-delay` if that is longer.
    least_gap: Duration,
    /// What the next gap is counted from.
    last: Option<Instant>,
    not_before: Option<Instant>,
    turns: u64,
    /// How much the host is slowed. Zero is not at all.
    level: u32,
    refusals: u32,
    turns_at_last_refusal: u64,
}

impl Pace {
    pub fn new(rate: Rate) -> Self {
        let least_gap = match rate {
            Rate::Unlimited => Duration::ZERO,
            Rate::Every(gap) => gap,
        };
        Self { least_gap, ..Self::default() }
    }

    pub fn least_gap(&self) -> Duration {
        self.least_gap
    }

    pub fn gap(&self) -> Duration {
        match self.level {
            0 => self.least_gap,
            level => self.least_gap + self.least_gap * level / 2 + FIRST_PENALTY * (1 << (level - 1)),
        }
    }

    /// When a request that has waited since `asked` may leave.
    pub fn due(&self, asked: Instant) -> Instant {
        let paced = self.last.filter(|_| !self.gap().is_zero()).map(|last| last + self.gap());
        [paced, self.not_before].into_iter().flatten().fold(asked, Instant::max)
    }

    /// Notes that a request leaves now, and gives whether it is the first.
    pub fn leave(&mut self, due: Instant, now: Instant) -> bool {
        self.turns += 1;
        let slack = (self.gap() / 20).clamp(SLACK.0, SLACK.1);
        // The first request must connect before it arrives, and the second could catch up on that connection.
        let is_first = self.turns == 1;
        let is_warming = is_first && !self.gap().is_zero();
        self.last = Some(if is_warming { now + LONGEST_WARMING } else { due + (now - due).saturating_sub(slack) });
        is_first
    }

    pub fn first_request_ended(&mut self, now: Instant) {
        if self.turns == 1 {
            self.last = Some(now);
        }
    }

    pub fn slow_to(&mut self, gap: Duration) {
        self.least_gap = self.least_gap.max(gap);
    }

    pub fn pause_until(&mut self, time: Instant) {
        self.not_before = self.not_before.max(Some(time));
    }

    /// Notes a 429 or a wall, and gives whether that was one too many.
    pub fn refused(&mut self) -> bool {
        // Requests that were all under way before the host first objected are one offence, not many.
        if std::mem::replace(&mut self.turns_at_last_refusal, self.turns) != self.turns {
            self.refusals += 1;
            self.level = (self.level + 1).min(MOST_REFUSALS - 1);
        }
        self.refusals >= MOST_REFUSALS
    }

    /// Notes a good answer, and gives whether that shortens the gap.
    pub fn served(&mut self) -> bool {
        let was_slowed = self.level > 0;
        (self.refusals, self.level) = (0, self.level / 2);
        was_slowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GAP: Duration = Duration::from_millis(10);

    fn warm(start: Instant) -> Pace {
        let mut pace = Pace::new(Rate::Every(GAP));
        pace.leave(start, start);
        pace.first_request_ended(start);
        pace
    }

    #[test]
    fn a_timer_that_is_always_late_costs_no_rate() {
        let start = Instant::now();
        let mut pace = warm(start);
        for turn in 1..=100 {
            let due = pace.due(start);
            assert_eq!(due, start + GAP * turn);
            pace.leave(due, due + Duration::from_millis(2));
        }
    }

    #[test]
    fn a_long_stall_is_not_made_up_in_a_burst() {
        let start = Instant::now();
        let (mut pace, late) = (warm(start), start + GAP * 50);
        pace.leave(pace.due(start), late);
        assert_eq!(pace.due(start), late + GAP - SLACK.0);
    }

    #[test]
    fn the_second_request_is_paced_from_the_end_of_the_first() {
        let (start, mut pace) = (Instant::now(), Pace::new(Rate::Every(GAP)));
        pace.leave(start, start);
        assert_eq!(pace.due(start), start + LONGEST_WARMING + GAP);
        pace.first_request_ended(start + GAP * 3);
        assert_eq!(pace.due(start), start + GAP * 4);
    }

    #[test]
    fn refusals_slow_a_host_and_good_answers_restore_it() {
        let start = Instant::now();
        let mut pace = warm(start);
        for _ in 1..MOST_REFUSALS {
            let gap = pace.gap();
            pace.leave(start, start);
            assert!(!pace.refused() && pace.gap() > gap);
        }
        assert_eq!([(); 5].map(|()| pace.served()), [true, true, true, true, false]);
        pace.leave(start, start);
        assert!(pace.gap() == GAP && !pace.refused());
    }

    #[test]
    fn refusals_of_requests_that_left_together_count_once() {
        let start = Instant::now();
        let mut pace = warm(start);
        (0..50).for_each(|_| _ = pace.leave(start, start));
        assert!((0..50).all(|_| !pace.refused()));
        assert_eq!(pace.level, 1);
    }
}
