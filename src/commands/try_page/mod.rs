//! `creel try`: what a source makes of a file or a URL. It stores nothing, and needs no database.

pub mod bench;
mod grid;
pub mod json;
pub mod kind;
mod text;

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use clap::Args;
use creel_fetcher::Single;
use creel_shared::project::{Given, Page};
use creel_shared::reading::{Inherited, Reading, Verdict};
use creel_shared::response::Request;
use creel_shared::secret::{Vault, shown};
use url::Url;

use self::bench::Bench;
use self::json::{Purpose, Shown};
use self::kind::Choice;
use crate::console::Console;
use crate::exit::{Exit, Usage};
use crate::sample::{self, Input, Sample};

const QUERY: &str = "query:";
const QUERY_ROWS: u64 = 100;

#[derive(Debug, Args)]
pub struct Try {
    source: String,
    /// A saved page or file, `-` for standard input, a URL to fetch once, or `query:KIND` for a query's first rows
    #[arg(value_name = "FILE_OR_URL", required = true)]
    inputs: Vec<String>,
    /// Read it as this kind of page, and not as the one that it fits
    #[arg(long, value_name = "KIND")]
    page: Option<String>,
    /// The URL that a file came from, against which its links resolve
    #[arg(long)]
    url: Option<String>,
    /// A value that a listing would have carried to this page
    #[arg(long, value_name = "NAME=VALUE", value_parser = carried)]
    carry: Vec<(String, String)>,
    /// What a link would have given as ${value} to the request's body
    #[arg(long, value_name = "TEXT")]
    value: Option<String>,
    /// Show every row and link, and not only the first few
    #[arg(long)]
    all: bool,
}

fn carried(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("write it as NAME=VALUE")
}

pub async fn run(console: &Console, arguments: Try) -> Result<Exit> {
    let source = bench::read_source(&arguments.source)?;
    let key = source.mask_key.as_ref().map(|key| key.reveal()).transpose().unwrap_or_else(|problem| {
        tracing::warn!("{problem}; hashed columns are shown redacted");
        None
    });
    let bench = &Bench::new(source, key.as_ref())?;
    let inputs = arguments.inputs.iter().map(|text| Input::parse(text)).collect::<Result<Vec<_>, _>>()?;
    if arguments.url.is_some() && inputs.iter().all(|input| matches!(input, Input::Web(_))) {
        return Err(Usage("--url says where a file came from, and no file is given".to_owned()).into());
    }
    let mut trial = Trial {
        console,
        bench,
        named: arguments.page.as_deref().map(|name| bench.kind_named(name)).transpose()?,
        url: arguments.url.as_deref().map(url_of_file).transpose()?,
        inherited: Inherited { carry: arguments.carry.iter().cloned().collect(), parent: None },
        vault: Vault::open(&bench.source).unwrap_or_default(),
        single: None,
        has_shown: false,
        arguments: &arguments,
    };
    let mut exit = Exit::Success;
    for (typed, input) in arguments.inputs.iter().zip(inputs) {
        match trial.one(typed, input).await {
            Err(error) if error.is::<Usage>() => exit = Exit::report(&error),
            tried => tried?,
        }
    }
    Ok(exit)
}

fn url_of_file(text: &str) -> Result<Url, Usage> {
    let of_file = Url::parse(text).ok().filter(|url| url.scheme() == "file");
    of_file.map_or_else(|| sample::web_url(text), Ok).map_err(|Usage(why)| Usage(format!("--url: {why}")))
}

struct Trial<'a> {
    console: &'a Console,
    arguments: &'a Try,
    bench: &'a Bench,
    named: Option<&'a Page>,
    url: Option<Url>,
    inherited: Inherited,
    /// Empty where the secrets are not set. A saved page may echo them as a fetched one does.
    vault: Vault,
    /// Made for the first URL, since only a request needs the secrets.
    single: Option<Single>,
    has_shown: bool,
}

impl<'a> Trial<'a> {
    async fn one(&mut self, typed: &str, input: Input) -> Result<()> {
        let (name, (sample, known)) = match input {
            Input::File(_) if typed.starts_with(QUERY) => (typed.to_owned(), self.query(&typed[QUERY.len()..]).await?),
            Input::File(path) => (typed.to_owned(), self.open(&path)?),
            Input::Web(url) => {
                let safe = self.without_secrets(&url)?;
                (if safe == url { typed.to_owned() } else { shown(&safe).into_owned() }, self.fetch(safe).await?)
            }
        };
        let choice = known.map_or_else(|| kind::evident(self.bench, &sample, &self.inherited), Ok);
        let choice = choice.map_err(|why| Usage(format!("{name}: {why}; name one with --page")))?;
        let reading = self.bench.read(&sample, choice.page, &self.inherited);
        if !self.console.json {
            return self.show(&name, &sample, choice, &reading);
        }
        if let Some(why) = choice.why {
            tracing::info!("{name} is read as page {}: {why}", choice.page.name);
        }
        let mut out = BufWriter::new(std::io::stdout().lock());
        let shown = Shown::new(&self.bench.source, &reading, Purpose::Try { input: &name });
        serde_json::to_writer(&mut out, &shown).map_err(std::io::Error::from)?;
        writeln!(out)?;
        Ok(out.flush()?)
    }

    fn without_secrets(&self, url: &Url) -> Result<Url, Usage> {
        let safe = self.vault.scrubber().url(url, self.bench.source.fetch.key_param());
        safe.ok_or_else(|| Usage("a URL holds a secret of the source; write its placeholder there".to_owned()))
    }

    fn known_kind(&self, url: Option<&Url>) -> Option<Choice<'a>> {
        self.named.map(|page| Choice { page, why: None }).or_else(|| kind::declared(&self.bench.source, url))
    }

    fn open(&self, path: &Path) -> Result<(Sample, Option<Choice<'a>>)> {
        let url = self.url.as_ref().map(|url| self.without_secrets(url)).transpose()?;
        let mut sample = Sample::of_file(&self.bench.source, path, url.clone())?;
        sample.fetch.notes.echoes = self.vault.scrubber().echoes_in(&sample.payload)?;
        Ok((sample, self.known_kind(url.as_ref())))
    }

    async fn fetch(&mut self, url: Url) -> Result<(Sample, Option<Choice<'a>>)> {
        let known = self.known_kind(Some(&url));
        let request = match known {
            None => Request::get(url),
            Some(Choice { page, .. }) => {
                let span = self.bench.source.sample_span();
                let given =
                    Given { value: self.arguments.value.as_deref(), carry: &self.inherited.carry, span: span.as_ref() };
                page.first_request(url, given).ok_or_else(|| {
                    Usage(format!("the body of pages.{} needs a link's values; give --value or --carry", page.name))
                })?
            }
        };
        let single = match &mut self.single {
            Some(single) => single,
            none => none.insert(Single::new(self.bench.source.clone()).map_err(sample::usage_if_secret)?),
        };
        Ok((Sample::of_request(single, request, known.map(|choice| choice.page)).await?, known))
    }

    async fn query(&self, name: &str) -> Result<(Sample, Option<Choice<'a>>)> {
        let (source, page) = (&self.bench.source, self.bench.kind_named(name)?);
        let kind = source.pages.iter().position(|other| other.name == page.name).unwrap_or_default();
        let single = Single::new(source.clone()).map_err(sample::usage_if_secret)?;
        let first = single.query(kind, QUERY_ROWS).await?;
        let (fetch, payload) = first.ok_or_else(|| Usage(format!("pages.{} has no `query`", page.name)))?;
        Ok((Sample { fetch, payload }, Some(Choice { page, why: None })))
    }

    fn show(&mut self, name: &str, sample: &Sample, choice: Choice, reading: &Reading) -> Result<()> {
        let (console, source) = (self.console, &*self.bench.source);
        if std::mem::replace(&mut self.has_shown, true) {
            console.line("")?;
        }
        let reason = reading.reason().map(|reason| format!(": {reason}")).unwrap_or_default();
        console.line(&format!("{name}: {}{reason}", reading.verdict_name()))?;
        if let Some(why) = choice.why {
            console.line(&format!("read as page {}: {why}; --page names another", choice.page.name))?;
        }
        if !sample.fetch.redirects.is_empty() {
            console.line(&format!("redirected to {}", shown(sample.fetch.final_url())))?;
        }
        if sample.payload.size() == 0 && reading.reason().is_none() {
            console.line("the body is empty")?;
        }
        let view = text::View { console, source, shows_all: self.arguments.all, screen: grid::screen_width() };
        match reading {
            Reading::Ok(content) => view.content(content)?,
            Reading::NotOk { verdict: Verdict::Unexpected, .. } => {}
            // A wall or an error is not the page that the selectors were written for.
            Reading::NotOk { .. } => return Ok(()),
        }
        if matches!(reading, Reading::Ok(content) if content.is_declared_empty) {
            return Ok(());
        }
        view.misses(&self.bench.misses(sample, choice.page, &self.inherited)?)
    }
}
