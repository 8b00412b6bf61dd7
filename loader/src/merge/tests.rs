//! Each load mode's statements, whole, so that a change to a builder shows as a change to SQL.
//! `UPDATE_EXPECT=1 cargo test --workspace --lib merge::` writes them again.

use creel_shared::project::Source;
use expect_test::expect_file;

use super::*;
use crate::schema::{Declaration, ddl};

const SOURCE: &str = r#"
[pages.list]
start = "https://shop.example/"

[tables.items]
page = "list"
rows = { json = "$[*]" }
columns.id = { json = "$.id" }
columns.day = { json = "$.day", type = "date" }
"#;

/// For a complete run in which something of every kind happens.
fn statements(table: &str) -> String {
    let source = Source::read("shop", "shop.toml", format!("{SOURCE}{table}").as_bytes()).unwrap();
    let layout = Layout::all(&source)[0];
    let (into, scope, mut tally) = (layout.live(), Declaration::of(&layout).scope, Tally::new(&layout, None));
    tally.masks.insert(vec![0]);
    let merge = Merge {
        layout,
        into: &into,
        scope: scope.iter().map(String::as_str).collect(),
        run: RunId::first_at(Timestamp::UNIX_EPOCH),
        version: &ParserVersion::of(0, ""),
        seen_at: Timestamp::UNIX_EPOCH,
        is_complete: true,
        overtaken: &[],
        is_in_step_order: false,
        window: None,
        ledger: Ledger::LIVE,
        tally: &tally,
    };
    let plan = Plan { new: 1, changed: 1, touched: 1, gone: merge.removes().into(), ..Plan::default() };
    let mut sql = vec![ddl::create_current(&layout, &into)];
    sql.extend(ddl::create_state(&layout, &into).into_iter().chain(ddl::create_scope_index(&into, &scope)));
    sql.extend(match layout.is_keyed() {
        true => vec![keyed::drop_losers(&merge), keyed::plan(&merge), keyed::apply(&merge, &plan)],
        false => vec![keyless::plan(&merge), keyless::apply(&merge, &plan)],
    });
    let sql = sql.iter().map(|sql| sql.trim_end_matches(';').to_owned() + ";\n\n").collect::<String>();
    let verbs = ["INSERT", "UPDATE", "DELETE", "SELECT"].iter();
    let sql = verbs.fold(sql, |sql, verb| sql.replace(&format!(";{verb}"), &format!(";\n{verb}")));
    sql.trim_end().lines().map(|line| line.trim().to_owned() + "\n").collect()
}

#[test]
fn each_load_mode_has_the_statements_of_its_snapshot() {
    for (name, table) in [
        ("upsert", "key = 'id'\norder_by = 'day'"),
        ("snapshot", "key = 'id'\nload = 'snapshot'"),
        ("partition", "load = 'partition'\npartition_by = 'day'"),
        ("append", "load = 'append'"),
        ("by_page", "load = 'by_page'"),
    ] {
        expect_file![format!("snapshots/{name}.sql")].assert_eq(&statements(table));
    }
}
