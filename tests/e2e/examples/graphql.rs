//! A GraphQL API in the Relay style, which is throttled with status 200.

use serde_json::{Value, json};

use super::Example;
use crate::support::{Answer, Recorder};

/// Its second page is throttled so many times.
fn api(mut throttled: usize) -> Recorder {
    Recorder::new(move |seen| {
        let body: Value = serde_json::from_str(&seen.body).unwrap();
        let query = body["query"].as_str().unwrap();
        let is_valid = seen.method == "POST"
            && seen.query.is_empty()
            && seen.header("content-type") == "application/json"
            && query.contains("vendor {id}")
            && query.contains("after: $after");
        let (sku, cursor, has_more) = match body.get("variables") {
            None if is_valid => ("a", "YQ+/==", true),
            Some(variables) if is_valid && *variables == json!({ "after": "YQ+/==" }) => ("b", "Yg==", false),
            _ => return Answer::status(400),
        };
        if sku == "b" && throttled > 0 {
            throttled -= 1;
            return Answer::json(json!({ "data": null, "errors": [{ "message": "Throttled" }] }));
        }
        let nodes = json!([{ "sku": sku, "title": "Lamp", "price": "19.90", "vendor": { "id": "v1" } }]);
        let page_info = json!({ "endCursor": cursor, "hasNextPage": has_more });
        Answer::json(json!({ "data": { "products": { "nodes": nodes, "pageInfo": page_info } }, "errors": [] }))
    })
}

const FETCHES: &str = "SELECT status, verdict, reason FROM creel.fetches ORDER BY fetched_at";

#[test]
fn the_cursor_travels_in_the_body_and_errors_are_retried() {
    let site = api(1);
    let mut example = Example::new(&["sources/graphql.toml"], &site.url(""));
    example.creel("run", 0);
    let rows = example.rows("SELECT sku, title, price, vendor_id FROM graphql.products ORDER BY sku");
    assert_eq!(rows, ["a|Lamp|19.90|v1", "b|Lamp|19.90|v1"]);
    assert_eq!(site.hits("/graphql"), 3);
    let attempts = example.creel("raw ls graphql --json", 0).stdout;
    assert_eq!(attempts.lines().filter(|line| line.contains("/graphql\"")).count(), 3, "{attempts}");
    assert_eq!(example.rows(FETCHES), ["200|ok|NULL", "200|ok|NULL"]);
    example.rebuilds("graphql", &["products"]);
    assert_eq!(example.rows(FETCHES), ["200|ok|NULL", "200|ok|NULL"]);
}

#[test]
fn errors_that_outlast_the_retries_make_the_run_partial() {
    let site = api(usize::MAX);
    let mut example = Example::new(&["sources/graphql.toml"], &site.url(""));
    let source = std::fs::read_to_string(example.path("sources/graphql.toml")).unwrap();
    example.write("sources/graphql.toml", source.replace("[fetch]", "[fetch]\nretries = 1"));
    example.creel("run", 1);
    assert_eq!(site.hits("/graphql"), 3);
    let fetches = ["200|ok|NULL", r#"200|failed|`on` rule 1 matched: HTTP 200, { json = "$.errors[0]" }"#];
    assert_eq!(example.rows(FETCHES), fetches);
    example.rebuilds("graphql", &["products"]);
    assert_eq!(example.rows(FETCHES), fetches);
}
