//! A server on loopback that answers by a function of the whole request, and remembers each one.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::http::{HeaderMap, Method, Response, Uri};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::RUNTIME;

#[derive(Debug, Clone)]
pub struct Seen {
    pub method: String,
    pub path: String,
    /// As it was sent.
    pub query: String,
    pub headers: HeaderMap,
    pub body: String,
}

impl Seen {
    /// Empty, if it is absent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// A field of the query or of a form body, decoded. Empty, if it is absent.
    pub fn field(&self, name: &str) -> String {
        let mut pairs =
            [&self.query, &self.body].into_iter().flat_map(|text| url::form_urlencoded::parse(text.as_bytes()));
        pairs.find(|(known, _)| known == name).map(|(_, value)| value.into_owned()).unwrap_or_default()
    }
}

pub struct Answer(Response<Body>);

impl Answer {
    pub fn new(status: u16, content_type: &str, body: impl ToString) -> Self {
        let response = Response::builder().status(status).header("content-type", content_type);
        Self(response.body(body.to_string().into()).unwrap())
    }

    pub fn json(body: impl ToString) -> Self {
        Self::new(200, "application/json", body)
    }

    pub fn status(status: u16) -> Self {
        Self::new(status, "text/plain", "")
    }

    pub fn redirect(status: u16, to: &str) -> Self {
        Self::status(status).with("location", to)
    }

    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        self.0.headers_mut().append(name, value.parse().unwrap());
        self
    }
}

pub struct Recorder {
    pub address: SocketAddr,
    seen: Arc<Mutex<Vec<Seen>>>,
    _serving: DropGuard,
}

impl Recorder {
    /// It has no robots.txt. `answer` is called for one request at a time.
    pub fn new(answer: impl FnMut(&Seen) -> Answer + Send + 'static) -> Self {
        Self::with_robots(None, answer)
    }

    pub fn with_robots(robots: Option<&'static str>, answer: impl FnMut(&Seen) -> Answer + Send + 'static) -> Self {
        let (seen, answer) = (Arc::<Mutex<Vec<Seen>>>::default(), Arc::new(Mutex::new(answer)));
        let log = seen.clone();
        let handle = move |method: Method, uri: Uri, headers: HeaderMap, body: String| async move {
            let (path, query) = (uri.path().to_owned(), uri.query().unwrap_or_default().to_owned());
            let seen = Seen { method: method.to_string(), path, query, headers, body };
            log.lock().unwrap().push(seen.clone());
            match (&*seen.path, robots) {
                ("/robots.txt", Some(rules)) => Answer::new(200, "text/plain", rules).0,
                ("/robots.txt", None) => Answer::status(404).0,
                _ => answer.lock().unwrap()(&seen).0,
            }
        };
        let listener = RUNTIME.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (address, stop) = (listener.local_addr().unwrap(), CancellationToken::new());
        let server = axum::serve(listener, axum::Router::new().fallback(handle));
        RUNTIME.spawn(server.with_graceful_shutdown(stop.clone().cancelled_owned()).into_future());
        Self { address, seen, _serving: stop.drop_guard() }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// Every request so far, in order of arrival, but for robots.txt.
    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().iter().filter(|seen| seen.path != "/robots.txt").cloned().collect()
    }

    pub fn hits(&self, path: &str) -> usize {
        self.seen().iter().filter(|seen| seen.path == path).count()
    }

    /// Whether any part of any request holds `text`, one for robots.txt included.
    pub fn has_seen(&self, text: &str) -> bool {
        format!("{:?}", self.seen.lock().unwrap()).contains(text)
    }
}
