//! A CSS selector, in the dialect that scraper reads.

use scraper::selector::{Parser, Simple};
use selectors::parser::{ParseRelative, SelectorList};

#[derive(Debug, Clone)]
pub struct CssSelector {
    pub list: SelectorList<Simple>,
    pub names_scope: bool,
}

impl CssSelector {
    /// The parser's own messages name its tokens, which tell a user little.
    pub fn parse(text: &str) -> Option<Self> {
        let list = SelectorList::parse(&Parser, &mut cssparser::Parser::new(text), ParseRelative::No).ok()?;
        Some(Self { list, names_scope: text.to_ascii_lowercase().contains(":scope") })
    }
}
