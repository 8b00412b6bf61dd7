//! The parser's tests, through its public interface and in one binary.
#![cfg(test)]

mod drafts;
mod echoes;
mod files;
mod fixtures;
mod harness;
mod html_tables;
mod properties;
mod masks;
mod nesting;
mod requests;
mod selectors;
mod sheets;
mod sitemaps;
mod sources;
mod structured;
mod times;
mod types;
mod verdicts;
mod walls;
mod xpath;
