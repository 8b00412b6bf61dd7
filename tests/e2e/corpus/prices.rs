//! Price texts from shops, read as `money`.

use serde_json::json;

use super::offline::Offline;
use super::records;

const TARGET_PERCENT: usize = 93;

/// The answers have no sign, and no zeros at the end of a fraction that they were not written with.
fn size(amount: &str) -> &str {
    let amount = amount.trim_start_matches('-');
    if amount.contains('.') { amount.trim_end_matches('0').trim_end_matches('.') } else { amount }
}

#[test]
fn most_prices_are_read_and_none_is_misread() {
    let cases = records("prices/prices.jsonl");
    let (mut right, mut refused, mut wrong) = (0, 0, Vec::new());
    for case in &cases {
        let mark = case["decimal_separator"].as_str().filter(|mark| matches!(*mark, "." | ","));
        let mark = mark.map(|mark| format!(", decimal_mark = '{mark}'")).unwrap_or_default();
        let source = Offline::new("", "", &format!("price = {{ json = '$.price', type = 'money'{mark} }}"));
        let rows = source.rows("application/json", json!({ "price": case["raw"] }).to_string().into());
        match (rows.map(|rows| rows[0][0].as_str().unwrap().to_owned()), case["amount"].as_str()) {
            (Err(_), None) => right += 1,
            (Err(_), Some(_)) => refused += 1,
            (Ok(read), Some(answer)) if size(&read) == size(answer) => right += 1,
            (Ok(read), answer) => wrong.push(format!("{} as {read}, not {answer:?}", case["raw"])),
        }
    }
    let (total, misread) = (cases.len(), wrong.len());
    println!(
        "prices: {right} of {total} right (target {TARGET_PERCENT}%), {refused} refused, {misread} misread (target 0)"
    );
    assert!(total > 0 && right * 100 >= total * TARGET_PERCENT && wrong.is_empty(), "{wrong:#?}");
}
