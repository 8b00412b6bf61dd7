//! Bytes that wait in a temporary file with no name, which is made only when the first come.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use nix::sys::statvfs::fstatvfs;

use crate::LoadError;
use crate::db::Result;

#[derive(Default)]
pub(super) struct Scratch {
    file: Option<File>,
    end: u64,
}

impl Scratch {
    /// Gives where the bytes are, or nothing if the temporary folder has no room for them. It leaves free as much as
    /// it has taken, since a large body can wait nowhere else.
    pub fn put(&mut self, bytes: &[u8]) -> Option<Range<u64>> {
        if self.file.is_none() {
            self.file = tempfile::tempfile().ok();
        }
        let start = self.end;
        let file = self.file.as_ref()?;
        let free =
            fstatvfs(file).ok().map(|disk| u128::from(disk.blocks_available()) * u128::from(disk.fragment_size()))?;
        if free < u128::from(start + 2 * bytes.len() as u64) {
            return None;
        }
        file.write_all_at(bytes, start).ok()?;
        self.end += bytes.len() as u64;
        Some(start..self.end)
    }

    pub fn get(&self, place: &Range<u64>, bytes: &mut Vec<u8>) -> Result<()> {
        bytes.resize((place.end - place.start) as usize, 0);
        let file = self.file.as_ref().ok_or(io::Error::from(io::ErrorKind::NotFound));
        file.and_then(|file| file.read_exact_at(bytes, place.start))
            .map_err(|error| LoadError::Reread { url: "a temporary file".to_owned(), cause: error.to_string() })
    }
}
