//! A shop that changes by the day, the commands that follow it, and what they give when nothing goes wrong.

use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use super::reader::{HISTORY, SHELVES, TABLES};
use crate::support::{Project, Site};

const SOURCE: &str = "
[fetch]
rate = 'unlimited'
robots = false
concurrency = 4
timeout = '2s'
retries = 1

[pages.listing]
start = 'START'
next = { css = 'a.next' }
follow = [{ css = 'li a', page = 'product' }]

[pages.product]

[tables.listed]
page = 'listing'
rows = { css = 'li' }
key = 'sku'
columns = { sku = { css = 'a' }, price = { css = 'b', type = 'decimal' } }

[tables.products]
page = 'product'
key = 'sku'
load = 'snapshot'

[tables.products.columns]
sku = { css = '.sku' }
name = { css = 'NAME' }
shelf = { css = '.shelf', type = 'integer' }
price = { css = '.price', type = 'decimal' }
";
pub const BY_SHELF: &str = "SELECT shelf, count(*) AS products, sum(price) AS worth FROM shop.products GROUP BY shelf";
const PRODUCTS: usize = 30;
const ON_A_PAGE: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Work {
    Run,
    Fetch,
    Load,
    Refresh,
    FullRefresh,
    Reparse,
}

use Work::{Fetch, FullRefresh, Load, Refresh, Reparse, Run};
pub const STORY: [Work; 10] = [Run, Load, Reparse, Fetch, Refresh, Run, Load, FullRefresh, Reparse, Run];

impl Work {
    /// The commands that lead up to the one that is disturbed.
    pub fn before(self) -> &'static [&'static str] {
        match self {
            Run | Fetch | Reparse => &[],
            Load => &["fetch shop"],
            Refresh | FullRefresh => &["fetch shop", "load shop"],
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Run => "run",
            Fetch => "fetch shop",
            Load => "load shop",
            Refresh => "refresh",
            FullRefresh => "refresh --full",
            Reparse => "reparse shop",
        }
    }

    /// What a user does next. Only a reparse reads the past with a new selector.
    pub fn after(self) -> &'static [&'static str] {
        if self == Reparse { &["reparse shop", "run"] } else { &["run"] }
    }
}

/// Each chapter has a new day at the shop, or else a new selector.
pub fn open_chapter(chapter: usize, site: &Site, start: &str, project: &Path) {
    let reparses = STORY[..=chapter].iter().filter(|work| **work == Reparse).count();
    let source = SOURCE.replace("START", start).replace("NAME", ["h1", "h2"][reparses % 2]);
    for (path, text) in [("sources/shop.toml", &*source), ("derived/shelves.sql", BY_SHELF)] {
        std::fs::create_dir_all(project.join(path).parent().unwrap()).unwrap();
        std::fs::write(project.join(path), text).unwrap();
    }
    stock(site, chapter - reparses);
}

/// Each day two products go, two come, and a third of the prices change.
fn stock(site: &Site, day: usize) {
    let skus = Vec::from_iter(2 * day..2 * day + PRODUCTS);
    let price = |sku: usize| format!("{}.{sku:02}", 10 + (day + sku) / 3);
    for (page, skus) in skus.chunks(ON_A_PAGE).enumerate() {
        let items = skus.iter().map(|sku| format!("<li><a href='/p/{sku}'>{sku}</a> <b>{}</b>", price(*sku)));
        let next = ((page + 1) * ON_A_PAGE < PRODUCTS).then(|| format!("<a class=next href='/{}'>more</a>", page + 1));
        site.html(&format!("/{page}"), &format!("<ul>{}</ul>{}", String::from_iter(items), next.unwrap_or_default()));
    }
    for sku in skus {
        let facts = format!("<p class=sku>{sku}<p class=shelf>{}<p class=price>{}", sku % 4, price(sku));
        site.html(&format!("/p/{sku}"), &format!("<h1>Basket {sku}</h1><h2>Wicker {sku}</h2>{facts}"));
    }
}

/// How a chapter ends.
#[derive(Default)]
pub struct Ending {
    pub tables: String,
    pub history: Vec<String>,
    pub shelves: String,
    /// How long its command took, which is the time that a fault has to strike in.
    pub took: Duration,
}

pub static UNDISTURBED: LazyLock<Vec<Ending>> = LazyLock::new(|| {
    let (site, project) = (Site::new(), Project::new());
    let ending = |(chapter, work): (usize, Work)| {
        open_chapter(chapter, &site, &site.url("/0"), &project.path(""));
        work.before().iter().for_each(|words| drop(project.creel(words, 0)));
        let began = Instant::now();
        project.creel(work.words(), 0);
        let took = began.elapsed();
        if work != Run {
            project.creel("run", 0);
        }
        let [tables, shelves] = [TABLES, SHELVES].map(|sql| project.value(&format!("SELECT {sql}")));
        Ending { tables, history: project.rows(HISTORY), shelves, took }
    };
    STORY.into_iter().enumerate().map(ending).collect()
});
