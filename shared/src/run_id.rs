//! A run's name: its UTC start and a sequence number. Ids sort in fetch order, as values and as text.

use std::fmt;
use std::str::FromStr;

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

const TIME_FORMAT: &str = "%Y%m%d-%H%M%S";
const LAST_SEQUENCE: u8 = 99;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct RunId {
    start: Timestamp,
    sequence: u8,
}

impl RunId {
    /// The first id of the second that `start` falls in.
    pub fn first_at(start: Timestamp) -> Self {
        Self { start: Timestamp::from_second(start.as_second()).unwrap_or(start), sequence: 1 }
    }

    /// The first id, from the second of `start` on, that is not `taken`.
    pub fn free_at(start: Timestamp, taken: impl Fn(RunId) -> bool) -> Self {
        let mut id = Self::first_at(start);
        while taken(id) {
            id = match id.sequence {
                // A third digit would sort wrongly as text, so the id borrows from the next second.
                LAST_SEQUENCE => Self::first_at(id.start.checked_add(SignedDuration::from_secs(1)).unwrap_or(start)),
                sequence => Self { sequence: sequence + 1, ..id },
            };
        }
        id
    }

    pub fn start(self) -> Timestamp {
        self.start
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:02}", self.start.strftime(TIME_FORMAT), self.sequence)
    }
}

impl FromStr for RunId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            let (time, sequence) = text.rsplit_once('-')?;
            let start = Offset::UTC.to_timestamp(DateTime::strptime(TIME_FORMAT, time).ok()?).ok()?;
            let sequence = sequence.parse().ok().filter(|sequence| (1..=LAST_SEQUENCE).contains(sequence))?;
            Some(Self { start, sequence }).filter(|id| id.to_string() == text)
        };
        parse().ok_or_else(|| "a run id looks like 20260618-001500-01".to_owned())
    }
}

impl TryFrom<String> for RunId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<RunId> for String {
    fn from(id: RunId) -> String {
        id.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_of_one_busy_second_keep_their_order_as_text() {
        let start = "2026-06-18T00:15:00.5Z".parse().unwrap();
        let mut ids: Vec<RunId> = Vec::new();
        for _ in 0..250 {
            ids.push(RunId::free_at(start, |id| ids.contains(&id)));
        }
        let texts: Vec<String> = ids.iter().map(RunId::to_string).collect();
        assert_eq!(texts[0], "20260618-001500-01");
        assert!(texts.is_sorted() && ids.is_sorted());
        assert_eq!(texts.iter().map(|text| text.parse().unwrap()).collect::<Vec<RunId>>(), ids);
    }
}
