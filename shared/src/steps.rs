//! Which windows an incremental source has still to ask for. It is a pure function of what its runs have covered.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::project::{Axis, Incremental, Source};
use crate::window::{Mark, Pass, Span, Window};

type Range = (Timestamp, Timestamp);

/// Half-open ranges, in order, of which no two touch.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ranges(Vec<Range>);

impl FromIterator<Range> for Ranges {
    fn from_iter<I: IntoIterator<Item = Range>>(ranges: I) -> Self {
        let mut ranges: Vec<Range> = ranges.into_iter().filter(|(start, end)| start < end).collect();
        ranges.sort_unstable();
        ranges.dedup_by(|later, earlier| {
            let touches = later.0 <= earlier.1;
            earlier.1 = if touches { earlier.1.max(later.1) } else { earlier.1 };
            touches
        });
        Self(ranges)
    }
}

impl Ranges {
    /// How far they go on from `start` with no gap.
    pub fn reach(&self, start: Timestamp) -> Timestamp {
        let begun = &self.0[..self.0.partition_point(|range| range.0 <= start)];
        begun.last().map_or(start, |range| range.1.max(start))
    }

    fn gaps(&self, (start, end): Range) -> impl Iterator<Item = Range> {
        let (starts, ends) = (self.0.iter().map(|range| range.1), self.0.iter().map(|range| range.0));
        [start].into_iter().chain(starts).zip(ends.chain([end])).map(move |gap| (gap.0.max(start), gap.1.min(end)))
    }
}

/// What the ledger says of a source's runs.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Standing {
    pub watermark: Option<Mark>,
    /// The windows of the runs that succeeded, or are whole and wait to be loaded.
    pub covered: Ranges,
    /// When the last full pass began, or else the first run.
    pub whole_at: Option<Timestamp>,
}

/// `--start`, `--end` and `--refetch`.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Backfill {
    pub start: Option<Timestamp>,
    pub end: Option<Timestamp>,
    pub refetch: bool,
}

impl Backfill {
    pub fn is_asked_for(&self) -> bool {
        self.start.is_some() || self.end.is_some() || self.refetch
    }
}

pub struct Planner<'a> {
    incremental: &'a Incremental,
    zone: &'a TimeZone,
    /// A run replaces whole dates, so it must ask for each from its midnight.
    is_by_day: bool,
    /// Likewise for partitions that only a whole step holds.
    is_by_step: bool,
}

impl<'a> Planner<'a> {
    pub fn of(source: &'a Source) -> Option<Self> {
        let is_by_day = source.tables.iter().any(|table| table.partition_day().is_some());
        let incremental = source.incremental.as_ref()?;
        let is_by_step = matches!(incremental.axis, Axis::Times { step: Some(_), .. })
            && source.tables.iter().any(|table| source.is_replaced_by_step(table));
        Some(Self { incremental, zone: &source.timezone, is_by_day, is_by_step })
    }

    /// Oldest first, and none ends after `now`.
    pub fn steps(
        &self,
        standing: &Standing,
        backfill: Backfill,
        now: Timestamp,
    ) -> Box<dyn Iterator<Item = Window> + Send + '_> {
        let window = |span| Window { span, pass: Pass::Step, origin: self.incremental.origin(), is_early: false };
        let (origin, lookback) = match (self.incremental.axis, standing.watermark) {
            (Axis::Times { start, lookback, .. }, _) => (start, lookback),
            (Axis::Ids { start, lookback }, reached) => {
                let reached = if let Some(Mark::Id(id)) = reached { id.saturating_sub(lookback) } else { start };
                return Box::new([window(Span::Ids { start: reached.max(start) })].into_iter());
            }
        };
        let anchor = self.whole_days((origin, origin), now).0;
        let widened = |range| self.whole_steps(self.whole_days(range, now), anchor, now);
        if backfill.is_asked_for() {
            let range = widened((backfill.start.unwrap_or(origin), backfill.end.unwrap_or(now).min(now)));
            let anchor = if self.is_by_step { anchor } else { range.0 };
            let covered = standing.covered.clone();
            let is_due = move |step: &Range| backfill.refetch || covered.reach(step.0) < step.1;
            return Box::new(self.cut(range, anchor).filter(is_due).map(move |step| window(self.span(step))));
        }
        // Before every gap, and not only the watermark, which stays behind while a run waits or a step is partial.
        let looking_back = |(start, end): Range| {
            let start = lookback.map_or(Some(start), |length| self.moved(start, length, -1));
            (start.unwrap_or(origin).max(origin), end)
        };
        // A cursor that has seen no row yet is still at the start.
        let reached = standing.watermark.and_then(Mark::time).map_or(origin, |time| time.max(origin));
        let again = self.incremental.cursor.map(|_| (reached, standing.covered.reach(reached).min(now)));
        let is_some_time = |(start, end): &Range| start < end;
        let due = standing.covered.gaps((origin, now)).filter(is_some_time).chain(again);
        let Ranges(due) = due.map(looking_back).filter(is_some_time).map(widened).collect();
        Box::new(
            due.into_iter().flat_map(move |range| self.cut(range, anchor)).map(move |step| window(self.span(step))),
        )
    }

    /// The full pass, if one is due.
    pub fn full_pass(&self, standing: &Standing, now: Timestamp) -> Option<Window> {
        let every = SignedDuration::try_from(self.incremental.full_every?).ok()?;
        let span = match self.incremental.axis {
            Axis::Times { start, .. } => self.span(Some(self.whole_days((start, now), now)).filter(|_| start < now)?),
            Axis::Ids { start, .. } => Span::Ids { start },
        };
        let is_due = now.duration_since(standing.whole_at?) >= every;
        is_due.then(|| Window { span, pass: Pass::Full, origin: self.incremental.origin(), is_early: false })
    }

    /// Whether a window that ends here is a whole step, so that its command had more to ask for.
    pub fn ends_a_step(&self, time: Timestamp) -> bool {
        self.incremental.origin().time().is_some_and(|origin| {
            let anchor = self.whole_days((origin, origin), time).0;
            self.nth_cut(anchor, self.cuts_up_to(time, anchor)) == time
        })
    }

    /// The spans that a run's requests are made for. A full pass is one run, but asks a step at a time.
    pub fn parts(&self, window: &Window) -> Vec<Span> {
        match (window.pass, window.span.times()) {
            (Pass::Full, Some(range)) => self.cut(range, range.0).map(|step| self.span(step)).collect(),
            _ => vec![window.span.clone()],
        }
    }

    fn span(&self, (start, end): Range) -> Span {
        Span::Times { start, end, zone: self.zone.clone() }
    }

    fn moved(&self, time: Timestamp, length: jiff::Span, times: i64) -> Option<Timestamp> {
        Some(time.to_zoned_datetime(self.zone.clone()).checked_add(length.checked_mul(times).ok()?).ok()?.timestamp())
    }

    fn whole_days(&self, (start, end): Range, now: Timestamp) -> Range {
        let midnight =
            |time: Timestamp| Some(time.to_zoned_datetime(self.zone.clone()).start_of_day().ok()?.timestamp());
        let next_midnight = || midnight(self.moved(end, jiff::Span::new().days(1), 1)?);
        match (midnight(start), midnight(end).filter(|midnight| *midnight == end).or_else(next_midnight)) {
            (Some(start), Some(end)) if self.is_by_day => (start, end.min(now)),
            _ => (start, end),
        }
    }

    fn whole_steps(&self, (start, end): Range, anchor: Timestamp, now: Timestamp) -> Range {
        if !self.is_by_step {
            return (start, end);
        }
        let [first, last] = [start, end].map(|time| self.cuts_up_to(time, anchor));
        let last = last + i64::from(self.nth_cut(anchor, last) < end);
        (self.nth_cut(anchor, first), self.nth_cut(anchor, last).min(now))
    }

    /// Each cut is counted from the anchor, so months that begin on a 31st come back to it.
    fn nth_cut(&self, anchor: Timestamp, count: i64) -> Timestamp {
        let step = if let Axis::Times { step, .. } = self.incremental.axis { step } else { None };
        let beyond = if count < 0 { Timestamp::MIN } else { Timestamp::MAX };
        step.and_then(|step| self.moved(anchor, step, count)).unwrap_or(beyond)
    }

    /// The number of the last cut that is not after `time`.
    fn cuts_up_to(&self, time: Timestamp, anchor: Timestamp) -> i64 {
        let halves = (0..=40).rev().map(|bit| 1 << bit);
        halves.fold(-(1 << 40), |n, more| if self.nth_cut(anchor, n + more) <= time { n + more } else { n })
    }

    /// Cuts at each whole number of steps from `anchor`.
    fn cut(&self, (start, end): Range, anchor: Timestamp) -> impl Iterator<Item = Range> + Send + use<'_, 'a> {
        let ends = (self.cuts_up_to(start, anchor) + 1..).map(move |count| self.nth_cut(anchor, count).min(end));
        let steps = ends.scan(start, move |from, to| (*from < end).then(|| (std::mem::replace(from, to), to)));
        steps.filter(|(from, to)| from < to)
    }
}
