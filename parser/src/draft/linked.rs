//! Plans from JSON-LD: the thing that a page is about, or the things that it lists. What describes the site is not one.

use std::collections::HashSet;

use creel_shared::value::Type;
use serde_json::Value as Json;

use super::names::words;
use super::next::Paging;
use super::outline::Outline;
use super::plan::{Column, Plan, step, steps};
use crate::jsonld;

/// By the end of their names, so that `MusicEvent` is an `Event`, with how surely such a thing is its page's subject.
#[rustfmt::skip]
const SUBJECTS: &[(&str, f64)] = &[
    ("Recipe", 104.0), ("JobPosting", 103.0), ("ProductGroup", 102.5), ("Product", 102.0), ("Event", 101.0),
    ("Book", 100.0), ("Movie", 100.0), ("Course", 100.0), ("Car", 100.0), ("Vehicle", 100.0), ("TVSeries", 100.0),
    ("RealEstateListing", 100.0), ("Article", 72.0), ("Posting", 72.0), ("HowTo", 71.0), ("Review", 45.0),
    ("VideoObject", 40.0), ("Restaurant", 60.0), ("Hotel", 60.0),
];
const OTHER_THING: f64 = 44.0;

/// A column's name, the paths that may hold it, and whether it is a list.
#[rustfmt::skip]
const PROPERTIES: &[(&str, &[&str], bool)] = &[
    ("name", &["name"], false),
    ("title", &["headline", "title"], false),
    ("url", &["url", "@id"], false),
    ("sku", &["sku"], false),
    ("gtin", &["gtin", "gtin13", "gtin12", "gtin14", "gtin8"], false),
    ("isbn", &["isbn"], false),
    ("brand", &["brand.name", "brand"], false),
    ("price", &["offers.price", "offers.lowPrice", "offers.priceSpecification.price", "hasVariant.offers.price"], false),
    ("currency", &["offers.priceCurrency", "offers.priceSpecification.priceCurrency", "baseSalary.currency"], false),
    ("availability", &["offers.availability"], false),
    ("author", &["author.name", "author"], false),
    ("company", &["hiringOrganization.name", "hiringOrganization"], false),
    ("location", &["location.name", "location", "jobLocation.address.addressLocality"], false),
    ("address", &["address.streetAddress", "location.address.streetAddress", "location.address", "address"], false),
    ("telephone", &["telephone"], false),
    ("employment_type", &["employmentType"], true),
    ("salary", &["baseSalary.value.value", "baseSalary.value.minValue", "baseSalary.value"], false),
    ("start_date", &["startDate"], false),
    ("end_date", &["endDate"], false),
    ("published", &["datePublished", "datePosted", "uploadDate"], false),
    ("modified", &["dateModified"], false),
    ("valid_through", &["validThrough"], false),
    ("categories", &["category", "recipeCategory", "articleSection", "genre"], true),
    ("cuisines", &["recipeCuisine", "servesCuisine"], true),
    ("yield", &["recipeYield"], false),
    ("prep_time", &["prepTime"], false),
    ("cook_time", &["cookTime"], false),
    ("total_time", &["totalTime", "duration"], false),
    ("calories", &["nutrition.calories"], false),
    ("ingredients", &["recipeIngredient", "ingredients"], true),
    ("instructions", &["recipeInstructions..text", "recipeInstructions", "step..text"], true),
    ("rating", &["aggregateRating.ratingValue", "reviewRating.ratingValue"], false),
    ("rating_count", &["aggregateRating.ratingCount", "aggregateRating.reviewCount"], false),
    ("description", &["description"], false),
    ("body", &["articleBody", "reviewBody"], false),
    ("image", &["image.url", "image.contentUrl", "image", "thumbnailUrl"], false),
];
const MOST_ITEMS: usize = 200;

pub fn plans(blocks: &[Json], outline: &Outline, paging: &Paging) -> Vec<Plan> {
    let mut things = Vec::new();
    blocks.iter().for_each(|block| top_level(block, &mut things));
    let mut kinds: Vec<(&str, f64)> = things.iter().flat_map(|thing| subject(thing)).collect();
    kinds.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
    kinds.dedup();
    let headline = outline.named("h1").next().map(|place| words(&outline.text(place)));
    let mut plans = Vec::from_iter(item_list(blocks, paging));
    for (kind, rank) in kinds.into_iter().take(3) {
        let items = jsonld::items(blocks, kind);
        let name =
            |item: &Json| ["name", "headline", "title"].iter().find_map(|key| item.get(key)?.as_str().map(words));
        let own = things.iter().filter(|thing| jsonld::types(thing).any(|it| it == kind));
        let names: HashSet<_> = own.filter_map(|thing| name(thing)).collect();
        let first = items.iter().find_map(|item| name(item));
        let (selector, found) = (step("jsonld", kind), format!("the page's JSON-LD {kind}"));
        let mut plan = if names.len() > 1 && first != headline {
            let is_listing = !headline.as_ref().is_some_and(|headline| names.contains(headline));
            let plan =
                Plan::of_rows(rank.min(90.0), &format!("{found} items"), kind, selector.clone(), columns(&items, None));
            if is_listing && names.len() > 2 { paging.apply(plan, false) } else { plan }
        } else {
            let same =
                Vec::from_iter(items.iter().copied().filter(|item| name(item).is_none_or(|it| Some(it) == first)));
            let mut columns = columns(&same, Some(&selector));
            columns.retain(|column| column.name != "url");
            // A shop may describe a whole category as one product with a range of prices.
            let is_range =
                same.iter().all(|item| item["offers"].get("offerCount").is_some() && item.get("sku").is_none());
            let rank = if columns.len() < 2 {
                29.0
            } else if is_range {
                75.0
            } else {
                rank
            };
            columns.insert(0, Column::of_page_url());
            Plan::of_page(rank, &found, kind, columns)
        };
        plan.expect = Some(selector);
        plans.push(plan);
    }
    plans
}

fn top_level<'a>(value: &'a Json, things: &mut Vec<&'a Json>) {
    match value {
        Json::Array(values) => values.iter().for_each(|value| top_level(value, things)),
        Json::Object(members) => {
            things.push(value);
            let inner =
                ["@graph", "mainEntity", "about", "itemReviewed"].into_iter().filter_map(|key| members.get(key));
            inner.for_each(|value| top_level(value, things));
        }
        _ => {}
    }
}

fn subject(thing: &Json) -> Option<(&str, f64)> {
    let kinds = || jsonld::types(thing).filter(|kind| !kind.is_empty() && kind.chars().all(char::is_alphanumeric));
    let known = SUBJECTS.iter().find_map(|(ending, rank)| {
        Some((kinds().find(|kind| kind.ends_with(ending) || kind.eq_ignore_ascii_case(ending))?, *rank))
    });
    let is_own = |kind: &&str| {
        !["Page", "List", "Thing", "Organization", "Question"].iter().any(|ending| kind.ends_with(ending))
            && jsonld::carries_content(std::slice::from_ref(thing))
    };
    known.or_else(|| Some((kinds().next().filter(is_own)?, OTHER_THING)))
}

fn item_list(blocks: &[Json], paging: &Paging) -> Option<Plan> {
    let lists = jsonld::items(blocks, "ItemList");
    let entries: Vec<&Json> = lists.iter().filter_map(|list| list["itemListElement"].as_array()).flatten().collect();
    let is_wrapped = entries.iter().all(|entry| entry["item"].is_object());
    let items: Vec<&Json> = entries.iter().map(|entry| if is_wrapped { &entry["item"] } else { entry }).collect();
    let kind = jsonld::types(items.get(1)?).next().filter(|kind| *kind != "ListItem").unwrap_or("item");
    let mut columns = columns(&items, None);
    if items.iter().all(|item| item["item"].is_string()) && columns.iter().all(|column| column.name != "url") {
        columns.push(Column::new("url", step("json", "$.item")).hinted(Type::Url));
    }
    // A list of names and links says less than the cards that show it.
    let rank = match columns.len() {
        _ if kind == "SiteNavigationElement" => return None,
        0..=2 => 42.0,
        3 => 70.0,
        _ => 99.0,
    };
    let path = if is_wrapped { "$.itemListElement[*].item" } else { "$.itemListElement[*]" };
    let expect = step("jsonld", "ItemList");
    let plan =
        Plan::of_rows(rank, "the page's JSON-LD ItemList", kind, format!("{expect}, {}", step("json", path)), columns);
    Some(paging.apply(Plan { expect: Some(expect), ..plan }, false))
}

fn columns(items: &[&Json], finder: Option<&str>) -> Vec<Column> {
    let column = |(name, routes, is_list): &(&str, &[&str], bool)| {
        let mut paths: Vec<String> = Vec::new();
        for item in items.iter().take(MOST_ITEMS) {
            let routes = routes
                .iter()
                .filter(|route| **route != "@id" || item["@id"].as_str().is_some_and(|id| id.starts_with("http")));
            let path =
                routes.into_iter().find_map(|route| path_to(item, route, *is_list)).map(|path| format!("${path}"));
            paths.extend(path.filter(|path| !paths.contains(path)));
        }
        // A site writes one value by itself on one page, and several as an array on the next.
        for path in &mut paths {
            for owner in [".offers", ".author"] {
                *path = path
                    .replace(&format!("{owner}[0]."), &format!("{owner}."))
                    .replace(&format!("{owner}."), &format!("{owner}.."));
            }
        }
        match (*name, paths.first()) {
            ("image", Some(path)) if path.starts_with("$.image") && !path.contains("contentUrl") => {
                paths = ["$.image..url", "$.image[0]", "$.image"].map(str::to_owned).into()
            }
            ("yield", Some(_)) => paths = ["$.recipeYield[0]", "$.recipeYield"].map(str::to_owned).into(),
            _ => {}
        }
        // A shorter path would find the object or array that holds a longer one's value.
        paths.sort_by_key(|path| std::cmp::Reverse((path.len(), path.clone())));
        paths.dedup();
        let mut keys = Vec::from_iter(finder.map(str::to_owned));
        keys.push(steps("json", Some(&paths).filter(|paths| !paths.is_empty())?));
        keys.extend((*name == "availability").then(|| step("regex", r"\w+$")));
        let hint = match *name {
            "url" | "image" => Some(Type::Url),
            "price" => Some(Type::Money),
            "rating_count" => Some(Type::Integer),
            "rating" | "salary" | "start_date" | "end_date" | "published" | "modified" | "valid_through" => None,
            _ => Some(Type::Text),
        };
        Some(Column::new(name, keys.join(", ")).listed(*is_list).hinted(hint))
    };
    PROPERTIES.iter().filter_map(column).collect()
}

/// The JSONPath of a route that ends in a text or a number. Any step of it may be an array of one or more.
fn path_to(item: &Json, route: &str, is_list: bool) -> Option<String> {
    if let Some((outer, inner)) = route.split_once("..") {
        return holds(item.get(outer)?, inner).then(|| format!(".{route}"));
    }
    let (mut value, mut path) = (item, String::new());
    for name in route.split('.') {
        (value, path) = (value.get(name)?, super::json::child(&path, name));
        if let Some(values) = value.as_array() {
            value = values.first()?;
            // A `list` column takes an array apart by itself.
            path += if is_list { "" } else { "[0]" };
        }
    }
    (value.is_number() || value.as_str().is_some_and(|text| !text.trim().is_empty())).then_some(path)
}

fn holds(value: &Json, name: &str) -> bool {
    match value {
        Json::Array(values) => values.iter().any(|value| holds(value, name)),
        Json::Object(members) => value[name].is_string() || members.values().any(|value| holds(value, name)),
        _ => false,
    }
}
