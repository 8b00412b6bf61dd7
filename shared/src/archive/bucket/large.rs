//! Bodies that do not fit in memory, or in the time of one request. They move a part at a time.
//!
//! object_store cannot make an upload in parts create-only, so the name is looked up before the upload is
//! completed. A body's name holds its hash, so a writer that wins the race in between has written the same body.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use bytes::Bytes;
use object_store::path::Path;
use object_store::{GetOptions, MultipartUpload, ObjectStoreExt};

use super::{Bucket, PATIENCE, Refusal, persist};
use crate::archive::ArchiveError;
use crate::archive::store::LARGEST_HELD;
use crate::payload::{Object, no_room};

/// Each holds one part in memory.
pub(super) const AT_ONCE: usize = 2;
/// S3 takes no part under 5 MiB but the last, and no more than 10,000.
const PART: u64 = 8 << 20;
const MOST_PARTS: u64 = 10_000;

impl Bucket {
    pub async fn open_object(&self, path: &Path) -> Result<Object, ArchiveError> {
        self.check_reached().await?;
        let small_or_size = || async {
            let found = self.client.get(path).await?;
            Ok(if found.meta.size <= LARGEST_HELD { Ok(found.bytes().await?) } else { Err(found.meta.size) })
        };
        let object = match persist(PATIENCE, small_or_size).await {
            Ok(Ok(bytes)) => Ok(Object::Held(bytes)),
            Ok(Err(size)) => {
                let _turn = self.transfers.acquire().await;
                self.download(path, size, None).await.map(Object::File)
            }
            Err(refusal) => Err(refusal),
        };
        object.map_err(|refusal| self.read_failure(path, refusal))
    }

    /// Into a file with no name. With an `e_tag`, every part is of that version.
    pub(super) async fn download(&self, path: &Path, size: u64, e_tag: Option<&str>) -> Result<Arc<File>, Refusal> {
        let file = Arc::new(on_disk(|| tempfile::tempfile().map_err(no_room)).await?);
        for start in (0..size).step_by(PART as usize) {
            let read = || async {
                let range = Some((start..size.min(start + PART)).into());
                let options = GetOptions { range, if_match: e_tag.map(str::to_owned), ..GetOptions::default() };
                Ok(self.client.get_opts(path, options).await?.bytes().await?)
            };
            let (part, file) = (persist(PATIENCE, read).await?, file.clone());
            on_disk(move || file.write_all_at(&part, start).map_err(no_room)).await?;
        }
        Ok(file)
    }

    pub async fn create_from(&self, path: &Path, file: &Arc<File>) -> Result<(), ArchiveError> {
        self.check_writable().await?;
        let _turn = self.transfers.acquire().await;
        let size = file.metadata().map_err(|error| ArchiveError::unwritable(path.as_ref(), error))?.len();
        let attempt = || async {
            if size <= PART {
                return self.put_or_match(path, &part(file, 0, size).await?).await;
            }
            self.check_free(path).await?;
            let mut upload = self.client.put_multipart(path).await?;
            let sent = self.send_parts(&mut *upload, path, file, size).await;
            if sent.is_err() {
                // Parts that are left behind are never seen, and only take room.
                let _ = upload.abort().await;
            }
            sent
        };
        persist(PATIENCE, attempt).await.map_err(|refusal| self.write_failure(path, refusal))
    }

    async fn send_parts(
        &self,
        upload: &mut dyn MultipartUpload,
        path: &Path,
        file: &Arc<File>,
        size: u64,
    ) -> Result<(), Refusal> {
        let length = PART.max(size.div_ceil(MOST_PARTS));
        for start in (0..size).step_by(length as usize) {
            upload.put_part(part(file, start, length.min(size - start)).await?.into()).await?;
        }
        self.check_free(path).await?;
        Ok(upload.complete().await.map(drop)?)
    }

    async fn check_free(&self, path: &Path) -> Result<(), Refusal> {
        match persist(PATIENCE, || async { Ok(self.client.head(path).await?) }).await {
            Ok(_) => Err(Refusal::Taken),
            Err(Refusal::NoObject) => Ok(()),
            Err(refusal) => Err(refusal),
        }
    }
}

async fn part(file: &Arc<File>, start: u64, length: u64) -> Result<Bytes, Refusal> {
    let (file, mut bytes) = (file.clone(), vec![0; length as usize]);
    on_disk(move || file.read_exact_at(&mut bytes, start).map(|()| bytes.into())).await
}

async fn on_disk<T: Send + 'static>(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> Result<T, Refusal> {
    let done = tokio::task::spawn_blocking(work).await.map_err(io::Error::from).flatten();
    done.map_err(|error| Refusal::Final(error.to_string()))
}

#[cfg(test)]
mod tests {
    use object_store::memory::InMemory;

    use super::*;
    use crate::archive::bucket::Variables;
    use crate::project::Cloud;

    #[tokio::test]
    async fn an_object_of_several_parts_is_created_once_and_read_back_as_a_file() {
        let bucket = Bucket::over(Box::new(InMemory::new()), "s3://b", Variables::of(Cloud::S3, []));
        let (path, file, size) = (Path::from("body"), Arc::new(tempfile::tempfile().unwrap()), 2 * PART + 5);
        for start in [0, PART - 2, 2 * PART] {
            file.write_all_at(&start.to_le_bytes()[..5], start).unwrap();
        }
        bucket.create_from(&path, &file).await.unwrap();
        assert!(matches!(bucket.create_from(&path, &file).await, Err(ArchiveError::Exists { .. })));
        let Object::File(copy) = bucket.open_object(&path).await.unwrap() else { panic!("it is held") };
        assert_eq!(copy.metadata().unwrap().len(), size);
        assert!(part(&copy, 0, size).await.unwrap() == part(&file, 0, size).await.unwrap());
    }
}
