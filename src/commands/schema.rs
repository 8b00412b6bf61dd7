//! `creel schema`: the JSON Schema by which editors complete and check source files.
//!
//! It requires no key, since any may come from a template, and leaves to `validate` whatever depends on another key.
//! Taplo drops a description that stands beside `$ref` or `anyOf`, so simple shapes are spelt out at each key.

use std::io::Write;

use anyhow::Result;

use crate::console::Console;
use crate::exit::Exit;

pub const TEXT: &str = include_str!("source.schema.json");

pub fn run(console: &Console) -> Result<Exit> {
    match console.json {
        true => console.json_line(&serde_json::from_str::<serde_json::Value>(TEXT)?)?,
        false => std::io::stdout().write_all(TEXT.as_bytes())?,
    }
    Ok(Exit::Success)
}
