//! The spine: pages in, rows out, with their lineage and a balanced ledger.

use crate::support::Shop;

#[test]
fn a_crawl_gives_typed_rows_that_lead_back_to_their_bytes() {
    let Shop { site, project } = &Shop::new(&[("a", "$1,250.00"), ("b", "19.5")]);
    project.creel("run", 0).prints("succeeded").prints("2 inserted");
    assert_eq!(
        project.rows("SELECT sku, name, price FROM shop.products ORDER BY sku"),
        ["a|Item a|1250.00", "b|Item b|19.5"]
    );
    assert_eq!(project.last_run("status, pages_ok, rows_read, rows_inserted"), "succeeded|3|2|2");
    let lineage = "SELECT f.url, p._status, p._flags, strpos(v.text, '.price') > 0 FROM shop.products p
        JOIN creel.fetches f ON (f.run_id, f.raw_key, f.fetched_at) = (p._run_id, p._raw_key, p._fetched_at)
        JOIN creel.parser_versions v ON v.version = p._parser_version WHERE sku = 'a'";
    assert_eq!(project.value(lineage), format!("{}|200|{{}}|t", site.url("/p/a")));
}
