use super::Example;
use crate::support::Site;

#[test]
fn json_ld_is_preferred_and_raised_cents_are_cents() {
    let site = Site::new();
    let page = |head: &str, stock: &str| {
        format!(
            "{head}<main class='product'><h1>SALE</h1><p class='price'>$173<sup>34</sup></p></main>\
             <script>window.__data = {{a: undefined, 'b': 1, stock: {stock},}};</script>"
        )
    };
    let linked = r#"<script type="application/ld+json">{"@type": "Product", "name": "Kettle", "offers": {"price": "170.00"}}</script>"#;
    site.html("/kettles", "<a class='product' href='/a'>A</a><a class='product' href='/b'>B</a>");
    site.html("/a", &page(linked, "3"));
    site.html("/b", &page("", "undefined"));
    let mut example = Example::new(&["sources/product_page.toml"], &site.url(""));
    example.creel("run", 0);
    let rows = example.rows("SELECT name, stock, price FROM product_page.products ORDER BY url");
    assert_eq!(rows, ["Kettle|3|170.00", "SALE|NULL|173.34"]);
    example.rebuilds("product_page", &["products", "products_history"]);
}
