//! `member`: which files of a zip a table reads.

use globset::{GlobBuilder, GlobMatcher};
use serde::Serialize;

use super::follow::Follow;
use super::page::Page;
use super::page_format::PageFormat;
use super::pattern::{self, Compiled};
use super::selector::Selector;
use super::toml_file::Node;

#[derive(Debug, Serialize)]
pub struct MemberPattern(Compiled<GlobMatcher>);

impl MemberPattern {
    pub(super) fn read(node: &Node) -> Option<Self> {
        let compiled = pattern::compile(node, "a pattern for file names", |text| {
            if text.is_empty() || text.ends_with('/') {
                return Err(r#"it must end in a file's name, as in "data/*.csv""#.to_owned());
            }
            // globset folds the case of ASCII only.
            let glob = GlobBuilder::new(&text.to_lowercase()).literal_separator(true).build();
            glob.map(|glob| glob.compile_matcher()).map_err(|why| why.kind().to_string())
        });
        compiled.map(Self)
    }

    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// A name such as `Report [final].csv` also matches itself.
    pub fn matches(&self, name: &str) -> bool {
        let (name, text) = (name.to_lowercase(), self.text().to_lowercase());
        let name = match text.find('/') {
            None => name.rsplit('/').next().unwrap_or_default(),
            Some(0) => &format!("/{name}"),
            Some(_) => &name,
        };
        name == text || self.0.is_match(name)
    }
}

/// A table with `member` says that its page is a zip.
pub(super) fn settle_formats(pages: &mut [Page], tables: &[(&str, Node)]) {
    for (_, table) in tables.iter().filter(|(_, table)| table.is_table()) {
        let Some((member, kind)) = table.entry("member").zip(table.entry("page").filter(Node::is_text)) else {
            continue;
        };
        let Some(page) = pages.iter_mut().find(|page| Some(page.name.as_str()) == kind.text()) else { continue };
        match *page.format.get_or_insert(PageFormat::Zip) {
            PageFormat::Zip => {}
            format => member.report(format!("this names files in a zip, and the page's `format` is {format}")),
        }
    }
}

/// The selectors of a kind read its body, and a zip has none but its files.
pub(super) fn check_zip_pages(pages: &[Page], nodes: &[(&str, Node)]) {
    for page in pages.iter().filter(|page| page.format == Some(PageFormat::Zip)) {
        let Some((_, node)) = nodes.iter().find(|(name, _)| *name == page.name) else { continue };
        let pages_by_body = page.submission().is_some() || page.paging_selectors().any(Selector::reads_body);
        let readers = [
            ("expect", page.expect.iter().any(Selector::reads_body)),
            ("follow", page.follow.iter().flat_map(Follow::selectors).any(Selector::reads_body)),
            ("next", pages_by_body),
            ("paginate", pages_by_body),
        ];
        for key in readers.into_iter().filter(|(_, reads)| *reads).filter_map(|(key, _)| node.entry(key)) {
            key.report("the page is a zip, whose files only tables read; here a selector can only read `meta`");
        }
    }
}
