//! Sources that `creel init` drafts from saved pages, run with no edit.

use creel_parser::draft::{Draft, Subject, draft};
use creel_shared::response::{Fetch, Request};

use super::offline::{answered, page};
use super::{path, records};
use crate::support::{Project, Site};

/// Drafts the source `shop` from a file that is served alone, and runs it.
fn loaded(file: &str, content_type: &str) -> (Project, Site, String) {
    let (project, site) = (Project::new(), Site::new());
    site.reply("/", 200, content_type, page(file));
    let draft = project.creel(&format!("--json init {} --name shop", site.url("/")), 0).json().remove(0);
    project.creel("run", 0);
    let table = format!("shop.{}", draft["table"].as_str().unwrap());
    let count = project.value(&format!("SELECT count(*) FROM {table}"));
    println!("init: {file} loads {count} rows from {}", draft["found"].as_str().unwrap());
    assert_eq!(count, draft["rows"].to_string());
    (project, site, table)
}

#[test]
fn the_listing_gives_titles_links_prices_and_its_next_page() {
    let (project, site, table) = loaded("toscrape/books/listing.html", "text/html");
    let books = records("toscrape/books/computed.jsonl");
    let is_known = |row: &String| {
        books
            .iter()
            .any(|book| *row == format!("{}|{}", book["title"].as_str().unwrap(), book["price"].as_str().unwrap()))
    };
    let rows =
        project.rows(&format!("SELECT title, '£' || price FROM {table} WHERE url LIKE '%/catalogue/%/index.html'"));
    assert!(rows.len() == 20 && rows.iter().all(is_known), "{rows:#?}");
    assert_eq!(site.requests().last().unwrap(), "/catalogue/page-2.html");
}

#[test]
fn the_quotes_page_gives_texts_authors_tags_and_its_next_page() {
    let (project, site, table) = loaded("toscrape/quotes/page-1.html", "text/html");
    let counts = "count(DISTINCT text), count(*) FILTER (WHERE author = 'Albert Einstein'), count(tags)";
    assert_eq!(project.value(&format!("SELECT {counts} FROM {table}")), "10|3|10");
    assert_eq!(site.requests().last().unwrap(), "/page/2/");
}

#[test]
fn a_page_of_tables_gives_its_main_one() {
    for (file, column, count) in [("banklist", "closing_date", "506"), ("nyse_wsj", "price", "100")] {
        let (project, _, table) = loaded(&format!("feeds-and-tables/tables/{file}.html"), "text/html");
        assert_eq!(project.value(&format!("SELECT count({column}) FROM {table}")), count);
    }
}

#[test]
fn every_feed_gives_its_entries() {
    let files = path("feeds-and-tables/feeds").read_dir().unwrap().map(|file| file.unwrap().file_name());
    let names = Vec::from_iter(files.filter_map(|name| Some(name.to_str()?.strip_suffix(".xml")?.to_owned())));
    assert!(!names.is_empty());
    for name in names {
        let (project, _, table) = loaded(&format!("feeds-and-tables/feeds/{name}.xml"), "application/xml");
        let answer = records(&format!("feeds-and-tables/feeds/{name}.serde.json")).remove(0);
        let entries = answer["entries"].as_array().unwrap().len();
        assert_eq!(project.value(&format!("SELECT count(title) FROM {table}")), entries.to_string(), "{name}");
    }
}

#[test]
fn a_recipe_page_loads_its_recipe() {
    let recipe = records("real-pages/recipes.jsonl").remove(0);
    let (project, _, table) = loaded(&format!("real-pages/{}", recipe["file"].as_str().unwrap()), "text/html");
    let expected = format!("{}|{}", recipe["title"].as_str().unwrap(), recipe["ingredients"].as_array().unwrap().len());
    assert_eq!(project.value(&format!("SELECT name, cardinality(ingredients) FROM {table}")), expected);
}

/// With no server, since each page would wait for its turn.
fn drafted(url: &str, body: Vec<u8>) -> Result<Draft, String> {
    let fetch = Fetch { page: None, ..answered(Request::get(url.parse().unwrap()), "text/html; charset=utf-8", &body) };
    let (fetch, payload) = (&fetch, &body.into());
    draft(&Subject { name: "shop", start: url, settings: &[], encoding: None, is_secret: &|_| false, fetch, payload })
}

#[test]
fn nine_in_ten_recipe_pages_give_their_recipe() {
    let (recipes, mut missed) = (records("real-pages/recipes.jsonl"), Vec::new());
    for recipe in &recipes {
        let file = recipe["file"].as_str().unwrap();
        let is_recipe = |draft: &Draft| {
            let cell = |name| draft.first_rows[0][draft.columns.iter().position(|it| it.0 == name)?].as_ref();
            (draft.rows, draft.rejected) == (1, 0)
                && cell("name").is_some_and(|name| name.to_json() == recipe["title"])
                && (recipe["ingredients"].is_null()
                    || cell("ingredients").is_some_and(|it| it.to_json() == recipe["ingredients"]))
        };
        match drafted("https://shop.example/recipe", page(&format!("real-pages/{file}"))) {
            Ok(draft) if is_recipe(&draft) => {}
            other => missed.push(format!("{file}: {}", other.map_or_else(|why| why, |draft| draft.found))),
        }
    }
    let found = recipes.len() - missed.len();
    println!("init: {found} of {} recipe pages give their recipe (target 90%); missed: {missed:#?}", recipes.len());
    assert!(found * 10 >= recipes.len() * 9);
}
