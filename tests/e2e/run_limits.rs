//! How a run of pages ends: by `max_pages`, by a page that is gone, or by one that repeats.

use crate::support::{Feed, Shop};

/// Pages of one item each, chained by `next`. The last one's link leads to a 404.
fn chained(items: &[&str], page_keys: &str) -> Feed {
    let feed = Feed::new("load = 'append'", "id = { json = '$.id' }\nurl = { meta = 'url' }");
    feed.project.edit("[pages.feed]", &format!("[pages.feed]\nnext = {{ json = '$.next' }}\n{page_keys}"));
    feed.project.edit("$[*]", "$.items[*]");
    for (number, id) in items.iter().enumerate() {
        let path = if number == 0 { "/".to_owned() } else { format!("/{number}") };
        feed.site.json(&path, &format!(r#"{{"items": [{{"id": "{id}"}}], "next": "/{}"}}"#, number + 1));
    }
    feed
}

#[test]
fn page_that_repeats_earlier_records_ends_the_pages_and_gives_no_rows() {
    for (keys, exit, status) in [("", 1, "partial"), ("end = 'repeat'", 0, "succeeded")] {
        let mut feed = chained(&["a", "b", "a", "c"], keys);
        feed.project.creel("run", exit);
        assert_eq!(feed.site.requests(), ["/", "/1", "/2"]);
        for _ in ["as run", "as rebuilt"] {
            assert_eq!(
                (feed.items("id").join(" "), feed.project.last_run("status")),
                ("a b".to_owned(), status.to_owned())
            );
            feed.project.lose_database();
            feed.project.creel("reparse shop", 0);
        }
    }
}

#[test]
fn missing_later_page_is_the_end_only_where_that_is_declared() {
    chained(&["a", "b"], "").project.creel("run", 1).prints("HTTP 404");
    let feed = chained(&["a", "b"], "end = 'gone'");
    feed.project.creel("run", 0).prints("2 ok, 1 gone");
    feed.site.remove("/");
    feed.project.creel("run", 1);
}

#[test]
fn max_pages_with_links_waiting_is_partial_and_keeps_their_rows() {
    let shop = Shop::new(&[("a", "1"), ("b", "2"), ("c", "3")]).with_table_keys("load = 'snapshot'");
    shop.project.edit("retries = 0", "retries = 0\nmax_pages = 4");
    shop.project.creel("run", 0);
    shop.project.edit("max_pages = 4", "max_pages = 2");
    shop.project.creel("run", 1).prints("/p/b: `max_pages` was reached");
    assert_eq!(shop.site.requests().len(), 4 + 2);
    assert_eq!((shop.project.last_run("status, pages_failed"), shop.prices().len()), ("partial|2".to_owned(), 3));
}

#[test]
fn max_pages_with_start_pages_waiting_removes_nothing() {
    let feed = Feed::new("key = 'id'\nload = 'snapshot'", "id = { json = '$.id' }");
    feed.site.json("/2", r#"[{"id": "b"}]"#);
    feed.project.edit("/']", &format!("/', '{}']", feed.site.url("/2")));
    feed.run(r#"[{"id": "a"}]"#, 0);
    feed.project.edit("retries = 0", "retries = 0\nmax_pages = 1");
    feed.project.creel("run", 1).complains("`max_pages` was reached, with 1 page not read");
    assert_eq!(feed.items("id"), ["a", "b"]);
}

#[test]
fn later_page_that_a_follow_has_claimed_does_not_end_the_listing_quietly() {
    let shop = Shop::new(&[("a", "1"), ("b", "2")]);
    shop.site.html(
        "/",
        r#"<a class="product" href="/p/a"></a><a class="product" href="/3"></a><a class="next" href="/2"></a>"#,
    );
    shop.site.html("/2", r#"<a class="next" href="/3"></a>"#);
    shop.site.html("/3", &Shop::links(&["b"]));
    shop.project.creel("run", 1).prints("/3: it is a later page, and was fetched as a `product`");
}

#[test]
fn sitemap_outside_hosts_makes_the_run_partial() {
    let shop = Shop::new(&[("a", "1")]);
    let Shop { site, project } = &shop;
    let elsewhere = site.url("/more.xml").replace("127.0.0.1", "localhost");
    site.reply(
        "/map.xml",
        200,
        "text/xml",
        format!("<sitemapindex><sitemap><loc>{elsewhere}</loc></sitemap></sitemapindex>"),
    );
    project.edit("[pages.product]", &format!("[pages.product]\nsitemap = '{}'", site.url("/map.xml")));
    project.creel("run", 1).prints(&format!("{elsewhere}: it is outside `hosts`"));
    assert_eq!(shop.prices(), ["a|1"]);
}

#[test]
fn pages_that_all_lead_to_one_forbidden_place_have_met_a_wall() {
    let shop = Shop::new(&[("a", "1"), ("b", "2"), ("c", "3")]);
    let Shop { site, project } = &shop;
    site.reply("/robots.txt", 200, "text/plain", "User-agent: *\nDisallow: /captcha");
    site.add_header("location", "/captcha?from=here");
    site.reply("/p/b", 302, "text/plain", "");
    project.creel("run", 0).prints("1 disallowed");
    site.reply("/p/c", 302, "text/plain", "");
    project.creel("run", 1).prints("2 blocked").prints("/captcha, which robots.txt forbids");
}
