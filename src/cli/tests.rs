//! The manual and the command line agree.

#[path = "../../tests/e2e/manual/pages.rs"]
mod pages;

use clap::{CommandFactory, Parser};

use self::pages::Block;
use super::Cli;

/// What a line of a block would have a shell run.
fn script<'a>(block: &Block, line: &'a str) -> Option<&'a str> {
    match block.language.as_str() {
        "sh" => Some(line),
        "console" => line.strip_prefix("$ "),
        "crontab" => line.splitn(6, ' ').nth(5),
        "ini" => line.strip_prefix("ExecStart="),
        _ => None,
    }
}

/// The words of each `creel` command in a line of shell, without its redirections.
fn calls(script: &str) -> Vec<Vec<String>> {
    let words = shlex::split(script).unwrap_or_else(|| panic!("write this command on one line: {script}"));
    let commands = words.split(|word| matches!(word.as_str(), "|" | "&&" | "||" | ";"));
    let is_variable = |word: &&String| word.contains('=');
    let is_argument = |word: &&String| !word.starts_with(['>', '<']) && !word.starts_with("2>");
    commands
        .map(|words| Vec::from_iter(words.iter().skip_while(is_variable).take_while(is_argument).cloned()))
        .filter(|words| words.first().is_some_and(|program| program == "creel" || program.ends_with("/creel")))
        .collect()
}

/// Each command that can be run, as the words that name it, with its flags.
fn commands(command: &clap::Command, path: &[String]) -> Vec<(Vec<String>, Vec<String>)> {
    if !command.has_subcommands() {
        return vec![(path.to_vec(), flags(command))];
    }
    let path_to = |inner: &clap::Command| Vec::from_iter(path.iter().cloned().chain([inner.get_name().to_owned()]));
    command.get_subcommands().flat_map(|inner| commands(inner, &path_to(inner))).collect()
}

fn flags(command: &clap::Command) -> Vec<String> {
    command.get_arguments().filter_map(|argument| argument.get_long()).map(|long| format!("--{long}")).collect()
}

#[test]
fn every_command_in_the_manuals_examples_parses() {
    let mut tried = 0;
    for block in pages::blocks() {
        for words in block.text.lines().filter_map(|line| script(&block, line)).flat_map(calls) {
            if let Err(error) = Cli::try_parse_from(&words) {
                assert!(!error.use_stderr(), "{}: {}\n{error}", block.place, words.join(" "));
            }
            tried += 1;
        }
    }
    assert!(tried > 30, "only {tried} commands were found");
}

#[test]
fn every_command_has_a_row_in_the_reference_with_all_its_flags() {
    let (cli, rows) = (Cli::command(), pages::table_rows());
    for (path, flags) in commands(&cli, &[]) {
        let typed = [vec!["creel".to_owned()], path.clone()].concat();
        let own = Vec::from_iter(rows.iter().filter(|row| row.starts_with(&path) || row.starts_with(&typed)));
        assert!(!own.is_empty(), "no row begins with `{}`", path.join(" "));
        for flag in flags {
            assert!(own.iter().any(|row| row.contains(&flag)), "no row of `{}` has {flag}", path.join(" "));
        }
    }
    for flag in flags(&cli) {
        assert!(rows.iter().any(|row| row.contains(&flag)), "no row has {flag}");
    }
}
