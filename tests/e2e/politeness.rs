//! What a user sees of robots.txt, of a host that is given up, and of a proxy.

use crate::support::{Api, Outcome, Project, Shop, Site};

const PRODUCTS: &[(&str, &str)] = &[("a", "1.00"), ("b", "2.00")];

#[test]
fn a_disallowed_link_is_skipped_and_robots_txt_is_archived_but_is_no_page() {
    let shop = Shop::new(PRODUCTS);
    shop.site.reply("/robots.txt", 200, "text/plain", "User-agent: creel\nDisallow: /p/b");
    shop.project.creel("run", 0);
    assert_eq!(shop.site.requests(), ["/", "/p/a"]);
    assert_eq!(shop.project.rows("SELECT verdict FROM creel.fetches ORDER BY url"), ["ok", "ok", "disallowed"]);
    shop.project.creel("raw ls shop", 0).prints("/robots.txt");
    shop.project.creel("reparse shop", 0);
    assert_eq!(shop.prices(), ["a|1.00"]);
}

#[test]
fn an_imported_robots_txt_is_no_page_even_where_one_kind_takes_them_all() {
    let Api { project, site: _site } = Api::new("id = { json = '$.id' }", r#"[{"id": 1}]"#);
    project.creel("run", 0);
    project.creel("raw export shop -o out.warc", 0);
    let copy = Project::with_source(&std::fs::read_to_string(project.path("sources/shop.toml")).unwrap());
    copy.write("in.warc", std::fs::read(project.path("out.warc")).unwrap());
    copy.creel("raw import shop in.warc", 0);
    copy.creel("load shop", 0);
    assert_eq!(copy.rows("SELECT verdict FROM creel.fetches"), ["ok"]);
}

#[test]
fn an_unreachable_robots_txt_fails_the_run_and_names_the_way_out() {
    let shop = Shop::new(PRODUCTS);
    shop.site.reply("/robots.txt", 503, "text/plain", "");
    shop.project.creel("run", 1);
    assert!(shop.project.value("SELECT reason FROM creel.fetches").contains("`robots = false`"));
    assert!(shop.site.requests().is_empty());
    shop.project.edit("[fetch]", "[fetch]\nrobots = false");
    shop.project.creel("run", 0);
}

#[test]
fn a_host_is_given_up_with_one_warning_that_says_what_to_do() {
    let shop = Shop::new(&[("a", "1.00"), ("b", "2.00"), ("c", "3.00"), ("d", "4.00")]);
    shop.project.edit("[fetch]", "[fetch]\nconcurrency = 1");
    shop.site.add_header("retry-after", "3600");
    shop.site.reply("/p/b", 429, "text/plain", "");
    let outcome = shop.project.creel("run", 1);
    assert_eq!(outcome.stderr.matches("raise `max_retry_after`").count(), 1, "{}", outcome.stderr);
    assert_eq!(shop.site.requests(), ["/", "/p/a", "/p/b"]);
    assert_eq!(shop.prices(), ["a|1.00"]);
}

#[test]
fn a_proxy_password_reaches_no_output() {
    let (shop, proxy) = (Shop::new(PRODUCTS), Site::new());
    let address = proxy.url("").replace("//", "//ann:${env:PROXY_PASSWORD}@");
    shop.project.edit("[fetch]", &format!("[fetch]\nproxy = '{address}'"));
    proxy.reply("/", 407, "text/plain", "");
    let run = Outcome::of(shop.project.command(&["run"]).env("PROXY_PASSWORD", "open-sesame"), 1);
    assert!(proxy.requests() == ["/"] && shop.site.requests().is_empty());
    let kept = shop.project.creel("raw ls shop --json", 0).stdout;
    assert!(![run.stdout, run.stderr, kept].concat().contains("open-sesame"));
}
