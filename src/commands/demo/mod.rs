//! `creel demo`: the real commands, run as child processes against a shop on loopback.
//!
//! The demo uses only its own folder. It never touches a database or store that the environment names.

mod shop;

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use creel_derived::Layers;
use creel_loader::cluster::Cluster;
use creel_shared::project::Settings;

use self::shop::Shop;
use super::report;
use crate::cli::{LogFormat, Options};
use crate::console::{Console, shell_word};
use crate::exit::{Exit, Usage};

const SOURCE: &str = include_str!("../../../fixtures/demo/shop.toml");
const SOURCE_FILE: &str = "sources/shop.toml";
const CHECKS: &str = include_str!("../../../fixtures/demo/checks.toml");
const DERIVED: &str = include_str!("../../../fixtures/demo/stock.sql");
const DERIVED_FILE: &str = "derived/stock.sql";
/// Marks a folder as the demo's own, which it may start afresh.
const MARKER: &str = ".creel-demo";
const OVERRIDES: [&str; 2] = [Settings::DATABASE_VARIABLE, Settings::STORE_VARIABLE];
const BROKEN_SELECTOR: &str = r#"css = ".price""#;
const MENDED_SELECTOR: &str = r#"css = [".amount", ".price"]"#;
const HISTORY: &str =
    "select name, price, _valid_from, _valid_to from shop.products_history where sku = 'W-101' order by 3";
const TABLE: &str = "select sku, name, price, in_stock from shop.products order by sku";

pub async fn run(options: &Options, folder: &Path) -> Result<Exit> {
    let cluster = Cluster::at(&folder.join(Settings::STATE_DIR));
    claim(folder)?;
    cluster.remove().await?;
    let cleared =
        [std::fs::remove_dir_all(folder.join(Settings::STATE_DIR)), std::fs::remove_file(folder.join(DERIVED_FILE))];
    if let Some(error) = cleared.into_iter().filter_map(Result::err).find(|error| error.kind() != ErrorKind::NotFound) {
        return Err(error).context("cannot clear the last demo");
    }
    let demo = Demo { options, folder };
    let told = demo.tell().await;
    // Any later command starts it again, and someone who only looked is left with nothing running.
    cluster.stop().await?;
    told?;
    demo.invite()?;
    Ok(Exit::Success)
}

fn claim(folder: &Path) -> Result<()> {
    let is_in_use = std::fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some());
    if is_in_use && !folder.join(MARKER).exists() {
        let why = "has files that are not the demo's; name an empty or new folder: creel demo DIR";
        return Err(Usage(format!("{} {why}", folder.display())).into());
    }
    let made = std::fs::create_dir_all(folder.join("sources")).and_then(|()| {
        std::fs::write(folder.join(MARKER), "`creel demo` starts this folder's data afresh each time.\n")
    });
    made.map_err(|error| Usage(format!("cannot write in {}: {error}", folder.display())).into())
}

struct Demo<'a> {
    options: &'a Options,
    folder: &'a Path,
}

impl Demo<'_> {
    async fn tell(&self) -> Result<()> {
        let (shop, address) = Shop::serve().await?;
        let source = SOURCE.replace("SHOP", &address.to_string());
        std::fs::write(self.folder.join(SOURCE_FILE), &source)?;

        self.say(&format!(
            "1. A first load. {} says what to fetch and what to read.",
            self.folder.join(SOURCE_FILE).display()
        ))?;
        self.creel(&["run"], Exit::Success).await?;

        self.say("\n2. The next day, a price has changed, and one page answers with a captcha and status 200.")?;
        shop.site().set_price("W-101", "79.00");
        shop.site().walled = Some("R-201");
        self.creel(&["run"], Exit::Failure).await?;

        self.say("\n3. The site is redesigned, and two prices change. The price selector now finds nothing.")?;
        shop.site().set_price("W-101", "94.00");
        shop.site().set_price("N-501", "68.50");
        shop.site().walled = None;
        shop.site().is_redesigned = true;
        self.creel(&["run"], Exit::Held).await?;

        self.say(&format!("\n4. Mend the selector, keeping the old one for the old pages: {MENDED_SELECTOR}"))?;
        let mended = source.replace(BROKEN_SELECTOR, MENDED_SELECTOR);
        std::fs::write(self.folder.join(SOURCE_FILE), &mended)?;
        let requests_before = shop.site().requests;
        self.creel(&["reparse", "shop", "--dry-run"], Exit::Success).await?;
        self.creel(&["reparse", "shop"], Exit::Success).await?;
        let requests = shop.site().requests - requests_before;

        self.say(&format!(
            "\n5. The shop saw {requests} requests during the reparse. The history and the table are right."
        ))?;
        self.creel(&["sql", HISTORY], Exit::Success).await?;
        self.creel(&["sql", TABLE], Exit::Success).await?;

        self.say("\n6. Keep the redesigned page as a fixture, so that `creel test` notices a selector that breaks.")?;
        let page = format!("http://{address}/product/W-101");
        self.creel(&["test", "shop", "--add", &page, "--name", "product", "--bless"], Exit::Success).await?;

        self.say(&format!(
            "\n7. Add a derived table, {DERIVED_FILE}, and two checks. Then write the morning's report."
        ))?;
        std::fs::create_dir_all(self.folder.join(Layers::HOME))?;
        std::fs::write(self.folder.join(DERIVED_FILE), DERIVED)?;
        std::fs::write(self.folder.join(SOURCE_FILE), mended + CHECKS)?;
        for command in ["refresh", "check", "report"] {
            self.creel(&[command], Exit::Success).await?;
        }
        Ok(())
    }

    fn invite(&self) -> Result<()> {
        let folder = self.options.dir.as_deref().unwrap_or(Path::new("")).join(self.folder);
        let console = Console::new(false, Some(&folder));
        self.say("\nTo look further (from a checkout, `cargo run --release --` stands for `creel`):")?;
        for (arguments, what) in [
            (r#"sql "select id, status, rows_updated from creel.runs""#, "the ledger"),
            ("rejects list --all", "the rows that the redesign broke, now fixed"),
            ("raw ls shop", "every response, as it came"),
            ("try shop fixtures/shop/product.html", "what the source reads from one page"),
            ("db url", "an address for psql"),
            ("db stop", "stop the database when you are done"),
        ] {
            self.say(&format!("  {:<80}  # {what}", console.command(arguments)))?;
        }
        for variable in
            OVERRIDES.into_iter().filter(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
        {
            self.say(&format!("The demo did not use {variable}; unset it for these commands."))?;
        }
        self.say(&format!("\nOpen the report in a browser: {}", folder.join(report::DEFAULT_FILE).display()))
    }

    /// With `--json`, stdout is for the commands' results alone.
    fn say(&self, text: &str) -> Result<()> {
        if !self.options.json {
            writeln!(std::io::stdout(), "{text}")?;
        }
        Ok(())
    }

    async fn creel(&self, arguments: &[&str], expected: Exit) -> Result<()> {
        let typed = arguments.iter().map(|argument| shell_word(argument)).collect::<Vec<_>>().join(" ");
        self.say(&format!("\n$ creel {typed}"))?;
        let mut command = tokio::process::Command::new(std::env::current_exe()?);
        command.current_dir(self.folder).stdin(Stdio::null()).kill_on_drop(true);
        command.args(self.options.json.then_some("--json"));
        command.args((self.options.log_format == LogFormat::Json).then_some("--log-format=json"));
        command.args((self.options.verbose == 0).then_some("--quiet")).args(arguments);
        for variable in OVERRIDES {
            command.env_remove(variable);
        }
        let status = command.status().await.context("cannot start creel")?;
        let code = expected.code();
        ensure!(
            status.code() == Some(code.into()),
            "`creel {typed}` should have exited with {code}, and gave {status}"
        );
        if expected != Exit::Success {
            self.say(&format!("(exit {code})"))?;
        }
        Ok(())
    }
}
