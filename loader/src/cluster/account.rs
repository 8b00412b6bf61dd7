//! The user that Postgres runs as: the caller, unless the caller is root, whom Postgres refuses.

use std::ffi::OsStr;
use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown, lchown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use nix::unistd::{Uid, User, getegid, geteuid};

use super::error::{ClusterError, Doing};

const STAND_INS_FOR_ROOT: [&str; 2] = ["postgres", "nobody"];

#[derive(Debug)]
pub(super) struct Account {
    pub uid: u32,
    gid: u32,
}

impl Account {
    pub fn for_new_cluster() -> Result<Self, ClusterError> {
        if !is_root() {
            return Ok(Self { uid: geteuid().as_raw(), gid: getegid().as_raw() });
        }
        let mut users = STAND_INS_FOR_ROOT.iter().filter_map(|name| User::from_name(name).ok().flatten());
        let user = users.find(|user| !user.uid.is_root()).ok_or(ClusterError::NoAccount)?;
        Ok(Self { uid: user.uid.as_raw(), gid: user.gid.as_raw() })
    }

    /// An existing cluster keeps its owner, even if a `postgres` user has appeared since.
    pub fn for_cluster(data: &Path) -> Result<Self, ClusterError> {
        let folder = data.metadata().doing("read", data)?;
        let owner = Self { uid: folder.uid(), gid: folder.gid() };
        match (is_root(), owner.uid) {
            // A copy that root made.
            (true, 0) => Self::for_new_cluster(),
            (false, uid) if uid != geteuid().as_raw() => {
                Err(ClusterError::OtherOwner { path: data.to_owned(), owner: owner.name() })
            }
            _ => Ok(owner),
        }
    }

    pub fn name(&self) -> String {
        let user = User::from_uid(Uid::from_raw(self.uid)).ok().flatten();
        user.map_or_else(|| format!("uid {}", self.uid), |user| user.name)
    }

    /// A command that runs as this user, and that the caller's Postgres settings and language cannot steer.
    pub fn command(&self, program: impl AsRef<OsStr>, folder: &Path) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"PG")) {
            command.env_remove(name);
        }
        command.env("LC_ALL", "C").env("TZ", "UTC").current_dir(folder).stdin(Stdio::null());
        if is_root() {
            // The standard library drops the supplementary groups too, and enters the folder as the new user.
            command.uid(self.uid).gid(self.gid);
        }
        command
    }

    /// Tries it for real, since modes alone do not show access lists or security modules.
    pub fn can_enter(&self, folder: &Path) -> bool {
        self.command("/bin/sh", folder).args(["-c", ":"]).output().is_ok_and(|output| output.status.success())
    }

    /// Makes a folder, with all that is in it, this user's alone.
    pub fn take(&self, folder: &Path) -> Result<(), ClusterError> {
        if folder.metadata().doing("read", folder)?.uid() != self.uid {
            self.take_tree(folder).doing("change the owner of", folder)?;
        }
        std::fs::set_permissions(folder, Permissions::from_mode(0o700)).doing("protect", folder)
    }

    /// The top folder comes last, so that an interrupted change is taken up again.
    fn take_tree(&self, path: &Path) -> std::io::Result<()> {
        if path.symlink_metadata()?.is_dir() {
            path.read_dir()?.try_for_each(|entry| self.take_tree(&entry?.path()))?;
        }
        lchown(path, Some(self.uid), Some(self.gid))
    }

    /// Replaces a file in one step, and without following a link that stands in its place.
    pub fn write(&self, folder: &Path, name: &str, content: &[u8]) -> Result<(), ClusterError> {
        let path = folder.join(name);
        let write = || -> std::io::Result<()> {
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(content)?;
            if is_root() {
                fchown(&file, Some(self.uid), Some(self.gid))?;
            }
            file.as_file().sync_all()?;
            file.persist(&path)?;
            Ok(())
        };
        write().doing("write", &path)
    }
}

pub(super) fn is_root() -> bool {
    geteuid().is_root()
}
