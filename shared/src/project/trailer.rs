//! `trailer`: the last line of a whole file.

use regex::Regex;
use serde::Serialize;

use super::page_format::PageFormat;
use super::pattern::{self, Compiled};
use super::toml_file::Node;

#[derive(Debug, Serialize)]
pub struct Trailer {
    /// Its first group, if it has one, is the number of records.
    pub regex: Compiled<Regex>,
}

impl Trailer {
    pub(super) fn read(node: &Node, format: Option<PageFormat>) -> Option<Self> {
        if let Some(format) = format.filter(|format| !format.streams() && *format != PageFormat::Zip) {
            return node.fail(format!("this is for csv and jsonl, and the page's `format` is {format}"));
        }
        let trailer = node.section(&["regex"])?;
        Some(Self { regex: pattern::regex(trailer.require("regex", r"write it like { regex = '^END,(\d+)' }")?)? })
    }
}
