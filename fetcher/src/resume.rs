//! Taking up an open run from its manifest alone: its links are read again, and what it fetched is not.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;

use creel_shared::reading::Inherited;
use creel_shared::response::{Fetch, RequestId};
use futures::{StreamExt, TryStreamExt, future};

use crate::discovery::Discovery;
use crate::hosts::Hosts;
use crate::{Crawl, FetchError};

/// Leaves `discovery` as it was when the run's last segment closed. A new run has only its start pages.
/// Gives the lines of its files and queries.
pub(crate) async fn restore(crawl: &Crawl, hosts: &Hosts, discovery: &mut Discovery) -> Result<Vec<Fetch>, FetchError> {
    let Crawl { source, archive, reader, run, .. } = crawl;
    let lines = || archive.manifest(*run).try_filter(|fetch| future::ready(fetch.is_final()));
    let (mut done, mut taken) = (pin!(lines()), Vec::new());
    while let Some(fetch) = done.try_next().await? {
        hosts.note_origin(&fetch);
        discovery.mark_done(&fetch);
        taken.extend(Some(fetch).filter(|fetch| !fetch.is_of_the_web()));
    }
    discovery.add_starts(crawl.window.as_ref());

    // A page's links may be built from what it inherited, and then it must wait for its parent's reading.
    let reads_parents = source.reads_parents();
    let in_flight = if reads_parents { 1 } else { archive.reads_in_flight() };
    let inherited: std::sync::Mutex<HashMap<RequestId, Inherited>> = std::sync::Mutex::default();
    let inherited = || inherited.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    let read = |fetch: Fetch| {
        let from_parent = inherited().remove(&fetch.request.id()).unwrap_or_default();
        async move { Ok((archive.read_page(reader, &fetch, from_parent).await, fetch)) }
    };
    let with_links = lines().try_filter(|fetch| future::ready(source.may_have_links(fetch)));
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
            inherited().entry(link.request.id()).or_insert_with(from_parent);
        }
    }
    Ok(taken)
}
