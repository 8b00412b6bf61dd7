//! Small inputs that break other tools: awkward bytes, long numbers, repeated keys, empty and walled pages.

use serde_json::json;

use crate::support::{Api, Outcome, Shop, eventually};

const ID_AND_TEXT: &str = r#"
id = { json = "$.id", type = "integer" }
text = { json = "$.text" }
"#;

#[test]
fn a_nul_is_dropped_and_all_other_text_arrives_unchanged() {
    let texts = [
        "a\tb\t\\t",
        "one\n\\.\ntwo\r\nthree",
        "\\.",
        "\\N",
        "NULL",
        r#"it's "quoted", 'twice'' $$ $1 %s \"#,
        "'); DROP TABLE shop.items;--",
        "\\u0000 is only text here",
        "e\u{301} é 日本 🐟 \u{1b}[2J \u{ffff}!",
    ];
    let mut items: Vec<_> = texts.iter().zip(1..).map(|(text, id)| json!({ "id": id, "text": text })).collect();
    items.push(json!({ "id": 0, "text": "\0be\0\0fore\0" }));
    let Api { project, .. } = &Api::new(ID_AND_TEXT, &json!(items).to_string());
    project.creel("run", 0);
    assert_eq!(project.rows("SELECT text FROM shop.items ORDER BY id"), [&["before"], &texts[..]].concat());
}

#[test]
fn a_nul_is_dropped_from_a_json_column_at_any_depth() {
    let columns = "id = { json = '$.id' }\ndata = { json = '$.data', type = 'json' }";
    let items = r#"[{"id": "a", "data": {"k\u0000ey": ["x\u0000y", {"deep": "\u0000"}], "kept": "\\u0000"}}]"#;
    let Api { project, .. } = &Api::new(columns, items);
    project.creel("run", 0);
    assert_eq!(project.value("SELECT data FROM shop.items"), r#"{"key": ["xy", {"deep": ""}], "kept": "\\u0000"}"#);
}

#[test]
fn keys_that_differ_only_by_a_nul_are_one_key() {
    let Api { project, .. } = &Api::new("id = { json = '$.id' }", r#"[{"id": "ab"}, {"id": "a\u0000b"}]"#);
    project.creel("run", 0);
    assert_eq!(project.rows("SELECT id FROM shop.items"), ["ab"]);
    assert_eq!(project.last_run("rows_read, rows_inserted, rows_duplicate"), "2|1|1");
}

#[test]
fn a_reject_with_a_nul_in_its_value_and_record_is_kept() {
    let columns = format!("{ID_AND_TEXT}price = {{ json = '$.price', type = 'decimal' }}");
    let items = r#"[{"id": 1, "text": "fine", "price": 1}, {"id": 2, "text": "b\u0000ad", "price": "lo\u0000ts"}]"#;
    let Api { project, .. } = &Api::new(&columns, items);
    project.creel("run", 0);
    assert_eq!(project.value("SELECT reason, raw_value, record->>'text' FROM creel.rejects"), "BAD_NUMBER|lots|bad");
    assert_eq!(project.rows("SELECT id FROM shop.items"), ["1"]);
}

#[test]
fn numbers_too_long_for_a_float_keep_every_digit() {
    let columns = r#"
        id = { json = "$.id", type = "integer" }
        amount = { json = "$.amount", type = "decimal" }
        as_text = { json = "$.amount" }
        as_json = { json = "$.amount", type = "json" }"#;
    let items = r#"[{"id": 9007199254740992, "amount": 1234567890.1234567891},
                    {"id": 9007199254740993, "amount": 99999999999999999999}]"#;
    let Api { project, .. } = &Api::new(columns, items);
    project.creel("run", 0);
    assert_eq!(
        project.rows("SELECT id, amount, as_text, as_json FROM shop.items ORDER BY id"),
        [
            "9007199254740992|1234567890.1234567891|1234567890.1234567891|1234567890.1234567891",
            "9007199254740993|99999999999999999999|99999999999999999999|99999999999999999999"
        ]
    );
}

#[test]
fn the_later_of_one_key_twice_in_a_response_wins() {
    let items = r#"[{"id": 1, "text": "z first"}, {"id": 2, "text": "other"}, {"id": 1, "text": "a later"}]"#;
    let Api { project, .. } = &Api::new(ID_AND_TEXT, items);
    for counts in ["3|2|0|1", "3|0|2|1"] {
        project.creel("run", 0);
        assert_eq!(project.rows("SELECT id, text FROM shop.items ORDER BY id"), ["1|a later", "2|other"]);
        assert_eq!(project.last_run("rows_read, rows_inserted, rows_unchanged, rows_duplicate"), counts);
    }
}

#[test]
fn one_key_on_two_pages_has_the_same_winner_whichever_arrives_last() {
    for (early, late) in [("a", "b"), ("b", "a")] {
        let Shop { site, project } = &Shop::new(&[("a", "1"), ("b", "2")]);
        site.html("/p/a", r#"<h1>From a</h1><p class="sku">same</p><p class="price">1</p>"#);
        site.html("/p/b", r#"<h1>From b</h1><p class="sku">same</p><p class="price">2</p>"#);
        // The early page's own link is requested only once that page has been read.
        project.edit("[pages.product]", "[pages.product]\nfollow = [{ css = 'a', page = 'listing' }]");
        let page =
            format!(r#"<h1>From {early}</h1><p class="sku">same</p><p class="price">3</p><a href="/read">x</a>"#);
        site.html(&format!("/p/{early}"), &page);
        let held = site.hold(&format!("/p/{late}"));
        let run = project.spawn("run");
        eventually("the early page is read", || site.requests().contains(&"/read".to_owned()));
        drop(held);
        Outcome::of_child(run, 0);
        assert_eq!(project.value("SELECT name, _url FROM shop.products"), format!("From b|{}", site.url("/p/b")));
        assert_eq!(project.last_run("rows_read, rows_inserted, rows_duplicate"), "2|1|1");
    }
}

#[test]
fn an_unreadable_number_rejects_only_its_row_and_the_next_run_works() {
    for (kind, bad, raw) in [
        ("decimal", r#""lots""#, "lots"),
        ("decimal", "1e999999999", "1e+999999999"),
        ("integer", "12345678901234567890", "12345678901234567890"),
        ("integer", r#""-9223372036854775809""#, "-9223372036854775809"),
    ] {
        let columns = format!("id = {{ json = '$.id' }}\nn = {{ json = '$.n', type = '{kind}' }}");
        let items = |n: &str| format!(r#"[{{"id": "a", "n": 1}}, {{"id": "b", "n": {n}}}, {{"id": "c", "n": 3}}]"#);
        let api = Api::new(&columns, &items(bad));
        let project = &api.project;
        project.creel("run", 0).prints("1 BAD_NUMBER in items.n");
        assert_eq!(project.rows("SELECT id, n FROM shop.items ORDER BY id"), ["a|1", "c|3"]);
        let reject = project.value("SELECT column_name, reason, raw_value, status FROM creel.rejects");
        assert_eq!(reject, format!("n|BAD_NUMBER|{raw}|pending"));

        api.serve(&items("2"));
        project.creel("run", 0);
        assert_eq!(project.rows("SELECT id, n FROM shop.items ORDER BY id"), ["a|1", "b|2", "c|3"]);
    }
}

#[test]
fn a_key_too_long_for_an_index_rejects_only_its_row() {
    let mut random = fastrand::Rng::with_seed(1);
    let long: String = std::iter::repeat_with(|| random.alphanumeric()).take(10_000).collect();
    let Api { project, .. } = &Api::new("id = { json = '$.id' }", &json!([{ "id": "a" }, { "id": long }]).to_string());
    project.creel("run", 0);
    assert_eq!(project.rows("SELECT id FROM shop.items"), ["a"]);
    assert_eq!(project.value("SELECT reason FROM creel.rejects"), "TOO_LONG");
}

#[test]
fn a_start_page_with_no_rows_is_held() {
    let Api { project, .. } = &Api::new(ID_AND_TEXT, "[]");
    project.creel("run", 3).prints("0 good rows, under min_rows = 1");
    assert_eq!(project.last_run("status, pages_ok, rows_read"), "held|1|0");

    let shop = Shop::new(&[("a", "1")]);
    shop.project.creel("run", 0);
    shop.site.html("/", "<h1>Our products</h1><ul></ul>");
    shop.project.creel("run", 3);
    assert_eq!(shop.prices(), ["a|1"]);
}

#[test]
fn a_redesign_that_hides_every_price_is_held_and_the_old_rows_stand() {
    let shop = Shop::new(&[("a", "1.00"), ("b", "2.00"), ("c", "3.00")]);
    shop.project.creel("run", 0);
    shop.redesign(&[("a", "4.00"), ("b", "5.00"), ("c", "6.00"), ("d", "7.00")]);
    shop.project.creel("run", 3).prints("mostly MISSING in price").prints("creel reparse shop");
    assert_eq!(shop.project.last_run("status, rows_rejected, rows_inserted, rows_updated"), "held|4|0|0");
    assert_eq!(shop.prices(), ["a|1.00", "b|2.00", "c|3.00"]);
}

#[test]
fn a_challenge_with_status_200_leaves_its_old_row_and_the_others_load() {
    let shop = Shop::new(&[("a", "1"), ("b", "2"), ("c", "3")]);
    let Shop { site, project } = &shop;
    project.creel("run", 0);
    shop.stock(&[("a", "10"), ("b", "20"), ("c", "30")]);
    site.wall("/p/b");
    project.creel("run", 1).prints(&site.url("/p/b"));
    assert_eq!(shop.prices(), ["a|10", "b|2", "c|30"]);
    assert_eq!(project.last_run("status, pages_ok, pages_blocked, rows_rejected"), "partial|3|1|0");
    let not_ok =
        project.value("SELECT url, status, verdict, raw_key IS NOT NULL FROM creel.fetches WHERE verdict <> 'ok'");
    assert_eq!(not_ok, format!("{}|200|blocked|t", site.url("/p/b")));
}

#[test]
fn every_row_read_is_counted_once_and_only_a_changed_row_is_rewritten() {
    let items = r#"[{"id": 1, "text": "same"}, {"id": 2, "text": "old"}]"#;
    let api = Api::new(ID_AND_TEXT, items);
    let project = &api.project;
    let versions = || project.rows("SELECT xmin, ctid, _run_id FROM shop.items WHERE id < 3 ORDER BY id");
    project.creel("run", 0);
    let before = versions();
    project.creel("run", 0);
    assert_eq!(versions(), before);

    api.serve(
        r#"[{"id": 1, "text": "same"}, {"id": 2, "text": "new"}, {"id": 3, "text": "x"}, {"id": 3, "text": "x"},
            {"id": "four", "text": "x"}]"#,
    );
    project.creel("run", 0);
    assert_eq!(versions()[0], before[0]);
    assert_ne!(versions()[1], before[1]);
    let counts = "rows_read, rows_inserted, rows_updated, rows_unchanged, rows_duplicate, rows_filtered, rows_rejected";
    assert_eq!(
        project.rows(&format!("SELECT {counts} FROM creel.runs ORDER BY id")),
        ["2|2|0|0|0|0|0", "2|0|0|2|0|0|0", "5|1|1|1|1|0|1"]
    );
}
