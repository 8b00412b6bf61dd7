//! The usual scene: a listing that links to a page for each product, and a project that scrapes it.

use super::{Project, Site};

const SOURCE: &str = r#"
[fetch]
rate = "unlimited"
retries = 0

[pages.listing]
start = ["START"]
next = { css = "a.next" }
follow = [{ css = "a.product", page = "product" }]

[pages.product]

[tables.products]
page = "product"
key = ["sku"]

[tables.products.columns]
sku = { css = ".sku" }
name = { css = "h1" }
price = { css = ".price", type = "money" }
"#;

pub struct Shop {
    pub site: Site,
    pub project: Project,
}

impl Shop {
    /// A shop with these skus and prices, not yet fetched.
    pub fn new(products: &[(&str, &str)]) -> Self {
        let site = Site::new();
        let shop = Self { project: Project::with_source(&SOURCE.replace("START", &site.url("/"))), site };
        shop.stock(products);
        shop
    }

    /// Adds keys to `[tables.products]`.
    pub fn with_table_keys(self, keys: &str) -> Self {
        self.project.edit("key = [\"sku\"]", &format!("key = [\"sku\"]\n{keys}"));
        self
    }

    /// Lists exactly these products, and serves their pages at `/p/SKU`.
    pub fn stock(&self, products: &[(&str, &str)]) {
        self.stock_with_class("price", products);
    }

    /// As after a redesign, in which the price has the class `amount`.
    pub fn redesign(&self, products: &[(&str, &str)]) {
        self.stock_with_class("amount", products);
    }

    fn stock_with_class(&self, class: &str, products: &[(&str, &str)]) {
        self.site.html("/", &Self::links(&products.iter().map(|(sku, _)| *sku).collect::<Vec<_>>()));
        for (sku, price) in products {
            let page = format!(r#"<h1>Item {sku}</h1><p class="sku">{sku}</p><p class="{class}">{price}</p>"#);
            self.site.html(&format!("/p/{sku}"), &page);
        }
    }

    pub fn links(skus: &[&str]) -> String {
        skus.iter().map(|sku| format!(r#"<a class="product" href="/p/{sku}">{sku}</a>"#)).collect()
    }

    /// `SKU|PRICE` of each current row.
    pub fn prices(&self) -> Vec<String> {
        self.project.rows("SELECT sku, price FROM shop.products ORDER BY sku")
    }
}
