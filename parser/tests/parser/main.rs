//! The parser's tests, through its public interface and in one binary.
#![cfg(test)]

mod echoes;
mod fixtures;
mod harness;
mod properties;
mod requests;
mod selectors;
mod sitemaps;
mod sources;
mod types;
mod verdicts;
mod walls;
