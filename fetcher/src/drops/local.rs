//! Files in a folder. A file's version has its change time, which every write moves and no tool can set back.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use creel_shared::project::Glob;
use creel_shared::text::{printable, without_error_number};

/// A file that has just changed is watched for this long, in case its writer goes on.
const QUIET: Duration = Duration::from_millis(300);
/// Some file systems count time in steps of two seconds, within which a change can leave the version as it was.
const COARSEST_TICK: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub(super) struct LocalFile {
    path: PathBuf,
    listed: Metadata,
    listed_at: Instant,
}

/// Each match, with its path below `top`. A folder that is not there has none.
pub(super) fn find(top: &Path, glob: &Glob) -> Result<Vec<(Vec<u8>, LocalFile)>, String> {
    let (mut waiting, mut found) = (vec![(PathBuf::new(), glob.top())], Vec::new());
    while let Some((folder, depth)) = waiting.pop() {
        let within = top.join(&folder);
        let names = match glob.only_name() {
            Some(name) => Ok(vec![name.into()]),
            None => fs::read_dir(&within).and_then(|all| all.map(|entry| Ok(entry?.file_name())).collect()),
        };
        for name in unless_absent(&within, names)?.unwrap_or_default() {
            let (path, text) = (within.join(&name), name.to_string_lossy());
            let is_taken = glob.takes_file(&depth, &text);
            if !is_taken && glob.enter(&depth, &text, false).is_none() {
                continue;
            }
            let Some(listed) = unless_absent(&path, fs::metadata(&path))? else { continue };
            if listed.is_dir() {
                waiting.extend(glob.enter(&depth, &text, path.is_symlink()).map(|depth| (folder.join(&name), depth)));
            } else if is_taken && listed.is_file() {
                let file = LocalFile { path, listed, listed_at: Instant::now() };
                found.push((folder.join(&name).as_os_str().as_bytes().to_vec(), file));
            }
        }
    }
    Ok(found)
}

fn unless_absent<T>(path: &Path, result: io::Result<T>) -> Result<Option<T>, String> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(format!("cannot list {}: {}", printable(&path.to_string_lossy()), cause(error))),
        Ok(found) => Ok(Some(found)),
    }
}

impl LocalFile {
    pub fn size(&self) -> u64 {
        self.listed.len()
    }

    pub fn version(&self) -> String {
        version(&self.listed)
    }

    /// With whether the file was old enough for its version to vouch for what was read.
    pub fn read<T>(&self, read: impl FnOnce(&File) -> io::Result<T>) -> Result<(T, bool), String> {
        let changed = Duration::new(self.listed.ctime().unsigned_abs(), self.listed.ctime_nsec() as u32);
        let age = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(changed);
        std::thread::sleep(QUIET.saturating_sub(age.max(self.listed_at.elapsed())));
        let file = File::open(&self.path).map_err(|error| format!("cannot open the file: {}", cause(error)))?;
        let read = read(&file);
        if version(&file.metadata().map_err(cause)?) != self.version() {
            return Err("the file is still being written; a later run takes it".to_owned());
        }
        Ok((read.map_err(cause)?, age > COARSEST_TICK))
    }
}

fn version(file: &Metadata) -> String {
    let (modified, changed) = ((file.mtime(), file.mtime_nsec()), (file.ctime(), file.ctime_nsec()));
    format!("{} {} {}.{:09} {}.{:09}", file.len(), file.ino(), modified.0, modified.1, changed.0, changed.1)
}

pub(super) fn cause(error: io::Error) -> String {
    without_error_number(&error.to_string()).to_owned()
}
