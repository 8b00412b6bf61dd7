//! One project with a Postgres of its own, and the means to break what it stands on.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Outcome, Relay, Session, Standalone, eventually, under_ulimits};

/// Where the archive is, and the private Postgres.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ground {
    Folder,
    /// A file system of its own, which takes the right to mount one.
    SmallDisk,
    Bucket,
}

pub struct Stage {
    pub project: Standalone,
    pub ground: Ground,
    pub database: String,
    /// The way to the shop.
    pub web: Relay,
    /// The way to the bucket.
    pub store: Option<Relay>,
}

impl Stage {
    pub fn new(ground: Ground) -> Self {
        let mut project = Standalone::empty("project");
        if ground == Ground::SmallDisk {
            let mut mount = Command::new("mount");
            Outcome::of(mount.args(["-t", "tmpfs", "-o", "size=256m,mode=755", "small"]).arg(&project.folder), 0);
        }
        ["raw", "tmp"].iter().for_each(|name| fs::create_dir(project.folder.join(name)).unwrap());
        symlink("raw", project.folder.join("store")).unwrap();
        fs::write(project.folder.join("creel.toml"), "store = 'store'").unwrap();
        project.variables.push(("TMPDIR", project.folder.join("tmp").into()));
        let store = (ground == Ground::Bucket).then(|| bucket(&mut project));
        let database = project.creel("db url", 0).stdout.trim().to_owned();
        Self { web: Relay::to(project.site.address()), project, ground, database, store }
    }

    pub fn start(&self, words: &str) -> Child {
        self.project.command(&Vec::from_iter(words.split(' '))).spawn().unwrap()
    }

    /// Any write past so many 512-byte blocks of a file is cut short, and then fails.
    pub fn start_with_room(&self, words: &str, blocks: u32) -> Child {
        under_ulimits(&[&format!("-f {blocks}")], &self.project.command(&Vec::from_iter(words.split(' '))))
            .spawn()
            .unwrap()
    }

    /// Leaves so many bytes free, until the file that it gives is deleted.
    pub fn fill_disk(&self, room: u64) -> PathBuf {
        assert_eq!(self.ground, Ground::SmallDisk);
        let (path, zeros) = (self.project.folder.join("filler"), vec![0; 1 << 20]);
        let mut filler = File::create(&path).unwrap();
        while filler.write_all(&zeros).is_ok() {}
        filler.set_len(filler.metadata().unwrap().len().saturating_sub(room)).unwrap();
        path
    }

    /// As when a mount goes away, and comes back.
    pub fn point_store_at(&self, target: &str) {
        let [new, store] = ["new", "store"].map(|name| self.project.folder.join(name));
        symlink(target, &new).and_then(|()| fs::rename(new, store)).unwrap();
    }

    pub fn body(&self, key: &str) -> PathBuf {
        self.project.folder.join("raw").join(key)
    }

    pub fn rows(&self, sql: &str) -> Vec<String> {
        Session::open(&self.database).rows(sql).unwrap()
    }

    /// Stops the server that this stage started: SIGINT is a clean shutdown, and SIGQUIT a crash.
    pub fn stop_postgres(&self, signal: Signal) {
        let lock = self.project.data().unwrap().join("postmaster.pid");
        let Some(server) = server_in(&lock) else { return };
        if kill(server, signal).is_ok() {
            eventually("Postgres has stopped", || server_in(&lock) != Some(server));
        }
    }

    /// Starts Postgres if it is down, as any command does.
    pub fn revive_postgres(&self) {
        self.project.creel("db url", 0);
        eventually("Postgres is up", || Session::try_open(&self.database).is_ok());
    }
}

fn server_in(lock: &Path) -> Option<Pid> {
    fs::read_to_string(lock).ok()?.lines().next()?.parse().ok().filter(|id| *id > 0).map(Pid::from_raw)
}

#[cfg(feature = "service-tests")]
fn bucket(project: &mut Standalone) -> Relay {
    let mut bucket = crate::services::minio::Bucket::new();
    let relay = Relay::to(bucket.endpoint);
    bucket.endpoint = relay.address;
    project.variables.extend(bucket.variables().map(|(name, value)| (name, value.into())));
    project.variables.extend([("CREEL_STORE_URL", bucket.url().into()), ("AWS_TIMEOUT", "2s".into())]);
    relay
}

#[cfg(not(feature = "service-tests"))]
fn bucket(_: &mut Standalone) -> Relay {
    panic!("a bucket needs MinIO; run `just test-services` or `just soak`")
}

impl Drop for Stage {
    fn drop(&mut self) {
        if self.ground == Ground::SmallDisk {
            let _ = fs::remove_file(self.project.folder.join("filler"));
            let _ = self.project.command(&["db", "stop"]).output();
            let _ = Command::new("umount").arg("--lazy").arg(&self.project.folder).status();
        }
    }
}
