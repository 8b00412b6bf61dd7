//! The object store under the archive. It can create objects, and has no way to change or delete one.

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
pub(super) struct Store {
    folder: PathBuf,
    grouped: LocalFileSystem,
    synced: LocalFileSystem,
}

impl Store {
    pub fn open(folder: &FilePath) -> Result<Self, ArchiveError> {
        let unusable = |cause| ArchiveError::Folder { folder: folder.to_owned(), cause };
        std::fs::create_dir_all(folder).map_err(|error| unusable(error.to_string()))?;
        let open = |fsync| {
            let store = LocalFileSystem::new_with_prefix(folder).map_err(|error| unusable(root_cause(&error)));
            store.map(|store| store.with_fsync(fsync))
        };
        Ok(Self { folder: folder.to_owned(), grouped: open(!SYNCS_AS_A_GROUP)?, synced: open(true)? })
    }

    /// Creates an object that is durable once a later [`Store::create_durably`] returns.
    pub async fn create(&self, key: &str, bytes: Vec<u8>) -> Result<(), ArchiveError> {
        put(&self.grouped, key, bytes).await
    }

    /// Makes every earlier object durable, then creates this one durably.
    pub async fn create_durably(&self, key: &str, bytes: Vec<u8>) -> Result<(), ArchiveError> {
        let folder = self.folder.clone();
        tokio::task::spawn_blocking(move || sync_group(&folder))
            .await?
            .map_err(|error| ArchiveError::Folder { folder: self.folder.clone(), cause: error.to_string() })?;
        put(&self.synced, key, bytes).await
    }

    pub async fn get(&self, key: &str) -> Result<Bytes, ArchiveError> {
        let path = path(key)?;
        let read = async { self.grouped.get(&path).await?.bytes().await };
        read.await.map_err(|error| failure("read", key, error))
    }

    /// The names of the folders directly under `prefix`, in order.
    pub async fn folders(&self, prefix: &str) -> Result<Vec<String>, ArchiveError> {
        Ok(names(self.list(prefix).await?.common_prefixes.iter()))
    }

    /// The names of the objects directly under `prefix`, in order.
    pub async fn objects(&self, prefix: &str) -> Result<Vec<String>, ArchiveError> {
        Ok(names(self.list(prefix).await?.objects.iter().map(|object| &object.location)))
    }

    async fn list(&self, prefix: &str) -> Result<ListResult, ArchiveError> {
        self.grouped.list_with_delimiter(Some(&path(prefix)?)).await.map_err(|error| failure("list", prefix, error))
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

async fn put(store: &LocalFileSystem, key: &str, bytes: Vec<u8>) -> Result<(), ArchiveError> {
    let created = store.put_opts(&path(key)?, bytes.into(), PutMode::Create.into()).await;
    created.map(drop).map_err(|error| failure("write", key, error))
}

fn path(key: &str) -> Result<Path, ArchiveError> {
    Path::parse(key).map_err(|error| failure("name", key, error.into()))
}

fn names<'a>(paths: impl Iterator<Item = &'a Path>) -> Vec<String> {
    let mut names: Vec<String> = paths.filter_map(Path::filename).map(str::to_owned).collect();
    names.sort();
    names
}

fn failure(action: &'static str, key: &str, error: object_store::Error) -> ArchiveError {
    let key = key.to_owned();
    match error {
        object_store::Error::NotFound { .. } => ArchiveError::Missing { key },
        object_store::Error::AlreadyExists { .. } => ArchiveError::Exists { key },
        error => ArchiveError::Store { action, key, cause: root_cause(&error) },
    }
}
