//! Where a cluster's data lives: in `.creel/postgres` or, if the server's user cannot reach that, in the
//! system's state folder with a link to it. That name only ever leads to a whole cluster.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::ErrorKind;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::account::Account;
use super::error::{ClusterError, Doing};

pub(super) const SYSTEM_FOLDER: &str = "/var/lib/creel";
pub(super) const ENTRY: &str = "postgres";
/// Begins the name of a cluster that is being made or deleted.
const UNFINISHED: &str = "postgres.unfinished-";
/// In a cluster outside its project, the file that names that project's state folder.
const OWNER_FILE: &str = "creel.owner";

/// A project's state folder, locked.
pub(super) struct Home {
    folder: PathBuf,
    _lock: File,
}

#[derive(Debug, PartialEq)]
pub(super) enum Found {
    Nothing,
    /// The data folder, with links resolved.
    Cluster(PathBuf),
    Dangling {
        target: PathBuf,
    },
    /// The link was copied with the project, and the original still uses the cluster.
    Borrowed {
        owner: PathBuf,
    },
}

impl Home {
    pub fn make(state_dir: &Path) -> Result<Self, ClusterError> {
        fs::create_dir_all(state_dir).doing("create", state_dir)?;
        let home = Self::locked(state_dir)?;
        let ignore = home.folder.join(".gitignore");
        if !ignore.exists() {
            fs::write(&ignore, "*\n").doing("write", &ignore)?;
        }
        Ok(home)
    }

    pub fn open(state_dir: &Path) -> Result<Option<Self>, ClusterError> {
        state_dir.try_exists().doing("read", state_dir)?.then(|| Self::locked(state_dir)).transpose()
    }

    fn locked(state_dir: &Path) -> Result<Self, ClusterError> {
        let folder = state_dir.canonicalize().doing("read", state_dir)?;
        Ok(Self { _lock: super::lock(&folder)?, folder })
    }

    pub fn entry(&self) -> PathBuf {
        self.folder.join(ENTRY)
    }

    pub fn find(&self) -> Result<Found, ClusterError> {
        let entry = self.entry();
        let data = match entry.canonicalize() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(entry.read_link().map_or(Found::Nothing, |target| Found::Dangling { target }));
            }
            data => data.doing("read", &entry)?,
        };
        let still_uses_it = |owner: &PathBuf| owner.join(ENTRY).canonicalize().is_ok_and(|theirs| theirs == data);
        let is_another = |owner: &PathBuf| owner.canonicalize().is_ok_and(|owner| owner != self.folder);
        Ok(match recorded_owner(&data).filter(is_another).filter(still_uses_it) {
            Some(owner) => Found::Borrowed { owner },
            None => Found::Cluster(data),
        })
    }

    /// Records whose an outside cluster is, which tells a copied project from a moved one.
    pub fn claim(&self, data: &Path) -> Result<(), ClusterError> {
        if data == self.entry() || recorded_owner(data).as_ref() == Some(&self.folder) {
            return Ok(());
        }
        Account::for_cluster(data)?.write(data, OWNER_FILE, self.folder.as_os_str().as_bytes())
    }

    /// Has `fill` make a cluster in an empty folder, and only then gives that folder its name.
    pub fn create(
        &self,
        account: &Account,
        fill: impl FnOnce(&Path) -> Result<(), ClusterError>,
    ) -> Result<PathBuf, ClusterError> {
        self.sweep();
        let is_outside = super::account::is_root() && !account.can_enter(&self.folder);
        let (parent, prefix) =
            if is_outside { (Path::new(SYSTEM_FOLDER), "cluster-") } else { (self.folder.as_path(), UNFINISHED) };
        make_public_folder(parent)?;
        let mut new =
            tempfile::Builder::new().prefix(prefix).rand_bytes(12).tempdir_in(parent).doing("write in", parent)?;
        let name = if is_outside {
            // The link is what gets renamed. Until then it lets a later sweep find what a kill left behind.
            let link = self.folder.join(format!("{UNFINISHED}link"));
            symlink(new.path(), &link).doing("create", &link)?;
            link
        } else {
            new.path().to_owned()
        };
        account.take(new.path())?;
        fill(new.path())?;
        let entry = self.entry();
        fs::rename(name, &entry).doing("create", &entry)?;
        new.disable_cleanup(true);
        File::open(&self.folder).and_then(|folder| folder.sync_all()).doing("sync", &self.folder)?;
        entry.canonicalize().doing("read", &entry)
    }

    /// Deletes a stopped cluster. It loses its name first, so that a kill leaves no half of one in use.
    pub fn delete(&self, data: &Path) -> Result<(), ClusterError> {
        self.sweep();
        let (entry, doomed) = (self.entry(), self.folder.join(format!("{UNFINISHED}deleted")));
        fs::rename(&entry, &doomed).doing("delete", &entry)?;
        discard(&doomed).doing("delete", data)
    }

    /// Deletes a link that leads to no cluster of this project's.
    pub fn unlink(&self) -> Result<(), ClusterError> {
        let entry = self.entry();
        if entry.is_symlink() { fs::remove_file(&entry).doing("delete", &entry) } else { Ok(()) }
    }

    fn sweep(&self) {
        for entry in self.folder.read_dir().into_iter().flatten().flatten() {
            if entry.file_name().as_bytes().starts_with(UNFINISHED.as_bytes())
                && let Err(error) = discard(&entry.path())
            {
                tracing::debug!("cannot delete {}: {error}", entry.path().display());
            }
        }
    }
}

/// Deletes a folder or a link. A link's target goes too only if creel made it.
fn discard(path: &Path) -> std::io::Result<()> {
    let is_ours = |target: &PathBuf| {
        target.parent() == Some(Path::new(SYSTEM_FOLDER))
            && target.file_name().is_some_and(|name| name.as_bytes().starts_with(b"cluster-"))
            && target.exists()
    };
    if let Some(target) = path.read_link().ok().filter(is_ours) {
        fs::remove_dir_all(target)?;
    }
    fs::remove_dir_all(path)
}

fn recorded_owner(data: &Path) -> Option<PathBuf> {
    fs::read(data.join(OWNER_FILE)).ok().map(|bytes| OsString::from_vec(bytes).into())
}

/// Makes a folder, if it is missing, that the server's user can enter whatever the umask.
pub(super) fn make_public_folder(folder: &Path) -> Result<(), ClusterError> {
    if !folder.is_dir() {
        fs::create_dir_all(folder).doing("create", folder)?;
        fs::set_permissions(folder, Permissions::from_mode(0o755)).doing("create", folder)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copied_link_is_borrowed_until_the_original_is_gone() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let data = root.join("data");
        fs::create_dir(&data).unwrap();
        let [original, copy] = ["original", "copy"].map(|name| Home::make(&root.join(name)).unwrap());
        symlink(&data, original.entry()).unwrap();
        symlink(&data, copy.entry()).unwrap();
        original.claim(&data).unwrap();

        assert_eq!(original.find().unwrap(), Found::Cluster(data.clone()));
        assert_eq!(copy.find().unwrap(), Found::Borrowed { owner: root.join("original") });
        original.unlink().unwrap();
        assert_eq!(copy.find().unwrap(), Found::Cluster(data));
    }

    #[test]
    fn the_state_folder_is_kept_out_of_git() {
        let project = tempfile::tempdir().unwrap();
        Home::make(&project.path().join(".creel")).unwrap();
        assert_eq!(fs::read_to_string(project.path().join(".creel/.gitignore")).unwrap(), "*\n");
    }
}
