//! Rows in, tables out.
#![doc(hidden)]

pub mod cluster;
