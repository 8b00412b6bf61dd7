//! A site on loopback whose pages a test sets and changes. Any other path is a 404.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{AppendHeaders, IntoResponse, Response};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::RUNTIME;

#[derive(Default)]
struct Pages {
    replies: HashMap<String, (u16, String, Vec<u8>)>,
    headers: Vec<(&'static str, &'static str)>,
    held: HashMap<String, CancellationToken>,
    requests: Vec<String>,
    headers_at: Vec<(String, &'static str, &'static str)>,
    echoes: Vec<String>,
    has_etags: bool,
    conditions: Vec<String>,
}

pub struct Site {
    address: SocketAddr,
    pages: Arc<Mutex<Pages>>,
    _serving: DropGuard,
}

impl Site {
    pub fn new() -> Self {
        let (pages, stop) = (Arc::<Mutex<Pages>>::default(), CancellationToken::new());
        let listener = RUNTIME.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        let server = axum::serve(listener, axum::Router::new().fallback(answer).with_state(pages.clone()));
        RUNTIME.spawn(server.with_graceful_shutdown(stop.clone().cancelled_owned()).into_future());
        Self { address, pages, _serving: stop.drop_guard() }
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// `path` includes any query.
    pub fn reply(&self, path: &str, status: u16, content_type: &str, body: impl Into<Vec<u8>>) {
        self.pages.lock().unwrap().replies.insert(path.to_owned(), (status, content_type.to_owned(), body.into()));
    }

    pub fn html(&self, path: &str, body: &str) {
        self.reply(path, 200, "text/html; charset=utf-8", body);
    }

    pub fn json(&self, path: &str, body: &str) {
        self.reply(path, 200, "application/json", body);
    }

    /// A challenge page with status 200.
    pub fn wall(&self, path: &str) {
        let form = r#"<form id="challenge-form" method="post"></form>"#;
        self.html(path, &format!("<title>Just a moment...</title><h1>Checking your browser</h1>{form}"));
    }

    /// Sends this header with every reply.
    pub fn add_header(&self, name: &'static str, value: &'static str) {
        self.pages.lock().unwrap().headers.push((name, value));
    }

    /// From now on each reply has an ETag, and a request that brings it is answered 304.
    pub fn use_etags(&self) {
        self.pages.lock().unwrap().has_etags = true;
    }

    /// `PATH HEADER` for each conditional header that has come since the last call.
    pub fn take_conditions(&self) -> Vec<String> {
        let mut conditions = std::mem::take(&mut self.pages.lock().unwrap().conditions);
        conditions.sort();
        conditions
    }

    /// Sends this header with the replies for one path.
    pub fn add_header_at(&self, path: &str, name: &'static str, value: &'static str) {
        self.pages.lock().unwrap().headers_at.push((path.to_owned(), name, value));
    }

    /// Answers with the request's own body and content type.
    pub fn echo(&self, path: &str) {
        self.pages.lock().unwrap().echoes.push(path.to_owned());
    }

    pub fn remove(&self, path: &str) {
        self.pages.lock().unwrap().replies.remove(path);
    }

    /// Makes requests for `path` wait until the guard is dropped.
    pub fn hold(&self, path: &str) -> DropGuard {
        let release = CancellationToken::new();
        self.pages.lock().unwrap().held.insert(path.to_owned(), release.clone());
        release.drop_guard()
    }

    /// Every path requested so far, in order of arrival, but for robots.txt.
    pub fn requests(&self) -> Vec<String> {
        self.pages.lock().unwrap().requests.iter().filter(|path| *path != "/robots.txt").cloned().collect()
    }
}

async fn answer(State(pages): State<Arc<Mutex<Pages>>>, uri: Uri, asked: HeaderMap, sent: bytes::Bytes) -> Response {
    let path = uri.path_and_query().unwrap().as_str();
    let held = {
        let mut pages = pages.lock().unwrap();
        pages.requests.push(path.to_owned());
        let conditions = asked.keys().filter(|name| name.as_str().starts_with("if-"));
        pages.conditions.extend(conditions.map(|name| format!("{path} {name}")));
        pages.held.get(path).cloned()
    };
    if let Some(release) = held {
        release.cancelled().await;
    }
    let headers = {
        let pages = pages.lock().unwrap();
        if pages.echoes.iter().any(|echo| echo == path) {
            return ([(header::CONTENT_TYPE, asked[header::CONTENT_TYPE].clone())], sent).into_response();
        }
        let own = pages.headers_at.iter().filter(|(at, ..)| at == path).map(|(_, name, value)| (*name, *value));
        AppendHeaders(pages.headers.iter().copied().chain(own).collect::<Vec<_>>())
    };
    let has_etags = pages.lock().unwrap().has_etags;
    match pages.lock().unwrap().replies.get(path).cloned() {
        Some((status, kind, body)) => {
            let etag = has_etags.then(|| format!("\"{}\"", blake3::hash(&body)));
            if etag.as_ref().is_some_and(|etag| asked.get(header::IF_NONE_MATCH).is_some_and(|sent| sent == etag)) {
                return StatusCode::NOT_MODIFIED.into_response();
            }
            let headers = (headers, AppendHeaders(etag.map(|etag| (header::ETAG, etag))));
            (StatusCode::from_u16(status).unwrap(), [(header::CONTENT_TYPE, kind)], headers, body).into_response()
        }
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
