//! The words that all of creel's stages use: project files, responses, rows, run ids, and the raw archive.
//!
//! This crate is internal to the `creel` binary. Its items may change in any release.
#![doc(hidden)]

pub mod archive;
pub mod coding;
pub mod drops;
mod exact_cells;
mod headers;
pub mod html;
pub mod payload;
pub mod project;
pub mod query_rows;
pub mod reading;
pub mod records;
pub mod repeats;
pub mod response;
pub mod retry_after;
pub mod run_id;
pub mod secret;
pub mod steps;
pub mod text;
pub mod turn;
pub mod value;
pub mod web_url;
pub mod window;
