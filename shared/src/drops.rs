//! What a run knows and says of dropped files. A [`FileNote`] is part of a manifest line, and so a stored format.
//!
//! The fetcher decides which files are new and writes that down, so a replay needs neither the files nor the ledger.

use std::io::{self, BufReader, Read};

use serde::{Deserialize, Serialize};
use url::Url;

use crate::archive::ContentHash;
use crate::payload::{BUFFER, Payload, Spool};
use crate::secret::shown;

/// A URL has no relative form, so the project's folder is the host `.`, and a step above it is left unresolved.
const IN_PROJECT: &str = "file://./";
const UP: [&str; 2] = ["../", "..%2F"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileNote {
    Read(Arrival),
    /// The line's URL is a pattern, and no file matches it.
    NoMatch,
    /// The run leaves the page kind's files as they were loaded.
    NothingNew,
    /// Files with the bytes that were loaded, under a new version.
    Touched(Vec<Sighting>),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Arrival {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The name under which these bytes came first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copy_of: Option<Url>,
    /// It is not the last file of its pattern, so no `snapshot` reads it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_superseded: bool,
    /// It is a loaded file again, under a name like its own, and no table needs it to be whole.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_repeat: bool,
}

/// While a file has this version, it has these bytes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub url: Url,
    pub hash: ContentHash,
    pub version: Option<String>,
}

/// What an earlier run saw of a file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Past {
    pub page: String,
    pub seen: Sighting,
    pub copy_of: Option<Url>,
    pub fate: Fate,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// Or it waits for `load`.
    Loaded,
    /// Its run missed other pages, and so removed nothing.
    LoadedInPart,
    Touched,
}

impl FileNote {
    pub fn arrival(&self) -> Option<&Arrival> {
        if let Self::Read(arrival) = self { Some(arrival) } else { None }
    }
}

/// The URL of a percent-encoded path that is relative to the project.
pub(crate) fn in_project(path: &str) -> Result<Url, url::ParseError> {
    Url::parse(&format!("{IN_PROJECT}{}", path.replace(UP[0], UP[1])))
}

/// Such a URL as a source file writes it.
pub(crate) fn as_written(url: &Url) -> Option<String> {
    Some(format!("file:{}", url.as_str().strip_prefix(IN_PROJECT)?.replace(UP[1], UP[0])))
}

pub fn without_gz(name: &str) -> Option<&str> {
    name.rsplit_once('.').filter(|(_, ending)| ending.eq_ignore_ascii_case("gz")).map(|(plain, _)| plain)
}

/// A file's URL without `.gz`, and without what a desktop adds to a copy's name: `x (1)`, `x - Copy`, `Copy of x`.
pub fn plain_name(url: &Url) -> String {
    let url = shown(url);
    let url = without_gz(&url).unwrap_or(&url);
    let (folder, name) = url.split_at(url.rfind(['/', ':']).map_or(0, |at| at + 1));
    let (mut stem, ending) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let is_number = |text: &str| (1..=3).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit());
    let numbered = stem.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')).filter(|(_, n)| is_number(n));
    stem = numbered.map_or(stem, |(rest, _)| rest.trim_end_matches("%20"));
    let marks = ["%20-%20Copy", "%20copy", "-copy", "_copy"];
    stem = marks.iter().find_map(|mark| stem.strip_suffix(mark)).unwrap_or(stem);
    format!("{folder}{}{ending}", stem.trim_start_matches("Copy%20of%20"))
}

/// Reads a file to its end, through gzip if its name says so. Nothing, if it has more than `most` bytes.
pub fn unpack(name: &str, file: impl Read, most: u64) -> io::Result<Option<Payload>> {
    let mut body = Spool::default();
    let limit = most.saturating_add(1);
    if without_gz(name).is_none() {
        io::copy(&mut BufReader::with_capacity(BUFFER, file.take(limit)), &mut body)?;
    } else {
        io::copy(&mut flate2::read::MultiGzDecoder::new(file).take(limit), &mut body).map_err(|error| {
            match error.kind() {
                io::ErrorKind::UnexpectedEof => io::Error::other("the gzip file is cut short, as if half-written"),
                io::ErrorKind::InvalidInput => io::Error::other(format!("it is not a sound gzip file: {error}")),
                _ => error,
            }
        })?;
    }
    (body.size() <= most).then(|| body.finish()).transpose()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secret::url_with_placeholders;

    #[test]
    fn a_relative_url_is_shown_and_typed_as_a_source_writes_it() {
        for path in ["drop/a%20b.csv", "../../inbox/a.csv", "a.csv"] {
            let (url, written) = (in_project(path).unwrap(), format!("file:{path}"));
            assert_eq!(shown(&url.as_str().parse().unwrap()), written);
            assert_eq!(url_with_placeholders(&written).unwrap(), url);
        }
    }

    #[test]
    fn a_copy_has_the_plain_name_of_its_original() {
        let plain = |name: &str| plain_name(&in_project(&name.replace(' ', "%20")).unwrap());
        for name in ["x.csv", "x (1).csv", "x(12).csv", "x - Copy (2).csv", "x copy.csv", "Copy of x.csv", "x.csv.gz"] {
            assert_eq!(plain(name), "file:x.csv", "{name}");
        }
        assert_eq!(plain("x (2024).csv"), "file:x%20(2024).csv");
    }
}
