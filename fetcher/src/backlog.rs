//! One host's waiting requests, first in, first out. There may be millions, so each URL is kept as what it
//! adds to the one before, and what most requests lack costs them only a pointer.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;

use creel_shared::archive::ContentHash;
use creel_shared::reading::{Carry, Inherited, Link};
use creel_shared::response::{Request, Via};
use creel_shared::window::Span;
use url::Url;

/// A request whose turn has come.
#[derive(Debug)]
pub(crate) struct Queued {
    pub request: Request,
    pub page: usize,
    pub via: Via,
    /// From the first page that linked to it.
    pub inherited: Inherited,
    pub link_hash: Option<ContentHash>,
    /// In a full pass, the step that it is for.
    pub step: Option<Box<Span>>,
}

#[derive(Debug, Default)]
pub(crate) struct Backlog {
    entries: VecDeque<Entry>,
    /// The end of each URL, up to a line end, which no URL holds.
    endings: VecDeque<u8>,
    last_pushed: Vec<u8>,
    last_popped: Vec<u8>,
}

#[derive(Debug)]
struct Entry {
    /// How many bytes its URL shares with the one before.
    shared: u16,
    page: u32,
    via: Via,
    /// Shared by all the links of one page.
    parent: Option<Arc<Url>>,
    link_hash: Option<Box<ContentHash>>,
    payload: Option<Box<Payload>>,
}

#[derive(Debug)]
struct Payload {
    method: Cow<'static, str>,
    body: Option<String>,
    carry: Carry,
}

impl Backlog {
    pub fn push(&mut self, link: &Link, parent: Option<&Arc<Url>>, link_hash: Option<ContentHash>) {
        let Link { request: Request { method, url, body }, carry, .. } = link;
        let url = url.as_str().as_bytes();
        let shared = url.iter().zip(&self.last_pushed).take(u16::MAX.into()).take_while(|(a, b)| a == b).count();
        self.endings.extend(url[shared..].iter().chain(b"\n"));
        url.clone_into(&mut self.last_pushed);
        let is_plain = method == "GET" && body.is_none() && carry.is_empty();
        let payload = || Box::new(Payload { method: method.clone(), body: body.clone(), carry: carry.clone() });
        self.entries.push_back(Entry {
            shared: shared as u16,
            page: link.page as u32,
            via: link.via,
            parent: parent.cloned(),
            link_hash: link_hash.map(Box::new),
            payload: (!is_plain).then(payload),
        });
    }

    pub fn pop(&mut self) -> Option<Queued> {
        let Entry { shared, page, via, parent, link_hash, payload } = self.entries.pop_front()?;
        self.last_popped.truncate(shared.into());
        self.last_popped.extend(std::iter::from_fn(|| self.endings.pop_front()).take_while(|&byte| byte != b'\n'));
        // The text came from a `Url`, so it parses.
        let url = Url::parse(str::from_utf8(&self.last_popped).ok()?).ok()?;
        let (request, carry) = match payload.map(|payload| *payload) {
            Some(Payload { method, body, carry }) => (Request { method, url, body }, carry),
            None => (Request::get(url), Carry::new()),
        };
        let (inherited, link_hash) = (Inherited { parent, carry }, link_hash.map(|hash| *hash));
        Some(Queued { request, page: page as usize, via, inherited, link_hash, step: None })
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The parent of each waiting request.
    pub fn parents(&self) -> impl Iterator<Item = Option<&Url>> {
        self.entries.iter().map(|entry| entry.parent.as_deref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_come_back_whole_and_in_order_however_pushes_and_pops_mix() {
        let long = "x".repeat(70_000);
        let paths = ["a/long/path", "a/long", "a/long/path?q=é", "b", "b", &long, &format!("{long}y"), ""];
        let requests = paths.map(|path| Request::get(format!("http://shop.example/{path}").parse().unwrap()));
        for pop_every in 1..=requests.len() {
            let (mut backlog, mut popped) = (Backlog::default(), Vec::new());
            for (number, request) in (1..).zip(&requests) {
                backlog.push(&Link::new(request.clone(), 0, Via::Follow), None, None);
                popped.extend((number % pop_every == 0).then(|| backlog.pop().unwrap().request));
            }
            popped.extend(std::iter::from_fn(|| backlog.pop()).map(|queued| queued.request));
            assert_eq!(popped, requests);
        }
    }
}
