use super::Example;
use crate::support::Site;

#[test]
fn addresses_are_joined_and_coordinates_keep_their_point() {
    let site = Site::new();
    site.json(
        "/api/stores.json",
        r#"{"stores": [
            {"id": 1, "lat": 51.507, "lng": "7.465", "fee": "1.299,50 €",
             "address": {"street": "Hof 1", "floor": null, "postcode": 44135, "city": "Dortmund"}},
            {"id": 2, "lat": 48.1, "lng": "11.580", "fee": null,
             "address": {"street": "Tal 9", "floor": "2. OG", "postcode": "", "city": "München"}}]}"#,
    );
    let mut example = Example::new(&["sources/stores.toml"], &site.url(""));
    example.creel("run", 0);
    assert_eq!(
        example.rows("SELECT id, brand, address, latitude, longitude, delivery_fee FROM stores.stores ORDER BY 1"),
        ["1|Kaufgut|Hof 1, 44135, Dortmund|51.507|7.465|1299.50", "2|Kaufgut|Tal 9, 2. OG, München|48.1|11.580|NULL"]
    );
    example.rebuilds("stores", &["stores", "stores_history"]);
}
