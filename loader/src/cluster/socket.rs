//! The cluster's only door: a Unix socket in a folder that its owner alone can enter, so no password is needed.
//!
//! Its place is computed from the data folder. It is never read from `postmaster.pid`, which in a copied
//! project names the original's socket.

use std::fs::DirBuilder;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use creel_shared::project::DatabaseUrl;

use super::NAME;
use super::account::Account;
use super::error::{ClusterError, Doing};

/// No port is opened: the number is only part of the socket's name.
const PORT: u16 = 5432;
/// macOS's limit. Linux allows 107 bytes.
const LONGEST_PATH: usize = 103;

#[derive(Debug, PartialEq)]
pub(super) struct Socket {
    folder: PathBuf,
    is_in_cluster: bool,
}

impl Socket {
    pub fn of(data: &Path, inode: u64) -> Self {
        let inside = Self { folder: data.to_owned(), is_in_cluster: true };
        let bytes = data.as_os_str().as_bytes();
        // Clients split a host at commas, and each has its own view of other marks.
        let is_plain = bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(byte));
        if is_plain && inside.path().as_os_str().len() <= LONGEST_PATH {
            return inside;
        }
        let hash = blake3::Hasher::new().update(bytes).update(&inode.to_le_bytes()).finalize();
        // Not TMPDIR, which differs between a terminal and a scheduled job.
        Self { folder: format!("/tmp/creel-{}", &hash.to_hex()[..16]).into(), is_in_cluster: false }
    }

    fn path(&self) -> PathBuf {
        self.folder.join(format!(".s.PGSQL.{PORT}"))
    }

    pub fn lock_file(&self) -> PathBuf {
        self.folder.join(format!(".s.PGSQL.{PORT}.lock"))
    }

    pub fn answers(&self, account: &Account) -> bool {
        self.is_private_to(account.uid) && UnixStream::connect(self.path()).is_ok()
    }

    /// Anyone can make a folder in /tmp, and so pose as the server.
    fn is_private_to(&self, uid: u32) -> bool {
        self.folder.symlink_metadata().is_ok_and(|it| it.is_dir() && it.uid() == uid && it.mode() & 0o077 == 0)
    }

    pub fn make_folder(&self, account: &Account) -> Result<(), ClusterError> {
        match DirBuilder::new().mode(0o700).create(&self.folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            made => made.doing("create", &self.folder)?,
        }
        if !self.is_private_to(account.uid) && !self.is_private_to(nix::unistd::geteuid().as_raw()) {
            return Err(ClusterError::SocketFolder { folder: self.folder.clone() });
        }
        account.take(&self.folder)
    }

    pub fn remove_folder(&self, account: &Account) {
        if !self.is_in_cluster && self.is_private_to(account.uid) {
            // One that stays is used again by the next start.
            let _ = std::fs::remove_dir_all(&self.folder);
        }
    }

    pub fn settings(&self) -> String {
        // A relative path keeps the server of a deleted project, as it exits, from unlinking its successor's socket.
        let folder = if self.is_in_cluster { Path::new(".") } else { &self.folder };
        format!("listen_addresses = ''\nport = {PORT}\nunix_socket_directories = '{}'\n", folder.display())
    }

    /// The port and TLS mode are spelt out, or a client would take them from PGPORT and PGSSLMODE.
    pub fn url(&self) -> Result<DatabaseUrl, ClusterError> {
        let host = self.folder.to_string_lossy().replace('/', "%2F");
        DatabaseUrl::parse(&format!("postgres://{NAME}@{host}:{PORT}/{NAME}?sslmode=disable"))
            .doing("use", &self.folder)
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn sqlx_finds_the_socket_in_the_address() {
        let url = Socket::of(Path::new("/srv/Shop/.creel/postgres"), 1).url().unwrap();
        let options: sqlx::postgres::PgConnectOptions = url.to_string().parse().unwrap();
        assert_eq!(options.get_socket().unwrap(), Path::new("/srv/Shop/.creel/postgres"));
        assert_eq!((options.get_port(), options.get_username(), options.get_database()), (PORT, NAME, Some(NAME)));
    }

    #[test]
    fn a_long_or_odd_path_gets_a_short_folder_of_its_own() {
        for data in [&"/long".repeat(18), "/a b", "/a,b", "/it's", "/$x", "/données"].map(Path::new) {
            let socket = Socket::of(data, 1);
            assert!(!socket.is_in_cluster && socket.path().as_os_str().len() <= LONGEST_PATH, "{data:?}");
            assert_eq!(socket, Socket::of(data, 1));
            assert_ne!(socket, Socket::of(data, 2));
        }
    }

    #[test]
    fn a_folder_that_others_can_enter_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::set_permissions(&folder, std::fs::Permissions::from_mode(0o777)).unwrap();
        let socket = Socket { folder: folder.path().to_owned(), is_in_cluster: false };
        let made = socket.make_folder(&Account::for_new_cluster().unwrap());
        assert!(matches!(made, Err(ClusterError::SocketFolder { .. })));
    }
}
