//! The object store under the archive. It can create objects, and has no way to change or delete one.

use std::path::PathBuf;

use bytes::Bytes;
use futures::future::join_all;
use object_store::ListResult;
use object_store::path::Path;

use super::ArchiveError;
use super::bucket::Bucket;
use super::folder::{self, Folder};
use crate::payload::Object;
use crate::text::root_cause;

/// A larger object is read from a file, since many are asked for at once.
pub(super) const LARGEST_HELD: u64 = 1 << 20;

#[derive(Debug)]
pub(super) enum Store {
    Folder(Folder),
    Bucket(Bucket),
}

/// What a store has under a name.
#[derive(Debug)]
pub(super) enum Found {
    Answer(Result<Object, ArchiveError>),
    /// A file that was not read ahead.
    Unread(PathBuf),
}

impl Found {
    /// It may wait for the disk.
    pub fn into_object(self, key: &str) -> Result<Object, ArchiveError> {
        match self {
            Self::Answer(answer) => answer,
            Self::Unread(file) => folder::open_object(&file, key),
        }
    }
}

impl Store {
    /// Fails if a write could be known to fail, or to be unsafe, before there is anything to write.
    pub async fn check_writable(&self) -> Result<(), ArchiveError> {
        match self {
            Self::Folder(_) => Ok(()),
            Self::Bucket(bucket) => bucket.check_writable().await,
        }
    }

    /// Creates an object that is durable once a later [`Store::sync`] returns.
    pub async fn create_body(&self, key: &str, object: &Object) -> Result<(), ArchiveError> {
        let path = &path(key)?;
        match (self, object) {
            (Self::Folder(folder), Object::Held(bytes)) => folder.create(path, bytes.clone()).await,
            (Self::Folder(folder), Object::File(file)) => folder.create_from(path, file).await,
            (Self::Bucket(bucket), Object::Held(bytes)) => bucket.create(path, bytes.clone()).await,
            (Self::Bucket(bucket), Object::File(file)) => bucket.create_from(path, file).await,
        }
    }

    /// As [`Store::create_body`] on this thread, where that takes no waiting. If it gives false, nothing was created.
    pub fn create_body_at_once(&self, key: &str, object: &Object) -> bool {
        match (self, object) {
            (Self::Folder(folder), Object::Held(bytes)) => folder.create_at_once(key, bytes),
            _ => false,
        }
    }

    /// Makes every earlier object durable, as a bucket's already are.
    pub async fn sync(&self) -> Result<(), ArchiveError> {
        match self {
            Self::Folder(folder) => folder.sync().await,
            Self::Bucket(_) => Ok(()),
        }
    }

    pub async fn create_durably(&self, key: &str, bytes: Vec<u8>) -> Result<(), ArchiveError> {
        match self {
            Self::Folder(folder) => folder.create_durably(&path(key)?, bytes.into()).await,
            Self::Bucket(bucket) => bucket.create(&path(key)?, bytes.into()).await,
        }
    }

    pub async fn get(&self, key: &str) -> Result<Bytes, ArchiveError> {
        match self {
            Self::Folder(folder) => folder.get(&path(key)?).await,
            Self::Bucket(bucket) => bucket.get(&path(key)?).await,
        }
    }

    /// As [`Store::get`], for several objects of any size.
    pub async fn find_all(&self, keys: &[String]) -> Result<Vec<Found>, ArchiveError> {
        match self {
            Self::Folder(folder) => folder.find_all(keys).await,
            Self::Bucket(bucket) => {
                let answers =
                    join_all(keys.iter().map(|key| async move { bucket.open_object(&path(key)?).await })).await;
                Ok(answers.into_iter().map(Found::Answer).collect())
            }
        }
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
        match self {
            Self::Folder(folder) => folder.list(&path(prefix)?).await,
            Self::Bucket(bucket) => bucket.list(&path(prefix)?).await,
        }
    }
}

fn path(key: &str) -> Result<Path, ArchiveError> {
    let unfit = |error| ArchiveError::Store { action: "name", key: key.to_owned(), cause: root_cause(&error) };
    Path::parse(key).map_err(unfit)
}

fn names<'a>(paths: impl Iterator<Item = &'a Path>) -> Vec<String> {
    let mut names: Vec<String> = paths.filter_map(Path::filename).map(str::to_owned).collect();
    names.sort();
    names
}
