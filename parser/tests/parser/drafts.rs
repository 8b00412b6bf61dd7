//! Drafted sources: what they choose on a page, and that they hold on the site's other pages.

use creel_parser::draft::{Draft, Subject, draft};

use crate::harness::{self, HTML, JSON, Site};

const CSV: &str = "text/csv";

fn attempt(content_type: &str, body: &str) -> Result<Draft, String> {
    draft(&Subject {
        name: "shop",
        start: "https://shop.example/list/1",
        settings: &[],
        encoding: None,
        is_secret: &|_| false,
        fetch: &harness::fetch(200, content_type, body.as_bytes()),
        payload: &body.as_bytes().into(),
    })
}

#[track_caller]
fn drafted(content_type: &str, body: &str) -> Draft {
    attempt(content_type, body).unwrap()
}

fn columns(draft: &Draft) -> String {
    Vec::from_iter(draft.columns.iter().map(|(name, kind)| format!("{name}:{kind}"))).join(" ")
}

/// What the draft's file reads from a page.
fn records(draft: &Draft, content_type: &str, body: &str) -> Vec<String> {
    use creel_shared::reading::Reader;
    let site = Site::of(&draft.toml);
    let mut fetch = harness::fetch(200, content_type, body.as_bytes());
    fetch.page = Some(site.source.pages[0].name.clone());
    harness::lines(site.parser.read(&fetch, &body.as_bytes().into(), &Default::default()))
}

#[test]
fn a_column_has_a_type_only_where_no_value_is_in_doubt() {
    for (header, values, kind, first) in [
        ("Stock", ["3", "n/a"], "integer", "3"),
        ("Zip", ["10115", "80331"], "text", "10115"),
        ("Ref", ["007", "12"], "text", "007"),
        ("Weight", ["1.299", "2.500"], "text", "1.299"),
        ("Weight", ["1.299", "2.5"], "decimal", "1.299"),
        ("Weight", ["1.299", "2,5"], "decimal", "1299"),
        ("People", ["1,299", "2,500,000"], "integer", "1299"),
        ("Price", ["12,50 €", "1.299 €"], "money", "12.50"),
        ("Price", ["$5", "$10 - $20"], "text", "$5"),
        ("Day", ["03/04/2025", "05/06/2025"], "text", "03/04/2025"),
        ("Day", ["03/04/2025", "13/06/2025"], "date", "2025-04-03"),
        ("Day", ["2025-02-01", "2025-02-30"], "text", "2025-02-01"),
        ("Seen", ["2025-02-01T10:00:00+01:00", "2025-02-02T10:00:00Z"], "timestamp", "2025-02-01T09:00:00Z"),
        ("Open", ["Yes", "no"], "boolean", "true"),
    ] {
        let page =
            format!("<table><tr><th>Name<th>{header}<tr><td>a<td>{}<tr><td>b<td>{}</table>", values[0], values[1]);
        let draft = drafted(HTML, &page);
        assert_eq!(columns(&draft), format!("name:text {}:{kind}", header.to_lowercase()), "{values:?}");
        assert_eq!(records(&draft, HTML, &page)[0], format!("a|{first}"));
    }
}

#[test]
fn a_column_that_is_unique_by_chance_is_no_key() {
    for (body, key) in [
        (r#"[{"name": "a", "id": 1}, {"name": "b", "id": 2}]"#, Some("id")),
        (r#"[{"orderId": 1, "userId": 5}, {"orderId": 2, "userId": 6}]"#, Some("order_id")),
        (r#"[{"name": "a", "userId": 5}, {"name": "b", "userId": 6}]"#, None),
        (r#"[{"day": "2025-01-01", "sku": "a"}, {"day": "2025-01-01", "sku": "b"}]"#, None),
        (r#"[{"id": 1}, {"id": 1}]"#, None),
        (r#"[{"id": 1}, {"name": "b"}]"#, None),
    ] {
        let draft = drafted(JSON, body);
        assert_eq!(draft.key.as_deref(), key, "{body}");
        assert_eq!(draft.toml.contains("by_page"), key.is_none());
    }
}

#[test]
fn an_envelope_gives_the_paging_that_is_evident_and_no_other() {
    for (members, paging) in [
        (r#""links": {"next": "/list/1?after=2"}"#, Some(r#"next = { json = "$.links.next" }"#)),
        (r#""nextPageToken": "x""#, Some(r#"param = "pageToken", cursor = { json = "$.nextPageToken" }"#)),
        (r#""page": 0, "nbPages": 3"#, Some(r#"kind = "page", param = "page", first = 0"#)),
        (r#""skip": 0, "total": 9"#, Some(r#"kind = "offset", param = "skip" }"#)),
        (r#""page": 1, "total": 2"#, None),
        (r#""next": "https://other.example/2""#, None),
    ] {
        let draft = drafted(JSON, &format!(r#"{{{members}, "results": [{{"id": 1}}, {{"id": 2}}]}}"#));
        assert_eq!(draft.has_later_pages, paging.is_some(), "{}", draft.toml);
        assert!(draft.rows == 2 && paging.is_none_or(|paging| draft.toml.contains(paging)), "{}", draft.toml);
    }
    assert!(drafted(JSON, r#"{"total": 9, "results": [{"id": 1}]}"#).toml.contains("Add `paginate`"));
}

#[test]
fn a_product_outranks_the_cards_beside_it_and_holds_where_its_offers_are_an_array() {
    let page = |rest: &str| {
        let cards = (1..6)
            .map(|n| format!("<div class=card><h3><a href=/p/{n}>Other {n}</a></h3><b class=price>${n}</b></div>"));
        let linked = format!(r#"{{"@type": "Product", "name": "Lamp", {rest}}}"#);
        format!("<script type='application/ld+json'>{linked}</script><h1>Lamp</h1>{}", String::from_iter(cards))
    };
    let draft = drafted(HTML, &page(r#""image": "/a.jpg", "offers": {"price": "19.90"}"#));
    assert_eq!(columns(&draft), "url:url name:text price:money image:url");
    assert_eq!(
        records(&draft, HTML, &page(r#""image": ["/b.jpg"], "offers": [{"price": 5}, {"price": 6}]"#)),
        ["https://shop.example/list/1|Lamp|5|https://shop.example/b.jpg"]
    );
}

#[test]
fn cards_are_held_by_names_that_outlast_a_new_build_of_the_site() {
    let page = |hash: &str| {
        String::from_iter((1..5).map(|n| {
            format!(
                "<div class='col-4 css-{hash} job'><h2 class='mt-2'><a href=/jobs/{n}>Job {n}</a></h2>\
                 <span class='Job_company__{hash}'>Firm {n}</span><button>Save</button></div>"
            )
        }))
    };
    let draft = drafted(HTML, &page("a1b2c"));
    assert_eq!((&*draft.table, &*columns(&draft)), ("jobs", "title:text url:url company:text"));
    assert_eq!(records(&draft, HTML, &page("z9y8x"))[3], "Job 4|https://shop.example/jobs/4|Firm 4");
}

#[test]
fn a_card_is_not_split_in_its_halves_and_a_later_sale_gives_the_new_price() {
    let page = |price: &str| {
        String::from_iter((1..5).map(|n| {
            format!(
                "<li class=product><a href=/p/{n}><img src=/{n}.jpg><h2>Lamp {n}</h2><span class=price>{price}</span></a>\
                 <a href='?buy={n}' class=button>Add to cart</a></li>"
            )
        }))
    };
    let amount = |text: &str| format!("<span class=price-amount>{text}</span>");
    let draft = drafted(HTML, &page(&amount("$50.00")));
    assert_eq!((draft.rows, draft.key.as_deref()), (4, Some("url")));
    let sale = page(&format!("<del>{}</del> <ins>{}</ins>", amount("$50.00"), amount("$40.00")));
    assert_eq!(records(&draft, HTML, &sale)[0], "Lamp 1|https://shop.example/p/1|40.00|https://shop.example/1.jpg");
}

#[test]
fn a_price_by_the_heading_makes_a_page_one_product_whatever_it_recommends() {
    let card = |n| format!("<div class=card><h3><a href=/p/{n}>Other {n}</a></h3><b class=price>${n}</b></div>");
    let cards = String::from_iter((1..6).map(card));
    let product = format!("<div class=main><h1>Lamp</h1><p class=price>$19.90</p></div>{cards}");
    assert_eq!(records(&drafted(HTML, &product), HTML, &product), ["https://shop.example/list/1|Lamp|19.90"]);
    assert_eq!(drafted(HTML, &format!("<h1>Lamps</h1>{cards}")).rows, 5);
}

#[test]
fn a_feed_gives_its_entries_and_a_plain_page_one_row() {
    let atom = "<feed xmlns='http://www.w3.org/2005/Atom'><entry><id>a</id><title>One</title>\
                <link rel='self' href='/a.xml'/><link href='/a'/><updated>2025-01-01T00:00:00Z</updated></entry></feed>";
    assert_eq!(records(&drafted(HTML, atom), HTML, atom), ["a|One|https://shop.example/a|2025-01-01T00:00:00Z"]);
    let page = "<title>About us</title><h1>Who we are</h1><p>We have made lamps by hand since 1952.</p>";
    assert_eq!(records(&drafted(HTML, page), HTML, page), ["https://shop.example/list/1|About us|Who we are"]);
}

#[test]
fn whatever_a_field_is_called_it_stays_text_in_the_file() {
    let names = [
        "a\"]\n[fetch]",
        "${env:HOME} ${var:x}",
        "it's \\ \u{1b}[2J\u{202e}",
        "_url",
        "select",
        "名前",
        "%",
        "xmin",
        "1st",
    ];
    let record = serde_json::Value::from_iter(names.map(|name| (name, "v")));
    let json = serde_json::json!({ "x\n[gates]": [record, record] }).to_string();
    let csv = names.map(|name| format!("\"{}\"", name.replace('"', "\"\""))).join(",") + "\nv,v,v,v,v,v,v,v,v\n";
    for (content_type, body) in [(JSON, json), (CSV, csv)] {
        let draft = drafted(content_type, &body);
        assert!(!draft.toml.contains(['\u{1b}', '\u{202e}']), "{}", draft.toml);
        assert!(harness::source(&draft.toml).secrets.is_empty());
        assert_eq!(records(&draft, content_type, &body)[0], "v|v|v|v|v|v|v|v|v");
    }
}

#[test]
fn a_body_with_no_rows_is_refused_with_its_reason() {
    for (content_type, body, reason) in [
        (JSON, "[]", "no records"),
        (JSON, r#"{"items": ["#, "not well-formed"),
        (CSV, "id,name\n", "no rows"),
        ("text/plain", "Nothing to see here\nat all\n", "not HTML"),
        ("application/pdf", "%PDF-1.7", "not HTML"),
        (HTML, " ", "empty"),
    ] {
        let why = attempt(content_type, body).unwrap_err();
        assert!(why.contains(reason), "{body}: {why}");
    }
}

#[test]
fn a_shell_is_drafted_from_the_records_in_its_state_and_not_from_its_menu() {
    let menu = r#""menu": [{"id": 7, "name": "Home"}, {"id": 8, "name": "Sale"}, {"id": 9, "name": "Help"}]"#;
    let goods = r#""products": [{"id": 1, "name": "Lamp", "price": 9.5}, {"id": 2, "name": "Desk", "price": 80}]"#;
    for (open, close) in [
        (r#"<script id="__NEXT_DATA__" type="application/json">"#, "</script>"),
        ("<script>var seen = [0]; window.__STATE__ = ", ";</script>"),
    ] {
        let page = |state: &str| {
            format!(
                r#"<title>Shop</title><div id="app"></div>{open}{{"props": {{{state}}}}}{close}<script src="a.js"></script>"#
            )
        };
        let full = page(&format!("{menu}, {goods}"));
        let draft = drafted(HTML, &full);
        assert_eq!((&*draft.table, draft.key.as_deref()), ("products", Some("id")));
        assert_eq!(records(&draft, HTML, &full), ["1|Lamp|9.5", "2|Desk|80"]);
        assert!(attempt(HTML, &page(menu)).unwrap_err().contains("shell"));

        let one = format!(r#""item": {{"sku": "a1", "title": "Shop lamp", "price": 5}}, {goods}"#);
        let draft = drafted(HTML, &page(&one).replace("<title>Shop", "<title>Shop lamp | Lumo"));
        assert_eq!(columns(&draft), "page_url:url sku:text title:text price:decimal");
    }
}

#[test]
fn the_price_of_a_sale_is_the_new_one() {
    for price in [
        "<del class=price>$90.00</del> <ins class=price>$50.00</ins>",
        "<s><b class=price>$90.00</b></s> <b class=price>$50.00</b>",
        "<b class=old-price>$90.00</b> <b class=new-price>$50.00</b>",
        "<p class=price><del>$90.00</del> <ins>$50.00</ins></p>",
    ] {
        let page = format!("<main><h1>Shoe</h1><div>{price}</div><p>{}</main>", "A fine shoe. ".repeat(30));
        let row = &records(&drafted(HTML, &page), HTML, &page)[0];
        assert!(row.ends_with("|50.00"), "{price}: {row}");
    }
    let card = |(n, price)| format!("<li class=product><a href=/{n}><h2>Shoe {n}</h2></a><p class=price>{price}</li>");
    let prices = ["$1.00", "<del>$9.00</del> <ins>$2.00</ins>", "$3.00", "$4.00"];
    let page = format!("<ul>{}</ul>", String::from_iter((1..).zip(prices).map(card)));
    assert_eq!(records(&drafted(HTML, &page), HTML, &page)[1], "Shoe 2|https://shop.example/2|2.00");
}

#[test]
fn tables_with_one_header_are_drafted_together_less_their_copies() {
    let table =
        |header: &str, job: &str| format!("<table class=list><tr><th>{header}<th>Place<tr><td>{job}<td>Oslo</table>");
    let (cook, driver) = (table("Job", "Cook"), table("Job", "Driver"));
    for page in [format!("{cook}{driver}"), format!("{cook}{}{driver}{cook}", table("Tel", "1"))] {
        assert_eq!(records(&drafted(HTML, &page), HTML, &page), ["Cook|Oslo", "Driver|Oslo"]);
    }
}

#[test]
fn a_file_with_no_header_keeps_its_first_line() {
    for (file, rows) in [
        ("1,Ann\n2,Al\n", 2),
        ("Ann,2024-01-01,3.5\nAl,2024-01-02,4.25\n", 2),
        ("Land,2019,2020\nPeru,5,6\n", 1),
        ("Land,2024-01-01\nPeru,5\n", 1),
        ("0,1\n5,6\n", 1),
    ] {
        assert_eq!(drafted(CSV, file).rows, rows, "{file}");
    }
}
