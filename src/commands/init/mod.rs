//! `creel init`: starts a project, and drafts a source from a URL. It only ever adds files.

mod address;
mod preview;
mod scaffold;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use clap::Args;
use creel_fetcher::Single;
use creel_parser::draft::{self, Draft, Subject};
use creel_shared::project::{Problems, Source};
use creel_shared::response::Outcome;
use creel_shared::text::{counted, excerpt};
use serde_json::json;

use self::address::{Address, quoted};
use crate::console::{Console, shell_word};
use crate::exit::{Exit, Usage};
use crate::project;
use crate::sample::Sample;

/// How many hosts a URL may lead through.
const MOST_HOSTS: usize = 4;

#[derive(Debug, Args)]
pub struct Init {
    /// A page, API, feed or file to draft a source from
    url: Option<String>,
    /// The source's name. The default comes from the URL's host
    #[arg(long, requires = "url")]
    name: Option<String>,
    /// The text's encoding, such as windows-1252, where the server states none or a wrong one
    #[arg(long, requires = "url", value_name = "LABEL")]
    encoding: Option<String>,
}

pub async fn run(console: &Console, Init { url, name, encoding }: Init) -> Result<Exit> {
    let Some(url) = url else { return start(console) };
    let url = address::parse(&url)?;
    let name = name.unwrap_or_else(|| address::source_name(&url));
    let (path, address) = (format!("sources/{name}.toml"), Address::new(&url, &name));
    let probe = probe(&name, &address, encoding.as_deref())?;
    let taken = || Usage(format!("{path} exists, and is left as it is; choose another name with --name NAME"));
    if Path::new(&path).exists() {
        return Err(taken().into());
    }

    let (Sample { fetch, payload }, hosts) = fetch(probe).await?;
    let mut settings = Vec::from_iter(address.auth.clone());
    if hosts.len() > 1 {
        let hosts = Vec::from_iter(hosts.iter().map(|host| quoted(host))).join(", ");
        settings.push(format!("# The start URL redirects.\nhosts = [{hosts}]"));
    }
    let draft = draft::draft(&Subject {
        name: &name,
        start: &address.start,
        settings: &settings,
        encoding: encoding.as_deref(),
        is_secret: &|text| address.is_secret(text),
        fetch: &fetch,
        payload: &payload,
    });
    let draft = draft.map_err(|why| {
        let hint = if why.contains("`encoding`") { " (here, with --encoding LABEL)" } else { "" };
        anyhow!("no source was drafted from {}: {}{hint}", address.start, address.scrubber.message(&why))
    })?;

    let mut written = scaffold::lay_out()?;
    written.push(scaffold::write_source(&path, &draft.toml)?.ok_or_else(taken)?);
    tell(console, &name, &address, &draft, &written)?;
    Ok(Exit::Success)
}

fn start(console: &Console) -> Result<Exit> {
    let (mut written, has_sources) = (scaffold::lay_out()?, scaffold::has_sources());
    if !has_sources {
        written.extend(scaffold::add_example()?);
    }
    let mut lines = match written.is_empty() {
        true => vec!["This is a project already, and nothing was changed.".to_owned()],
        false => vec![format!("Wrote {}.", written.join(", "))],
    };
    lines.extend([String::new(), "Next:".to_owned()]);
    lines.push(format!("  {}   # drafts a source from a page, API, feed or file", console.command("init URL")));
    lines.push(format!("  {}        # fetches and loads every source", console.command("run")));
    console.report(&lines, &[json!({ "written": written })])?;
    Ok(Exit::Success)
}

/// Whether the project is as `init` left it, which is no mistake.
pub fn awaits_a_source() -> bool {
    Path::new(scaffold::EXAMPLE_FILE).exists() && !scaffold::has_sources()
}

pub fn validate(console: &Console) -> Result<Exit> {
    project::settings()?;
    console.summary(&[format!("ok, with no sources yet; `{}` drafts one", console.command("init URL"))])?;
    Ok(Exit::Success)
}

/// A source for the one request. It holds the secrets themselves, so it is never written or shown.
fn probe(name: &str, address: &Address, encoding: Option<&str>) -> Result<Source, Usage> {
    let text = format!(
        "[fetch]\n{}\n[pages.page]\nstart = {}\n{}\n\
         [tables.pages]\npage = 'page'\nload = 'by_page'\ncolumns.url.meta = 'url'\n",
        address.auth_now.as_deref().unwrap_or_default(),
        quoted(&address.start_now),
        encoding.map(|label| format!("encoding = {}", quoted(label))).unwrap_or_default(),
    );
    Source::read(name, "", text.as_bytes()).map_err(|Problems(problems)| {
        let said = problems.iter().map(|problem| match problem.place.key.rsplit('.').next() {
            Some("") => {
                format!("--name {}: {}", excerpt(name), problem.message.replace("rename the file", "choose another"))
            }
            Some("encoding") => format!("--encoding: {}", problem.message),
            _ => address.scrubber.message(&problem.message),
        });
        Usage(Vec::from_iter(said).join("\n"))
    })
}

/// Also gives the hosts on the way. A redirect to a new one is asked for again, from the start, so that the rules
/// for redirects hold on every hop.
async fn fetch(probe: Source) -> Result<(Sample, Vec<String>)> {
    let probe = Arc::new(probe);
    let request = probe.starts().next().ok_or_else(|| anyhow!("the URL gives no request"))?.request;
    let (mut single, mut hosts) = (Single::new(probe.clone())?, Vec::from_iter(probe.fetch.hosts.iter().cloned()));
    loop {
        let sample = Sample::of_request(&mut single, request.clone(), probe.pages.first()).await?;
        let end = sample.fetch.final_url();
        match end.host_str().filter(|host| !hosts.iter().any(|known| known == host)) {
            Some(host) if hosts.len() < MOST_HOSTS && matches!(sample.fetch.outcome, Outcome::Error(_)) => {
                hosts.push(host.to_owned());
                single.allow(end);
            }
            _ => return Ok((sample, hosts)),
        }
    }
}

fn tell(console: &Console, name: &str, address: &Address, draft: &Draft, written: &[String]) -> Result<()> {
    let Draft { table, found, key, rows, .. } = draft;
    if console.json {
        let columns = Vec::from_iter(draft.columns.iter().map(|(name, kind)| json!({ "name": name, "type": kind })));
        let variables = Vec::from_iter(address.variables.iter().map(|(name, _)| name));
        return Ok(console.json_line(&json!({
            "source": name, "table": table, "found": found, "key": key, "columns": columns, "rows": rows,
            "variables": variables, "written": written,
        }))?);
    }
    let relation = format!("{}.{}", sql_name(name), sql_name(table));
    let key = key.as_ref().map_or("with no key".to_owned(), |key| format!("keyed by {key}"));
    console.summary(&[format!("{relation}, {key}: {} from {found}", counted(*rows, "row")), String::new()])?;
    preview::show(console, draft, &address.scrubber)?;

    let mut lines = vec![String::new(), format!("Wrote {}.", written.join(", "))];
    lines.extend(draft.has_later_pages.then(|| "A run also reads the later pages, one a second.".to_owned()));
    lines.extend(
        (draft.rejected > 0).then(|| format!("A run will reject {}.", counted(draft.rejected, "broken record"))),
    );
    lines.extend([String::new(), "Next:".to_owned()]);
    for (variable, meaning) in &address.variables {
        lines.push(format!("  export {variable}=…   # {meaning} from your URL, which was not written down"));
    }
    let query = shell_word(&format!("select * from {relation} limit 10"));
    lines.extend([format!("run {name}"), format!("sql {query}")].map(|words| format!("  {}", console.command(&words))));
    Ok(console.summary(&lines)?)
}

fn sql_name(name: &str) -> String {
    let is_plain =
        name.starts_with(char::is_alphabetic) && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_'));
    if is_plain { name.to_owned() } else { format!("\"{name}\"") }
}
