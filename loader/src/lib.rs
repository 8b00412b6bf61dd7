//! Rows in, tables out.
#![doc(hidden)]
