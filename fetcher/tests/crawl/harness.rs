//! Runs a crawl into a scratch archive, with a reader for which a page is just a list of links.

use std::sync::Arc;
use std::time::Duration;

use creel_fetcher::{Crawl, Crawled, FetchError, Network, Progress, Share};
use creel_shared::archive::Archive;
use creel_shared::project::Source;
use creel_shared::reading::{Content, Link, ParserVersion, ReadPage, Reader, Reading, Verdict};
use creel_shared::response::{self, Fetch, Outcome, Request, Via};
use creel_shared::run_id::RunId;
use futures::TryStreamExt;
use tempfile::TempDir;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

/// Only so that a hang fails the test.
const PATIENCE: Duration = Duration::from_secs(120);
pub const BOTH_HOSTS: &str = "hosts = ['127.0.0.1', 'localhost']";

struct LinkList(ParserVersion);

impl Reader for LinkList {
    fn version(&self) -> &ParserVersion {
        &self.0
    }

    fn read(
        &self,
        fetch: &Fetch,
        body: &creel_shared::payload::Payload,
        _: &creel_shared::reading::Inherited,
    ) -> Reading {
        let body = &body.whole().unwrap();
        assert!(!fetch.retried && (fetch.response().is_some() || body.is_empty()));
        if fetch.response().is_some_and(|response| response.status == 403) {
            return Reading::not_ok(Verdict::Blocked, "a wall");
        }
        if fetch.response().is_none_or(|response| response.status != 200) {
            return Reading::not_ok(Verdict::Failed, "not a page");
        }
        let link = |to| Link::new(Request::get(fetch.final_url().join(to).unwrap()), 0, Via::Follow);
        let links = str::from_utf8(body).unwrap().split_whitespace().map(link).collect();
        Reading::Ok(Content { links, ..Content::default() })
    }
}

pub struct Harness {
    pub folder: TempDir,
    pub archive: Archive,
    pub run: RunId,
    pub progress: Arc<Progress>,
    pub stop: CancellationToken,
    pub network: Network,
    source: Arc<Source>,
}

impl Harness {
    /// `fetch` holds keys of `[fetch]`. The rate is unlimited and robots.txt is not asked for, unless it says otherwise.
    pub fn new(start: &[String], fetch: &str) -> Self {
        let rate = if fetch.contains("rate") { "" } else { "rate = 'unlimited'" };
        let robots = if fetch.contains("robots") { "" } else { "robots = false" };
        let text = format!(
            "[fetch]\n{rate}\n{robots}\n{fetch}\n[pages.list]\nstart = {start:?}\nfollow = [{{ css = 'a', page = 'list' }}]\n\
             [tables.items]\npage = 'list'\nkey = ['name']\n[tables.items.columns]\nname = {{ css = 'h1' }}\n"
        );
        let folder = tempfile::tempdir().unwrap();
        Self {
            source: Arc::new(Source::read("shop", "sources/shop.toml", text.as_bytes()).unwrap()),
            archive: Archive::open(folder.path(), "shop").unwrap(),
            run: RunId::first_at(response::now()),
            progress: Arc::default(),
            stop: CancellationToken::new(),
            network: Network::default(),
            folder,
        }
    }

    pub fn start(&self) -> (Running, mpsc::Receiver<ReadPage>) {
        self.start_share(None)
    }

    pub fn start_share(&self, share: Option<Share>) -> (Running, mpsc::Receiver<ReadPage>) {
        let crawl = Crawl {
            source: self.source.clone(),
            archive: self.archive.clone(),
            run: self.run,
            archived_runs: None,
            window: None,
            drops: Default::default(),
            reader: Arc::new(LinkList(ParserVersion::of(0, ""))),
            progress: self.progress.clone(),
            stop: self.stop.clone(),
            share,
        };
        let (sender, pages) = mpsc::channel(1);
        (Running(tokio::spawn(crawl.run_on(self.network.clone(), sender))), pages)
    }

    /// Crawls to the end, and checks what holds for every crawl: the pages sent are the manifest's last attempts.
    pub async fn crawl(&self) -> Vec<Fetch> {
        let (running, mut pages) = self.start();
        let mut sent = Vec::new();
        while let Some(page) = soon(pages.recv()).await {
            sent.push(page.fetch);
        }
        let crawled = running.end().await.unwrap();
        assert_eq!(
            crawled,
            Crawled {
                segments: self.archive.segments(self.run).await.unwrap(),
                ending: creel_shared::archive::Ending::Finished,
                leads_to: Default::default(),
            }
        );
        let lines = self.lines().await;
        assert_eq!(sent, lines.iter().filter(|fetch| fetch.is_final()).cloned().collect::<Vec<_>>());
        assert_eq!([self.progress.found(), self.progress.done()], [sent.len() as u64; 2]);
        lines
    }

    pub async fn lines(&self) -> Vec<Fetch> {
        self.archive.manifest(self.run).try_collect().await.unwrap()
    }
}

pub struct Running(JoinHandle<Result<Crawled, FetchError>>);

impl Running {
    pub async fn end(self) -> Result<Crawled, FetchError> {
        soon(self.0).await.unwrap()
    }
}

pub async fn crawl(start: String, fetch: &str) -> Vec<Fetch> {
    Harness::new(&[start], fetch).crawl().await
}

pub async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.unwrap()
}

pub async fn until(holds: impl AsyncFn() -> bool) {
    soon(async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    })
    .await;
}

/// Links to `/0`, `/1` and so on.
pub fn numbered(count: usize) -> String {
    (0..count).map(|n| format!("/{n} ")).collect()
}

pub fn reason(fetch: &Fetch) -> &str {
    match &fetch.outcome {
        Outcome::Error(reason) | Outcome::Disallowed { reason, .. } => reason,
        Outcome::Response(response) => panic!("{} answered {}", fetch.request.url, response.status),
    }
}
