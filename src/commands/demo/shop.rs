//! The demo's shop, served on loopback. It changes from day to day as real sites do.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use axum::extract::State;
use axum::http::{StatusCode, Uri};
use axum::response::Html;
use serde::Deserialize;
use tokio::net::TcpListener;

const PRODUCTS: &str = include_str!("../../../fixtures/demo/products.csv");
const LISTING: &str = include_str!("../../../fixtures/demo/listing.html");
const PRODUCT: &str = include_str!("../../../fixtures/demo/product.html");
const REDESIGNED: &str = include_str!("../../../fixtures/demo/product-redesigned.html");
const CAPTCHA: &str = include_str!("../../../fixtures/demo/captcha.html");
const PER_LISTING: usize = 5;

#[derive(Deserialize)]
struct Product {
    sku: String,
    name: String,
    price: String,
    stock: u32,
}

#[derive(Default)]
pub struct Site {
    products: Vec<Product>,
    /// The product whose page is a captcha.
    pub walled: Option<&'static str>,
    pub is_redesigned: bool,
    pub requests: u64,
}

#[derive(Clone)]
pub struct Shop(Arc<Mutex<Site>>);

impl Shop {
    /// Serves the shop until the process ends.
    pub async fn serve() -> Result<(Self, SocketAddr)> {
        let products = csv::Reader::from_reader(PRODUCTS.as_bytes()).deserialize().collect::<Result<_, _>>()?;
        let shop = Self(Arc::new(Mutex::new(Site { products, ..Site::default() })));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        let answer = async |State(shop): State<Shop>, uri: Uri| {
            shop.site().page(uri.path()).map(Html).ok_or(StatusCode::NOT_FOUND)
        };
        tokio::spawn(
            axum::serve(listener, axum::Router::new().fallback(answer).with_state(shop.clone())).into_future(),
        );
        Ok((shop, address))
    }

    pub fn site(&self) -> MutexGuard<'_, Site> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Site {
    pub fn set_price(&mut self, sku: &str, price: &str) {
        self.products
            .iter_mut()
            .filter(|product| product.sku == sku)
            .for_each(|product| product.price = price.to_owned());
    }

    fn page(&mut self, path: &str) -> Option<String> {
        self.requests += 1;
        match path.strip_prefix("/page/") {
            Some(number) => self.listing(number.parse().ok()?),
            None => self.product(path.strip_prefix("/product/")?),
        }
    }

    fn listing(&self, number: usize) -> Option<String> {
        let mut pages = self.products.chunks(PER_LISTING).skip(number.checked_sub(1)?);
        let item = |Product { sku, name, .. }: &Product| {
            format!(r#"<li class="item"><a href="/product/{sku}">{name}</a></li>"#)
        };
        let items: Vec<String> = pages.next()?.iter().map(item).collect();
        let next = pages.next().map(|_| format!(r#"<a rel="next" href="/page/{}">More</a>"#, number + 1));
        Some(LISTING.replace("{items}", &items.join("\n")).replace("{next}", &next.unwrap_or_default()))
    }

    fn product(&self, sku: &str) -> Option<String> {
        if self.walled == Some(sku) {
            return Some(CAPTCHA.to_owned());
        }
        let Product { name, price, stock, .. } = self.products.iter().find(|product| product.sku == sku)?;
        let page = if self.is_redesigned { REDESIGNED } else { PRODUCT };
        Some(
            page.replace("{sku}", sku)
                .replace("{name}", name)
                .replace("{price}", price)
                .replace("{stock}", &stock.to_string()),
        )
    }
}
