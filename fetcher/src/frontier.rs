//! The requests of a run, and which may start next. Each is taken once, in the order found on its host, and
//! no host can take so many turns that another has none.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use creel_shared::archive::ContentHash;
use creel_shared::reading::Link;
use creel_shared::response::{Request, RequestId};
use url::Url;

use crate::backlog::{Backlog, Queued};

/// Requests under way over all hosts, which keeps sockets within the usual limit of 1,024 open files.
const MOST_RUNNING: usize = 512;

#[derive(Debug, Default)]
struct Lane {
    waiting: Backlog,
    running: usize,
    /// When it last started a request, as a count of all starts.
    last_turn: u64,
}

/// Orders lanes by their claim to the next turn: the fewest requests running, then the longest wait.
type Claim = (usize, u64, usize);

#[derive(Debug)]
pub(crate) struct Frontier {
    seen: HashSet<RequestId>,
    lane_of_host: HashMap<String, usize>,
    lanes: Vec<Lane>,
    /// The lanes that have a request waiting and room to run it.
    claims: BTreeSet<Claim>,
    concurrency: usize,
    running: usize,
    idle_lanes: usize,
    turns: u64,
}

impl Frontier {
    pub fn new(hosts: &BTreeSet<String>, concurrency: usize) -> Self {
        Self {
            seen: HashSet::new(),
            lane_of_host: hosts.iter().cloned().zip(0..).collect(),
            lanes: hosts.iter().map(|_| Lane::default()).collect(),
            claims: BTreeSet::new(),
            concurrency,
            running: 0,
            idle_lanes: hosts.len(),
            turns: 0,
        }
    }

    /// Gives false for a request that is already known, or is on none of the hosts.
    pub fn add(&mut self, link: &Link, parent: Option<&Arc<Url>>, link_hash: Option<ContentHash>) -> bool {
        let Some(lane) = self.lane_of(&link.request) else { return false };
        let is_new = self.seen.insert(link.request.id());
        if is_new {
            self.change(lane, |lane| lane.waiting.push(link, parent, link_hash));
        }
        is_new
    }

    /// The next request that may start. It counts as running until [`Frontier::finish`].
    pub fn take(&mut self) -> Option<Queued> {
        let &(running, _, lane) = self.claims.first()?;
        // A place is kept for each idle host, or slow ones could fill them all before its first link is found.
        let kept = if running == 0 { 0 } else { self.idle_lanes.min(MOST_RUNNING / 2) };
        if self.running + kept >= MOST_RUNNING {
            return None;
        }
        self.turns += 1;
        let turn = self.turns;
        self.change(lane, |lane| {
            lane.last_turn = turn;
            let queued = lane.waiting.pop()?;
            lane.running += 1;
            Some(queued)
        })
    }

    pub fn finish(&mut self, request: &Request) {
        if let Some(lane) = self.lane_of(request) {
            self.change(lane, |lane| lane.running -= 1);
        }
    }

    /// Notes a request that an earlier part of the run has made, so that it is not made again.
    pub fn mark_done(&mut self, request: &Request) {
        self.seen.insert(request.id());
    }

    pub fn is_idle(&self) -> bool {
        self.running == 0
    }

    /// The parent of each waiting request.
    pub fn waiting(&self) -> impl Iterator<Item = Option<&Url>> {
        self.lanes.iter().flat_map(|lane| lane.waiting.parents())
    }

    fn lane_of(&self, request: &Request) -> Option<usize> {
        self.lane_of_host.get(request.url.host_str()?).copied()
    }

    /// Every change to a lane passes through here, which keeps the claims and the totals true.
    fn change<T>(&mut self, index: usize, change: impl FnOnce(&mut Lane) -> T) -> T {
        let lane = &mut self.lanes[index];
        self.claims.remove(&(lane.running, lane.last_turn, index));
        self.running -= lane.running;
        self.idle_lanes -= usize::from(lane.running == 0);
        let changed = change(lane);
        self.running += lane.running;
        self.idle_lanes += usize::from(lane.running == 0);
        if !lane.waiting.is_empty() && lane.running < self.concurrency {
            self.claims.insert((lane.running, lane.last_turn, index));
        }
        changed
    }
}

#[cfg(test)]
mod tests {
    use creel_shared::response::Via;

    use super::*;

    fn fill(frontier: &mut Frontier, host: &str, count: usize) {
        for n in 0..count {
            let request = Request::get(format!("http://{host}/{n}").parse().unwrap());
            assert!(frontier.add(&Link::new(request, 0, Via::Follow), None, None));
        }
    }

    fn take_all(frontier: &mut Frontier) -> Vec<Request> {
        std::iter::from_fn(|| frontier.take()).map(|queued| queued.request).collect()
    }

    #[test]
    fn a_busy_host_leaves_room_for_another_and_then_yields_to_it() {
        let mut frontier = Frontier::new(&["slow".into(), "quick".into()].into(), MOST_RUNNING);
        fill(&mut frontier, "slow", 1000);
        let slow = take_all(&mut frontier);
        assert_eq!(slow.len(), MOST_RUNNING - 1);
        fill(&mut frontier, "quick", 1000);
        assert_eq!(take_all(&mut frontier)[0].url.as_str(), "http://quick/0");
        frontier.finish(&slow[0]);
        assert_eq!(take_all(&mut frontier)[0].url.as_str(), "http://quick/1");
    }

    #[test]
    fn more_hosts_than_places_take_turns() {
        let hosts: BTreeSet<String> = (0..600).map(|n| format!("h{n:03}")).collect();
        let mut frontier = Frontier::new(&hosts, 8);
        hosts.iter().for_each(|host| fill(&mut frontier, host, 2));
        let first = take_all(&mut frontier);
        assert_eq!(first.len(), MOST_RUNNING);
        frontier.finish(&first[0]);
        assert_eq!(take_all(&mut frontier)[0].url.as_str(), "http://h512/0");
    }
}
