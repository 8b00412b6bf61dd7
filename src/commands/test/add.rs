//! `creel test SOURCE --add`: a response of the archive becomes a fixture. Fixtures get committed, so every secret
//! that is known to be in it becomes its placeholder.

use std::collections::HashMap;
use std::path::Path;
use std::pin::pin;

use anyhow::{Context, Result, ensure};
use creel_shared::archive::Archive;
use creel_shared::payload::Payload;
use creel_shared::project::Source;
use creel_shared::reading::{Carry, Inherited};
use creel_shared::response::{Fetch, Outcome};
use creel_shared::run_id::RunId;
use creel_shared::secret::{Scrubber, Vault, shown};
use creel_shared::text::excerpt;
use futures::TryStreamExt;

use super::fixture::{self, FOLDER, Fetched, Fixture};
use crate::commands::raw::wanted::Wanted;
use crate::commands::try_page::bench::Bench;
use crate::console::Console;
use crate::exit::Usage;
use crate::project;

const LONGEST_NAME: usize = 60;

/// Writes the page and how it was fetched. Its expected rows are the caller's to write.
pub async fn add(
    console: &Console,
    bench: &Bench,
    wanted: &str,
    name: Option<&str>,
    replaces: bool,
) -> Result<Fixture> {
    let source = &*bench.source;
    let archive = Archive::at(&project::settings()?.store, &source.name)?;
    let runs = archive.runs().await?;
    let (run, mut fetch) = Wanted::parse(wanted)?.latest(&archive, runs).await?.with_context(|| {
        let ls = console.command(&format!("raw ls {}", source.name));
        format!("the archive of {} has no such response; `{ls}` lists what there is", source.name)
    })?;
    let carry = carried_to(bench, &archive, run, &fetch).await?;
    let key = &fetch.response().context("that request got no response")?.raw_key;
    let payload = archive.payload(key).await?;
    // Secrets that are set now catch what an import brought in; the line's own echoes, those that have changed since.
    let mut scrubber = Vault::open(source).unwrap_or_default().scrubber().clone();
    for (secret, placeholder) in Scrubber::recover(&fetch.notes.echoes, &payload)? {
        scrubber.add(&secret, &placeholder);
    }
    scrub_line(&mut fetch, &scrubber, source).context("its URL cannot be written without a secret")?;
    fetch.page = source.kind_of(&fetch).map(|kind| source.pages[kind].name.clone());

    let fixture = Fixture { path: Path::new(FOLDER).join(&source.name).join(file_name(source, &fetch, name)?) };
    if fixture.path.exists() && !replaces {
        let path = fixture.path.display();
        return Err(Usage(format!("{path} exists; give another --name, or add --bless to replace it")).into());
    }
    fixture::write(&fixture.path, scrub_body(payload, &scrubber)?.open()?)?;
    fixture::write(&fixture.fetch_path(), fixture::pretty(&Fetched::of(&fetch, carry))?.as_bytes())?;
    if source.has_masks() {
        let path = fixture.path.display();
        tracing::warn!(
            "{path} is the page as it came, with masked values in the clear; edit them before you commit it"
        );
    }
    Ok(fixture)
}

/// The archive does not keep carried values, so the pages before this one are read for them.
async fn carried_to(bench: &Bench, archive: &Archive, run: RunId, wanted: &Fetch) -> Result<Carry> {
    let source = &bench.source;
    if source.pages.iter().flat_map(|page| &page.follow).all(|follow| follow.carry.is_empty()) {
        return Ok(Carry::new());
    }
    let (mut carried, id) = (HashMap::new(), wanted.request.id());
    let mut lines = pin!(archive.lines(vec![run]));
    while let Some((_, fetch)) = lines.try_next().await?.filter(|_| !carried.contains_key(&id)) {
        if fetch.is_final() && source.may_have_links(&fetch) {
            let carry = carried.get(&fetch.request.id()).cloned().unwrap_or_default();
            let inherited = Inherited { parent: fetch.parent.clone().map(Into::into), carry };
            for link in archive.read_page(&bench.reader, &fetch, inherited).await?.links() {
                carried.entry(link.request.id()).or_insert_with(|| link.carry.clone());
            }
        }
    }
    Ok(carried.remove(&id).unwrap_or_default())
}

fn scrub_line(fetch: &mut Fetch, scrubber: &Scrubber, source: &Source) -> Option<()> {
    let hops = fetch.redirects.iter_mut().map(|hop| &mut hop.to);
    for url in hops.chain([&mut fetch.request.url]).chain(&mut fetch.parent) {
        *url = scrubber.url(url, source.fetch.key_param())?;
    }
    fetch.request.body = fetch.request.body.as_deref().map(|body| scrubber.text(body));
    if let Outcome::Response(response) = &mut fetch.outcome {
        response.headers = scrubber.headers(std::mem::take(&mut response.headers));
    }
    Some(())
}

fn scrub_body(payload: Payload, scrubber: &Scrubber) -> Result<Payload> {
    let echoes = scrubber.echoes_in(&payload)?;
    let Some(echo) = echoes.first() else { return Ok(payload) };
    let (bytes, mut clean) = (payload.whole()?, Vec::new());
    ensure!(
        !bytes.starts_with(b"\x1f\x8b"),
        "the body is compressed and holds {}, so it is not saved",
        echo.placeholder
    );
    for chunk in bytes.utf8_chunks() {
        clean.extend(scrubber.text(chunk.valid()).bytes().chain(chunk.invalid().iter().copied()));
    }
    tracing::warn!("the body held a secret; the fixture has its placeholder there");
    Ok(clean.into())
}

fn file_name(source: &Source, fetch: &Fetch, given: Option<&str>) -> Result<String, Usage> {
    let format = source.kind_of(fetch).zip(fetch.response());
    let format = format.and_then(|(kind, response)| source.pages[kind].format_of(&response.headers, fetch.final_url()));
    let ending = format!(".{}", format.map_or("txt".to_owned(), |format| format.to_string()));
    let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
    let stem = match given {
        Some(name) if name.starts_with(char::is_alphanumeric) && name.chars().all(is_plain) => name.to_owned(),
        Some(name) => {
            return Err(Usage(format!("--name {}: use letters, digits, `-`, `_` and `.`", excerpt(name))));
        }
        None => {
            let url = shown(&fetch.request.url);
            let path = url.split_once("://").map_or(&*url, |(_, rest)| rest).split_once('/').unwrap_or_default().1;
            let words = path.trim_end_matches(&ending).split(|c: char| !c.is_ascii_alphanumeric());
            let kind = fetch.page.as_deref().unwrap_or("page");
            let words = Vec::from_iter([kind].into_iter().chain(words.filter(|word| !word.is_empty())));
            words.join("-").to_lowercase().chars().take(LONGEST_NAME).collect()
        }
    };
    Ok(format!("{}{ending}", stem.strip_suffix(&ending).unwrap_or(&stem)))
}
