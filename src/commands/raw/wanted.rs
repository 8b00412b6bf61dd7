//! Finding an archived response by what a user typed: a row's `_raw_key`, or a URL.

use std::pin::pin;

use anyhow::Result;
use creel_shared::archive::{Archive, RawKey};
use creel_shared::response::{Fetch, Request};
use creel_shared::run_id::RunId;
use creel_shared::secret::{shown, url_with_placeholders};
use creel_shared::text::excerpt;
use futures::TryStreamExt;
use jiff::Timestamp;
use url::Url;

use crate::exit::Usage;

pub enum Wanted {
    Key(RawKey),
    /// Before or after redirects.
    Url(Url),
}

impl Wanted {
    pub fn parse(text: &str) -> Result<Self, Usage> {
        match (text.parse::<RawKey>(), url_with_placeholders(text)) {
            (Ok(key), _) => Ok(Self::Key(key)),
            (_, Ok(url)) => Ok(Self::Url(Request::get(url).url)),
            (Err(hint), _) => Err(Usage(format!("{} is neither a URL nor a raw key; {hint}", excerpt(text)))),
        }
    }

    fn is_answered_by(&self, fetch: &Fetch) -> bool {
        fetch.response().is_some_and(|response| match self {
            Self::Key(key) => response.raw_key == *key,
            Self::Url(url) => [&fetch.request.url, fetch.final_url()].iter().any(|own| shown(own) == shown(url)),
        })
    }

    /// The latest line of these runs that has such a response, with its run.
    pub async fn latest(&self, archive: &Archive, runs: Vec<RunId>) -> Result<Option<(RunId, Fetch)>> {
        let mut latest: Option<((Timestamp, RunId), Fetch)> = None;
        for run in runs.into_iter().rev() {
            // Imported runs can overlap, so an older one is passed over only if it had ended by then.
            if let Some(((time, _), _)) = &latest
                && archive.end(run).await?.is_some_and(|end| end.finished_at < *time)
            {
                continue;
            }
            let mut lines = pin!(archive.lines(vec![run]));
            while let Some((_, fetch)) = lines.try_next().await? {
                let when = (fetch.fetched_at, run);
                if self.is_answered_by(&fetch) && latest.as_ref().is_none_or(|(best, _)| *best <= when) {
                    latest = Some((when, fetch));
                }
            }
        }
        Ok(latest.map(|((_, run), fetch)| (run, fetch)))
    }
}
