//! Upkeep finds rows by index: creel makes those on its own tables, and recommends those on the user's.

use crate::support::Feed;

#[test]
fn missing_index_is_made_or_else_recommended_once_and_when_asked() {
    let feed = Feed::new("key = 'id'", "id = { json = '$.id' }");
    let project = &feed.project;
    project.rows(
        "CREATE TABLE t AS SELECT n % 500 AS k, n::float8 AS f, n::money AS cash FROM generate_series(1, 8000) n",
    );
    project.define_all(
        "-- sums\nSELECT k, sum(f) FROM t GROUP BY k\n-- copy\nSELECT k, f FROM t\n-- cash\nSELECT cash FROM t\
         \n-- tops\nSELECT k, max(f) FROM derived.copy GROUP BY k",
    );
    let advice = "derived.sums would refresh faster with an index: CREATE INDEX ON public.t (k)";
    feed.run(r#"[{"id": "a"}]"#, 0).complains(advice);
    assert!(!feed.run(r#"[{"id": "a"}]"#, 0).stderr.contains(advice));
    project.creel("refresh", 0).complains(advice);

    let made = "SELECT tablename FROM pg_indexes WHERE starts_with(indexname, '_creel_lookup_')";
    assert_eq!(project.rows(made), ["copy"]);
    // With one hash for all rows, each that is deleted would take a scan.
    let hash =
        project.value("SELECT pg_get_expr(indexprs, indrelid) FROM pg_index WHERE indrelid = 'derived.cash'::regclass");
    assert_eq!(project.value(&format!("SELECT count(DISTINCT {hash}) FROM derived.cash")), "8000");
}
