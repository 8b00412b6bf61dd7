//! Reading bodies back. Each is checked against the hash in its name before anyone sees it.
//!
//! Waiting for the store and unpacking are separate steps, so that a core never waits for a slow disk, and many bodies
//! can share the cost of passing from one thread to the next.

use std::cell::RefCell;
use std::io::{self, Read};

use bytes::Bytes;
use zstd::bulk::Decompressor;

use super::store::Found;
use super::{Archive, ArchiveError, ContentHash, RawKey, on_a_core};
use crate::payload::{MOST_HELD, Object, Payload};

/// A body as the store has it, which may yet turn out to be missing or damaged.
#[derive(Debug)]
pub struct PackedBody {
    name: String,
    hash: ContentHash,
    found: Found,
}

impl Archive {
    /// A body, exactly as it was received, in memory however large it is.
    pub async fn body(&self, key: &RawKey) -> Result<Vec<u8>, ArchiveError> {
        let whole = self.with_body(key, |body| body.whole()).await?;
        Ok(whole.map_err(|error| ArchiveError::unreadable(&key.to_string(), error))?.into())
    }

    /// A body that is known to be intact.
    pub async fn payload(&self, key: &RawKey) -> Result<Payload, ArchiveError> {
        self.with_body(key, |body| body).await
    }

    /// Hands a body to `read`, on the core that unpacked it.
    pub async fn with_body<T: Send + 'static>(
        &self,
        key: &RawKey,
        read: impl FnOnce(Payload) -> T + Send + 'static,
    ) -> Result<T, ArchiveError> {
        let packed = self.packed_bodies([key]).await?.pop();
        let packed = packed.ok_or_else(|| ArchiveError::Missing { key: key.to_string() })?;
        on_a_core(move || packed.unpack().map(read)).await?
    }

    /// One for each key, in order. From a folder they take one trip to a file thread and at most 1 MiB in all.
    /// A bucket is asked for all of them at once, and each may take 1 MiB.
    pub async fn packed_bodies<'a>(
        &self,
        keys: impl IntoIterator<Item = &'a RawKey>,
    ) -> Result<Vec<PackedBody>, ArchiveError> {
        // A key's own source is ignored, so that a source can be renamed by moving its folder.
        let (names, hashes): (Vec<_>, Vec<_>) =
            keys.into_iter().map(|key| (self.key(key.stored_at, key.hash).to_string(), key.hash)).unzip();
        let found = self.store.find_all(&names).await?;
        let bodies = names.into_iter().zip(hashes).zip(found);
        Ok(bodies.map(|((name, hash), found)| PackedBody { name, hash, found }).collect())
    }
}

impl PackedBody {
    /// Decompresses and checks it. This is work for [`on_a_core`].
    pub fn unpack(self) -> Result<Payload, ArchiveError> {
        let Self { name, hash, found } = self;
        match unpack(found.into_object(&name)?) {
            Ok((body, found)) if found == hash => Ok(body),
            Ok(_) => Err(ArchiveError::damaged(&name, "its content does not have the hash in its name")),
            // The system's errors have a number, and zstd's have none.
            Err(error) if error.raw_os_error().is_some() => Err(ArchiveError::unreadable(&name, error)),
            Err(error) => Err(ArchiveError::damaged(&name, error)),
        }
    }
}

/// Reads an object to its end for its hash, and keeps what it holds only if that is small.
fn unpack(object: Object) -> io::Result<(Payload, ContentHash)> {
    let small = |bytes: Vec<u8>| {
        let hash = ContentHash::of(&bytes);
        Ok((bytes.into(), hash))
    };
    if let Some(bytes) = in_one_step(&object) {
        return small(bytes);
    }
    let (mut rest, mut start) = (object.unpacked()?, Vec::new());
    if rest.by_ref().take(MOST_HELD as u64 + 1).read_to_end(&mut start)? <= MOST_HELD {
        return small(start);
    }
    let mut hasher = blake3::Hasher::new();
    hasher.update(&start);
    drop(start);
    let hash = ContentHash::from(hasher.update_reader(rest)?.finalize());
    Ok((Payload::of_packed(object, hasher.count(), hash), hash))
}

/// All that some packed bytes hold, however much it is.
pub(super) fn whole(packed: Bytes) -> io::Result<Vec<u8>> {
    in_one_step(&Object::Held(packed.clone())).map_or_else(|| zstd::decode_all(&packed[..]), Ok)
}

/// The content of a sound object that states a small size. Any other is left to the stream, which says what is wrong.
fn in_one_step(object: &Object) -> Option<Vec<u8>> {
    thread_local! {
        static CONTEXT: RefCell<Decompressor<'static>> = RefCell::default();
    }
    let Object::Held(packed) = object else { return None };
    let size = zstd::zstd_safe::get_frame_content_size(packed).ok()?.filter(|&size| size <= MOST_HELD as u64)?;
    let mut bytes = Vec::with_capacity(size as usize);
    CONTEXT.with_borrow_mut(|context| context.decompress_to_buffer(packed, &mut bytes)).ok()?;
    Some(bytes)
}
