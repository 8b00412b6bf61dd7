//! The built `creel`, driven as a user would drive it, against real Postgres and HTTP on loopback.
#![cfg(test)]

mod politeness;
mod support;

mod archive_layout;
mod cheap_repeats;
mod column_types;
#[cfg(feature = "corpus-tests")]
mod corpus;
mod databases;
mod demo;
mod derived;
mod drift;
mod editors;
mod empty_runs;
mod examples;
mod faults;
mod file_drops;
mod first_load;
mod first_run;
mod fixtures;
mod gates;
mod history;
mod incremental;
mod init;
mod interruptions;
mod large_files;
mod limits;
mod lists;
mod load_modes;
mod manual;
mod masks;
mod mistakes;
mod monitor;
mod output;
mod overlapping_imports;
mod paging;
mod parents;
mod postgres_download;
mod private_cluster;
mod raw_import;
mod raw_reading;
mod reject_queue;
mod reparse;
mod replay_property;
mod resume;
mod run_limits;
mod schedule;
mod schema_changes;
mod secrets;
mod servers;
#[cfg(feature = "service-tests")]
mod services;
mod settings;
mod small_inputs;
mod staging;
mod stored;
mod trying;
mod unchanged_pages;
mod unchanged_rows;
mod upgrade;
