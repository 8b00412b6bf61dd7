//! Amounts with units, as project files write them: "2/s", "30s", "64MiB", "5%".

use std::fmt;
use std::time::Duration;

use jiff::{Span, SpanRelativeTo};

use super::toml_file::Node;

const YEAR: Duration = Duration::from_secs(366 * 24 * 3600);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rate {
    Unlimited,
    /// One request in each such time, which is above zero.
    Every(Duration),
}

pub(super) fn rate(node: &Node) -> Option<Rate> {
    node.written(r#""2/s", "30/m", "100/h" or "unlimited""#, |text| {
        if text == "unlimited" {
            return Some(Rate::Unlimited);
        }
        let (count, unit) = text.split_once('/')?;
        let seconds = match unit.trim() {
            "s" | "sec" | "second" => 1.0,
            "m" | "min" | "minute" => 60.0,
            "h" | "hour" => 3600.0,
            _ => return None,
        };
        let gap = Duration::try_from_secs_f64(seconds / count.trim().parse::<f64>().ok()?).ok()?;
        (!gap.is_zero() && gap <= YEAR).then_some(Rate::Every(gap))
    })
}

pub(super) fn duration(node: &Node) -> Option<Duration> {
    duration_or_zero(node)
        .and_then(|length| if length.is_zero() { node.fail("must be more than zero") } else { Some(length) })
}

pub(super) fn duration_or_zero(node: &Node) -> Option<Duration> {
    node.written(r#""500ms", "30s", "2m", "24h" or "30d""#, read_duration)
}

pub fn read_duration(text: &str) -> Option<Duration> {
    let length = text.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
    Duration::try_from(length).ok().filter(|length| *length <= 100 * YEAR)
}

pub(super) fn size(node: &Node) -> Option<u64> {
    node.written(r#""512KiB" or "64MiB""#, |text| {
        let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
        let unit: u64 = match unit.trim().to_ascii_lowercase().as_str() {
            "b" => 1,
            "kb" => 1_000,
            "mb" => 1_000_000,
            "gb" => 1_000_000_000,
            "kib" => 1 << 10,
            "mib" => 1 << 20,
            "gib" => 1 << 30,
            _ => return None,
        };
        count.parse::<u64>().ok()?.checked_mul(unit).filter(|&size| size > 0)
    })
}

/// A percentage, held in millionths so that a count is compared with it exactly.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Share(u32);

impl Share {
    const WHOLE: u32 = 1_000_000;

    pub const fn percent(percent: u32) -> Self {
        Self(percent * (Self::WHOLE / 100))
    }

    pub fn millionths(self) -> u32 {
        self.0
    }

    pub fn is_exceeded_by(self, part: u64, whole: u64) -> bool {
        u128::from(part) * u128::from(Self::WHOLE) > u128::from(whole) * u128::from(self.0)
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", f64::from(self.0) / f64::from(Self::WHOLE / 100))
    }
}

pub(super) fn share(node: &Node) -> Option<Share> {
    node.written(r#""5%", from 0% to 100%"#, |text| {
        let percent: f64 = text.strip_suffix('%')?.trim().parse().ok()?;
        (0.0..=100.0).contains(&percent).then(|| Share((percent * f64::from(Share::WHOLE / 100)).round() as u32))
    })
}
