//! A site over several loopback hosts, which notes when each request arrives.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::Uri;
use axum::response::{Html, IntoResponse, Redirect, Response};
use tokio::runtime::Runtime;

/// The first host has a directory of every host's list. A list has ten products a page. Every fifth product has moved
/// to the first host, every seventh has a price that is no number, and each links to its like on the next host.
pub struct Web {
    site: Arc<Site>,
    _serving: Runtime,
}

struct Site {
    origins: Vec<String>,
    products: usize,
    /// By host.
    arrivals: Mutex<Vec<Vec<(Instant, String)>>>,
}

impl Web {
    pub fn new(hosts: usize, products: usize) -> Self {
        let serving = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listen = |host| serving.block_on(tokio::net::TcpListener::bind(format!("127.0.0.{host}:0"))).unwrap();
        let listeners = Vec::from_iter((1..=hosts).map(listen));
        let origins = listeners.iter().map(|listener| format!("http://{}", listener.local_addr().unwrap())).collect();
        let site = Arc::new(Site { origins, products, arrivals: Mutex::new(vec![Vec::new(); hosts]) });
        for (host, listener) in listeners.into_iter().enumerate() {
            let router = axum::Router::new().fallback(answer).with_state((site.clone(), host));
            serving.spawn(axum::serve(listener, router).into_future());
        }
        Self { site, _serving: serving }
    }

    pub fn source(&self, rate: &str) -> String {
        let hosts = Vec::from_iter((1..=self.site.origins.len()).map(|host| format!("127.0.0.{host}")));
        format!(
            "gates.max_rejected = '50%'\n[fetch]\nrate = '{rate}'\nhosts = {hosts:?}\n\
             [pages.directory]\nstart = '{}/'\nfollow = [{{ css = 'a.list', page = 'list' }}]\n\
             [pages.list]\nnext = {{ css = 'a.next' }}\nfollow = [{{ css = 'a.product', page = 'product' }}]\n\
             [pages.product]\nfollow = [{{ css = 'a.like', page = 'product' }}]\n\
             [tables.items]\npage = 'product'\nkey = 'sku'\nload = 'snapshot'\n\
             [tables.items.columns]\nsku = {{ css = '.sku' }}\nname = {{ css = '.name' }}\n\
             price = {{ css = '.price', type = 'decimal' }}\n",
            self.site.origins[0]
        )
    }

    pub fn requests(&self) -> usize {
        self.site.arrivals.lock().unwrap().iter().map(Vec::len).sum()
    }

    pub fn forget_requests(&self) {
        self.site.arrivals.lock().unwrap().iter_mut().for_each(Vec::clear);
    }

    #[track_caller]
    pub fn assert_rate(&self, a_second: usize) {
        for arrivals in self.site.arrivals.lock().unwrap().iter() {
            assert_rate(&Vec::from_iter(arrivals.iter().map(|arrival| arrival.0)), a_second);
        }
    }
}

/// A second that begins with one request may end with another, and on a busy machine one more may be held up into it.
#[track_caller]
pub fn assert_rate(arrivals: &[Instant], a_second: usize) {
    let within =
        |from: &Instant| arrivals.iter().filter(|at| (*from..*from + Duration::from_secs(1)).contains(*at)).count();
    let most = arrivals.iter().map(within).max().unwrap();
    assert!(most <= a_second + 2, "{most} requests came within a second");
}

async fn answer(State((site, host)): State<(Arc<Site>, usize)>, uri: Uri) -> Response {
    let Site { origins, products, arrivals } = &*site;
    arrivals.lock().unwrap()[host].push((Instant::now(), uri.path().to_owned()));
    let link = |class: &str, href: String| format!("<a class='{class}' href='{href}'>{class}</a>");
    let product = |host: usize, number: usize| {
        let price = if number % 7 == 3 { "ask".to_owned() } else { format!("{number}.{host}0") };
        let like = link("like", format!("{}/product/{number}", origins[(host + 1) % origins.len()]));
        format!(
            "<p class=sku>{host}-{number}<p class=name>Wicker {number}<h1>Basket {number}</h1><p class=price>{price}</p>{like}"
        )
    };
    let parts = Vec::from_iter(uri.path().split('/').skip(1));
    let number = |place: usize| parts[place].parse::<usize>().unwrap();
    Html(match parts[0] {
        "" => origins.iter().map(|origin| "<li>".to_owned() + &link("list", format!("{origin}/list/0"))).collect(),
        "list" => {
            let next =
                Some(number(1) + 10).filter(|next| next < products).map(|next| link("next", format!("/list/{next}")));
            let listed = (number(1)..*products).take(10).map(|number| link("product", format!("/product/{number}")));
            listed.chain(next).collect()
        }
        "product" if number(1) % 5 == 4 => {
            return Redirect::permanent(&format!("{}/moved/{host}/{}", origins[0], number(1))).into_response();
        }
        "product" => product(host, number(1)),
        "moved" => product(number(1), number(2)),
        _ => "User-agent: *\nAllow: /".to_owned(),
    })
    .into_response()
}
