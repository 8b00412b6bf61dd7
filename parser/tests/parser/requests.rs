//! The requests that a page leads to: `next`, `paginate`, `follow`, their bodies and what they carry.

use std::sync::Arc;

use creel_shared::reading::{Inherited, Link, Reader, Reading};
use creel_shared::response::{Outcome, Request, Reuse, Via};

use crate::harness::{HTML, JSON, Site, fetch, lines};

const ITEMS: &str = "rows.json = '$.items[*]'";
const ID: &str = "id = { json = '$', type = 'integer' }";

/// Reads the answer to a link.
fn answer(site: &Site, link: &Link, headers: &[(&str, &str)], body: &str) -> Reading {
    let mut fetch = fetch(200, JSON, body.as_bytes());
    (fetch.request, fetch.page) = (link.request.clone(), Some(site.source.pages[link.page].name.clone()));
    if let Outcome::Response(response) = &mut fetch.outcome {
        response.headers = headers.iter().map(|(name, value)| (*name, value.as_bytes())).collect();
    }
    site.parser.read(&fetch, &body.as_bytes().into(), &Inherited { parent: None, carry: link.carry.clone() })
}

fn at(site: &Site, path: &str, body: &str) -> Reading {
    let request = Request::get(format!("https://shop.example{path}").parse().unwrap());
    answer(site, &Link::new(request, 0, Via::Start), &[], body)
}

fn show(link: &Link) -> String {
    let Request { method, url, body } = &link.request;
    let path = url.as_str().trim_start_matches("https://shop.example");
    body.as_ref().map_or(path.to_owned(), |body| format!("{method} {path} {body}"))
}

/// The links, or the reason that there are none.
fn links(reading: Reading) -> Vec<String> {
    reading.reason().map_or_else(|| reading.links().iter().map(show).collect(), |reason| vec![reason.to_owned()])
}

fn starts(page: &str) -> Vec<String> {
    Site::new(page, ITEMS, ID).source.starts().map(|link| show(&link)).collect()
}

/// The kind `page` has the one `follow`, to the kind `item`, which has the table.
fn listing(follow: &str, item: &str, columns: &str) -> Site {
    Site::of(&format!(
        "[pages.page]\nstart = 'https://shop.example/'\nfollow = {{ page = 'item', {follow} }}\n[pages.item]\n{item}\n\
         [tables.items]\npage = 'item'\nload = 'append'\n[tables.items.columns]\n{columns}"
    ))
}

#[test]
fn numbered_pages_go_on_past_a_short_page_and_leave_the_rest_of_the_url_alone() {
    let site = Site::new("paginate = { kind = 'page', param = 'p[n]' }", ITEMS, ID);
    assert_eq!(links(at(&site, "/?q=a+b%2c&p%5Bn%5D=9&flag", r#"{"items":[1]}"#)), ["/?q=a+b%2c&p%5Bn%5D=10&flag"]);
    assert!(links(at(&site, "/?p[n]=3", r#"{"items":[]}"#)).is_empty());
    assert!(links(at(&site, "/?p[n]=x", r#"{"items":[1]}"#))[0].contains("cannot count on from \"x\""));
}

#[test]
fn first_is_sent_unless_the_url_has_the_parameter() {
    assert_eq!(starts("paginate = { kind = 'page', param = 'p' }"), ["/?p=1"]);
    assert_eq!(starts("paginate = { kind = 'page', param = 'p', first = 0 }"), ["/?p=0"]);
    assert_eq!(starts("paginate = { kind = 'offset', param = 'p' }"), ["/?p=0"]);
    assert_eq!(starts("paginate = { kind = 'cursor', param = 'p', cursor.json = '$.c' }"), ["/"]);
    let site =
        Site::new("paginate = { kind = 'page', param = 'p' }\nfollow = { json = '$.to[*]', page = 'page' }", ITEMS, ID);
    assert_eq!(links(at(&site, "/?p=1", r#"{"to":["/a?x=1","/b?p=7"]}"#)), ["/?p=2", "/a?x=1&p=1", "/b?p=7"]);
}

#[test]
fn an_offset_grows_by_the_records_read_and_never_skips_one() {
    let offset = "paginate = { kind = 'offset', param = 'o' }";
    assert_eq!(links(at(&Site::new(offset, ITEMS, ID), "/?o=10", r#"{"items":[1,"rejected",3]}"#)), ["/?o=13"]);
    let tags = format!("{ID}\n[tables.tags]\npage = 'page'\nload = 'append'\nrows.json = '$.tags[*]'\ncolumns.{ID}");
    assert_eq!(links(at(&Site::new(offset, ITEMS, &tags), "/?o=0", r#"{"items":[1,2],"tags":[1,2,3]}"#)), ["/?o=2"]);
    let site = Site::new(&format!("{offset}\nfollow = {{ css = 'a', page = 'page' }}"), "", "url.meta = 'url'");
    assert_eq!(links(at(&site, "/?o=5", "<a href=a></a><a href=a></a><a href=b></a>"))[0], "/?o=7");
}

#[test]
fn a_cursor_ends_when_it_is_missing_or_unchanged_or_the_page_is_empty() {
    let site = Site::new("paginate = { kind = 'cursor', param = 'c', cursor.json = '$.c' }", ITEMS, ID);
    let next = |cursor: &str| links(at(&site, "/?c=a%2Bb", &format!(r#"{{"items":[1],"c":{cursor}}}"#)));
    assert_eq!(next(r#""x+/= &""#), ["/?c=x%2B%2F%3D%20%26"]);
    assert_eq!(next("12345678901234567890123"), ["/?c=12345678901234567890123"]);
    for end in ["null", "false", r#""""#, r#""a+b""#] {
        assert!(next(end).is_empty(), "{end}");
    }
    assert!(next(r#"{"id":1}"#)[0].contains("narrow `json`"));
    assert!(links(at(&site, "/", r#"{"items":[1]}"#)).is_empty());
    assert!(links(at(&site, "/", r#"{"items":[],"c":"more"}"#)).is_empty());
}

#[test]
fn the_link_header_is_read_in_each_form() {
    let site = Site::new("next.header = 'Link'", ITEMS, ID);
    let start = site.source.starts().next().unwrap();
    for (headers, expected) in [
        (&[r#"</1>; rel="prev", <https://shop.example/a,b;c>; rel="next""#][..], &["/a,b;c"][..]),
        (&["</1>; rel=prev", "<?page=2> ;REL = Next"], &["/?page=2"]),
        (&[r#"</1>; title="a \", </no>; rel=next, b"; rel=prev, </2>; rel="next last""#], &["/2"]),
        (&[r#"</1>; rel="next-archive"; rel=next"#, "nonsense", "<unclosed; rel=next"], &[]),
    ] {
        let headers: Vec<_> = headers.iter().map(|value| ("link", *value)).collect();
        assert_eq!(links(answer(&site, &start, &headers, "{}")), expected);
    }
}

#[test]
fn a_body_is_posted_as_written() {
    assert_eq!(starts("body = 'a=1&key=${env:KEY}'"), ["POST / a=1&key=${env:KEY}"]);
    assert_eq!(starts("method = 'put'\njson_body = '{\"a\": null}'"), [r#"PUT / {"a": null}"#]);
    assert_eq!(
        starts(
            "json_body = { z = 1.10, n = 1_000, q = '\"{id}\"', on = true, d = 2026-01-02, l = [[], { a = -1e3 }] }"
        ),
        [r#"POST / {"z":1.10,"n":1000,"q":"\"{id}\"","on":true,"d":"2026-01-02","l":[[],{"a":-1e3}]}"#]
    );
}

#[test]
fn a_value_is_encoded_for_the_url_form_or_json_that_it_stands_in() {
    let made = |url: &str, item: &str, values: &str| {
        links(listing(&format!("json = '$[*]', url = '{url}'"), item, "url.meta = 'url'").read(200, JSON, values))
    };
    assert_eq!(made("${value}/all", "", r#"["/a/b"]"#), ["/a/b/all"]);
    assert_eq!(
        made("i/${value}?q=${value}", "", r#"["a/b ?#&é"]"#),
        [format!("/list/i/{0}?q={0}", "a%2Fb%20%3F%23%26%C3%A9")]
    );
    assert_eq!(made("/i?key=${env:KEY}&id=${value}", "", "[7]"), ["/i?key=${env:KEY}&id=7"]);
    assert_eq!(made("/i", "body = 'id=${value}'", r#"["a&b=+"]"#), ["POST /i id=a%26b%3D%2B"]);
    assert_eq!(made("/i", "json_body.id = '${value}'", r#"["\"${env:K}"]"#), [r#"POST /i {"id":"\"\u0024{env:K}"}"#]);
    assert_eq!(made("/i", "json_body = '[${value}]'", r#"[1.50, "1,2"]"#), ["POST /i [1.50]", r#"POST /i ["1,2"]"#]);
}

#[test]
fn an_id_in_an_elements_text_builds_a_link_and_a_scraped_link_loses_its_password() {
    let site = listing("css = 'b', url = '/i/${value}'", "", "url.meta = 'url'");
    assert_eq!(links(site.read(200, HTML, "<b> 7 </b><b></b>")), ["/i/7"]);
    let site = listing("css = 'a'", "", "url.meta = 'url'");
    assert_eq!(links(site.read(200, HTML, "<a href='https://me:pw@shop.example/x'>")), ["/x"]);
}

#[test]
fn a_link_that_lacks_a_value_fails_its_page() {
    let follow = "rows.json = '$[*]', carry.shop.json = '$.shop'";
    for (url, item) in [("/${carry:shop}", ""), ("/", "body = '${carry:shop}'")] {
        let site = listing(&format!("{follow}, url = '{url}'"), item, "url.meta = 'url'");
        assert_eq!(site.verdict(200, JSON, r#"[{"shop":1}]"#), "ok");
        let verdict = site.verdict(200, JSON, r#"[{"shop":1},{}]"#);
        assert!(verdict.starts_with("unexpected") && verdict.contains("needs ${carry:shop}"), "{verdict}");
    }
}

#[test]
fn carried_values_and_the_body_reach_later_pages() {
    let site = listing(
        "rows.json = '$[*]', json = '$.id', url = '/i', carry.price.json = '$.price'",
        "body = 'id=${value}'\nnext.json = '$.next'",
        "price = { meta = 'carry:price', type = 'money', decimal_mark = ',' }",
    );
    let list = site.read(200, JSON, r#"[{"id":1,"price":1.299},{"id":2,"price":"1.299"},{"id":3}]"#);
    let prices = list.links().iter().map(|link| {
        let next = answer(&site, link, &[], r#"{"next":"?p=2"}"#).links()[0].clone();
        format!("{} {:?}", show(&next), lines(answer(&site, &next, &[], "{}")))
    });
    assert_eq!(
        prices.collect::<Vec<_>>(),
        [r#"POST /i?p=2 id=1 ["1.299"]"#, r#"POST /i?p=2 id=2 ["1299"]"#, r#"POST /i?p=2 id=3 ["MISSING"]"#]
    );
    assert!(site.source.reads_parents());
}

#[test]
fn digits_that_run_across_elements_stay_ambiguous_when_carried() {
    let site = listing("rows.css = 'li', css = 'a', carry.n.css = 'b'", "", "n = { meta = 'carry:n', type = 'money' }");
    let list = site.read(200, HTML, "<li><a href=1></a><b>173<sup>34</sup></b><li><a href=2></a><b>5</b><li>advert");
    let rows: Vec<_> = list.links().iter().flat_map(|link| lines(answer(&site, link, &[], "{}"))).collect();
    assert_eq!(rows, ["AMBIGUOUS_NUMBER", "5"]);
}

#[test]
fn the_parent_is_the_inherited_one_and_a_reused_body_keeps_its_time() {
    let site = Site::new("", "", "parent.meta = 'parent_url'\nat.meta = 'fetched_at'");
    let mut fetch = fetch(200, JSON, b"{}");
    fetch.parent = "https://shop.example/z".parse().ok();
    fetch.notes.reuse =
        Some(Reuse { received_at: "2026-01-01T00:00:00Z".parse().unwrap(), confirmed_at: fetch.fetched_at });
    let inherited = Inherited { parent: "https://shop.example/a".parse().ok().map(Arc::new), ..Inherited::default() };
    assert_eq!(
        lines(site.parser.read(&fetch, &b"{}"[..].into(), &inherited)),
        ["https://shop.example/a|2026-01-01T00:00:00Z"]
    );
    assert!(site.source.reads_parents() && !Site::new("", ITEMS, ID).source.reads_parents());
}

#[test]
fn the_digest_is_of_the_records_and_not_of_the_address() {
    let digest =
        |page: &str, columns: &str, path: &str, body: &str| match at(&Site::new(page, ITEMS, columns), path, body) {
            Reading::Ok(content) => content.digest,
            Reading::NotOk { reason, .. } => panic!("{reason}"),
        };
    let (next, columns) = ("next.json = '$.next'", &format!("{ID}\nurl.meta = 'url'"));
    let first = digest(next, columns, "/1", r#"{"items":[1,23],"next":"/2"}"#);
    assert!(first.is_some());
    assert_eq!(first, digest(next, columns, "/2", r#"{"items":[1,23],"next":"/3"}"#));
    assert_ne!(first, digest(next, columns, "/1", r#"{"items":[12,3],"next":"/2"}"#));
    assert_eq!(digest(next, columns, "/1", r#"{"items":[]}"#), None);
    assert_eq!(digest("", columns, "/1", r#"{"items":[1]}"#), None);
    assert_eq!(digest(next, "url.meta = 'url'", "/1", r#"{"items":[1]}"#), None);
}

#[test]
fn the_plan_changes_with_the_requests_and_not_with_the_columns() {
    let plan = |page: &str, columns: &str| Site::new(page, ITEMS, columns).source.request_plan();
    assert_eq!(plan("", ID), plan("[fetch]\nrate = '9/s'", "name.json = '$.name'"));
    for page in ["body = 'a'", "method = 'PUT'", "next.header = 'Link'", "sitemap = 'https://shop.example/s'"] {
        assert_ne!(plan("", ID), plan(page, ID), "{page}");
    }
}

#[test]
fn an_offset_is_not_misled_by_nested_rows() {
    let step = |follow: &str, table: &str| {
        let page = format!("paginate = {{ kind = 'offset', param = 'o' }}\nfollow = {{ page = 'page', {follow} }}");
        let site = Site::new(&page, &format!("rows.json = '$.items[*].v[*]'\n{table}"), ID);
        let body = r#"{"about":"/us","items":[{"u":"/a","v":[1,2]},{"u":"/b","v":[3,4]},{"u":"/c","v":[5,6]}]}"#;
        links(at(&site, "/?o=0", body)).remove(0)
    };
    assert_eq!(step("rows.json = '$.items[*]', json = '$.u'", ""), "/?o=3");
    assert_eq!(step("json = '$.items[*].u'", "key = 'id'"), "/?o=3");
    assert_eq!(step("json = '$.items[*].u'", ""), "/?o=6");
    assert_eq!(step("json = '$.about'", "key = 'id'"), "/?o=6");
    assert_eq!(step("rows.json = '$.none[*]', json = '$.u'", ""), "/?o=6");
}

#[test]
fn a_next_link_that_cannot_be_followed_is_not_the_end_unless_it_is_disabled() {
    let site = Site::new("next.css = 'a'", "rows.css = 'li'", "id.css = ':scope'");
    let page = |href: &str| site.read(200, HTML, format!("<li>1</li><a {href}>next</a>"));
    for (href, cause) in [
        ("javascript:__doPostBack(2)", "is a script, and scripts are not run"),
        ("javascript:void(go(2))", "is a script, and scripts are not run"),
        ("http://[", "is not a URL: invalid IPv6 address"),
        ("ftp://shop.example/2", "is not an http(s) URL"),
    ] {
        let reading = page(&format!("href='{href}'"));
        assert_eq!(reading.verdict_name(), "unexpected");
        assert_eq!(links(reading), [format!("`next` found \"{href}\", which {cause}")]);
    }
    assert!(links(page("")).is_empty());
    for href in ["", "#", "#top", "javascript:", "javascript:;", "JavaScript: void(0);", "javascript:return false"] {
        assert!(links(page(&format!("href='{href}'"))).is_empty(), "{href}");
    }
}

#[test]
fn a_blank_page_is_unexpected_only_where_a_next_link_led_to_it() {
    let verdict = |page: &str, via, status, body: &str| {
        let mut fetch = fetch(status, HTML, body.as_bytes());
        fetch.via = via;
        let site = Site::new(page, "rows.css = 'li'", "id.css = ':scope'");
        site.parser.read(&fetch, &body.as_bytes().into(), &Inherited::default()).verdict_name()
    };
    for body in ["", " \r\n", "\u{feff}"] {
        assert_eq!(verdict("next.css = 'a'", Via::Next, 200, body), "unexpected");
        assert_eq!(verdict("next.header = 'Link'", Via::Next, 200, body), "unexpected");
        assert_eq!(verdict("next.css = 'a'", Via::Start, 200, body), "ok");
        assert_eq!(verdict("paginate = { kind = 'page', param = 'p' }", Via::Next, 200, body), "ok");
    }
    assert_eq!(verdict("next.css = 'a'", Via::Next, 204, ""), "ok");
}
