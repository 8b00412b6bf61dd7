//! The reject queue: rules, decisions, and rejects that close by themselves.

use crate::support::Feed;

const COLUMNS: &str = "id = { json = '$.id' }\nprice = { json = '$.price', type = 'decimal', min = 0 }";

fn items(prices: &[&str]) -> String {
    let item = |(id, price): (usize, &&str)| serde_json::json!({ "id": id, "price": price });
    serde_json::Value::from_iter(prices.iter().enumerate().map(item)).to_string()
}

fn queue(feed: &Feed) -> Vec<String> {
    feed.project.rows("SELECT raw_value, status, closed_at IS NOT NULL FROM creel.rejects ORDER BY 1")
}

fn id_of(feed: &Feed, raw_value: &str) -> String {
    feed.project.value(&format!("SELECT id FROM creel.rejects WHERE raw_value = '{raw_value}'"))
}

#[test]
fn each_rule_rejects_or_flags() {
    let columns = "id = { json = '$[0]', pattern = '^[a-z]$' }
        size = { json = '$[1]', one_of = ['S', 'M'] }
        day = { json = '$[2]', type = 'date', max = 2030-01-01 }
        price = { json = '$[3]', type = 'decimal', min = 0, max = 9.5, on_violation = 'flag' }";
    let feed = Feed::new("key = 'id'", columns);
    feed.project.edit("[fetch]", "gates.max_rejected = '100%'\n[fetch]");
    let rows = r#"[["a", "S", "2030-01-01", 9.50], ["b", "M", "2020-01-01", -1], ["c", "M", "2020-01-01", 10],
        ["D", "S", "2020-01-01", 1], ["e", "XL", "2020-01-01", 1], ["f", "S", "2030-01-02", 1]]"#;
    feed.run(rows, 0);
    assert_eq!(feed.items("id, _flags"), ["a|{}", "b|{price.min}", "c|{price.max}"]);
    let rejects = feed.project.rows("SELECT column_name, reason, raw_value FROM creel.rejects ORDER BY 1");
    assert_eq!(rejects, ["day|RULE|2030-01-02", "id|RULE|D", "size|RULE|XL"]);
}

#[test]
fn reject_is_one_entry_however_often_it_is_met_closes_when_read_and_opens_again() {
    let feed = Feed::new("key = 'id'", COLUMNS);
    feed.run(&items(&["1", "lots"]), 0);
    feed.run(&items(&["2", "lots"]), 0);
    assert_eq!(queue(&feed), ["lots|pending|f"]);
    feed.run(&items(&["2"]), 0);
    assert_eq!(queue(&feed), ["lots|pending|f"], "a row that is absent has not been read");
    feed.run(&items(&["2", "3"]), 0);
    assert_eq!(queue(&feed), ["lots|fixed|t"]);
    feed.run(&items(&["2", "lots"]), 0);
    assert_eq!(queue(&feed), ["lots|pending|f"]);
}

#[test]
fn reject_closes_when_a_later_parser_reads_its_row_and_not_when_it_only_fails_otherwise() {
    let feed = Feed::new("key = 'id'", COLUMNS);
    feed.run(&items(&["1", "-$5"]), 0);
    feed.project.edit("'decimal'", "'money'");
    feed.project.creel("reparse shop", 0);
    assert_eq!(feed.project.rows("SELECT reason, status FROM creel.rejects"), ["RULE|pending"]);
    feed.project.edit(", min = 0", "");
    feed.project.creel("reparse shop", 0);
    assert_eq!(
        (queue(&feed), feed.items("price")),
        (vec!["-$5|fixed|t".to_owned()], vec!["-5".to_owned(), "1".to_owned()])
    );
}

#[test]
fn exemptions_release_a_held_run_and_outlast_the_database() {
    let mut feed = Feed::new("key = 'id'", COLUMNS);
    let prices = items(&["1", "-2", "lots", "tbd"]);
    feed.run(&prices, 3);
    let (negative, lots, tbd) = (id_of(&feed, "-2"), id_of(&feed, "lots"), id_of(&feed, "tbd"));
    feed.project.creel(&format!("rejects assign {tbd} --owner pricing"), 0);
    feed.project.creel(&format!("rejects exempt {negative} {lots} --note refund"), 0).prints("succeeded");
    feed.run(&prices, 0);

    for _ in 0..2 {
        assert_eq!(feed.items("price, _flags"), ["-2|{price.min}", "1|{}"]);
        assert_eq!(queue(&feed), ["-2|exempted|t", "lots|exempted|t", "tbd|pending|f"]);
        assert_eq!(feed.project.last_run("rows_read, rows_unchanged, rows_rejected"), "4|2|2");
        let listed = feed.project.creel("rejects list --json", 0).json();
        assert_eq!((listed.len(), &listed[0]["id"], &listed[0]["owner"]), (1, &tbd.as_str().into(), &"pricing".into()));
        let log = feed.project.rows("SELECT action, owner, note, who <> '' FROM creel.audit_log ORDER BY decided_at");
        assert_eq!(log, ["assign|pricing|NULL|t", "exempt|NULL|refund|t", "exempt|NULL|refund|t"]);
        feed.project.lose_database();
        feed.project.creel("reparse shop", 0);
    }
}

#[test]
fn exempted_rule_row_takes_its_place_in_history_at_once() {
    let feed = Feed::new("key = 'id'", COLUMNS);
    for price in ["5", "-5", "6"] {
        feed.run(&items(&["1", price]), 0);
    }
    feed.project.creel(&format!("rejects exempt {}", id_of(&feed, "-5")), 0);
    let history = feed.project.rows("SELECT price, _flags FROM shop.items_history WHERE id = '1' ORDER BY _valid_from");
    assert_eq!(history, ["5|{}", "-5|{price.min}", "6|{}"]);
}

#[test]
fn decision_with_an_unknown_id_is_not_half_taken() {
    let feed = Feed::new("key = 'id'", COLUMNS);
    feed.run(&items(&["1", "-2"]), 0);
    feed.project.creel(&format!("rejects exempt {} r404", id_of(&feed, "-2")), 2).complains("r404");
    assert_eq!(queue(&feed), ["-2|pending|f"]);
    assert!(!feed.project.path(".creel/raw/shop/decisions").exists());
}

#[test]
fn list_filters_and_shows_scraped_text_as_text() {
    let feed = Feed::new("key = 'id'", COLUMNS);
    feed.run(&items(&["1", "-2", "\x1b[2Jlots"]), 3);
    let listed = feed.project.creel("rejects list shop", 0);
    assert!(!listed.prints(r"\u{1b}[2Jlots").prints("(2 pending rejects)").stdout.contains('\x1b'));
    feed.project.creel("rejects list --reason rule", 0).prints("(1 pending reject)");
    feed.project.creel("rejects list --status fixed", 0).prints("(0 fixed rejects)");
    feed.project.creel("rejects list shpo", 2).complains("did you mean `shop`");
}

#[test]
fn export_writes_a_file_for_each_reason_that_a_spreadsheet_will_not_run() {
    let feed = Feed::new("key = 'id'", COLUMNS);
    feed.run(&items(&["1", "-2", "=1+1", "@SUM(A1)", "+x", "größe, \"groß\"\nzwei"]), 3);
    feed.project.creel("rejects export -o out", 0).prints("BAD_NUMBER.csv: 4 rejects").prints("RULE.csv: 1 reject");
    let raw_values = |reason: &str| {
        let mut file = csv::Reader::from_path(feed.project.path(&format!("out/{reason}.csv"))).unwrap();
        let column = file.headers().unwrap().iter().position(|name| name == "raw_value").unwrap();
        let mut values: Vec<String> = file.records().map(|record| record.unwrap()[column].to_owned()).collect();
        values.sort();
        values
    };
    assert_eq!(raw_values("BAD_NUMBER"), ["'+x", "'=1+1", "'@SUM(A1)", "größe, \"groß\"\nzwei"]);
    assert_eq!(raw_values("RULE"), ["'-2"]);
}
