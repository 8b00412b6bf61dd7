//! What selectors find: rows, columns and links.

use creel_shared::reading::Reader;
use creel_shared::response::Redirect;

use crate::harness::{HTML, JSON, Site, fetch, lines};

fn links(page: &str, content_type: &str, body: impl AsRef<[u8]>) -> Vec<String> {
    let reading = Site::new(page, "", "url.meta = 'url'").read(200, content_type, body);
    reading.links().iter().map(|link| link.request.url.to_string()).collect()
}

#[test]
fn rows_come_in_document_order_even_when_the_tree_builder_moves_them() {
    let site = Site::new("", "rows = { css = '.r' }", "id.attr = 'ID'");
    let page = "<table><tr><td class=r id=second></td></tr><b class=r id=first></b></table>";
    assert_eq!(site.records(HTML, page), ["first", "second"]);
}

#[test]
fn a_column_stays_in_its_row_and_never_slides_to_a_second_match() {
    let site = Site::new("", "rows = { css = 'li' }", "name = { css = 'b', optional = true }");
    assert_eq!(site.records(HTML, "<li><b></b><b>x</b><li><li><b>y</b>"), ["NULL", "NULL", "y"]);
    let site = Site::new("", "", "name = { json = '$[*]', optional = true }");
    assert_eq!(site.records(JSON, r#"[null, "x"]"#), ["NULL"]);
}

#[test]
fn only_scope_selects_the_row_itself() {
    let site = Site::new("", "rows = { css = 'body > div' }", "all.css = ':scope'\ninner.css = ':scope > i, div'");
    assert_eq!(site.records(HTML, "<div>a<div>b</div></div>"), ["a b|b"]);
}

#[test]
fn the_first_fallback_with_a_value_wins() {
    let site = Site::new("", "rows = { css = ['tr', 'li', 'ul'] }", r"n = { css = ['b', 'i'], regex = '\d+' }");
    assert_eq!(site.records(HTML, "<ul><li><i>1</i><b>2</b><li><b>none</b><i>3</i></ul>"), ["2", "3"]);
}

#[test]
fn element_text_is_what_a_reader_sees() {
    let page = "<div> a\n <b>b</b>c<br>d<p>e</p>f&nbsp;g<script>x</script><style>y</style><noscript><i></noscript>";
    assert_eq!(Site::new("", "", "text.css = 'div'").records(HTML, page), ["a bc d e f g"]);
}

#[test]
fn json_after_css_parses_the_text_and_rejects_what_is_broken() {
    let site = Site::new("", "rows = { css = 'script', json = '$.items[*]' }", "name.json = '$.name'");
    let page = r#"<script>{"items": [{"name": "a  b"}, {}]}</script><script>{"items": [</script>"#;
    assert_eq!(site.records(HTML, page), ["a  b", "MISSING", "BAD_JSON"]);
    let site = Site::new("", "", "name = { css = 'p', attr = 'data-x', json = '$.name', optional = true }");
    assert_eq!(site.records(HTML, "<p data-x='{'>"), ["BAD_JSON"]);
}

#[test]
fn regex_alone_reads_the_body_or_the_rows_source() {
    assert_eq!(Site::new("", "", r"id.regex = '<!-- (\d+)'").records(HTML, "<!-- 7 --><p>"), ["7"]);
    assert_eq!(Site::new("", "rows.css = 'p'", r#"id.regex = 'x="(\d)'"#).records(HTML, "<p x=1><p x=2>"), ["1", "2"]);
    assert_eq!(Site::new("", "rows.json = '$[*]'", r"id.regex = ':(\d)'").records(JSON, r#"[{"a": 1}]"#), ["1"]);
    assert_eq!(
        Site::new("", r"rows.regex = '\{.*\}'", "id.json = '$.a'").records("", "{\"a\":1}\n{\"a\":2}"),
        ["1", "2"]
    );
}

#[test]
fn meta_and_links_follow_redirects() {
    let columns = "url.meta = 'url'\nat = { meta = 'fetched_at', type = 'date' }\nkind.meta = 'header:Content-Type'\n\
                   parent = { meta = 'parent_url', optional = true }";
    let mut fetch = fetch(200, HTML, b"");
    fetch.redirects.push(Redirect { status: 301, to: "https://new.example/x/".parse().unwrap() });
    let reading =
        Site::new("next.css = 'a'", "", columns).parser.read(&fetch, &b"<a href=2>"[..].into(), &Default::default());
    assert_eq!(reading.links()[0].request.url.as_str(), "https://new.example/x/2");
    assert_eq!(lines(reading), ["https://new.example/x/|2026-06-18|text/html|NULL"]);
}

#[test]
fn next_is_its_first_match_or_nothing() {
    assert_eq!(links("next.css = 'a'", HTML, "<a href=2></a><a href=3>"), ["https://shop.example/list/2"]);
    assert!(links("next.css = 'a'", HTML, "<a href='#'></a><a href=3>").is_empty());
    for end in ["null", "false", r#""""#] {
        assert!(links("next.json = '$.next'", JSON, format!(r#"{{"next": {end}}}"#)).is_empty());
    }
}

#[test]
fn a_next_link_in_broken_json_is_not_the_last_page() {
    let site = Site::new("next = { css = 'script', json = '$.next' }", "", "url.meta = 'url'");
    let verdict = site.verdict(200, HTML, "<h1>Kettles</h1><script>{</script>");
    assert!(verdict.starts_with("unexpected: `next` cannot be read"), "{verdict}");
}

#[test]
fn a_links_query_is_in_the_pages_encoding() {
    let found = links("next.css = 'a'", "text/html; charset=latin1", b"<a href='/\xe9?q=\xe9'>");
    assert_eq!(found, ["https://shop.example/%C3%A9?q=%E9"]);
}

#[test]
fn the_encoding_is_the_bom_then_the_source_then_the_header_then_the_meta() {
    let read = |page, content_type, body: &[u8]| Site::new(page, "", "text.css = 'p'").records(content_type, body);
    assert_eq!(read("encoding = 'gbk'", "text/html; charset=latin1", "\u{feff}<p>é".as_bytes()), ["é"]);
    assert_eq!(read("encoding = 'latin1'", "text/html; charset=utf-8", b"<p>\xe9"), ["é"]);
    assert_eq!(read("", "text/html;Charset=\"latin1\";", b"<meta charset=utf-8><p>\xe9"), ["é"]);
    assert_eq!(read("", HTML, &[&[b' '; 20_000][..], b"<meta charset=x><meta charset=latin1><p>\xe9"].concat()), ["é"]);
    assert_eq!(read("", HTML, "<meta charset=utf-16><meta charset=latin1><p>é".as_bytes()), ["é"]);
    assert_eq!(read("", HTML, b"<p>\xe9"), ["\u{fffd}"]);
}
