//! A store in a local folder. An object is durable once a later durable write returns.

use std::path::{Path as FilePath, PathBuf};

use bytes::Bytes;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ListResult, ObjectStore, ObjectStoreExt, PutMode};

use super::ArchiveError;
use crate::text::root_cause;

/// Linux can flush a whole file system in one call, which is about ten times as fast as an fsync for each body.
const SYNCS_AS_A_GROUP: bool = cfg!(target_os = "linux");

#[derive(Debug)]
pub(super) struct Folder {
    path: PathBuf,
    shown: String,
    grouped: LocalFileSystem,
    synced: LocalFileSystem,
}

impl Folder {
    pub fn open(path: &FilePath, shown: &str) -> Result<Self, ArchiveError> {
        let unusable = |cause| ArchiveError::Unusable { store: shown.to_owned(), cause };
        std::fs::create_dir_all(path).map_err(|error| unusable(error.to_string()))?;
        let open = |fsync| {
            let store = LocalFileSystem::new_with_prefix(path).map_err(|error| unusable(root_cause(&error)));
            store.map(|store| store.with_fsync(fsync))
        };
        let (grouped, synced) = (open(!SYNCS_AS_A_GROUP)?, open(true)?);
        Ok(Self { path: path.to_owned(), shown: shown.to_owned(), grouped, synced })
    }

    pub async fn create(&self, path: &Path, bytes: Vec<u8>) -> Result<(), ArchiveError> {
        put(&self.grouped, path, bytes).await
    }

    pub async fn create_durably(&self, path: &Path, bytes: Vec<u8>) -> Result<(), ArchiveError> {
        let folder = self.path.clone();
        tokio::task::spawn_blocking(move || sync_group(&folder))
            .await?
            .map_err(|error| ArchiveError::Unusable { store: self.shown.clone(), cause: error.to_string() })?;
        put(&self.synced, path, bytes).await
    }

    pub async fn get(&self, path: &Path) -> Result<Bytes, ArchiveError> {
        let read = async { self.grouped.get(path).await?.bytes().await };
        read.await.map_err(|error| failure("read", path, error))
    }

    pub async fn list(&self, path: &Path) -> Result<ListResult, ArchiveError> {
        self.grouped.list_with_delimiter(Some(path)).await.map_err(|error| failure("list", path, error))
    }
}

#[cfg(target_os = "linux")]
fn sync_group(folder: &FilePath) -> std::io::Result<()> {
    Ok(nix::unistd::syncfs(std::fs::File::open(folder)?)?)
}

#[cfg(not(target_os = "linux"))]
fn sync_group(_: &FilePath) -> std::io::Result<()> {
    Ok(())
}

async fn put(store: &LocalFileSystem, path: &Path, bytes: Vec<u8>) -> Result<(), ArchiveError> {
    let created = store.put_opts(path, bytes.into(), PutMode::Create.into()).await;
    created.map(drop).map_err(|error| failure("write", path, error))
}

fn failure(action: &'static str, path: &Path, error: object_store::Error) -> ArchiveError {
    let key = path.to_string();
    match error {
        object_store::Error::NotFound { .. } => ArchiveError::Missing { key },
        object_store::Error::AlreadyExists { .. } => ArchiveError::Exists { key },
        error => ArchiveError::Store { action, key, cause: root_cause(&error) },
    }
}
