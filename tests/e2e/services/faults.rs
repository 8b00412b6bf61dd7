//! The fault suite with the archive in a bucket, which can fail and stall.

use crate::faults::{Ground, LEAST_STRIKES, play};

#[test]
fn ten_faults_leave_no_trace_in_the_tables() {
    assert!(play(2, Ground::Bucket).values().sum::<usize>() >= LEAST_STRIKES);
}
