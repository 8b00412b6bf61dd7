//! Finds Postgres's programs. A folder counts only once the server's user has really run `postgres` from it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::account::Account;
use super::error::{ClusterError, Doing, tail};
use super::{download, variable};

pub(super) const OLDEST_MAJOR: u32 = 14;
const SEARCH_VARIABLE: &str = "CREEL_POSTGRES_BIN";
const NEEDED: [&str; 3] = ["postgres", "initdb", "pg_ctl"];

/// Where packages put a folder for each version, and how those folders' names begin.
const VERSIONED: [(&str, &str); 6] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/opt/homebrew/opt", "postgresql"),
    ("/usr/local/opt", "postgresql"),
    ("/home/linuxbrew/.linuxbrew/opt", "postgresql"),
    ("/Applications/Postgres.app/Contents/Versions", ""),
];
const PREFIXES: [&str; 4] = ["/usr", "/usr/local", "/usr/local/pgsql", "/opt/conda"];
const PREFIXES_IN_HOME: [&str; 4] = ["miniforge3", "miniconda3", "anaconda3", "micromamba"];

#[derive(Debug)]
pub(super) struct Programs {
    folder: PathBuf,
    pub major: u32,
}

impl Programs {
    /// The programs for a new cluster or, given its folder, for an existing one, which only its own version can open.
    pub fn find(account: &Account, data: Option<&Path>) -> Result<Self, ClusterError> {
        let needed = data.map(cluster_major).transpose()?;
        let fits = |major: u32| needed.map_or(major >= OLDEST_MAJOR, |needed| needed == major);
        let mut tried = HashSet::new();
        let folders = candidates().into_iter().chain(download::cached());
        let mut installed = folders.filter_map(|folder| real_folder(&folder)).filter_map(|folder| {
            let checked = tried.insert(folder.clone()).then(|| Self::check(account, folder))?;
            checked.inspect_err(|why| tracing::debug!("{why}")).ok()
        });
        if let Some(programs) = installed.find(|programs| fits(programs.major)) {
            return Ok(programs);
        }
        let downloaded = || download::install().and_then(|folder| Self::check(account, folder));
        match data.zip(needed) {
            None => downloaded().map_err(|cause| ClusterError::NotInstalled { cause }),
            Some((data, major)) => {
                let again = fits(download::MAJOR).then(downloaded);
                let again = again.and_then(|again| again.inspect_err(|why| tracing::warn!("{why}")).ok());
                again.ok_or_else(|| ClusterError::OtherVersion { data: data.to_owned(), major })
            }
        }
    }

    fn check(account: &Account, folder: PathBuf) -> Result<Self, String> {
        let postgres = folder.join("postgres");
        let unusable = |why: String| format!("{} cannot run {}: {}", account.name(), postgres.display(), why.trim());
        let output = account.command(&postgres, Path::new("/")).arg("--version").output();
        let output = output.map_err(|error| unusable(error.to_string()))?;
        let major = major_in(&String::from_utf8_lossy(&output.stdout)).ok_or_else(|| unusable(tail(&output.stderr)))?;
        Ok(Self { folder, major })
    }

    pub fn path(&self, program: &str) -> PathBuf {
        self.folder.join(program)
    }
}

fn cluster_major(data: &Path) -> Result<u32, ClusterError> {
    let file = data.join("PG_VERSION");
    std::fs::read_to_string(&file).doing("read", &file)?.trim().parse().doing("read", &file)
}

/// Reads the 16 from "postgres (PostgreSQL) 16.4 (Debian 16.4-1)".
fn major_in(version: &str) -> Option<u32> {
    version.split_once(") ")?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The folder that holds all the programs. Often only one of them is linked into a folder on the PATH.
fn real_folder(folder: &Path) -> Option<PathBuf> {
    let homes = NEEDED.iter().filter_map(|name| Some(folder.join(name).canonicalize().ok()?.parent()?.to_owned()));
    homes.chain(folder.canonicalize().ok()).find(|home| NEEDED.iter().all(|name| home.join(name).is_file()))
}

/// In order of preference.
fn candidates() -> Vec<PathBuf> {
    let listed = |name| variable(name).map(|list| std::env::split_paths(&list).collect::<Vec<_>>());
    listed(SEARCH_VARIABLE).unwrap_or_else(|| {
        let prefixes = (VERSIONED.iter().flat_map(|(parent, start)| newest_first(Path::new(parent), start)))
            .chain(PREFIXES.map(PathBuf::from))
            .chain(variable("CONDA_PREFIX").map(PathBuf::from))
            .chain(std::env::home_dir().into_iter().flat_map(|home| PREFIXES_IN_HOME.map(|name| home.join(name))));
        listed("PATH").into_iter().flatten().chain(prefixes.map(|prefix| prefix.join("bin"))).collect()
    })
}

fn newest_first(parent: &Path, start: &str) -> Vec<PathBuf> {
    let names = parent.read_dir().into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let mut names: Vec<String> = names.filter(|name| name.starts_with(start)).collect();
    let major = |name: &str| name.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse::<u32>().ok());
    names.sort_by_key(|name| std::cmp::Reverse(major(name)));
    names.iter().map(|name| parent.join(name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_major_version_is_read_from_any_packagers_wording() {
        assert_eq!(major_in("postgres (PostgreSQL) 16.4 (Debian 16.4-1.pgdg120+2)\n"), Some(16));
        assert_eq!(major_in("postgres (PostgreSQL) 18beta1\n"), Some(18));
        assert_eq!(major_in("postgres (PostgreSQL) 9.6.24\n"), Some(9));
        assert_eq!(major_in(""), None);
    }

    #[test]
    fn versions_are_ordered_as_numbers() {
        let parent = tempfile::tempdir().unwrap();
        for name in ["pgsql-9.6", "pgsql-17", "pgsql-14", "share"] {
            std::fs::create_dir(parent.path().join(name)).unwrap();
        }
        let expected = ["pgsql-17", "pgsql-14", "pgsql-9.6"].map(|name| parent.path().join(name));
        assert_eq!(newest_first(parent.path(), "pgsql-"), expected);
    }

    #[test]
    fn one_linked_program_leads_to_the_rest_and_a_partial_set_does_not_count() {
        let [real, linked] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        for name in NEEDED {
            std::fs::write(real.path().join(name), "").unwrap();
        }
        std::os::unix::fs::symlink(real.path().join("pg_ctl"), linked.path().join("pg_ctl")).unwrap();
        assert_eq!(real_folder(linked.path()), real.path().canonicalize().ok());
        std::fs::remove_file(real.path().join("initdb")).unwrap();
        assert_eq!(real_folder(linked.path()), None);
    }
}
