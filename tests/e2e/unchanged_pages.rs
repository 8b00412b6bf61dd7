//! A replay parses an unchanged page once, unless its reading depends on more than its body and address.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use creel_loader::{Loader, Reparse};
use creel_parser::Parser;
use creel_shared::archive::{Archive, ContentHash};
use creel_shared::payload::Payload;
use creel_shared::project::{DatabaseUrl, Source};
use creel_shared::reading::{Inherited, ParserVersion, Reader, Reading};
use creel_shared::response::Fetch;

use crate::support::{Answer, Project, Recorder, Shop};

struct Counting(Parser, AtomicUsize);

impl Reader for Counting {
    fn version(&self) -> &ParserVersion {
        self.0.version()
    }

    fn likeness(&self, fetch: &Fetch, inherited: &Inherited) -> Option<ContentHash> {
        self.0.likeness(fetch, inherited)
    }

    fn read(&self, fetch: &Fetch, body: &Payload, inherited: &Inherited) -> Reading {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.read(fetch, body, inherited)
    }
}

#[test]
fn each_different_page_is_parsed_once() {
    let shop = Shop::new(&[]);
    for price in ["1", "2", "1"] {
        shop.stock(&[("a", price), ("b", "5"), ("c", "7")]);
        shop.project.creel("run", 0);
    }
    let project = &shop.project;
    let history = || project.rows("SELECT h::text FROM shop.products_history h ORDER BY 1");
    let (before, text) = (history(), std::fs::read(project.path("sources/shop.toml")).unwrap());
    let source = Arc::new(Source::read("shop", "sources/shop.toml", &text).unwrap());
    let reader = Arc::new(Counting(Parser::new(source.clone()).unwrap(), AtomicUsize::new(0)));
    let archive = Archive::open(&project.path(".creel/raw"), "shop").unwrap();
    let rebuilt = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let url = DatabaseUrl::parse(&project.database).unwrap();
        Loader::lock(&url, source, archive, reader.clone()).await?.reparse(Reparse::default()).await
    });
    assert!(rebuilt.unwrap().is_committed);
    assert_eq!(history(), before);
    let different = project.value("SELECT count(DISTINCT (url, raw_key)) FROM creel.fetches");
    assert_eq!(reader.1.load(Ordering::Relaxed).to_string(), different);
}

/// Each kind of page has one body on every day, and one way in which its value still changes.
#[test]
fn what_changes_beside_the_body_is_read_on_each_day() {
    let mut day = 0;
    let site = Recorder::new(move |seen| {
        day += usize::from(seen.path == "/list");
        let page = Answer::new(200, "text/html", "<p>3 hours ago</p><a href=/carried>é</a>");
        match seen.path.as_str() {
            "/list" => Answer::new(200, "text/html", format!("<p>{day}</p><a href=/carried>on</a>")),
            "/header" => page.with("x-day", &day.to_string()),
            "/charset" => Answer::new(200, ["text/html; charset=latin1", "text/html"][day % 2], "<a>é</a>"),
            "/moved" => Answer::redirect(302, &format!("/moved/{day}")),
            _ => page,
        }
    });
    let kinds = [
        ("relative", "css = 'p', type = 'timestamp'"),
        ("time", "meta = 'fetched_at'"),
        ("header", "meta = 'header:x-day'"),
        ("charset", "css = 'a'"),
        ("moved", "meta = 'url'"),
        ("carried", "meta = 'carry:day'"),
    ];
    let mut source = format!(
        "[fetch]\nrate = 'unlimited'\nconcurrency = 1\n[pages.list]\nstart = '{}'
         follow = [{{ css = 'a', page = 'carried', carry = {{ day = {{ css = 'p' }} }} }}]\n",
        site.url("/list"),
    );
    for (kind, value) in kinds {
        let start =
            if kind == "carried" { String::new() } else { format!("start = '{}'", site.url(&format!("/{kind}"))) };
        source += &format!(
            "[pages.{kind}]\n{start}\n[tables.{kind}]\npage = '{kind}'\nkey = ['id']
             columns = {{ id = {{ meta = 'content_hash' }}, value = {{ {value} }} }}\n"
        );
    }
    let project = Project::with_source(&source);
    let history =
        || kinds.map(|(kind, _)| project.rows(&format!("SELECT h::text FROM shop.{kind}_history h ORDER BY 1")));
    for _ in 0..3 {
        project.creel("run", 0);
    }
    let before = history();
    assert_eq!(before.each_ref().map(Vec::len), [3; 6]);
    project.creel("reparse shop", 0);
    assert_eq!(history(), before);
}

#[test]
fn the_ledger_of_fetches_is_rewritten_only_where_it_differs() {
    let Shop { project, site: _site } = Shop::new(&[("a", "1"), ("b", "5")]);
    project.creel("run", 0);
    let fetches = |more: &str| project.rows(&format!("SELECT f::text {more} FROM creel.fetches f ORDER BY 1"));
    let (rows, versions) = (fetches(""), fetches("|| xmin"));
    project.creel("reparse shop", 0);
    assert_eq!(fetches("|| xmin"), versions);

    // Each column keeps its set of values.
    project.rows(
        "UPDATE creel.fetches f SET raw_key = o.raw_key FROM creel.fetches o
         WHERE f.page = o.page AND f.url <> o.url",
    );
    assert_ne!(fetches(""), rows);
    project.creel("reparse shop", 0);
    assert_eq!(fetches(""), rows);
}
