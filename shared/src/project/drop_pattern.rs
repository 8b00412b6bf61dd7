//! A `start` that names files in a folder or a bucket. A file's URL is made from the pattern and the file's name
//! alone, so it does not depend on where the project lies.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde::Serialize;
use url::Url;

use super::drop_glob::{self, Glob};
use super::store_address::BucketAddress;
use super::template::{Given, Part, Template};
use super::toml_file::Node;
use crate::drops::in_project;
use crate::window::Span;

const SCHEMES: [&str; 4] = ["file:", "s3://", "gs://", "az://"];
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~')
    .remove(b'(')
    .remove(b')')
    .remove(b'+')
    .remove(b',')
    .remove(b'=')
    .remove(b':')
    .remove(b'@')
    .remove(b'*');

#[derive(Debug, Serialize)]
pub struct DropPattern {
    template: Template,
    #[serde(skip)]
    project: PathBuf,
}

/// A pattern with its window filled in.
pub struct Search {
    /// The deepest folder that the pattern names outright.
    pub folder: DropFolder,
    /// For what lies below that.
    pub glob: Glob,
    /// The pattern's own.
    pub url: Url,
    /// With no scheme, where it is relative to the project.
    folder_url: String,
}

pub enum DropFolder {
    Local(PathBuf),
    Bucket(BucketAddress),
}

impl DropPattern {
    pub(super) fn is_one(node: &Node) -> bool {
        let text = node.is_text().then(|| node.text()).flatten().unwrap_or_default();
        SCHEMES.iter().any(|scheme| text.trim_start().starts_with(scheme))
    }

    pub(super) fn read(node: &Node, project: &Path) -> Option<Self> {
        let template = Template::read_for_link(node)?;
        if template.parts().iter().any(|part| !matches!(part, Part::Text(_) | Part::Window(..))) {
            return node.fail("a file's name is stored and logged, so only ${var:NAME} and the window can stand in it");
        }
        let (pattern, epoch) = (Self { template, project: project.to_owned() }, jiff::Timestamp::UNIX_EPOCH);
        match pattern.search(Some(&Span::Times { start: epoch, end: epoch, zone: jiff::tz::TimeZone::UTC })) {
            Ok(_) => Some(pattern),
            Err(why) => node.fail(why),
        }
    }

    pub fn names_window(&self) -> bool {
        self.template.names_window()
    }

    pub fn search(&self, span: Option<&Span>) -> Result<Search, String> {
        let text = self.template.fill(Given { span, ..Given::NONE }, |value, _| value.to_owned());
        let text = text.ok_or("the pattern names a window, and the run has none")?;
        // The text is not quoted, since someone may have put a key in it.
        self.parse(text.trim()).map_err(|why| format!("this is not a pattern for files: {why}"))
    }

    fn parse(&self, text: &str) -> Result<Search, String> {
        let (root, path) = match text.strip_prefix("file:") {
            Some(path) if path.starts_with("///") => ("file:///", percent_decode_str(path).decode_utf8_lossy()),
            Some(path) if path.starts_with("//") => return Err("write file:drop/*.csv, or file:/srv/drop/*.csv".into()),
            Some(path) if path.starts_with("~/") => return Err("`~` is not expanded; write the whole path".into()),
            Some(path) => (if path.starts_with('/') { "file:///" } else { "" }, path.into()),
            None => {
                let slash = text.match_indices('/').nth(2).map_or(text.len(), |(at, _)| at + 1);
                (&text[..slash], text[slash..].into())
            }
        };
        let names: Vec<&str> = path.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
        if path.ends_with('/') || names.last().is_none_or(|name| *name == "..") {
            return Err("it must end in a file's name, such as *.csv".into());
        }
        let fixed = names[..names.len() - 1].iter().take_while(|name| !drop_glob::is_wild(name)).count();
        let (folder, rest) = names.split_at(fixed);
        let folder: String = folder.iter().flat_map(|name| [name, "/"]).collect();
        let folder_url = format!("{root}{}", percent_encode(folder.as_bytes(), ENCODED));
        let folder = match root {
            "" => DropFolder::Local(self.project.join(".").join(folder)),
            "file:///" => DropFolder::Local(Path::new("/").join(folder)),
            _ => DropFolder::Bucket(BucketAddress::parse(&folder_url, &folder_url)?),
        };
        let url = url_of(&folder_url, rest.join("/").as_bytes()).map_err(|why| why.to_string())?;
        Ok(Search { folder, glob: Glob::new(rest)?, url, folder_url })
    }
}

impl Search {
    /// `path` is relative to the folder.
    pub fn url_of(&self, path: &[u8]) -> Option<Url> {
        url_of(&self.folder_url, path).ok()
    }
}

fn url_of(folder_url: &str, path: &[u8]) -> Result<Url, url::ParseError> {
    let text = format!("{folder_url}{}", percent_encode(path, ENCODED));
    if text.contains("://") { Url::parse(&text) } else { in_project(&text) }
}
