//! Random histories of a site: two listings that link to JSON pages of items, crawled once a day.

use std::path::Path;

use creel_shared::archive::{Archive, Command, Ending, Format, RunEnd};
use creel_shared::response::{Fetch, Outcome, Request, Via};
use creel_shared::run_id::RunId;
use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

const DAYS: i64 = 8;
const ITEMS: u8 = 10;
/// The first listing links to the first half of them.
const PAGES: usize = 4;

#[derive(Debug, Clone, Copy)]
pub struct Shape {
    pub load: &'static str,
    pub is_keyed: bool,
    pub has_order: bool,
    pub has_untracked: bool,
    pub has_history: bool,
}

impl Shape {
    pub fn source(self) -> String {
        let Self { load, has_history, .. } = self;
        let key_if = |is_set, key| if is_set { key } else { "" };
        let (key, order_by) = (key_if(self.is_keyed, "key = 'id'"), key_if(self.has_order, "order_by = 'stamp'"));
        let (partition_by, is_tracked) = (key_if(load == "partition", "partition_by = 'shelf'"), !self.has_untracked);
        format!(
            "gates = {{ max_rejected = '30%', max_conflicting = '30%', max_removed = '40%' }}
            [pages.listing]
            start = ['http://127.0.0.1/list/0']
            next = {{ json = '$.next' }}
            follow = [{{ json = '$.pages[*]', page = 'items' }}]
            [pages.items]
            [tables.items]
            page = 'items'
            rows = {{ json = '$[*]' }}
            load = '{load}'
            history = {has_history}
            {key}\n{order_by}\n{partition_by}
            [tables.items.columns]
            id = {{ json = '$.id', type = 'integer' }}
            shelf = {{ json = '$.shelf', type = 'integer' }}
            price = {{ json = ['$.amount', '$.price'], type = 'decimal' }}
            stamp = {{ json = '$.stamp', type = 'integer' }}
            note = {{ json = '$.note', type = 'integer', optional = true, track = {is_tracked} }}"
        )
    }
}

/// An item as a page shows it. An `id` or `price` that is `None` cannot be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item {
    pub id: Option<u8>,
    pub shelf: u8,
    pub price: Option<u8>,
    pub stamp: u8,
    pub note: Option<u8>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    Items(Vec<Item>),
    Wall,
    Gone,
    /// The run was cut short first.
    NotFetched,
}

#[derive(Debug)]
pub struct Page {
    pub url: String,
    pub fetched_at: i64,
    pub answer: Answer,
}

#[derive(Debug)]
pub struct Day {
    pub id: RunId,
    /// The status of each listing that was fetched, with the pages that it links to.
    pub listings: Vec<(u16, Vec<String>)>,
    pub pages: Vec<Page>,
    pub is_cut_short: bool,
    /// How the day's prices end, which changes their spelling and not their value.
    pub cents: &'static str,
    price_field: &'static str,
}

pub fn make(random: &mut Rng) -> Vec<Day> {
    let new = |id| Item { id: Some(id), shelf: id % 3, price: Some(1), stamp: 3, note: Some(1) };
    // Each item, its page, and whether it is listed.
    let mut stock: Vec<(Item, usize, bool)> = (0..ITEMS).map(|id| (new(id), usize::from(id) % PAGES, true)).collect();
    let redesigned_on = random.i64(1..DAYS);
    let mut days = Vec::new();
    for number in 0..DAYS {
        for (item, page, is_listed) in &mut stock {
            match random.u8(0..20) {
                0..=2 => item.price = Some(random.u8(1..4)),
                3 => (item.price, item.stamp) = (Some(random.u8(1..4)), random.u8(1..6)),
                4 | 5 => item.note = Some(random.u8(0..3)).filter(|note| *note > 0),
                6 => item.shelf = random.u8(0..3),
                7..=9 => *page = random.usize(0..PAGES),
                10 | 11 => *is_listed = false,
                12..=17 => *is_listed = true,
                _ => {}
            }
        }
        // The first day is an ordinary one, so that there is always something to rebuild.
        days.push(crawl(random, number, &stock, number >= redesigned_on, number > 0));
    }
    days
}

fn crawl(random: &mut Rng, number: i64, stock: &[(Item, usize, bool)], is_redesigned: bool, has_trouble: bool) -> Day {
    let start = "2024-03-01T06:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_hours(24 * number);
    let trouble = if has_trouble { random.u8(0..20) } else { u8::MAX };
    let mut one_in = |odds: u8| has_trouble && random.u8(0..odds) == 0;
    let mut shown = vec![Vec::new(); PAGES];
    for &(mut item, page, is_listed) in stock {
        let is_swept_away = trouble == 0 && item.id > Some(2);
        if !is_listed || is_swept_away {
            continue;
        }
        item.price = item.price.filter(|_| trouble != 1 && !one_in(14));
        item.id = item.id.filter(|_| !one_in(30));
        item.note = item.note.filter(|_| trouble != 2);
        shown[page].push(item);
        if one_in(12) {
            let twin = Item { price: item.price.map(|price| price + u8::from(one_in(2))), ..item };
            shown[(page + usize::from(one_in(2))) % PAGES].push(twin);
        }
    }
    let statuses: &[u16] = match trouble {
        3 => &[503],
        4 => &[200, 404],
        5 => &[200, 403],
        _ => &[200, 200],
    };
    let mut day = Day {
        id: RunId::first_at(start),
        listings: statuses.iter().map(|&status| (status, Vec::new())).collect(),
        pages: Vec::new(),
        is_cut_short: trouble == 6,
        cents: if one_in(2) { ".5" } else { ".50" },
        price_field: if is_redesigned { "amount" } else { "price" },
    };
    for (page, items) in shown.into_iter().enumerate() {
        let Some((200, links)) = day.listings.get_mut(page * 2 / PAGES) else { continue };
        if one_in(15) {
            continue;
        }
        let answer = match () {
            () if day.is_cut_short && page == PAGES - 1 => Answer::NotFetched,
            () if one_in(7) => Answer::Wall,
            () if one_in(20) => Answer::Gone,
            () => Answer::Items(items),
        };
        let url = format!("http://127.0.0.1/page/{page}");
        links.push(url.clone());
        day.pages.push(Page { url, fetched_at: start.as_second() + 10 + page as i64, answer });
    }
    // Pages arrive in any order, which must not matter.
    random.shuffle(&mut day.pages);
    day
}

impl Day {
    pub fn last_fetched_at(&self) -> i64 {
        let fetched = self.pages.iter().filter(|page| page.answer != Answer::NotFetched);
        fetched.map(|page| page.fetched_at).max().unwrap_or(self.id.start().as_second())
    }

    fn body(&self, answer: &Answer) -> Option<(u16, &'static str, String)> {
        let item = |item: &Item| {
            let price = item.price.map_or("n/a".to_owned(), |price| format!("{price}{}", self.cents));
            json!({ "id": item.id, "shelf": item.shelf, self.price_field: price, "stamp": item.stamp, "note": item.note })
        };
        match answer {
            Answer::Items(items) => {
                Some((200, "application/json", items.iter().map(item).collect::<serde_json::Value>().to_string()))
            }
            Answer::Wall => {
                Some((200, "text/html", "<title>Just a moment...</title><form id=challenge-form></form>".into()))
            }
            Answer::Gone => Some((404, "text/html", "Not found".into())),
            Answer::NotFetched => None,
        }
    }

    /// Writes the run as a crawl of that day would have.
    pub fn archive(&self, store: &Path) {
        let mut responses = Vec::new();
        for (number, (status, pages)) in self.listings.iter().enumerate() {
            let body = json!({ "pages": pages, "next": (number == 0).then_some("/list/1") }).to_string();
            let (url, via) = (format!("http://127.0.0.1/list/{number}"), [Via::Start, Via::Next][number]);
            responses.push((url, "listing", via, self.id.start().as_second(), (*status, "application/json", body)));
        }
        for Page { url, fetched_at, answer } in &self.pages {
            responses.extend(self.body(answer).map(|body| (url.clone(), "items", Via::Follow, *fetched_at, body)));
        }
        let write = async {
            let archive = Archive::open(store, "shop").unwrap();
            let (bodies, mut manifest) = (archive.body_writer().await.unwrap(), archive.manifest_writer(self.id));
            for (url, kind, via, second, (status, content_type, body)) in responses {
                let fetched_at = Timestamp::from_second(second).unwrap();
                let headers = [("content-type", content_type.as_bytes())].into_iter().collect();
                let response = bodies.store(fetched_at, status, headers, body.into()).await.unwrap();
                let fetch = Fetch {
                    format: Format::CURRENT,
                    request: Request::get(url.parse().unwrap()),
                    page: Some(kind.to_owned()),
                    via,
                    parent: None,
                    fetched_at,
                    attempt: 1,
                    retried: false,
                    redirects: Vec::new(),
                    outcome: Outcome::Response(response),
                    notes: Default::default(),
                };
                manifest.push(&fetch).await.unwrap();
            }
            let end = RunEnd {
                format: Format::CURRENT,
                command: Command::Fetch,
                ending: if self.is_cut_short { Ending::CutShort } else { Ending::Finished },
                started_at: self.id.start(),
                finished_at: Timestamp::from_second(self.last_fetched_at()).unwrap(),
                window_start: None,
                window_end: None,
                window: None,
                segments: manifest.close_segment().await.unwrap(),
                pages: ["items".to_owned(), "listing".to_owned()].into(),
                hosts: ["127.0.0.1".to_owned()].into(),
            };
            archive.write_end(self.id, &end).await.unwrap();
        };
        tokio::runtime::Runtime::new().unwrap().block_on(write);
    }
}
