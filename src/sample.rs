//! One response to look at, from a file or a URL. Nothing is stored, and a file needs none of the source's secrets.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use creel_fetcher::{FetchError, Single};
use creel_shared::archive::{Format, RawKey};
use creel_shared::drops::{unpack, without_gz};
use creel_shared::payload::Payload;
use creel_shared::project::{Page, PageFormat, Source};
use creel_shared::response::{self, Fetch, Headers, Notes, Outcome, Request, Response, Via};
use creel_shared::secret::url_with_placeholders;
use creel_shared::text::{excerpt, printable};
use url::Url;

use crate::exit::Usage;

/// A FILE_OR_URL of the command line.
pub enum Input {
    File(PathBuf),
    Web(Url),
}

impl Input {
    pub fn parse(text: &str) -> Result<Self, Usage> {
        let opens_with = |start: &str| text.trim_start().to_ascii_lowercase().starts_with(start);
        if text == "-" {
            Ok(Self::File("/dev/stdin".into()))
        } else if Path::new(text).exists() {
            Ok(Self::File(text.into()))
        } else if opens_with("file:") {
            let path = Url::parse(text).ok().filter(|_| opens_with("file:/")).and_then(|url| url.to_file_path().ok());
            Ok(Self::File(path.unwrap_or_else(|| text.trim_start()["file:".len()..].into())))
        } else if text.contains("://") || opens_with("${") {
            web_url(text).map(Self::Web)
        } else {
            Ok(Self::File(text.into()))
        }
    }
}

/// An http(s) URL, in which a secret may be written as its placeholder.
pub fn web_url(text: &str) -> Result<Url, Usage> {
    match url_with_placeholders(text) {
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            Err(Usage("a URL cannot hold a user or password; give them in the source's `auth`".to_owned()))
        }
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Err(why) if text.starts_with("http") => Err(Usage(format!("{} is not a URL: {why}", excerpt(text)))),
        _ => Err(Usage(format!("{} must start with http:// or https://", excerpt(text)))),
    }
}

pub struct Sample {
    pub fetch: Fetch,
    pub payload: Payload,
}

impl Sample {
    /// A file as if it had just been fetched from `url`, else from its `file:` URL. It has no page kind yet.
    pub fn of_file(source: &Source, path: &Path, url: Option<Url>) -> Result<Self> {
        let unreadable = |why: std::io::Error| {
            let (name, cause) = (path.to_string_lossy(), why.to_string());
            let hint = match why.kind() {
                std::io::ErrorKind::NotFound => "; give a file, or a URL that starts with http:// or https://",
                std::io::ErrorKind::IsADirectory => "; name the files in it",
                _ => "",
            };
            Usage(format!("cannot read {}: {}{hint}", printable(&name), cause.split(" (os error").next().unwrap_or("")))
        };
        let name = path.to_string_lossy();
        let has_drops = source.pages.iter().any(|page| !page.drops.is_empty());
        let is_dropped_packed =
            has_drops && without_gz(&name).is_some() && url.as_ref().is_none_or(|url| url.scheme() == "file");
        let payload = match is_dropped_packed {
            true => File::open(path).and_then(|file| unpack(&name, file, source.fetch.max_streamed_body)),
            false => Payload::of_file(path).map(Some),
        };
        let too_large = || Usage(format!("{} unpacks to more than `max_body`", printable(&name)));
        let payload = payload.map_err(unreadable)?.ok_or_else(too_large)?;
        // A sample is never stored, so only a selector can see its hash, which takes a pass over the whole file.
        let hashed = if source.reads_content_hash() { &payload } else { &Payload::default() };
        let hash = hashed.hash().map_err(unreadable)?;
        // Under another URL, the file's name must still say what it is.
        let headers = url.as_ref().and_then(|_| content_type(path)).map(|kind| ("content-type", kind.as_bytes()));
        // A run would not unpack a download either. With no type it would be read as a page of noise.
        let is_packed = path.extension().is_some_and(|ending| ending == "gz") && !is_dropped_packed;
        let headers = if is_packed { Some(("content-type", &b"application/gzip"[..])) } else { headers };
        let url = match url {
            Some(url) => url,
            None => Url::from_file_path(std::path::absolute(path)?)
                .map_err(|()| anyhow!("{} cannot be written as a URL; give --url", path.display()))?,
        };
        let (headers, raw_key) = (Headers::from_iter(headers), RawKey::unstored(&source.name, hash));
        let fetch = Fetch {
            format: Format::CURRENT,
            request: Request::get(url),
            page: None,
            via: Via::Start,
            parent: None,
            fetched_at: response::now(),
            attempt: 1,
            retried: false,
            redirects: Vec::new(),
            outcome: Outcome::Response(Response { status: 200, headers, hash, size: payload.size(), raw_key }),
            notes: Notes::default(),
        };
        Ok(Self { fetch, payload })
    }

    /// One attempt, as a page of this kind if one is given. If it fails, the sample's outcome says why.
    pub async fn of_request(single: &mut Single, request: Request, page: Option<&Page>) -> Result<Self> {
        let (fetch, payload) = single.fetch(request, page).await.map_err(usage_if_secret)?;
        Ok(Self { fetch, payload })
    }
}

/// A secret that is not set is a fault of the project, and has that exit code.
pub fn usage_if_secret(error: FetchError) -> anyhow::Error {
    match error {
        FetchError::Secrets(problems) => problems.into(),
        other => other.into(),
    }
}

fn content_type(path: &Path) -> Option<&'static str> {
    Some(match PageFormat::of_name(&path.file_name()?.to_string_lossy())? {
        PageFormat::Html => "text/html",
        PageFormat::Json => "application/json",
        PageFormat::Jsonl => "application/x-ndjson",
        PageFormat::Xml => "application/xml",
        PageFormat::Csv => "text/csv",
        PageFormat::Xlsx => "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        PageFormat::Zip => "application/zip",
        PageFormat::Binary => return None,
    })
}
