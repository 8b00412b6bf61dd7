//! The parser's tests, through its public interface and in one binary.
#![cfg(test)]

mod binary;
mod drafts;
mod echoes;
mod engines;
mod expressions;
mod files;
mod fixtures;
mod forms;
mod harness;
mod html_tables;
mod masks;
mod near;
mod nesting;
mod on_rules;
mod properties;
mod requests;
mod scripts;
mod selectors;
mod sheets;
mod shortcuts;
mod sitemaps;
mod sources;
mod structured;
mod times;
mod types;
mod verdicts;
mod walls;
mod walls_alike;
mod xpath;
mod zips;
