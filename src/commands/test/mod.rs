//! `creel test`: reads each saved page with today's source, and compares the result with the one that was blessed.
//! It needs no network, database or secret.

mod add;
mod fixture;

use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::Args;
use creel_shared::secret::Secret;
use creel_shared::text::counted;
use serde::Serialize;
use serde_json::Value as Json;
use similar::TextDiff;

use self::fixture::{FOLDER, Fetched, Fixture};
use super::try_page::bench::{self, Bench};
use super::try_page::json::{Purpose, Shown};
use super::try_page::kind;
use crate::console::Console;
use crate::exit::{Exit, Usage};

/// Stands for `mask_key`, so that hashes are the same where the secret is not set. The pages hold the values anyway.
const MASK_KEY: &str = "creel fixtures";
const DIFF_LINES_SHOWN: usize = 200;
/// After this the diff is still right, but may be longer than it need be.
const DIFF_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Args)]
pub struct Test {
    /// With none, every source that has fixtures
    #[arg(value_name = "SOURCE")]
    sources: Vec<String>,
    /// Write what each page gives now as what is expected of it
    #[arg(long)]
    bless: bool,
    /// Make a fixture of an archived page: the latest response for a URL, or a row's _raw_key
    #[arg(long, value_name = "URL_OR_KEY")]
    add: Option<String>,
    /// What to call the added fixture
    #[arg(long, requires = "add")]
    name: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Status {
    Passed,
    Blessed,
    Failed,
}

#[derive(Serialize)]
struct Outcome<'a> {
    source: &'a str,
    fixture: String,
    status: Status,
    /// What the page gave, or why it failed.
    detail: String,
    diff: Option<String>,
}

pub async fn run(console: &Console, Test { sources, bless, add, name }: Test) -> Result<Exit> {
    let open = |name: &str| Ok(Bench::new(bench::read_source(name)?, Some(&Secret::new(MASK_KEY)))?);
    if let Some(wanted) = add {
        let [source] = sources.as_slice() else {
            return Err(Usage("--add takes one source: creel test SOURCE --add URL".to_owned()).into());
        };
        let bench: Bench = open(source)?;
        let fixture = add::add(console, &bench, &wanted, name.as_deref(), bless).await?;
        return Ok(exit_of(&[check(console, &bench, &fixture, true)?]));
    }
    let names = if sources.is_empty() { sources_with_fixtures()? } else { sources };
    let benches = names.iter().map(|name| open(name)).collect::<Result<Vec<Bench>>>()?;
    let mut statuses = Vec::new();
    for bench in &benches {
        let (name, fixtures) = (&bench.source.name, Fixture::all_of(&bench.source.name)?);
        if fixtures.is_empty() && benches.len() > 1 {
            tracing::warn!("{name} has no fixtures");
        }
        for fixture in &fixtures {
            statuses.push(check(console, bench, fixture, bless)?);
        }
    }
    let count = |status| statuses.iter().filter(|own| **own == status).count();
    let counts = [Status::Passed, Status::Blessed, Status::Failed].map(|status| (count(status), status));
    let counts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, status)| format!("{count} {status}"));
    let mut summary = format!("{}: {}", counted(statuses.len(), "fixture"), Vec::from_iter(counts).join(", "));
    if statuses.is_empty() {
        let name = benches.first().map_or("SOURCE", |bench| &bench.source.name);
        let (bless, add) = (console.command("test --bless"), console.command(&format!("test {name} --add URL")));
        summary = format!("there are no fixtures; save a page in {FOLDER}/{name}/ and run `{bless}`, or run `{add}`");
        if console.json {
            tracing::warn!("{summary}");
        }
    }
    console.summary(&[summary])?;
    Ok(exit_of(&statuses))
}

fn exit_of(statuses: &[Status]) -> Exit {
    if statuses.contains(&Status::Failed) { Exit::Failure } else { Exit::Success }
}

fn sources_with_fixtures() -> Result<Vec<String>> {
    let sources = bench::source_files()?;
    let mut names = Vec::new();
    for entry in std::fs::read_dir(FOLDER).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if sources.iter().any(|(source, _)| *source == name) {
            names.push(name);
        } else if !name.starts_with('.') && !name.ends_with(".md") {
            tracing::warn!(
                "{FOLDER}/{name} is not tested: a fixture goes in {FOLDER}/SOURCE/, and no source is so called"
            );
        }
    }
    names.sort();
    Ok(names)
}

/// Reports one fixture. What is wrong with its files fails it, and no other.
fn check(console: &Console, bench: &Bench, fixture: &Fixture, bless: bool) -> Result<Status> {
    let judged = judge(console, bench, fixture, bless);
    let (status, detail, diff) = judged.unwrap_or_else(|error| (Status::Failed, format!("{error:#}"), None));
    let outcome =
        Outcome { source: &bench.source.name, fixture: fixture.path.display().to_string(), status, detail, diff };
    let mut lines = vec![format!("{}: {status}, {}", outcome.fixture, outcome.detail)];
    if let Some(diff) = &outcome.diff {
        lines.extend(diff.lines().take(DIFF_LINES_SHOWN).map(str::to_owned));
        let left_out = diff.lines().skip(DIFF_LINES_SHOWN).count();
        lines.extend(
            (left_out > 0).then(|| format!("… and {} more; --json gives the whole diff", counted(left_out, "line"))),
        );
    }
    console.report(&lines, &[outcome])?;
    Ok(status)
}

fn judge(console: &Console, bench: &Bench, fixture: &Fixture, bless: bool) -> Result<(Status, String, Option<String>)> {
    let (source, path) = (&*bench.source, fixture.expected_path());
    let fetched: Fetched = fixture::read_json(&fixture.fetch_path())?.unwrap_or_default();
    let (sample, inherited) = fixture.sample(source, &fetched)?;
    // Blessing is how a damaged expected file is mended.
    let expected: Option<Json> =
        fixture::read_json(&path).or_else(|error| if bless { Ok(None) } else { Err(error) })?;

    // The blessed kind stands, or a broken selector would show as a page of no kind.
    let blessed = expected.as_ref().and_then(|expected| expected.get("page")?.as_str());
    let stated = fetched.page.as_deref().map(|name| bench.kind_named(name)).transpose()?;
    let known = (stated.or_else(|| fixture.folders().chain(blessed).find_map(|name| bench.kind_named(name).ok())))
        .or_else(|| Some(kind::declared(source, fetched.url.as_ref().map(|_| &sample.fetch.request.url))?.page));
    let page = known.map_or_else(|| kind::evident(bench, &sample, &inherited).map(|choice| choice.page), Ok);
    let page = page.map_err(|why| anyhow!("{why}; move it into {FOLDER}/{}/KIND/", source.name))?;

    let reading = bench.read(&sample, page, &inherited);
    let actual = serde_json::to_value(Shown::new(source, &reading, Purpose::Fixture { page: &page.name }))?;
    let gave = match reading.reason() {
        Some(reason) => format!("page {} is {}: {reason}", page.name, reading.verdict_name()),
        None => format!("page {} gives {}", page.name, counts_of(&actual)),
    };
    let command = console.command(&format!("test {} --bless", source.name));
    Ok(match expected {
        Some(expected) if expected == actual => (Status::Passed, gave, None),
        _ if bless => {
            fixture::write(&path, fixture::pretty(&actual)?.as_bytes())?;
            (Status::Blessed, gave, None)
        }
        None => {
            (Status::Failed, format!("nothing is expected of it yet; {gave}; if that is right, run `{command}`"), None)
        }
        Some(expected) => {
            let (expected, actual) = (fixture::pretty(&expected)?, fixture::pretty(&actual)?);
            let lines = TextDiff::configure().timeout(DIFF_PATIENCE).diff_lines(&expected, &actual);
            let diff = lines.unified_diff().header(&path.display().to_string(), "now").to_string();
            (Status::Failed, format!("it differs; {gave}; if that is right, run `{command}`"), Some(diff))
        }
    })
}

fn counts_of(reading: &Json) -> String {
    let length = |list: &Json| list.as_array().map_or(0, Vec::len);
    let rows: usize = reading["rows"].as_object().into_iter().flat_map(|tables| tables.values()).map(length).sum();
    let others = [(length(&reading["rejects"]), "reject"), (length(&reading["links"]), "link")];
    let others = others.into_iter().filter(|(count, _)| *count > 0);
    Vec::from_iter([(rows, "row")].into_iter().chain(others).map(|(count, noun)| counted(count, noun))).join(", ")
}
