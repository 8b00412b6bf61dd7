//! `delimiter`, `sheet` and `skip_rows`: where a file's records are, for when that cannot be told from the file.

use serde::Serialize;

use super::page_format::PageFormat;
use super::toml_file::{Node, Section};

#[derive(Debug, Default, Serialize)]
pub struct FileLayout {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<Sheet>,
    /// How many lines or rows stand above the header.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip_rows: Option<u32>,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Sheet {
    Named(String),
    /// Counted from 1.
    Numbered(usize),
}

impl FileLayout {
    pub(super) fn read(page: &Section, format: Option<PageFormat>) -> Self {
        use PageFormat::{Csv, Jsonl, Xlsx, Zip};
        for (key, formats) in [("delimiter", &[Csv][..]), ("sheet", &[Xlsx]), ("skip_rows", &[Csv, Xlsx, Jsonl])] {
            if let Some(format) = format.filter(|format| *format != Zip && !formats.contains(format)) {
                page.forbid(&[key], &format!("this is for {}, and the page's `format` is {format}", formats[0]));
            }
        }
        Self {
            delimiter: page.get("delimiter", delimiter),
            sheet: page.get("sheet", |node| match node.is_text() {
                true => Some(Sheet::Named(node.text()?.trim().to_owned())),
                false => node.integer(1..=10_000).map(Sheet::Numbered),
            }),
            skip_rows: page.get("skip_rows", |node| node.integer(0..=1_000_000)),
        }
    }
}

fn delimiter(node: &Node) -> Option<u8> {
    match node.text()?.as_bytes() {
        // In 'single quotes', TOML leaves the backslash.
        br"\t" | b"tab" => Some(b'\t'),
        [mark] if !mark.is_ascii_alphanumeric() && !b"\"\r\n".contains(mark) => Some(*mark),
        _ => node.fail(r#"give one ASCII mark, such as ";", "|" or "\t""#),
    }
}
