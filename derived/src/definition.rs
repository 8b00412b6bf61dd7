//! One file of `derived/`, read with no database.
//!
//! Any SELECT must work, and sqlparser knows only part of Postgres. So a file is refused here only for what is
//! certain, and the rest is left for Postgres to judge.

pub(crate) mod clock;
mod every;
mod statement;
mod survey;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use creel_shared::project::{Place, Problem, Problems, check_derived_name};

use self::statement::Statement;
use self::survey::Survey;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Definition {
    pub name: String,
    /// Relative to the project.
    pub path: String,
    /// The file's text up to its one statement's last token. It has no semicolon, and its lines keep their numbers.
    pub query: String,
    pub every: Option<Duration>,
    /// Each NAME that it reads as `derived.NAME`. A view may hide more.
    pub reads: BTreeSet<String>,
    /// What may be wrong, though only Postgres can tell.
    pub doubts: Vec<Problem>,
}

/// Something wrong at a line of the file. Line 0 is sqlparser's way to say that it does not know.
struct Flaw {
    line: u64,
    message: String,
}

impl Flaw {
    fn at(line: u64, message: impl Into<String>) -> Self {
        Self { line, message: message.into() }
    }

    fn in_file(self, path: &str) -> Problem {
        Place::at(path, usize::try_from(self.line).ok().filter(|line| *line > 0)).problem(self.message)
    }
}

impl Definition {
    pub fn read(path: &str, bytes: &[u8]) -> Result<Self, Problems> {
        let name = Path::new(path).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        check_derived_name(&name).map_err(|why| Problems::of_file(path, format!("{why}; rename the file")))?;
        let refused = |flaw: Flaw| Problems(vec![flaw.in_file(path)]);
        let text = text_of(bytes).map_err(refused)?;
        let statement = Statement::only_one_of(&text).map_err(refused)?;
        let Survey { reads, mut flaws, doubts } = Survey::of(&statement);
        let every = every::of(&statement.tokens).unwrap_or_else(|flaw| {
            flaws.push(flaw);
            None
        });
        let in_file = |flaws: Vec<Flaw>| Vec::from_iter(flaws.into_iter().map(|flaw| flaw.in_file(path)));
        let (path, query) = (path.to_owned(), statement.text.to_owned());
        Problems(in_file(flaws)).once_each().or(Self { name, path, query, every, reads, doubts: in_file(doubts) })
    }
}

/// The same text however it was saved, since a line break inside a string is part of a value.
fn text_of(bytes: &[u8]) -> Result<String, Flaw> {
    let advice = "this file is not UTF-8 text; save it as UTF-8";
    let text = str::from_utf8(bytes).map_err(|error| {
        let breaks = bytes.iter().take(error.valid_up_to()).filter(|byte| **byte == b'\n').count();
        Flaw::at(breaks as u64 + 1, advice)
    })?;
    if text.contains('\0') {
        return Err(Flaw::at(0, advice));
    }
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}
