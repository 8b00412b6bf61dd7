//! A fixture's files: the page, `PAGE.expected.json`, and perhaps `PAGE.fetch.json`, which says how it was fetched.
//!
//! Those files decide all that the parser is given, so a fixture reads the same in any folder and on any day.

use std::collections::BTreeSet;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use creel_shared::project::Source;
use creel_shared::reading::{Carry, Inherited};
use creel_shared::response::{Fetch, Outcome, Redirect, Via};
use creel_shared::secret::{shown, url_with_placeholders};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::sample::Sample;

pub const FOLDER: &str = "fixtures";
const EXPECTED: &str = ".expected.json";
const FETCH: &str = ".fetch.json";
/// 2000-01-01T00:00:00Z, the fetch time of a page that states none.
const USUAL_TIME: Timestamp = Timestamp::constant(946_684_800, 0);

pub struct Fixture {
    /// The page, relative to the project.
    pub path: PathBuf,
}

/// `PAGE.fetch.json`. People write it by hand too, so every key may be left out.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fetched {
    pub url: Option<String>,
    pub page: Option<String>,
    fetched_at: Option<Timestamp>,
    via: Option<Via>,
    method: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    redirected_to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent_url: Option<String>,
    #[serde(skip_serializing_if = "Carry::is_empty")]
    carry: Carry,
    status: Option<u16>,
    /// Each as `name: value`.
    headers: Option<Vec<String>>,
}

impl Fetched {
    pub fn of(fetch: &Fetch, carry: Carry) -> Self {
        let (response, write) = (fetch.response(), |url| shown(url).into_owned());
        Self {
            url: Some(write(&fetch.request.url)),
            page: fetch.page.clone(),
            fetched_at: Some(fetch.received_at()),
            via: Some(fetch.via),
            method: Some(fetch.request.method.to_string()),
            body: fetch.request.body.clone(),
            redirected_to: fetch.redirects.last().map(|last| write(&last.to)),
            parent_url: fetch.parent.as_ref().map(write),
            carry,
            status: response.map(|response| response.status),
            headers: response.map(|got| got.headers.iter().map(|(name, value)| format!("{name}: {value}")).collect()),
        }
    }
}

impl Fixture {
    /// In name order. An expected file whose page is missing counts too, so that it fails.
    pub fn all_of(source: &str) -> Result<Vec<Self>> {
        let (mut folders, mut pages) = (vec![Path::new(FOLDER).join(source)], BTreeSet::new());
        while let Some(folder) = folders.pop().filter(|folder| folder.is_dir()) {
            for entry in std::fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))? {
                let entry = entry?;
                let name = entry.file_name().to_string_lossy().into_owned();
                let is_note = name.to_lowercase().starts_with("readme") || name.ends_with(".md");
                match name.strip_suffix(EXPECTED).or(name.strip_suffix(FETCH)) {
                    _ if name.starts_with('.') || name.ends_with('~') || name == "Thumbs.db" || is_note => {}
                    // A browser's "save page" puts the pictures and scripts in such a folder.
                    _ if entry.file_type()?.is_dir() => {
                        folders.extend((!name.ends_with("_files")).then(|| entry.path()))
                    }
                    page => drop(pages.insert(page.map_or(entry.path(), |page| folder.join(page)))),
                }
            }
        }
        Ok(pages.into_iter().map(|path| Self { path }).collect())
    }

    fn beside(&self, ending: &str) -> PathBuf {
        let mut path = self.path.clone().into_os_string();
        path.push(ending);
        path.into()
    }

    pub fn expected_path(&self) -> PathBuf {
        self.beside(EXPECTED)
    }

    pub fn fetch_path(&self) -> PathBuf {
        self.beside(FETCH)
    }

    /// The folders between the source's own and the page.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.path.parent().into_iter().flatten().skip(2).filter_map(|name| name.to_str())
    }

    pub fn sample(&self, source: &Source, fetched: &Fetched) -> Result<(Sample, Inherited)> {
        let url = |text: &Option<String>| {
            let url = text.as_deref().map(url_with_placeholders).transpose();
            url.with_context(|| format!("{}: cannot read a URL", self.fetch_path().display()))
        };
        let own = Url::from_file_path(Path::new("/").join(&self.path)).ok();
        if !self.path.exists() {
            return Err(anyhow!("the page is missing; restore it, or delete the files that are named after it"));
        }
        let mut sample = Sample::of_file(source, &self.path, url(&fetched.url)?.or(own))?;
        let fetch = &mut sample.fetch;
        fetch.fetched_at = fetched.fetched_at.unwrap_or(USUAL_TIME);
        fetch.via = fetched.via.unwrap_or(fetch.via);
        fetch.parent = url(&fetched.parent_url)?;
        fetch.redirects.extend(url(&fetched.redirected_to)?.map(|to| Redirect { status: 302, to }));
        fetch.request.method = fetched.method.clone().map_or(fetch.request.method.clone(), Into::into);
        fetch.request.body = fetched.body.clone();
        if let Outcome::Response(response) = &mut fetch.outcome {
            response.status = fetched.status.unwrap_or(response.status);
            if let Some(lines) = &fetched.headers {
                let pairs = lines.iter().map(|line| line.split_once(':').unwrap_or((line, "")));
                response.headers = pairs.map(|(name, value)| (name.trim(), value.trim().as_bytes())).collect();
            }
        }
        let inherited = Inherited { parent: fetch.parent.clone().map(Arc::new), carry: fetched.carry.clone() };
        Ok((sample, inherited))
    }
}

/// Nothing, if there is no such file.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let read = match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        bytes => bytes.map_err(anyhow::Error::from),
    };
    let parse = |bytes: Vec<u8>| Ok(serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes))?);
    read.and_then(parse).map(Some).with_context(|| format!("cannot read {}", path.display()))
}

pub fn pretty(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

/// A file is replaced whole, or left as it was.
pub fn write(path: &Path, mut content: impl std::io::Read) -> Result<()> {
    let mut write = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let usual = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let mut file = tempfile::Builder::new().permissions(usual).tempfile_in(folder)?;
        std::io::copy(&mut content, &mut file)?;
        file.flush()?;
        file.persist(path).map(drop).map_err(|failed| failed.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
