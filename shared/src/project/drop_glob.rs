//! Matches a pattern one name at a time, so that a search opens only the folders that can hold a match.
//!
//! A wildcard never matches a hidden or unfinished file, unless the pattern spells out that mark itself.

use std::collections::BTreeSet;

use globset::{GlobBuilder, GlobMatcher};

/// In lower case. Hadoop and Spark write the two that begin with `_`.
const HIDDEN_STARTS: [&str; 7] = [".", "~$", "_temporary", "_success", "thumbs.db", "desktop.ini", "__macosx"];
const UNFINISHED_ENDS: [&str; 10] =
    [".part", ".partial", ".filepart", ".tmp", ".temp", ".crdownload", ".download", ".swp", "._copying_", "~"];

#[derive(Clone)]
pub struct Glob(Vec<Step>);

#[derive(Clone)]
enum Step {
    Exactly(String),
    Wild { lower_case: String, matcher: GlobMatcher },
    AnyFolders,
}

/// The steps of a pattern that the names in some folder may match.
#[derive(Clone)]
pub struct Depth(BTreeSet<usize>);

pub(super) fn is_wild(name: &str) -> bool {
    name.contains(['*', '?', '[', '{'])
}

impl Glob {
    pub(super) fn new(names: &[&str]) -> Result<Self, String> {
        let any_file = (names.last() == Some(&"**")).then_some(&"*");
        let step = |name: &&str| match *name {
            "**" => Ok(Step::AnyFolders),
            ".." => Err("`..` cannot follow a wildcard".to_owned()),
            name if name.contains("**") => Err("`**` stands alone, as in drop/**/*.csv".to_owned()),
            name if !is_wild(name) => Ok(Step::Exactly(name.to_owned())),
            name => {
                let lower_case = name.to_lowercase();
                let glob = GlobBuilder::new(&lower_case).build().map_err(|why| why.kind().to_string())?;
                Ok(Step::Wild { matcher: glob.compile_matcher(), lower_case })
            }
        };
        names.iter().chain(any_file).map(step).collect::<Result<_, _>>().map(Self)
    }

    /// The one file that it names, if it has no wildcard.
    pub fn only_name(&self) -> Option<&str> {
        if let [Step::Exactly(name)] = self.0.as_slice() { Some(name) } else { None }
    }

    pub fn top(&self) -> Depth {
        self.depth([0])
    }

    pub fn takes_file(&self, depth: &Depth, name: &str) -> bool {
        depth.0.contains(&(self.0.len() - 1)) && self.0.last().is_some_and(|step| step.matches(name))
    }

    /// Nothing, if no match can be in that folder. `**` follows no link, since links can go round.
    pub fn enter(&self, depth: &Depth, name: &str, is_link: bool) -> Option<Depth> {
        let onward = depth.0.iter().filter(|&&at| self.0[at].matches(name)).filter_map(|&at| match self.0[at] {
            Step::AnyFolders => (!is_link).then_some(at),
            _ => (at + 1 < self.0.len()).then_some(at + 1),
        });
        Some(self.depth(onward)).filter(|depth| !depth.0.is_empty())
    }

    /// `**` may stand for no folder at all.
    fn depth(&self, steps: impl IntoIterator<Item = usize>) -> Depth {
        let skipped = |&at: &usize| matches!(self.0[at], Step::AnyFolders).then_some(at + 1);
        Depth(steps.into_iter().flat_map(|at| std::iter::successors(Some(at), skipped)).collect())
    }
}

impl Step {
    fn matches(&self, name: &str) -> bool {
        let lower = name.to_lowercase();
        match self {
            Self::Exactly(exact) => exact == name,
            Self::AnyFolders => is_in_sight(&lower, ""),
            Self::Wild { lower_case, matcher } => {
                // globset's `?` is one byte.
                let narrow = || lower.replace(|c: char| !c.is_ascii() && !lower_case.contains(c), "\x7f");
                is_in_sight(&lower, lower_case) && (lower == *lower_case || matcher.is_match(narrow()))
            }
        }
    }
}

fn is_in_sight(name: &str, pattern: &str) -> bool {
    HIDDEN_STARTS.iter().all(|mark| !name.starts_with(mark) || pattern.starts_with(mark))
        && UNFINISHED_ENDS.iter().all(|mark| !name.ends_with(mark) || pattern.ends_with(mark))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, path: &str) -> bool {
        let glob = Glob::new(&pattern.split('/').collect::<Vec<_>>()).unwrap();
        let mut names: Vec<_> = path.split('/').collect();
        let file = names.pop().unwrap();
        let depth = names.iter().try_fold(glob.top(), |depth, name| glob.enter(&depth, name, false));
        depth.is_some_and(|depth| glob.takes_file(&depth, file))
    }

    #[test]
    fn wildcards_match_what_is_meant_and_nothing_hidden_or_unfinished() {
        for (pattern, taken, left) in [
            ("*.csv", "a.csv A.CSV", "a/b.csv .a.csv ~$a.csv a.csv.gz"),
            ("*", "a", "a.csv.part a.TMP a.csv~ _SUCCESS"),
            ("*.tmp", "a.tmp", ".a.tmp"),
            ("**/*.csv", "a.csv a/b/c.csv", ".git/a.csv a/_temporary/b.csv"),
            ("**", "a a/b", "a/.b"),
            ("*/in/?.csv", "x/in/a.csv x/in/日.csv", "in/a.csv x/in/ab.csv x/y/in/a.csv"),
            ("a[1].{csv,tsv}", "a1.tsv", "a2.csv"),
            ("a[final].csv", "a[final].csv", "a.csv"),
        ] {
            taken.split(' ').for_each(|path| assert!(matches(pattern, path), "{pattern} must match {path}"));
            left.split(' ').for_each(|path| assert!(!matches(pattern, path), "{pattern} must not match {path}"));
        }
    }
}
