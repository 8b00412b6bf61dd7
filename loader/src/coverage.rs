//! Which pages a run read, which it did not, and so what it can be trusted to have seen absent.
//!
//! The result depends only on the set of pages, never on the order in which they arrive.

use std::collections::{BTreeSet, HashMap, HashSet};

use creel_shared::archive::{Ending, RunEnd};
use creel_shared::project::Source;
use creel_shared::reading::{Link, ReadPage, Reading, Verdict};
use creel_shared::response::{Request, RequestId, Via};

use crate::report::{MissedPage, PageCounts};

const EXAMPLES: usize = 5;

#[derive(Default)]
pub(crate) struct Coverage {
    ok: u64,
    fetched: HashSet<RequestId>,
    /// Links whose page has not arrived.
    waiting: HashMap<RequestId, Link>,
    /// Each page's `next` link.
    next: HashMap<RequestId, RequestId>,
    /// The kind and URL of each page that a `next` link names.
    next_targets: HashMap<RequestId, (usize, String)>,
    not_ok: Vec<NotOk>,
}

struct NotOk {
    request: Request,
    kind: usize,
    via: Via,
    verdict: Verdict,
    reason: String,
}

pub(crate) struct Covered {
    pub counts: PageCounts,
    pub missed: Vec<MissedPage>,
    pub links_outside: u64,
    /// The requests whose rows must stay, because the run could not see them.
    pub unread: Vec<String>,
    kinds_unread: BTreeSet<usize>,
    ending: Ending,
}

impl Coverage {
    pub fn add(&mut self, kind: usize, ReadPage { fetch, reading, .. }: &ReadPage) {
        let id = fetch.request.id();
        self.fetched.insert(id);
        self.waiting.remove(&id);
        match reading {
            Reading::Ok(_) => self.ok += 1,
            Reading::NotOk { verdict, reason } => {
                let (request, reason) = (fetch.request.clone(), reason.clone());
                self.not_ok.push(NotOk { request, kind, via: fetch.via, verdict: *verdict, reason });
            }
        }
        // Another tool chose what an imported run fetched, so its links promise nothing.
        for link in reading.links().iter().filter(|_| fetch.via != Via::Import) {
            let target = link.request.id();
            if link.via == Via::Next {
                self.next.insert(id, target);
                self.next_targets.insert(target, (link.page, link.request.url.to_string()));
            }
            if !self.fetched.contains(&target) {
                self.waiting.entry(target).or_insert_with(|| link.clone());
            }
        }
    }

    pub fn finish(self, end: &RunEnd) -> Covered {
        let mut covered = Covered {
            counts: PageCounts { ok: self.ok, ..PageCounts::default() },
            missed: Vec::new(),
            links_outside: 0,
            unread: Vec::new(),
            kinds_unread: BTreeSet::new(),
            ending: end.ending,
        };
        let is_next = |id: &RequestId| self.next_targets.contains_key(id);
        for page in &self.not_ok {
            if page.verdict == Verdict::Gone && page.via != Via::Start && !is_next(&page.request.id()) {
                covered.counts.gone += 1;
            } else {
                covered.unread.push(page.request.key().into_owned());
                covered.miss(page.kind, page.request.url.as_str(), page.verdict.into(), &page.reason);
            }
        }
        for (id, Link { request, page, .. }) in &self.waiting {
            covered.unread.push(request.key().into_owned());
            let is_inside = request.url.host_str().is_some_and(|host| end.hosts.contains(host));
            match (is_inside, is_next(id)) {
                (true, _) => covered.miss(*page, request.url.as_str(), "not fetched", "the run did not request it"),
                (false, true) => covered.miss(*page, request.url.as_str(), "not fetched", "it is outside `hosts`"),
                (false, false) => covered.links_outside += 1,
            }
        }
        for (kind, url) in self.loops() {
            covered.miss(*kind, url, "repeated", "`next` leads back to it, so the last page may not have been reached");
        }
        covered.missed.sort();
        covered.missed.truncate(EXAMPLES);
        covered
    }

    /// For each ring of `next` links, its page with the least URL.
    fn loops(&self) -> Vec<&(usize, String)> {
        let mut walk_of: HashMap<RequestId, usize> = HashMap::new();
        let mut loops = Vec::new();
        let onward = |from| std::iter::successors(Some(from), |page| self.next.get(page).copied());
        for (walk, &first) in self.next.keys().enumerate() {
            let met = onward(first).find(|&page| {
                let is_known = walk_of.contains_key(&page);
                walk_of.entry(page).or_insert(walk);
                is_known
            });
            if let Some(met) = met.filter(|met| walk_of.get(met) == Some(&walk)) {
                let ring = onward(met).skip(1).take_while(|&page| page != met).chain([met]);
                loops.extend(ring.filter_map(|page| self.next_targets.get(&page)).min_by_key(|(_, url)| url));
            }
        }
        loops
    }
}

impl Covered {
    fn miss(&mut self, kind: usize, url: &str, verdict: &'static str, reason: &str) {
        let is_blocked = verdict == <&str>::from(Verdict::Blocked);
        *(if is_blocked { &mut self.counts.blocked } else { &mut self.counts.failed }) += 1;
        self.kinds_unread.insert(kind);
        self.missed.push(MissedPage { url: url.to_owned(), verdict, reason: reason.to_owned() });
    }

    /// Whether every page that leads to pages of this kind was read.
    pub fn is_complete_for(&self, source: &Source, kind: usize) -> bool {
        self.ending.is_finished() && !self.kinds_unread.iter().any(|&unread| source.leads_to(unread, kind))
    }
}
