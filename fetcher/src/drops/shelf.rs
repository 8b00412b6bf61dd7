//! Finding and reading files, in a folder or a bucket alike. A file is read as it was listed, or not at all.

use std::sync::Arc;

use creel_shared::archive::{Inbox, InboxObject};
use creel_shared::drops::{unpack, without_gz};
use creel_shared::payload::Payload;
use creel_shared::project::{BucketAddress, DropFolder, Search, StoreCredentials};
use url::Url;

use super::local::{self, LocalFile};
use crate::failure::Failure;

pub(super) struct Found {
    pub url: Url,
    place: Place,
}

enum Place {
    Local(LocalFile),
    Bucket(Arc<Inbox>, Box<InboxObject>),
}

pub(super) async fn find(search: &Search, credentials: StoreCredentials) -> Result<Vec<Found>, String> {
    let places = match &search.folder {
        DropFolder::Local(folder) => {
            let (folder, glob) = (folder.clone(), search.glob.clone());
            let files = off_thread(move || local::find(&folder, &glob)).await?;
            files.into_iter().map(|(path, file)| (path, Place::Local(file))).collect()
        }
        DropFolder::Bucket(address) => {
            let address = BucketAddress { credentials, ..address.clone() };
            in_bucket(&address, search).await.map_err(|why| format!("cannot list the bucket: {why}"))?
        }
    };
    let found = |(path, place): (Vec<u8>, Place)| Some(Found { url: search.url_of(&path)?, place });
    places.into_iter().map(found).collect::<Option<_>>().ok_or_else(|| "a file's name makes no URL".to_owned())
}

async fn in_bucket(address: &BucketAddress, Search { glob, .. }: &Search) -> Result<Vec<(Vec<u8>, Place)>, String> {
    let inbox = Arc::new(Inbox::open(address).await?);
    let (mut waiting, mut found) = (vec![(String::new(), glob.top())], Vec::new());
    while let Some((folder, depth)) = waiting.pop() {
        let (folders, objects) = inbox.list(&folder).await?;
        waiting
            .extend(folders.iter().filter_map(|it| Some((format!("{folder}{it}/"), glob.enter(&depth, it, false)?))));
        for object in objects.into_iter().filter(|object| glob.takes_file(&depth, object.name())) {
            found.push((format!("{folder}{}", object.name()).into(), Place::Bucket(inbox.clone(), object.into())));
        }
    }
    Ok(found)
}

impl Found {
    /// Files with the same name and version have the same bytes, if an earlier [`Self::read`] gave that version.
    pub fn version(&self) -> Option<String> {
        match &self.place {
            Place::Local(file) => Some(file.version()),
            Place::Bucket(_, object) => object.version(),
        }
    }

    /// With its version, if no later change could leave that the same.
    pub async fn read(&self, most: u64) -> Result<(Payload, Option<String>), String> {
        let name = self.url.path().to_owned();
        let size = match &self.place {
            Place::Local(file) => file.size(),
            Place::Bucket(_, object) => object.size(),
        };
        let (body, is_sure) = match &self.place {
            _ if size > most && without_gz(&name).is_none() => (None, false),
            Place::Local(file) => {
                let file = file.clone();
                off_thread(move || file.read(|file| unpack(&name, file, most))).await?
            }
            Place::Bucket(inbox, object) => {
                let file = inbox.download(object).await?;
                (off_thread(move || unpack(&name, &*file, most).map_err(local::cause)).await?, true)
            }
        };
        Ok((body.ok_or_else(|| Failure::too_large(most).reason)?, self.version().filter(|_| is_sure)))
    }
}

/// Not on tokio's blocking pool, which a stopped command would wait for until a large file was read.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T, String> + Send + 'static) -> Result<T, String> {
    creel_shared::archive::on_a_core(work).await.map_err(|error| error.to_string())?
}
