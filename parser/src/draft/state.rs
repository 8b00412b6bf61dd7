//! Plans from the state that a page keeps in its scripts. Most of it is menus and settings, so only records that
//! have a name are taken, and they rank below any that the page shows.

use serde_json::Value as Json;

use super::hooks;
use super::json::{self, child};
use super::names::{has_word, words};
use super::next::Paging;
use super::outline::Outline;
use super::plan::{Column, Plan, step};
use crate::html::Element;
use crate::{js, loose_json};

const MOST_DEPTH: usize = 10;
/// How many of an array's items are looked into, or weighed.
const MOST_ITEMS: usize = 50;
/// With less text than this, a page has left its content to scripts.
const BARE: usize = 400;
const NAMES: &[&str] = &["name", "title", "headline", "text"];
const OF_GOODS: &[&str] = &["price", "prices", "sku"];
#[rustfmt::skip]
const FRAME: &[&str] = &[
    "menu", "menus", "nav", "navigation", "header", "footer", "breadcrumb", "breadcrumbs", "categories", "links",
    "facets", "filters", "related", "similar", "recommended", "recommendations", "locales", "languages", "currencies",
    "translations", "i18n", "config", "settings", "routes", "experiments", "banners", "images", "cookies", "consent",
    "layer", "seo", "tags", "options",
];

/// Records, and where they are in the state.
struct Found<'a> {
    path: String,
    name: &'a str,
    records: Vec<&'a Json>,
}

#[derive(Default)]
struct Search<'a> {
    /// The page's heading and title, which name its subject.
    titles: Vec<String>,
    lists: Vec<Found<'a>>,
    subjects: Vec<Found<'a>>,
}

pub fn plans(root: Element, outline: &Outline, paging: &Paging) -> Vec<Plan> {
    let of_data = root.elements_named("script").filter_map(|script| {
        script.attr("type").filter(|kind| kind.eq_ignore_ascii_case("application/json"))?;
        Some((step("css", &format!("script{}", hooks::id(script)?)), loose_json::parse(script.code())?))
    });
    let of_code = js::state(root).into_iter().filter(|(name, _)| !has_word(name, FRAME));
    let titles = outline.named("h1").take(1).chain(outline.named("title").take(1));
    let titles = Vec::from_iter(titles.map(|place| outline.text(place)));

    let mut plans = Vec::new();
    for (find, state) in of_data.chain(of_code.map(|(name, state)| (step("js", &name), state))) {
        let mut search = Search { titles: titles.clone(), ..Search::default() };
        search.look(&state, "$".to_owned(), "", 0);
        let plan = |rank: f64, found: &Found, columns| {
            let (rows, table) = (format!("{find}, {}", step("json", &found.path)), json::table(found.name));
            let plan = Plan::of_rows(rank, &format!("the page state at `{}`", found.path), table, rows, columns);
            Plan { expect: plan.rows.clone(), ..plan }
        };
        // What the page shows is its content, unless the state has more.
        let lists = search.lists.iter().filter(|list| list.size() > outline.content);
        if let Some(list) = lists.max_by_key(|list| list.weight()) {
            let rank = 33.0 + (list.weight() as f64).log10().min(4.0);
            plans.push(paging.apply(plan(rank, list, json::columns(&list.records, true)), false));
        }
        if let Some(subject) = search.subjects.iter().filter(|_| outline.content < BARE).max_by_key(|it| it.weight()) {
            let own = Column { name: "page_url".to_owned(), ..Column::of_page_url() };
            let columns = std::iter::once(own).chain(json::columns(&subject.records, true)).collect();
            // A listing's state has a titled object too: its category.
            let rank = if subject.has_goods() { 78.0 } else { 32.0 };
            plans.push(Plan { page: "page", ..plan(rank, subject, columns) });
        }
    }
    plans
}

impl<'a> Search<'a> {
    fn look(&mut self, value: &'a Json, path: String, name: &'a str, depth: usize) {
        match value {
            _ if depth > MOST_DEPTH || has_word(name, FRAME) => {}
            Json::Array(items) if items.len() > 1 && items.iter().take(MOST_ITEMS).all(is_record) => {
                let records = items.iter().take(json::MOST_RECORDS).collect();
                self.lists.push(Found { path: path + "[*]", name, records });
            }
            Json::Array(items) => {
                for (place, item) in items.iter().take(MOST_ITEMS).enumerate() {
                    self.look(item, format!("{path}[{place}]"), name, depth + 1);
                }
            }
            Json::Object(members) => {
                let is_titled = |own: &str| own.len() > 3 && self.titles.iter().any(|title| title.starts_with(own));
                if members.len() > 2 && name_of(value).is_some_and(is_titled) {
                    self.subjects.push(Found { path: path.clone(), name, records: vec![value] });
                }
                // A key this long is data, and every path below would hold a copy of it.
                let inner = members.iter().filter(|(key, it)| key.len() < 200 && (it.is_array() || it.is_object()));
                inner.for_each(|(key, inner)| self.look(inner, child(&path, key), key, depth + 1));
            }
            _ => {}
        }
    }
}

fn name_of(record: &Json) -> Option<&str> {
    let is_name = |key: &str| words(key).last().is_some_and(|word| NAMES.contains(&word.as_str()));
    record.as_object()?.iter().find_map(|(key, value)| value.as_str().filter(|_| !key.starts_with('_') && is_name(key)))
}

/// GraphQL wraps each record in a `node`.
fn is_record(item: &Json) -> bool {
    let record = item.get("node").unwrap_or(item);
    record.as_object().is_some_and(|members| members.len() > 1) && name_of(record).is_some()
}

impl Found<'_> {
    fn keys(&self) -> impl Iterator<Item = &String> {
        let first = self.records.first().map(|item| item.get("node").unwrap_or(item));
        first.and_then(Json::as_object).into_iter().flat_map(|members| members.keys())
    }

    fn has_goods(&self) -> bool {
        self.keys().any(|key| has_word(key, OF_GOODS))
    }

    fn weight(&self) -> usize {
        self.records.len().min(MOST_ITEMS) * self.keys().count().min(10) * if self.has_goods() { 10 } else { 1 }
    }

    fn size(&self) -> usize {
        self.records.iter().map(|record| record.to_string().len()).sum()
    }
}
