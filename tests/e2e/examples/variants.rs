use super::Example;
use crate::support::Site;

#[test]
fn each_variant_is_a_row_with_its_products_text_and_an_exact_price() {
    let site = Site::new();
    site.json(
        "/products.json?page=1",
        r#"{"products": [
            {"title": "Mug", "body_html": "<p>Tea &amp; <b>coffee</b></p><ul><li>0.3 l</li></ul>", "tags": ["home", "gift"],
             "variants": [{"sku": "M-R", "title": "Red", "price": 1999}, {"sku": "M-B", "title": "Blue", "price": 2000}]},
            {"title": "Spoon", "body_html": null, "variants": [{"sku": "S", "title": "Steel", "price": "5"}]}]}"#,
    );
    site.json("/products.json?page=2", r#"{"products": []}"#);
    let mut example = Example::new(&["sources/variants.toml"], &site.url(""));
    example.creel("run", 0);
    assert_eq!(
        example.rows("SELECT sku, product, description, tags, option, price FROM variants.variants ORDER BY 1"),
        [
            "M-B|Mug|Tea & coffee 0.3 l|{home,gift}|Blue|20.00",
            "M-R|Mug|Tea & coffee 0.3 l|{home,gift}|Red|19.99",
            "S|Spoon|NULL|{}|Steel|0.05"
        ]
    );
    example.rebuilds("variants", &["variants", "variants_history"]);
}
