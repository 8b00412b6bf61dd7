//! A store in a local folder. A body is durable once a later [`Folder::sync`] returns.

use std::fs::{File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::{Bytes, BytesMut};
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{GetResult, GetResultPayload, ListResult, ObjectStore, ObjectStoreExt, PutMode};

use super::ArchiveError;
use super::store::{Found, LARGEST_HELD};
use crate::payload::{FileReader, Object};
use crate::text::root_cause;

/// Linux can flush a whole file system in one call, which is about ten times as fast as an fsync for each body.
const SYNCS_AS_A_GROUP: bool = cfg!(target_os = "linux");
/// Room for each object that is read ahead. One that needs more takes longer to parse than a disk does to find it.
const READ_AHEAD: usize = 128 << 10;

#[derive(Debug)]
pub(super) struct Folder {
    path: PathBuf,
    shown: String,
    grouped: LocalFileSystem,
    synced: LocalFileSystem,
    /// As network file systems do, whose every write is a wait that belongs on a file thread.
    lacks_nameless_files: AtomicBool,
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
        let path = path.canonicalize().map_err(|error| unusable(error.to_string()))?;
        Ok(Self { path, shown: shown.to_owned(), grouped, synced, lacks_nameless_files: AtomicBool::new(false) })
    }

    pub async fn create(&self, path: &Path, bytes: Bytes) -> Result<(), ArchiveError> {
        put(&self.grouped, path, bytes).await
    }

    /// Whatever stops it, such as a name that is taken or a folder yet to be made, is left for [`Folder::create`].
    pub fn create_at_once(&self, key: &str, bytes: &[u8]) -> bool {
        if self.lacks_nameless_files.load(Ordering::Relaxed) {
            return false;
        }
        let created = write_then_name(&self.path.join(key), bytes);
        if created.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::Unsupported) {
            self.lacks_nameless_files.store(true, Ordering::Relaxed);
        }
        created.is_ok()
    }

    /// object_store creates only from memory; its uploads in parts overwrite.
    pub async fn create_from(&self, path: &Path, file: &Arc<File>) -> Result<(), ArchiveError> {
        let target = self.grouped.path_to_filesystem(path).map_err(|error| failure("write", path, error))?;
        let (content, root) = (FileReader::new(file), self.path.clone());
        match tokio::task::spawn_blocking(move || copy_new(content, &target, &root)).await? {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                Err(ArchiveError::Exists { key: path.to_string() })
            }
            copied => copied.map_err(|error| ArchiveError::unwritable(path.as_ref(), error)),
        }
    }

    pub async fn sync(&self) -> Result<(), ArchiveError> {
        let folder = self.path.clone();
        tokio::task::spawn_blocking(move || sync_group(&folder))
            .await?
            .map_err(|error| ArchiveError::Unusable { store: self.shown.clone(), cause: error.to_string() })
    }

    pub async fn create_durably(&self, path: &Path, bytes: Bytes) -> Result<(), ArchiveError> {
        put(&self.synced, path, bytes).await
    }

    pub async fn get(&self, path: &Path) -> Result<Bytes, ArchiveError> {
        let read = async { whole(self.grouped.get(path).await?).await };
        read.await.map_err(|error| failure("read", path, error))
    }

    /// Reads ahead those of the objects that fit in one buffer, which is taken on this thread, as in [`whole`].
    pub async fn find_all(&self, keys: &[String]) -> Result<Vec<Found>, ArchiveError> {
        let files: Vec<PathBuf> = keys.iter().map(|key| self.path.join(key)).collect();
        let mut room = BytesMut::with_capacity((files.len() * READ_AHEAD).min(LARGEST_HELD as usize));
        let find = move |file: PathBuf| match read_ahead(&file, &mut room) {
            Some(bytes) => Found::Answer(Ok(Object::Held(bytes))),
            None => Found::Unread(file),
        };
        Ok(tokio::task::spawn_blocking(move || files.into_iter().map(find).collect()).await?)
    }

    pub async fn list(&self, path: &Path) -> Result<ListResult, ArchiveError> {
        self.grouped.list_with_delimiter(Some(path)).await.map_err(|error| failure("list", path, error))
    }
}

/// A failure is left for [`open_object`] to meet again and report.
fn read_ahead(path: &FilePath, room: &mut BytesMut) -> Option<Bytes> {
    let (mut file, size) = open_file(path).ok().filter(|(_, size)| *size <= room.capacity() as u64)?;
    room.resize(size as usize, 0);
    file.read_exact(room).ok()?;
    Some(room.split().freeze())
}

pub(super) fn open_object(path: &FilePath, key: &str) -> Result<Object, ArchiveError> {
    let read = open_file(path).and_then(|(mut file, size)| {
        if size > LARGEST_HELD {
            return Ok(Object::File(Arc::new(file)));
        }
        let mut bytes = vec![0; size as usize];
        file.read_exact(&mut bytes).map(|()| Object::Held(bytes.into()))
    });
    read.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => ArchiveError::Missing { key: key.to_owned() },
        _ => ArchiveError::unreadable(key, root_cause(&error)),
    })
}

/// A file and its size. A folder is no object.
fn open_file(path: &FilePath) -> io::Result<(File, u64)> {
    let file = File::open(path)?;
    let found = file.metadata()?;
    if found.is_dir() { Err(io::ErrorKind::NotFound.into()) } else { Ok((file, found.len())) }
}

/// The room is taken on this thread. What a file thread allocates and another frees stays that file thread's for a
/// long time, since it allocates so seldom: hundreds of megabytes, over a replay of large objects.
async fn whole(found: GetResult) -> object_store::Result<Bytes> {
    let GetResultPayload::File(file, _) = found.payload else { return found.bytes().await };
    let mut bytes = Vec::with_capacity(found.meta.size as usize);
    let read = tokio::task::spawn_blocking(move || file.take(found.meta.size).read_to_end(&mut bytes).map(|_| bytes));
    read.await?.map(Bytes::from).map_err(|why| object_store::Error::Generic { store: "folder", source: why.into() })
}

/// The name appears only when all of the content is there, and never replaces another file.
fn copy_new(content: FileReader, target: &FilePath, root: &FilePath) -> io::Result<()> {
    let folder = target.parent().unwrap_or(root);
    std::fs::create_dir_all(folder)?;
    // As open as the umask allows, like every other object.
    let mut staged = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    io::copy(&mut io::BufReader::with_capacity(1 << 20, content), &mut staged)?;
    staged.as_file().sync_all()?;
    staged.persist_noclobber(target)?;
    if !SYNCS_AS_A_GROUP {
        folder.ancestors().take_while(|above| above.starts_with(root)).try_for_each(|at| File::open(at)?.sync_all())?;
    }
    Ok(())
}

/// As [`copy_new`], with one change to the folder where a temporary name takes three, and with no sync.
#[cfg(target_os = "linux")]
fn write_then_name(target: &FilePath, bytes: &[u8]) -> io::Result<()> {
    use std::io::Write;
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::OpenOptionsExt;

    use nix::errno::Errno;
    use nix::fcntl::{AT_FDCWD, AtFlags, OFlag};
    use nix::unistd::linkat;

    let folder = target.parent().unwrap_or(target);
    let mut file = File::options().write(true).custom_flags(OFlag::O_TMPFILE.bits()).open(folder)?;
    file.write_all(bytes)?;
    let mut named = linkat(&file, "", AT_FDCWD, target, AtFlags::AT_EMPTY_PATH);
    // Before Linux 6.10 only root may name a file by its descriptor.
    if named == Err(Errno::ENOENT) {
        let nameless = format!("/proc/self/fd/{}", file.as_raw_fd());
        named = linkat(AT_FDCWD, &*nameless, AT_FDCWD, target, AtFlags::AT_SYMLINK_FOLLOW);
    }
    named.map_err(|errno| if errno == Errno::ENOENT { io::ErrorKind::Unsupported.into() } else { errno.into() })
}

#[cfg(not(target_os = "linux"))]
fn write_then_name(_: &FilePath, _: &[u8]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(target_os = "linux")]
fn sync_group(folder: &FilePath) -> io::Result<()> {
    Ok(nix::unistd::syncfs(File::open(folder)?)?)
}

#[cfg(not(target_os = "linux"))]
fn sync_group(_: &FilePath) -> io::Result<()> {
    Ok(())
}

async fn put(store: &LocalFileSystem, path: &Path, bytes: Bytes) -> Result<(), ArchiveError> {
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
