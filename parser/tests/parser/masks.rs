//! A masked value is in no row and no reject.

use creel_parser::Parser;
use creel_shared::secret::Secret;

use crate::harness::{JSON, Site, source, source_text};

fn site(columns: &str, key: &str) -> Site {
    let source = source(&format!("mask_key = '${{env:KEY}}'\n{}", source_text("", "rows.json = '$[*]'", columns)));
    Site { parser: Parser::with_mask_key(source.clone(), Some(&Secret::new(key.to_owned()))).unwrap(), source }
}

#[test]
fn last4_hides_a_short_value_whole() {
    let site = site("a = { json = '$', mask = 'last4' }\nb = { json = '$', mask = 'redact' }", "key");
    assert_eq!(site.records(JSON, r#"["4111 1111 1111 1234", "1234"]"#), ["****1234|[redacted]", "****|[redacted]"]);
}

#[test]
fn a_hash_follows_the_value_and_the_key() {
    let hashes = |key| site("a = { json = '$', type = 'decimal', mask = 'hash' }", key).records(JSON, "[1.5, 1.50, 2]");
    let (one, other) = (hashes("one key"), hashes("another"));
    assert!(one[0].len() == 64 && one[0] == one[1] && one[0] != one[2] && one[0] != other[0], "{one:?} {other:?}");
}

#[test]
fn no_reject_shows_a_masked_value() {
    let columns = "card = { json = '$.card', type = 'integer', max = 5, mask = 'redact' }\nn = { json = '$.n', type = 'integer' }";
    let site = site(columns, "key");
    let body = r#"[{"card": "7777x", "n": 1}, {"card": 7777, "n": 1}, {"card": [7777], "n": "x"}]"#;
    let reading = site.read(200, JSON, body);
    assert_eq!(site.show(&reading)["rejects"].as_array().unwrap().len(), 4);
    assert!(!format!("{:?}", crate::harness::records_of(reading)).contains("7777"));
}

#[test]
fn a_column_that_caught_too_much_shows_no_masked_value() {
    let columns =
        "card = { json = ['$.user.card', '$.card'], mask = 'last4' }\nage = { json = '$.user', type = 'integer' }";
    let body = r#"[{"user": {"card": "7777-1234"}}, {"card": "7777-1234", "user": "Ann, 7777-1234"}]"#;
    let site = site(columns, "key");
    let reading = site.read(200, JSON, body);
    assert_eq!(site.show(&reading)["rejects"].as_array().unwrap().len(), 2);
    assert!(!format!("{:?}", crate::harness::records_of(reading)).contains("7777"));
}
