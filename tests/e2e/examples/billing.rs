//! A billing API, which answers 400 both for an account without billing and for a real fault.

use serde_json::json;

use super::Example;
use crate::support::{Answer, Outcome, Recorder};

const FILE: &str = "sources/billing.toml";
const TOKEN: &str = "t0ken-of-the-test";
const FETCHES: &str = "SELECT status, verdict FROM creel.fetches WHERE url LIKE '%/search' ORDER BY 1, 2";

fn api(accounts: &'static [&str]) -> Recorder {
    Recorder::new(move |seen| {
        if seen.header("authorization") != format!("Bearer {TOKEN}") {
            return Answer::status(401);
        }
        if seen.path == "/v1/accounts" {
            return Answer::json(json!({ "accounts": Vec::from_iter(accounts.iter().map(|id| json!({ "id": id }))) }));
        }
        let refusal =
            |status, message| Answer::new(status, "application/json", json!({ "error": { "message": message } }));
        let is_valid = seen.method == "POST"
            && seen.header("content-type") == "application/x-www-form-urlencoded"
            && seen.body.ends_with("&status=open&status=paid");
        match &*seen.field("account") {
            "R&D +1" if is_valid => {
                Answer::json(json!({ "account": "R&D +1", "invoices": [{ "number": "F-1", "total": "120.50" }] }))
            }
            "trial" => refusal(400, "Billing is not enabled for this account"),
            "legacy" => refusal(500, "Billing is not enabled for this account"),
            _ => refusal(400, "Unknown parameter"),
        }
    })
}

fn run(example: &Example, exit: i32) {
    Outcome::of(example.command(&["run"]).env("BILLING_TOKEN", TOKEN), exit);
    assert_eq!(example.value("SELECT number, account, total FROM billing.invoices"), "F-1|R&D +1|120.50");
}

#[test]
fn an_account_without_billing_is_gone() {
    let site = api(&["R&D +1", "trial"]);
    let mut example = Example::new(&[FILE], &site.url(""));
    run(&example, 0);
    assert_eq!(example.rows(FETCHES), ["200|ok", "400|gone"]);
    example.rebuilds("billing", &["invoices"]);
}

#[test]
fn any_other_400_fails_and_is_not_retried() {
    let site = api(&["R&D +1", "trial", "odd"]);
    let example = Example::new(&[FILE], &site.url(""));
    run(&example, 1);
    assert_eq!(example.rows(FETCHES), ["200|ok", "400|failed", "400|gone"]);
    assert_eq!(site.hits("/v1/invoices/search"), 3);
}

#[test]
fn a_rule_that_settles_a_server_error_stops_its_retries() {
    let site = api(&["R&D +1", "legacy"]);
    let example = Example::new(&[FILE], &site.url(""));
    let source = std::fs::read_to_string(example.path(FILE)).unwrap();
    example.write(FILE, source.replace("status = 400", "status = [400, 500]"));
    run(&example, 0);
    assert_eq!(example.rows(FETCHES), ["200|ok", "500|gone"]);
    assert_eq!(site.hits("/v1/invoices/search"), 2);
}
