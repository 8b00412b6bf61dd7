//! Taking up an open run from its manifest alone: its links are read again, and what it fetched is not.

use std::collections::{BTreeSet, HashMap};
use std::pin::pin;
use std::sync::{Arc, Mutex};

use creel_shared::reading::Inherited;
use creel_shared::response::{Fetch, RequestId};
use futures::{StreamExt, TryStreamExt, future};

use crate::discovery::Discovery;
use crate::host::locked;
use crate::hosts::Hosts;
use crate::share::Division;
use crate::{Crawl, FetchError};

#[derive(Default)]
pub(crate) struct Past {
    /// The lines of its files and queries.
    pub taken_in: Vec<Fetch>,
    /// The shares that its pages link to, and that may not have been told.
    pub leads_to: BTreeSet<u8>,
}

/// Leaves `discovery` as it was when the last of the run's `segments` closed. A new run has only its start pages.
pub(crate) async fn restore(
    crawl: &Crawl,
    segments: u32,
    division: &Division,
    hosts: &Hosts,
    discovery: &mut Discovery,
) -> Result<Past, FetchError> {
    let Crawl { source, archive, reader, run, share, .. } = crawl;
    let (inherited_segments, told_segments) =
        share.as_ref().map_or((0, 0), |share| (share.inherited_segments, share.told_segments));
    // A page's links may be built from what it inherited, and then it must wait for its parent's reading.
    let reads_parents = source.reads_parents();
    let may_lead_here = |segment: u32, fetch: &Fetch| {
        let is_foreign = !division.owns(fetch) && !division.is_led_to_by(fetch) && segment > inherited_segments;
        // What a file or a query links to decides which private hosts may be asked, for every share.
        fetch.is_final() && source.may_have_links(fetch) && (reads_parents || !is_foreign || !fetch.is_of_the_web())
    };
    let (mut lines, mut past) = (pin!(archive.lines_in(*run, 1..=segments)), Past::default());
    let mut with_links = BTreeSet::new();
    while let Some((segment, fetch)) = lines.try_next().await? {
        let (is_own, is_read) = (fetch.is_final() && division.owns(&fetch), may_lead_here(segment, &fetch));
        with_links.extend(is_read.then_some(segment));
        if is_own || is_read {
            hosts.note_origin(&fetch);
        }
        if is_own {
            discovery.mark_done(&fetch);
            past.leads_to
                .extend(fetch.notes.leads_to.iter().filter(|_| segment > told_segments.max(inherited_segments)));
            past.taken_in.extend(Some(fetch).filter(|fetch| !fetch.is_of_the_web()));
        }
    }
    discovery.add_starts(crawl.window.as_ref());

    let in_flight = if reads_parents { 1 } else { archive.reads_in_flight() };
    let inherited: Mutex<HashMap<RequestId, Inherited>> = Mutex::default();
    let read = |(_, fetch): (u32, Fetch)| {
        let from_parent = locked(&inherited).remove(&fetch.request.id()).unwrap_or_default();
        async move { Ok((archive.read_page(reader, &fetch, from_parent).await, fetch)) }
    };
    let with_links = archive.lines_in(*run, with_links.into_iter());
    let with_links = with_links.try_filter(|(segment, fetch)| future::ready(may_lead_here(*segment, fetch)));
    let mut pages = with_links.map_ok(read).try_buffered(in_flight).boxed();
    while let Some((reading, fetch)) = pages.try_next().await? {
        let mut reading = match reading {
            // The load names it, and counts it as a page that was not read.
            Err(error) if error.is_loss() => continue,
            reading => reading?,
        };
        discovery.add_links(&fetch, &mut reading);
        reading.links().iter().filter(|_| !fetch.is_of_the_web()).for_each(|link| hosts.note_entry(&link.request.url));
        let parent = Some(Arc::new(fetch.request.url));
        for link in reading.links().iter().filter(|_| reads_parents) {
            let from_parent = || Inherited { parent: parent.clone(), carry: link.carry.clone() };
            locked(&inherited).entry(link.request.id()).or_insert_with(from_parent);
        }
    }
    Ok(past)
}
