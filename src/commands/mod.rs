//! One module for each command.

pub mod ack;
pub mod check;
mod completions;
mod db;
mod demo;
pub mod init;
mod load;
pub mod raw;
pub mod refresh;
pub mod rejects;
pub mod reparse;
pub mod report;
pub mod run;
mod schedule;
mod schema;
mod sql;
mod status;
pub mod test;
pub mod try_page;
mod validate;

use anyhow::Result;
use creel_shared::archive::Command as Fetching;

use crate::cli::{Cli, Command, DbCommand};
use crate::console::Console;
use crate::exit::{Exit, Usage};
use crate::stop::Stop;
use crate::{cluster, project};

pub async fn dispatch(Cli { options, command }: Cli) -> Result<Exit> {
    if command.needs_a_cluster() {
        cluster::require()?;
    }
    if let Some(dir) = &options.dir {
        let made = if matches!(command, Command::Init(_)) { std::fs::create_dir_all(dir) } else { Ok(()) };
        made.and_then(|()| std::env::set_current_dir(dir))
            .map_err(|error| Usage(format!("cannot work in {}: {error}", dir.display())))?;
    }
    let console = &Console::new(options.json, options.dir.as_deref());
    let stop = &Stop::on_signals()?;
    match command {
        // A fetch has an archive to close, so it watches for a signal itself. All else is simply dropped.
        Command::Run { sources, range, cluster: true } => run::on_cluster(console, stop, &sources, &range).await,
        Command::Run { sources, range, .. } => run::run(console, stop, &sources, Fetching::Run, &range).await,
        Command::Fetch { source, range } => run::run(console, stop, &[source], Fetching::Fetch, &range).await,
        Command::Schedule { jobs } => schedule::run(console, stop, jobs).await,
        Command::Worker { slots, name } => cluster::work(stop, slots, name).await,
        Command::Demo { folder } => stop.or(demo::run(&options, &folder)).await,
        Command::Init(arguments) => stop.at_once(init::run(console, arguments)).await,
        Command::Validate if init::awaits_a_source() && !project::has_definitions() => init::validate(console),
        Command::Validate => validate::run(console),
        Command::Try(arguments) => stop.at_once(try_page::run(console, arguments)).await,
        Command::Test(arguments) => stop.at_once(test::run(console, arguments)).await,
        Command::Load { source, accept, note } => stop.or(load::run(console, stop, &source, accept, note)).await,
        Command::Reparse(arguments) => reparse::run(console, stop, arguments).await,
        Command::Refresh(arguments) => stop.or(refresh::run(console, arguments)).await,
        Command::Status { sources } => stop.or(status::run(console, &sources)).await,
        Command::Ack(arguments) => stop.or(ack::run(console, arguments)).await,
        Command::Report(arguments) => stop.or(report::run(console, arguments)).await,
        Command::Check(arguments) => stop.or(check::run(console, arguments)).await,
        Command::Raw(command) => stop.or(raw::run(console, command)).await,
        Command::Rejects(command) => stop.or(rejects::run(console, command)).await,
        Command::Sql { query } => stop.or(sql::run(console, query)).await,
        Command::Db(DbCommand::Url) => stop.or(db::url(console)).await,
        Command::Db(DbCommand::Stop) => stop.or(db::stop(console)).await,
        Command::Schema => schema::run(console),
        Command::Completions { shell } => completions::run(shell),
    }
}
