//! `creel demo`, the first thing that a newcomer types.

use crate::support::{Project, Standalone};

#[test]
fn the_demo_tells_its_story_twice_in_its_own_database_and_store() {
    let (mut demo, bystander) = (Standalone::empty("demo"), Project::new());
    demo.variables.push(("CREEL_DATABASE_URL", bystander.database.clone().into()));
    demo.variables.push(("CREEL_STORE_URL", bystander.path("raw").into()));
    for _ in 0..2 {
        let told = demo.creel("demo .", 0);
        told.prints("12 inserted").prints("1 blocked").prints("is held").prints("The shop saw 0 requests");
        told.prints("(12 rows)").prints("The demo did not use CREEL_DATABASE_URL");
        told.prints("Open the report in a browser: ./creel-report.html");
        let report = std::fs::read_to_string(demo.folder.join("creel-report.html")).unwrap();
        for part in ["Nothing needs attention", "stock_adds_up", "1 blocked", "derived.stock reads shop.products"] {
            assert!(report.contains(part), "{part} is not in:\n{report}");
        }
        assert!(!demo.data().unwrap().join("postmaster.pid").exists());
    }
    assert_eq!(bystander.value("SELECT to_regnamespace('creel')"), "NULL");
    assert!(!bystander.path("raw").exists());

    demo.variables.retain(|(name, _)| !name.ends_with("_URL"));
    assert_eq!(
        demo.value("select string_agg(concat_ws(' ', sku, price, in_stock), ', ' order by sku) from shop.products"),
        "F-401 21.00 64, F-402 19.50 58, L-301 54.90 40, L-302 9.95 120, L-303 6.25 86, N-501 68.50 9, \
         N-502 14.20 27, R-201 1240.00 2, R-202 189.00 11, R-203 42.75 18, W-101 94.00 7, W-102 24.50 31"
    );
    let prices = "select array_agg(price order by _valid_from) from shop.products_history where sku = 'W-101'";
    assert_eq!(demo.value(prices), "{89.00,79.00,94.00}");
    demo.creel("test", 0).prints("1 fixture: 1 passed");
    assert_eq!(demo.value("select array_agg(status order by id) from creel.runs"), "{succeeded,partial,succeeded}");
}

#[test]
fn the_demo_refuses_a_folder_that_is_not_its_own() {
    let project = Standalone::new("shop");
    let source = || std::fs::read_to_string(project.folder.join("sources/shop.toml")).unwrap();
    let before = source();
    project.creel("demo .", 2).complains("has files that are not the demo's");
    project.creel("demo sources/shop.toml", 2).complains("cannot write in sources/shop.toml");
    assert_eq!(source(), before);
    assert_eq!(project.folder.read_dir().unwrap().count(), 1);
}
