//! Secrets that a body echoes, in what the parser makes of it.

use creel_parser::Parser;
use creel_shared::reading::{Carry, Inherited, Reader, Reading, Record};
use creel_shared::secret::{Context, Scrubber, ScrubbingReader, Secret, Vault};

use crate::harness::{JSON, fetch, lines, records_of, source, source_text};

const KEY: &str = "s3cret/0123456789";
const PLACEHOLDER: &str = "${auth:keys/a}";

fn read(text: &str, key: &str, kind: &str, body: &str, carry: &Carry) -> Reading {
    let mut scrubber = Scrubber::default();
    scrubber.add(key, PLACEHOLDER);
    let mut fetch = fetch(200, JSON, body.as_bytes());
    (fetch.page, fetch.notes.echoes) = (Some(kind.to_owned()), scrubber.echoes(body.as_bytes()));
    let reader = ScrubbingReader::new(Parser::new(source(text)).unwrap(), source(text));
    reader.read(&fetch, &body.as_bytes().into(), &Inherited { parent: None, carry: carry.clone() })
}

const CHAIN: &str = "
[pages.list]
start = 'https://shop.example/'
follow = { page = 'child', json = '$.to', carry = { k.json = '$.key', n.json = '$.n' } }
[pages.child]
follow = { page = 'leaf', json = '$.id', url = '/d?key=${carry:k}', carry.k.meta = 'carry:k' }
[pages.leaf]
json_body.key = '${carry:k}'
[tables.items]
page = 'child'
load = 'append'
columns = { k.meta = 'carry:k', n.meta = 'carry:n' }
";

/// The child's reading, where the listing has `value` for its key.
fn child(key: &str, value: &str) -> Reading {
    let list = read(CHAIN, key, "list", &format!(r#"{{"to":"/m","key":"{value}","n":20}}"#), &Carry::new());
    read(CHAIN, key, "child", r#"{"id":1}"#, &list.links()[0].carry)
}

#[test]
fn a_carried_secret_travels_as_its_placeholder_and_is_filled_when_sent() {
    let reading = child(KEY, KEY);
    assert!(!format!("{reading:?}").contains("s3cret"));
    let request = reading.links()[0].request.clone();
    assert_eq!(lines(reading), [format!("{PLACEHOLDER}|20")]);

    let mut vault = Vault::default();
    vault.learn("keys/a", Secret::new(KEY));
    let sent = |may_have: bool| {
        let mut url = request.url.clone();
        vault.fill_url(&mut url, |_| may_have);
        format!("{url} {}", vault.fill(request.body.as_ref().unwrap(), Context::Json, |_| may_have))
    };
    assert_eq!(sent(true), r#"https://shop.example/d?key=s3cret%2F0123456789 {"key":"s3cret/0123456789"}"#);
    assert!(!sent(false).contains("s3cret"));
}

#[test]
fn a_carried_value_that_merely_spells_a_placeholder_stays_escaped_in_json() {
    let reading = child(KEY, PLACEHOLDER);
    assert_eq!(reading.links()[0].request.body.as_deref(), Some(r#"{"key":"\u0024{auth:keys/a}"}"#));
}

#[test]
fn a_short_secret_is_scrubbed_only_from_carried_values_that_requests_take() {
    assert_eq!(lines(child("20", "20")), [format!("{PLACEHOLDER}|20")]);
}

#[test]
fn a_long_secret_is_in_no_reason_or_fault() {
    let key = KEY.repeat(9);
    let body = format!(r#"{{"items":["{key}"],"next":{{"u":"{key}"}}}}"#);
    let read = |page: &str| {
        let text = source_text(page, "rows.json = '$.items[*]'", "id = { json = '$', type = 'integer' }");
        read(&text, &key, "page", &body, &Carry::new())
    };
    let reading = read("paginate = { kind = 'cursor', param = 'c', cursor.json = '$.next' }");
    let reason = reading.reason().unwrap();
    assert!(reason.starts_with(r#"`cursor` found "{"u":"${auth:keys%2Fa}…", which"#), "{reason}");
    let Record::Rejected(reject) = records_of(read("")).remove(0) else { panic!("the row was read") };
    assert!(reject.fault.detail.starts_with(r#""${auth:keys%2Fa}…" "#), "{}", reject.fault.detail);
}
