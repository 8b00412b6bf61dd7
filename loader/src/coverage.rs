//! Which pages a run read, which it did not, and so what it can be trusted to have seen absent.
//!
//! The result depends only on the set of pages, never on the order in which they arrive. Links are known
//! here by their hashes alone; staging keeps their text, since there may be millions.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use creel_shared::archive::Ending;
use creel_shared::drops::FileNote;
use creel_shared::project::{End, Source};
use creel_shared::reading::{Link, ReadPage, Reading, Verdict};
use creel_shared::response::{Outcome, Request, RequestId, Via};
use creel_shared::secret::shown;
use foldhash::HashMap;
use url::Url;

use crate::report::{MissedPage, PageCounts};

pub(crate) const EXAMPLES: usize = 5;
pub(crate) const NOT_FETCHED: &str = "not fetched";
const OUTSIDE: &str = "it is outside `hosts`";

#[derive(Default)]
pub(crate) struct Coverage {
    /// Those that the run was allowed.
    hosts: BTreeSet<String>,
    ok: u64,
    requests: HashMap<RequestId, State>,
    /// Each page's `next` link.
    next: HashMap<RequestId, RequestId>,
    /// The kind and URL of each page that a `next` link names.
    next_targets: HashMap<RequestId, (usize, String)>,
    /// The kind and URL of each page whose records an earlier one had.
    repeats: Vec<(usize, String)>,
    not_ok: Vec<NotOk>,
    /// How many pages were redirected to each path that robots.txt forbids.
    diverted_to: HashMap<String, u64>,
    /// The kind and URL of each sitemap that is named, and on a host that the run was not allowed.
    sitemaps_outside: Vec<(usize, String)>,
    /// The kinds whose files were all loaded before.
    pub with_nothing_new: BTreeSet<usize>,
    /// The kinds with a pattern that matched no file, and those with a file that was not read.
    unmatched: BTreeSet<usize>,
    lacking_a_file: BTreeSet<usize>,
}

#[derive(Clone, Copy)]
enum State {
    Fetched { kind: u32 },
    Linked { kind: u32, via: Via, is_inside: bool },
}

struct NotOk {
    request: Request,
    kind: usize,
    via: Via,
    verdict: Verdict,
    /// The site itself says that the page is not there, or not to be had.
    is_deliberate: bool,
    diverted_to: Option<String>,
    reason: String,
}

pub(crate) struct Covered {
    pub counts: PageCounts,
    pub missed: Vec<MissedPage>,
    pub links_outside: u64,
    /// Whether any link's page is not in the run.
    pub has_loose_links: bool,
    /// The fetched requests whose rows must stay, because the run could not see them.
    pub unread: Vec<String>,
    pub has_no_new_file: bool,
    kinds_unread: BTreeSet<usize>,
    /// The kinds that no file came for.
    kinds_idle: BTreeSet<usize>,
    /// A file's rows stand under the names of earlier files, so no request can shelter them.
    kinds_lacking_a_file: BTreeSet<usize>,
    /// Any of a query's rows may have been in the slice that was not read.
    kinds_lacking_a_slice: BTreeSet<usize>,
    lacks_a_sitemap: bool,
    has_empty_window: bool,
    /// Something that could have led to any page was not read.
    is_blind: bool,
}

impl Coverage {
    pub fn new(hosts: BTreeSet<String>) -> Self {
        Self { hosts, ..Self::default() }
    }

    /// Gives the page's links that were not known, each with whether the run was allowed its host.
    pub fn add<'a>(&mut self, kind: usize, ReadPage { fetch, reading }: &'a ReadPage) -> Vec<(&'a Link, bool)> {
        let id = fetch.request.id();
        self.requests.insert(id, State::Fetched { kind: kind as u32 });
        match reading {
            Reading::Ok(content) => {
                self.ok += 1;
                self.repeats.extend(content.is_repeat.then(|| (kind, shown(&fetch.request.url).into_owned())));
            }
            &Reading::NotOk { verdict, ref reason } => {
                self.lacking_a_file.extend(fetch.notes.file.is_some().then_some(kind));
                self.unmatched.extend((fetch.notes.file.as_deref() == Some(&FileNote::NoMatch)).then_some(kind));
                let is_deliberate = verdict == Verdict::Gone
                    || matches!(fetch.outcome, Outcome::Disallowed { is_unreachable: false, .. });
                if verdict == Verdict::Disallowed && !fetch.redirects.is_empty() {
                    *self.diverted_to.entry(path_of(fetch.final_url())).or_default() += 1;
                }
                let diverted_to = fetch.redirects.last().map(|hop| path_of(&hop.to));
                let (request, reason) = (fetch.request.clone(), reason.clone());
                self.not_ok.push(NotOk { request, kind, via: fetch.via, verdict, is_deliberate, diverted_to, reason });
            }
        }
        let mut new_links = Vec::new();
        // Another tool chose what an imported run fetched, so its links promise nothing.
        for link in reading.links().iter().filter(|_| fetch.via != Via::Import) {
            let target = link.request.id();
            if link.via == Via::Next {
                self.next.insert(id, target);
                self.next_targets.insert(target, (link.page, shown(&link.request.url).into_owned()));
            }
            if let Entry::Vacant(entry) = self.requests.entry(target) {
                let is_inside = link.request.url.host_str().is_some_and(|host| self.hosts.contains(host));
                entry.insert(State::Linked { kind: link.page as u32, via: link.via, is_inside });
                if link.via == Via::Sitemap && !is_inside {
                    self.sitemaps_outside.push((link.page, shown(&link.request.url).into_owned()));
                }
                new_links.push((link, is_inside));
            }
        }
        new_links
    }

    pub fn finish(self, source: &Source, ending: Ending) -> Covered {
        let starts_left = if let Ending::MaxPages { starts_left } = ending { starts_left } else { 0 };
        let mut covered = Covered {
            counts: PageCounts { ok: self.ok, failed: starts_left, ..PageCounts::default() },
            missed: Vec::new(),
            links_outside: 0,
            has_loose_links: false,
            unread: Vec::new(),
            has_no_new_file: !self.with_nothing_new.is_empty(),
            kinds_unread: BTreeSet::new(),
            kinds_idle: &self.with_nothing_new | &self.unmatched,
            kinds_lacking_a_file: &self.with_nothing_new | &self.lacking_a_file,
            kinds_lacking_a_slice: BTreeSet::new(),
            lacks_a_sitemap: false,
            has_empty_window: false,
            is_blind: starts_left > 0 || matches!(ending, Ending::CutShort | Ending::Imported { .. }),
        };
        self.not_ok.iter().for_each(|page| self.judge_page(source, page, &mut covered));
        for (id, &state) in &self.requests {
            let State::Linked { kind, via, is_inside } = state else { continue };
            covered.has_loose_links = true;
            covered.lacks_a_sitemap |= via == Via::Sitemap;
            match (is_inside, self.next_targets.get(id)) {
                (true, _) => covered.count_failure(kind as usize),
                (false, Some((kind, url))) => covered.miss(*kind, url, NOT_FETCHED, OUTSIDE),
                (false, None) => covered.links_outside += u64::from(via != Via::Sitemap),
            }
        }
        self.sitemaps_outside.iter().for_each(|(kind, url)| covered.miss(*kind, url, NOT_FETCHED, OUTSIDE));
        for (id, (kind, url)) in &self.next_targets {
            if let Some(&State::Fetched { kind: taken_as }) = self.requests.get(id)
                && taken_as as usize != *kind
            {
                let other = &source.pages[taken_as as usize].name;
                let reason =
                    format!("it is a later page, and was fetched as a `{other}`; narrow the `follow` that finds it");
                covered.miss(*kind, url, NOT_FETCHED, &reason);
            }
        }
        // A cursor that comes back ends its pages. Records that come back under a new one mean that it was ignored.
        let loops = self.loops().into_iter().filter(|(kind, _)| !source.pages[*kind].ends_by_repeating());
        let repeats = self.repeats.iter().filter(|(kind, _)| source.pages[*kind].end != Some(End::Repeat));
        for (kind, url) in loops.chain(repeats) {
            let reason = r#"the pages go round; if that is how the site ends them, set end = "repeat""#;
            covered.miss(*kind, url, "repeated", reason);
        }
        covered
    }

    fn judge_page(&self, source: &Source, page: &NotOk, covered: &mut Covered) {
        let is_next = self.next_targets.contains_key(&page.request.id());
        let is_optional = matches!(page.via, Via::Follow | Via::Import) && !is_next;
        let is_the_end = is_next && page.via != Via::Start && source.pages[page.kind].end == Some(End::Gone);
        let is_empty_window = page.via == Via::Start && source.pages[page.kind].allow_gone;
        if page.verdict == Verdict::Gone && (is_optional || is_the_end || is_empty_window) {
            covered.has_empty_window |= is_empty_window;
            covered.counts.gone += 1;
            return;
        }
        covered.kinds_lacking_a_slice.extend(page.request.is_a_query().then_some(page.kind));
        covered.unread.push(page.request.key().into_owned());
        covered.lacks_a_sitemap |= page.via == Via::Sitemap;
        // Many pages that all lead to one forbidden place have met a wall, as walls' own pages are often forbidden.
        let wall = page.diverted_to.as_ref().filter(|path| self.diverted_to.get(*path).is_some_and(|&pages| pages > 1));
        if let Some(path) = wall {
            let reason = format!("redirected, like other pages, to {path}, which robots.txt forbids");
            covered.miss(page.kind, &shown(&page.request.url), Verdict::Blocked.into(), &reason);
        } else if page.is_deliberate && is_optional {
            covered.counts.disallowed += 1;
            covered.kinds_unread.insert(page.kind);
        } else {
            covered.miss(page.kind, &shown(&page.request.url), page.verdict.into(), &page.reason);
        }
    }

    /// For each ring of `next` links, its page with the least URL.
    fn loops(&self) -> Vec<&(usize, String)> {
        let mut walk_of: HashMap<RequestId, usize> = HashMap::default();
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

fn path_of(url: &Url) -> String {
    shown(url).split('?').next().unwrap_or_default().to_owned()
}

impl Covered {
    fn count_failure(&mut self, kind: usize) {
        self.counts.failed += 1;
        self.kinds_unread.insert(kind);
    }

    fn miss(&mut self, kind: usize, url: &str, verdict: &'static str, reason: &str) {
        let is_blocked = verdict == <&str>::from(Verdict::Blocked);
        *(if is_blocked { &mut self.counts.blocked } else { &mut self.counts.failed }) += 1;
        self.kinds_unread.insert(kind);
        self.missed.push(MissedPage { url: url.to_owned(), verdict, reason: reason.to_owned() });
    }

    pub fn has_read_nothing(&self) -> bool {
        self.counts.ok == 0 && !self.has_empty_window && !self.has_no_new_file
    }

    pub fn has_read_every(&self, kind: usize) -> bool {
        !self.kinds_unread.contains(&kind)
    }

    /// Whether this kind is fed by files, and none came.
    pub fn is_idle_for(&self, source: &Source, kind: usize) -> bool {
        self.kinds_idle.iter().any(|&idle| idle == kind || source.leads_to(idle, kind))
    }

    /// Whether every page that leads to pages of this kind was read.
    pub fn is_complete_for(&self, source: &Source, kind: usize) -> bool {
        let lacks_a_lead = self.kinds_unread.iter().any(|&unread| source.leads_to(unread, kind))
            || self.kinds_lacking_a_slice.contains(&kind);
        let lacks_a_file = self.kinds_lacking_a_file.iter().any(|&its| its == kind || source.leads_to(its, kind));
        !(self.is_blind || lacks_a_file || lacks_a_lead || (self.lacks_a_sitemap && source.sitemap_leads_to(kind)))
    }
}
