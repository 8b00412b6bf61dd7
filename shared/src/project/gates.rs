//! `[gates]`: the limits that a run must keep to be published. All of their defaults stand here.

use super::quantity::{Share, share};
use super::toml_file::Node;

const KEYS: [&str; 5] = ["min_rows", "max_rejected", "max_conflicting", "max_removed", "max_failed_pages"];

#[derive(Debug, Clone, Copy)]
pub struct Gates {
    pub min_rows: u64,
    pub max_rejected: Share,
    pub max_conflicting: Share,
    pub max_removed: Share,
    pub max_failed_pages: Share,
}

impl Gates {
    pub(super) fn read(node: Option<&Node>, is_incremental: bool) -> Self {
        let gates = node.and_then(|node| node.section(&KEYS));
        let node = |key| gates.as_ref().and_then(|gates| gates.node(key));
        let share_or = |key, percent| node(key).and_then(share).unwrap_or(Share::percent(percent));
        Self {
            min_rows: node("min_rows")
                .and_then(|node| node.integer(0..=1_000_000_000_000))
                .unwrap_or(u64::from(!is_incremental)),
            max_rejected: share_or("max_rejected", 5),
            max_conflicting: share_or("max_conflicting", 5),
            max_removed: share_or("max_removed", 30),
            max_failed_pages: share_or("max_failed_pages", 0),
        }
    }
}
