//! `creel validate`.

use anyhow::Result;
use creel_derived::Definition;
use creel_shared::project::{CheckTest, Source};
use creel_shared::secret::Vault;
use creel_shared::text::{counted, printable};
use jiff::SignedDuration;
use serde_json::json;

use crate::console::Console;
use crate::exit::Exit;
use crate::project::Project;

pub fn run(console: &Console) -> Result<Exit> {
    let (project, layers) = Project::with_layers()?;
    for problem in creel_monitor::alerts::vet(&project.settings)? {
        tracing::warn!("{problem}; nothing can be sent there until that is mended");
    }
    for ready in &project.sources {
        let source = &ready.source;
        warn_of_idle_pages(source);
        source.unused_vars.iter().for_each(|problem| tracing::warn!("{problem}"));
        warn_of_broken_checks(source);
        // Files are often checked where the secrets are not, as in CI.
        for problem in Vault::open(source).err().unwrap_or_default().0 {
            tracing::warn!("{problem}; `run` and `fetch` will need it");
        }
        let pages: Vec<&str> = source.pages.iter().map(|page| &*page.name).collect();
        let tables: Vec<&str> = source.tables.iter().map(|table| &*table.name).collect();
        let reader =
            ready.reader().inspect_err(|problem| tracing::warn!("{problem}; no page can be parsed without it"));
        let version = reader.as_ref().ok().map(|reader| reader.version());
        let (kinds, parser) = (counted(pages.len(), "page kind"), version.map(|version| format!(", parser {version}")));
        let line =
            format!("{}: ok, {kinds}, {}{}", source.path, counted(tables.len(), "table"), parser.unwrap_or_default());
        let record = json!({ "source": source.name, "pages": pages, "tables": tables, "parser_version": version });
        console.report(&[line], &[record])?;
    }
    layers.all().iter().try_for_each(|definition| list_derived(console, definition))?;
    Ok(Exit::Success)
}

fn list_derived(console: &Console, Definition { name, path, every, reads, doubts, .. }: &Definition) -> Result<()> {
    doubts.iter().for_each(|doubt| tracing::warn!("{}", printable(&doubt.to_string())));
    let every = every.map(SignedDuration::try_from).transpose()?.map(|every| format!("{every:#}"));
    let mut line = format!("{path}: ok");
    line.extend(every.iter().map(|every| format!(", every {every}")));
    if !reads.is_empty() {
        line += &format!(", after {}", Vec::from_iter(reads.iter().map(String::as_str)).join(", "));
    }
    Ok(console.report(&[line], &[json!({ "derived": name, "every": every, "reads": reads })])?)
}

/// These are no errors, so that a broken check stops no run.
fn warn_of_broken_checks(source: &Source) {
    for check in &source.checks {
        let queries = match &check.test {
            CheckTest::Conservation { left, right, .. } => vec![left, right],
            CheckTest::Sql { query, .. } => vec![query],
            _ => Vec::new(),
        };
        for why in queries.iter().filter_map(|query| query.select.as_ref().err()) {
            tracing::warn!("{}: the check {} will fail: {why}", source.path, check.name);
        }
    }
}

/// These are no errors, since a source may get its pages by import.
fn warn_of_idle_pages(source: &Source) {
    let starts = || source.pages.iter().enumerate().filter(|(_, page)| page.has_start_urls()).map(|(kind, _)| kind);
    for (kind, page) in source.pages.iter().enumerate().filter(|(_, page)| page.url_match.is_none()) {
        let is_linked = starts().any(|start| start == kind || source.leads_to(start, kind));
        if !source.has_starts() || !(is_linked || source.sitemap_leads_to(kind)) {
            tracing::warn!("{}: no `start` URL or `follow` link leads to pages.{}", source.path, page.name);
        }
    }
}
