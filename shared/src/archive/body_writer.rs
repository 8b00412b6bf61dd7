//! Storing bodies. Each distinct one is stored once, and no key is given out before its object is known to be intact.

use std::collections::HashMap;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;

use super::{Archive, ArchiveError, ContentHash, LineAddress, RawKey, Rush, ZSTD_LEVEL};
use crate::payload::{Object, Payload, Spool};
use crate::response::{Fetch, Headers, Response};
use crate::run_id::RunId;

/// On real pages it takes a quarter less time and 7% more room, which pays only while the processor sets the pace.
const RUSHED_LEVEL: i32 = 1;

impl Archive {
    /// A writer that knows the bodies of the latest runs.
    pub async fn body_writer(&self) -> Result<BodyWriter, ArchiveError> {
        self.body_writer_noting(&self.runs().await?, |_, _| true).await
    }

    /// The same, for the latest of `runs`. It shows each of their lines to `note`, newest run first, and knows the
    /// bodies of the lines for which that gives true.
    pub async fn body_writer_noting(
        &self,
        runs: &[RunId],
        mut note: impl FnMut(LineAddress, &Fetch) -> bool,
    ) -> Result<BodyWriter, ArchiveError> {
        // Before any page is fetched, so that none is fetched only to be lost.
        self.store.check_writable().await?;
        let mut stored = HashMap::new();
        self.recent_lines(runs, |address, fetch| {
            if let (true, Some(response)) = (note(address, fetch), fetch.response()) {
                stored.entry(response.hash).or_insert(Stored::Written(response.raw_key.stored_at));
            }
        })
        .await?;
        Ok(BodyWriter { archive: self.clone(), stored: Mutex::new(stored), packing: Rush::default() })
    }
}

/// Stores bodies, each distinct one once.
#[derive(Debug)]
pub struct BodyWriter {
    archive: Archive,
    stored: Mutex<HashMap<ContentHash, Stored>>,
    packing: Rush,
}

/// The time in a body's key.
#[derive(Debug, Clone, Copy)]
enum Stored {
    /// No manifest line may name it yet. An equal body is written under the same key, and one of the two stays.
    OnItsWay(Timestamp),
    Written(Timestamp),
}

impl BodyWriter {
    pub async fn store(
        &self,
        fetched_at: Timestamp,
        status: u16,
        headers: Headers,
        body: Payload,
    ) -> Result<Response, ArchiveError> {
        let hash = body.hash().map_err(|error| ArchiveError::unwritable("a body", error))?;
        let size = body.size();
        let key = |time| self.archive.key(time, hash);
        let stored = *self.stored().entry(hash).or_insert(Stored::OnItsWay(fetched_at));
        let raw_key = match stored {
            Stored::OnItsWay(time) => self.write(key(time), body).await?,
            Stored::Written(time) if self.is_intact(&key(time)).await? => key(time),
            Stored::Written(_) => self.write(key(fetched_at), body).await?,
        };
        Ok(Response { status, headers, hash, size, raw_key })
    }

    /// An earlier copy is read back before it is relied on: a lost one would take today's page with it.
    async fn is_intact(&self, key: &RawKey) -> Result<bool, ArchiveError> {
        match self.archive.with_body(key, drop).await {
            Ok(()) => Ok(true),
            Err(error) if error.is_loss() => Ok(false),
            Err(error) => Err(error),
        }
    }

    async fn write(&self, mut key: RawKey, body: Payload) -> Result<RawKey, ArchiveError> {
        let (name, store) = (key.to_string(), self.archive.store.clone());
        let size = body.size();
        let pack_and_create = move |is_rushed| {
            let packed = pack(&body, if is_rushed { RUSHED_LEVEL } else { ZSTD_LEVEL });
            let packed = packed.map_err(|error| ArchiveError::unwritable(&name, error));
            packed.map(|packed| (store.create_body_at_once(&name, &packed), packed))
        };
        let (is_created, packed) = self.packing.run(size, pack_and_create).await??;
        if !is_created {
            key = Box::pin(self.create(key, &packed)).await?;
        }
        self.stored().insert(key.hash, Stored::Written(key.stored_at));
        Ok(key)
    }

    async fn create(&self, mut key: RawKey, packed: &Object) -> Result<RawKey, ArchiveError> {
        loop {
            match self.archive.store.create_body(&key.to_string(), packed).await {
                Err(ArchiveError::Exists { .. }) => match self.archive.with_body(&key, drop).await {
                    // A damaged object cannot be replaced, so the good copy takes the next second's name.
                    Err(error) if error.is_loss() => {
                        key.stored_at = Timestamp::from_second(key.stored_at.as_second() + 1).map_err(|_| error)?;
                    }
                    same_body => return same_body.map(|()| key),
                },
                created => return created.map(|()| key),
            }
        }
    }

    fn stored(&self) -> MutexGuard<'_, HashMap<ContentHash, Stored>> {
        self.stored.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn pack(body: &Payload, level: i32) -> io::Result<Object> {
    match (body.held(), body.packed()) {
        (Some(bytes), _) => Ok(Object::Held(compress(bytes, level)?.into())),
        (_, Some(object)) => Ok(object.clone()),
        (None, None) => {
            let mut spool = Spool::default();
            io::copy(&mut body.open()?, &mut spool)?;
            pack(&spool.finish()?, level)
        }
    }
}

fn compress(body: &[u8], level: i32) -> io::Result<Vec<u8>> {
    // Setting up a context costs about as much as compressing a page, so contexts are kept for reuse.
    static IDLE: Mutex<Vec<zstd::bulk::Compressor<'static>>> = Mutex::new(Vec::new());
    let idle = || IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = idle().pop();
    let mut compressor = kept.map_or_else(|| zstd::bulk::Compressor::new(level), Ok)?;
    let packed = compressor.set_compression_level(level).and_then(|()| compressor.compress(body));
    idle().push(compressor);
    packed
}
