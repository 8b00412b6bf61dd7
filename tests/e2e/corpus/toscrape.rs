//! A crawl of saved pages of books.toscrape.com, against values that lxml extracted from them.

use super::{read, records};
use crate::support::{Project, Site};

const SOURCE: &str = r#"
[fetch]
rate = "unlimited"

[pages.listing]
start = ["START"]
next = { css = "li.next a" }
follow = [{ css = "article.product_pod h3 a", page = "book" }]

[pages.book]
expect = { css = "article.product_page" }

[tables.books]
page = "book"
key = ["upc"]

[tables.books.columns]
upc = { css = "table tr:first-child td" }
title = { css = "h1" }
price = { css = ".product_main .price_color", type = "money", min = 0 }
availability = { css = ".availability" }
in_stock = { css = ".availability", regex = '(\d+) available', type = "integer" }
rating = { css = ".product_main .star-rating", attr = "class", regex = 'star-rating (\w+)' }
"#;

/// Serves the real listing, and after it listings of our own for the books that it does not link to.
fn serve(books: &[serde_json::Value]) -> Site {
    let (site, listing) = (Site::new(), String::from_utf8(read("toscrape/books/listing.html")).unwrap());
    site.html("/", &listing);
    let serve_book = |path: &str, book: &serde_json::Value| {
        site.reply(path, 200, "text/html", read(&format!("toscrape/books/{}", book["file"].as_str().unwrap())));
    };
    let mut unlisted = books.to_vec();
    for link in listing.split("<h3><a href=").skip(1) {
        let [_, href, _, title] = link.split('"').take(4).collect::<Vec<_>>().try_into().unwrap();
        let title = title.replace("&#39;", "'").replace("&amp;", "&");
        let place = unlisted.iter().position(|book| book["title"] == title).unwrap_or_else(|| panic!("{title}"));
        serve_book(&format!("/{href}"), &unlisted.remove(place));
    }
    assert_eq!(unlisted.len(), 180);
    for (books, number) in unlisted.chunks(20).zip(2..) {
        let mut page = String::new();
        for book in books {
            let upc = book["upc"].as_str().unwrap();
            serve_book(&format!("/catalogue/{upc}/index.html"), book);
            page += &format!(r#"<article class="product_pod"><h3><a href="{upc}/index.html">Book</a></h3></article>"#);
        }
        if number < 10 {
            page += &format!(r#"<li class="next"><a href="page-{}.html">next</a></li>"#, number + 1);
        }
        site.html(&format!("/catalogue/page-{number}.html"), &page);
    }
    site
}

#[test]
fn every_book_loads_as_computed_and_a_second_run_rewrites_no_row() {
    let books = records("toscrape/books/computed.jsonl");
    let site = serve(&books);
    let project = Project::with_source(&SOURCE.replace("START", &site.url("/")));
    project.creel("run", 0);
    assert_eq!(site.requests().len(), 210);

    let loaded = project.rows("SELECT upc, title, '£' || price, availability, rating FROM shop.books");
    let fields = ["upc", "title", "price", "availability", "rating"];
    let expected = books.iter().map(|book| fields.map(|field| book[field].as_str().unwrap()).join("|"));
    let missed: Vec<String> = expected.filter(|book| !loaded.contains(book)).collect();
    println!("toscrape: {} of {} books equal computed.jsonl", books.len() - missed.len(), books.len());
    assert_eq!(missed, [""; 0]);
    let stock_agrees = "availability = format('In stock (%s available)', in_stock)";
    assert_eq!(project.value(&format!("SELECT count(*), bool_and({stock_agrees}) FROM shop.books")), "200|t");

    let versions = || project.rows("SELECT xmin, ctid FROM shop.books ORDER BY upc");
    let before = versions();
    project.creel("run", 0);
    assert_eq!(project.last_run("rows_read, rows_unchanged"), "200|200");
    assert_eq!(versions(), before);
}
