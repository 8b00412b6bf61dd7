//! Which attempts are made again, and after how long. A refusal by the site, such as 403 or 404, never is,
//! unless an `on` rule calls it `failed`.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};

use crate::exchange::Received;
use crate::failure::Failure;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub(crate) fn may_pass(result: &Result<Received, Failure>) -> bool {
    match result {
        Ok(received) => matches!(received.status, 429 | 500..600),
        Err(failure) => failure.may_pass,
    }
}

/// The pause before each retry of one request.
pub(crate) fn pauses(retries: u32) -> impl Iterator<Item = Duration> + Send {
    // backon adds its jitter, of up to as much again, after it applies the cap.
    let backoff = ExponentialBuilder::new().with_min_delay(FIRST_PAUSE).with_max_delay(LONGEST_PAUSE / 2);
    backoff.with_jitter().with_max_times(retries as usize).build()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_grow_with_jitter_and_stay_under_the_cap() {
        let pauses: Vec<Duration> = pauses(100).collect();
        assert_eq!(pauses.len(), 100);
        assert!((FIRST_PAUSE..=FIRST_PAUSE * 2).contains(&pauses[0]));
        assert!(pauses[3] >= FIRST_PAUSE * 8);
        assert!(pauses.iter().all(|pause| *pause <= LONGEST_PAUSE));
        assert!(pauses[50..].iter().any(|pause| *pause != pauses[50]));
    }
}
