//! A prefix that files are dropped under. It is set up as a store's bucket is, and is only listed and read.

use std::fs::File;
use std::sync::Arc;

use object_store::ObjectMeta;
use object_store::path::Path;

use super::{Bucket, PATIENCE, Refusal, persist};
use crate::archive::ArchiveError;
use crate::project::BucketAddress;

pub struct Inbox(Bucket);

/// What a listing says of an object.
pub struct InboxObject(ObjectMeta);

impl InboxObject {
    pub fn name(&self) -> &str {
        self.0.location.filename().unwrap_or_default()
    }

    pub fn size(&self) -> u64 {
        self.0.size
    }

    /// It changes whenever the bytes do.
    pub fn version(&self) -> Option<String> {
        self.0.e_tag.as_ref().map(|tag| format!("{} {}", self.0.size, tag.trim_matches('"')))
    }
}

impl Inbox {
    pub async fn open(address: &BucketAddress) -> Result<Self, String> {
        let cause = |error| match error {
            ArchiveError::Setup { cause, .. } | ArchiveError::Unusable { cause, .. } => cause,
            other => other.to_string(),
        };
        let bucket = Bucket::open(address, super::super::variables()).map_err(cause)?;
        bucket.check_reached().await.map_err(cause)?;
        Ok(Self(bucket))
    }

    /// The names of the folders, and the objects, directly in a folder.
    pub async fn list(&self, folder: &str) -> Result<(Vec<String>, Vec<InboxObject>), String> {
        let folder = Path::parse(folder).map_err(|error| error.to_string())?;
        let listed = persist(PATIENCE, || self.0.list_once(&folder)).await.map_err(|refusal| self.cause(&refusal))?;
        let folders = listed.common_prefixes.iter().filter_map(Path::filename).map(str::to_owned);
        // Consoles make a folder by writing an empty object with the folder's own name.
        let objects = listed.objects.into_iter().filter(|object| object.location != folder);
        Ok((folders.collect(), objects.map(InboxObject).collect()))
    }

    /// The very version that was listed, in a file with no name.
    pub async fn download(&self, InboxObject(object): &InboxObject) -> Result<Arc<File>, String> {
        self.0.download(&object.location, object.size, object.e_tag.as_deref()).await.map_err(|refusal| match refusal {
            Refusal::Taken | Refusal::NoObject => "it changed while it was read; the next run takes it".to_owned(),
            refusal => self.cause(&refusal),
        })
    }

    fn cause(&self, refusal: &Refusal) -> String {
        self.0.variables.hide(refusal.cause())
    }
}
