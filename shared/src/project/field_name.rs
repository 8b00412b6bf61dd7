//! The header that `field` asks for. Case and spacing do not count, since people retype headers.

use serde::Serialize;

use super::toml_file::Node;

#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub struct FieldName {
    pub written: String,
    #[serde(skip)]
    pub folded: String,
}

impl FieldName {
    pub(super) fn read(node: &Node) -> Option<Self> {
        let written = node.text()?.trim().to_owned();
        match Self::fold(&written) {
            folded if folded.is_empty() => node.fail("name a column by its header"),
            folded => Some(Self { written, folded }),
        }
    }

    /// What is left of a header to compare. `Unit Price`, `unit_price` and `UNITPRICE` are one name.
    pub fn fold(header: &str) -> String {
        let is_spacing = |c: char| c.is_whitespace() || matches!(c, '_' | '\u{ad}' | '\u{200b}' | '\u{feff}');
        header.chars().filter(|c| !is_spacing(*c)).flat_map(char::to_lowercase).collect()
    }
}
