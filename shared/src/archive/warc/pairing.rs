//! A file's captures in order, each with the method and body of its request.
//!
//! A request record may stand before or after its response, so a bounded stretch of the file is held while one
//! is looked for. A request serves one response at most.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};

use tokio::sync::mpsc;

use super::WarcError;
use super::capture::{self, Capture, Links, Meaning};
use super::record::Records;
use crate::response::Request;

/// How many requests and responses may stand between a response and its request.
const REACH: u64 = 256;
const MOST_BYTES_HELD: usize = 32 << 20;

pub(super) struct Captures {
    records: Records,
    max_body: u64,
    has_ended: bool,
    /// How many requests and responses were read.
    count: u64,
    captures: VecDeque<Held<Capture>>,
    requests: VecDeque<Held<Request>>,
    /// The records that are not for the archive, by what they are.
    pub left_out: BTreeMap<&'static str, u64>,
}

struct Held<T> {
    place: u64,
    links: Links,
    item: T,
}

impl Captures {
    pub fn open(file: &Path, max_body: u64) -> Result<Self, WarcError> {
        let (records, left_out) = (Records::open(file)?, BTreeMap::new());
        let (captures, requests) = Default::default();
        Ok(Self { records, max_body, has_ended: false, count: 0, captures, requests, left_out })
    }

    /// Reads a file off the async threads, a little ahead of the receiver, and stops when that is dropped.
    pub fn spawn(file: PathBuf, max_body: u64) -> mpsc::Receiver<Result<Capture, WarcError>> {
        let (sender, receiver) = mpsc::channel(2);
        tokio::task::spawn_blocking(move || {
            let send_all = || {
                let mut captures = Self::open(&file, max_body)?;
                while let Some(capture) = captures.next()?
                    && sender.blocking_send(Ok(capture)).is_ok()
                {}
                Ok(())
            };
            if let Err(error) = send_all() {
                let _ = sender.blocking_send(Err(error));
            }
        });
        receiver
    }

    pub fn next(&mut self) -> Result<Option<Capture>, WarcError> {
        while !self.has_ended && !self.captures.front().is_some_and(|first| self.can_settle(first)) {
            self.read_record()?;
        }
        let Some(mut first) = self.captures.pop_front() else { return Ok(None) };
        let request = self.linked(&first).or_else(|| self.adjacent(&first));
        first.item.answer(request.and_then(|place| self.requests.remove(place)).map(|held| held.item));
        Ok(Some(first.item))
    }

    fn can_settle(&self, first: &Held<Capture>) -> bool {
        let is_full = || self.captures.iter().skip(1).map(|held| held.item.size()).sum::<usize>() > MOST_BYTES_HELD;
        self.linked(first).is_some() || self.count - first.place > REACH || is_full()
    }

    fn linked(&self, capture: &Held<Capture>) -> Option<usize> {
        self.requests.iter().position(|request| request.links.joins(&capture.links))
    }

    /// The neighbour for the same URL that no other response names; the one before, if both are.
    fn adjacent(&self, capture: &Held<Capture>) -> Option<usize> {
        self.requests.iter().position(|request| {
            request.place.abs_diff(capture.place) == 1
                && request.item.url == capture.item.request.url
                && !self.captures.iter().any(|other| other.links.joins(&request.links))
        })
    }

    fn read_record(&mut self) -> Result<(), WarcError> {
        let (place, max_body) = (self.count, self.max_body);
        let Some(record) = self.records.next(|kind| capture::bytes_wanted(kind, max_body))? else {
            self.has_ended = true;
            return Ok(());
        };
        match capture::meaning(&record, max_body).map_err(|cause| self.records.damaged(record.at, cause))? {
            Meaning::Capture(capture, links) => self.captures.push_back(Held { place, links, item: *capture }),
            Meaning::Request(item, links) => {
                self.forget_old_requests();
                self.requests.push_back(Held { place, links, item });
            }
            Meaning::Other(what) => {
                *self.left_out.entry(what).or_default() += 1;
                return Ok(());
            }
        }
        self.count += 1;
        Ok(())
    }

    fn forget_old_requests(&mut self) {
        let size = |held: &Held<Request>| held.item.body.as_ref().map_or(0, String::len);
        let mut bytes: usize = self.requests.iter().map(size).sum();
        let needed_from = self.captures.front().map_or(self.count, |first| first.place).saturating_sub(REACH);
        while let Some(old) = self.requests.pop_front_if(|old| old.place < needed_from || bytes > MOST_BYTES_HELD) {
            bytes -= size(&old);
        }
    }
}
