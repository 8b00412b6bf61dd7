//! The private Postgres cluster of a project that names no database.
//!
//! It is made on first use, reachable only by its owner, and stays up until it is stopped. Every change to it
//! happens under one file lock, so any number of creel commands may ask for it at once.

mod account;
mod download;
mod error;
mod home;
mod initdb;
mod programs;
mod server;
mod socket;

use std::fs::File;
use std::path::{Path, PathBuf};

use creel_shared::project::DatabaseUrl;

pub use error::ClusterError;

use account::Account;
use error::Doing;
use home::{Found, Home};
use programs::Programs;
use server::Server;

/// The name of both the role and the database.
const NAME: &str = "creel";

#[derive(Debug, Clone)]
pub struct Cluster {
    state_dir: PathBuf,
}

impl Cluster {
    /// The cluster of the project whose `.creel` folder is, or will be, `state_dir`.
    pub fn at(state_dir: &Path) -> Self {
        Self { state_dir: state_dir.to_owned() }
    }

    /// Whether it was ever made. A link that leads nowhere counts, so that [`Cluster::start`] explains it.
    pub fn exists(&self) -> bool {
        self.state_dir.join(home::ENTRY).symlink_metadata().is_ok()
    }

    /// Gives the address of the running server, after making and starting it if need be.
    pub async fn start(&self) -> Result<DatabaseUrl, ClusterError> {
        self.off_the_async_threads(start).await
    }

    /// Stops the server. Gives false if it was not running.
    pub async fn stop(&self) -> Result<bool, ClusterError> {
        self.off_the_async_threads(stop).await
    }

    /// Stops the server and deletes its data.
    pub async fn remove(&self) -> Result<(), ClusterError> {
        self.off_the_async_threads(remove).await
    }

    async fn off_the_async_threads<T: Send + 'static>(
        &self,
        work: fn(&Path) -> Result<T, ClusterError>,
    ) -> Result<T, ClusterError> {
        let state_dir = self.state_dir.clone();
        tokio::task::spawn_blocking(move || work(&state_dir)).await?
    }
}

fn start(state_dir: &Path) -> Result<DatabaseUrl, ClusterError> {
    let home = Home::make(state_dir)?;
    let (data, programs) = match home.find()? {
        Found::Cluster(data) => (data, None),
        Found::Nothing => {
            let account = Account::for_new_cluster()?;
            let programs = Programs::find(&account, None)?;
            (home.create(&account, |folder| initdb::run(&programs, &account, folder))?, Some(programs))
        }
        Found::Dangling { target } => return Err(ClusterError::Dangling { link: home.entry(), target }),
        Found::Borrowed { owner } => return Err(ClusterError::Borrowed { link: home.entry(), owner }),
    };
    home.claim(&data)?;
    let server = Server::of(data)?;
    if !server.settle()? {
        server.launch(programs)?;
    }
    server.url()
}

fn stop(state_dir: &Path) -> Result<bool, ClusterError> {
    let Some(home) = Home::open(state_dir)? else { return Ok(false) };
    match home.find()? {
        Found::Cluster(data) => Server::of(data)?.stop(),
        Found::Nothing | Found::Dangling { .. } | Found::Borrowed { .. } => Ok(false),
    }
}

fn remove(state_dir: &Path) -> Result<(), ClusterError> {
    let Some(home) = Home::open(state_dir)? else { return Ok(()) };
    if let Found::Cluster(data) = home.find()? {
        Server::of(data.clone())?.stop()?;
        home.delete(&data)?;
    }
    home.unlink()
}

/// Waits for the lock on a folder, which lasts until the file is dropped. Child programs do not inherit it.
fn lock(folder: &Path) -> Result<File, ClusterError> {
    // The folder itself is locked, so that there is no lock file to create, lose or be refused.
    let file = File::open(folder).doing("open", folder)?;
    file.lock().doing("lock", folder)?;
    Ok(file)
}

/// An environment variable, unless it is empty.
fn variable(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn stopping_a_cluster_that_was_never_made_creates_nothing() {
        let project = tempfile::tempdir().unwrap();
        let cluster = Cluster::at(&project.path().join(".creel"));
        assert!(!cluster.stop().await.unwrap());
        cluster.remove().await.unwrap();
        assert_eq!(project.path().read_dir().unwrap().count(), 0);
    }

    #[tokio::test]
    async fn a_dangling_link_is_explained_and_can_be_removed() {
        let state = tempfile::tempdir().unwrap();
        let link = state.path().join("postgres");
        std::os::unix::fs::symlink(state.path().join("lost"), &link).unwrap();
        let cluster = Cluster::at(state.path());
        assert!(matches!(cluster.start().await, Err(ClusterError::Dangling { .. })));
        assert!(!cluster.stop().await.unwrap());
        cluster.remove().await.unwrap();
        assert!(!link.is_symlink());
    }
}
