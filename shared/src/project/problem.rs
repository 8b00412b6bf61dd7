//! A mistake in a project file, and where it stands.

use std::fmt;

use indexmap::IndexMap;

const SOURCES_SHOWN: usize = 3;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// Relative to the project, or the name of an environment variable.
    pub file: String,
    pub line: Option<usize>,
    /// The dotted key, or nothing for the file as a whole.
    pub key: String,
    /// If the file is a template, the sources that it was read for.
    pub read_for: Vec<String>,
}

impl Place {
    pub fn at(file: &str, line: Option<usize>) -> Self {
        Self { file: file.to_owned(), line, key: String::new(), read_for: Vec::new() }
    }

    pub(super) fn when_reading(self, source: &str) -> Self {
        if self.file == source { self } else { Self { read_for: vec![source.to_owned()], ..self } }
    }

    pub fn problem(&self, message: impl fmt::Display) -> Problem {
        Problem { place: self.clone(), message: message.to_string() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Problem {
    pub place: Place,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Place { file, line, key, read_for } = &self.place;
        write!(f, "{file}")?;
        if let Some(line) = line {
            write!(f, ":{line}")?;
        }
        if !key.is_empty() {
            write!(f, ": {key}")?;
        }
        write!(f, ": {}", self.message)?;
        match read_for.split_at_checked(SOURCES_SHOWN) {
            _ if read_for.is_empty() => Ok(()),
            Some((shown, more @ [_, ..])) => write!(f, " (for {} and {} more)", shown.join(", "), more.len()),
            _ => write!(f, " (for {})", read_for.join(", ")),
        }
    }
}

#[derive(Debug, Default, thiserror::Error)]
#[error("{}", .0.iter().map(Problem::to_string).collect::<Vec<_>>().join("\n"))]
pub struct Problems(pub Vec<Problem>);

impl Problems {
    pub fn of_file(file: &str, message: impl fmt::Display) -> Self {
        Self(vec![Place::at(file, None).problem(message)])
    }

    /// Says a template's mistake once, however many sources meet it.
    pub fn once_each(self) -> Self {
        let mut sources_of: IndexMap<Problem, Vec<String>> = IndexMap::new();
        for mut problem in self.0 {
            let sources = std::mem::take(&mut problem.place.read_for);
            sources_of.entry(problem).or_default().extend(sources);
        }
        let joined = sources_of.into_iter().map(|(mut problem, mut sources)| {
            sources.dedup();
            problem.place.read_for = sources;
            problem
        });
        Self(joined.collect())
    }

    /// The value, unless there are problems.
    pub fn or<T>(mut self, value: T) -> Result<T, Self> {
        self.0.sort();
        if self.0.is_empty() { Ok(value) } else { Err(self) }
    }
}
