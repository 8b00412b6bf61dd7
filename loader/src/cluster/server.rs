//! Starts and stops the server of one data folder, and never signals a process that is not that server.
//!
//! `postmaster.pid` cannot be taken at its word: it outlives a crash, process ids are reused, and a copied
//! project's names the original's server. So the server carries its folder's inode on its command line.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use creel_shared::project::DatabaseUrl;
use nix::errno::Errno;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::account::Account;
use super::error::{ClusterError, Doing, tail};
use super::programs::Programs;
use super::socket::Socket;

pub(super) const SETTINGS_FILE: &str = "creel.conf";
const LOG_FILE: &str = "server.log";
const PID_FILE: &str = "postmaster.pid";
/// Long enough to recover from a crash in the middle of a large load.
const PATIENCE: Duration = Duration::from_secs(300);
/// How long the sessions of a killed server get to notice, and let go of its memory.
const ORPHAN_PATIENCE: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(20);
/// Runs a program without the descriptors that creel itself was handed, such as the lock of a `flock` wrapper.
const WITHOUT_INHERITED_FILES: &str = r#"exec "$0" "$@" 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-"#;

pub(super) struct Server {
    data: PathBuf,
    account: Account,
    socket: Socket,
    /// The argument by which the server's process is known.
    badge: String,
}

impl Server {
    pub fn of(data: PathBuf) -> Result<Self, ClusterError> {
        let inode = data.metadata().doing("read", &data)?.ino();
        let badge = format!("--cluster_name=creel-{inode}");
        Ok(Self { account: Account::for_cluster(&data)?, socket: Socket::of(&data, inode), badge, data })
    }

    pub fn url(&self) -> Result<DatabaseUrl, ClusterError> {
        self.socket.url()
    }

    /// Waits out a start or stop that is under way. Gives true if the server is then ready, false if there is none.
    pub fn settle(&self) -> Result<bool, ClusterError> {
        self.wait_for(|| {
            let is_ready = self.pid_file_line(7).is_some_and(|status| status == "ready");
            if self.socket.answers(&self.account) {
                return Ok(is_ready.then_some(true));
            }
            if is_ready {
                // Either it crashed, or it lost its socket to a move of the project or a cleaning of /tmp.
                self.stop()?;
            }
            Ok(self.process()?.is_none().then_some(false))
        })
    }

    /// Starts the server, which must not be running. It gets a session of its own, and so outlives creel.
    pub fn launch(&self, programs: Option<Programs>) -> Result<(), ClusterError> {
        let programs = programs.map_or_else(|| Programs::find(&self.account, Some(&self.data)), Ok)?;
        self.account.take(&self.data)?;
        if !self.account.can_enter(&self.data) {
            return Err(ClusterError::OutOfReach { data: self.data.clone(), user: self.account.name() });
        }
        self.socket.make_folder(&self.account)?;
        let settings = format!("# creel rewrites this file at each start.\n{}", self.socket.settings());
        self.account.write(&self.data, SETTINGS_FILE, settings.as_bytes())?;
        let log = self.data.join(LOG_FILE);
        // The last log is kept, since it may tell why the server stopped. There is none at first.
        let _ = fs::rename(&log, log.with_extension("log.old"));

        let began = Instant::now();
        loop {
            // Postgres would take a reused or unreaped process id in these for a live server. Its shared
            // memory still keeps it from starting while any process works on this folder.
            for stale in [&self.data.join(PID_FILE), &self.socket.lock_file(), &log] {
                remove_if_present(stale)?;
            }
            let output = self.pg_ctl_start(&programs).output().doing("run", &programs.path("pg_ctl"))?;
            if output.status.success() {
                return Ok(());
            }
            let tail = tail(&fs::read(&log).ok().filter(|log| !log.is_empty()).unwrap_or(output.stderr));
            if !tail.contains("is still in use") || began.elapsed() > ORPHAN_PATIENCE {
                return Err(ClusterError::Start { log, tail });
            }
            std::thread::sleep(POLL * 10);
        }
    }

    /// pg_ctl pastes its arguments into a shell command, so none of them holds the project's path.
    fn pg_ctl_start(&self, programs: &Programs) -> Command {
        let mut command = self.account.command("/bin/sh", &self.data);
        command.args(["-c", WITHOUT_INHERITED_FILES]).arg(programs.path("pg_ctl")).process_group(0);
        command.args(["start", "--silent", "--wait", "-D", ".", "-l", LOG_FILE, "-o", &self.badge]);
        command.arg(format!("--timeout={}", PATIENCE.as_secs()));
        command
    }

    /// Gives false if it was not running. It needs none of Postgres's programs, which may be gone by now.
    pub fn stop(&self) -> Result<bool, ClusterError> {
        let process = self.process()?;
        if let Some(pid) = process {
            // Postgres's "fast" shutdown: sessions are ended, and the data is left clean.
            match kill(pid, Signal::SIGINT) {
                Err(Errno::ESRCH) => {}
                sent => sent.doing("stop the server of", &self.data)?,
            }
            self.wait_for(|| Ok(self.process()?.is_none().then_some(())))?;
        }
        if !self.socket.answers(&self.account) {
            self.socket.remove_folder(&self.account);
        }
        Ok(process.is_some())
    }

    fn process(&self) -> Result<Option<Pid>, ClusterError> {
        let pid = self.pid_file_line(0).and_then(|line| line.parse().ok()).filter(|&pid| pid > 0).map(Pid::from_raw);
        let Some(pid) = pid else { return Ok(None) };
        let command = command_line(pid).doing("look for the server of", &self.data)?;
        let has_badge = command.split(['\0', ' ', '\n']).any(|word| word == self.badge);
        // One that was started by hand has no badge, but it does hold the socket.
        Ok((has_badge || command.contains("postgres") && self.socket.answers(&self.account)).then_some(pid))
    }

    fn pid_file_line(&self, index: usize) -> Option<String> {
        let bytes = fs::read(self.data.join(PID_FILE)).ok()?;
        String::from_utf8_lossy(&bytes).lines().nth(index).map(|line| line.trim().to_owned())
    }

    fn wait_for<T>(&self, check: impl Fn() -> Result<Option<T>, ClusterError>) -> Result<T, ClusterError> {
        let began = Instant::now();
        while began.elapsed() < PATIENCE {
            if let Some(outcome) = check()? {
                return Ok(outcome);
            }
            std::thread::sleep(POLL);
        }
        Err(ClusterError::Stuck { log: self.data.join(LOG_FILE), seconds: PATIENCE.as_secs() })
    }
}

/// Empty for a process that has ended.
fn command_line(pid: Pid) -> std::io::Result<String> {
    let bytes = if cfg!(target_os = "linux") {
        fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default()
    } else {
        Command::new("/bin/ps").args(["-ww", "-o", "command=", "-p", &pid.to_string()]).output()?.stdout
    };
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn remove_if_present(file: &Path) -> Result<(), ClusterError> {
    match fs::remove_file(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.doing("delete", file),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_that_reuses_the_servers_id_is_left_alone() {
        let data = tempfile::tempdir().unwrap();
        let mut other = Command::new("sleep").arg("60").spawn().unwrap();
        fs::write(data.path().join(PID_FILE), format!("{}\n\n\n\n\n\n\nready   \n", other.id())).unwrap();
        let server = Server::of(data.path().to_owned()).unwrap();
        let (is_ready, was_running) = (server.settle().unwrap(), server.stop().unwrap());
        let is_alive = other.try_wait().unwrap().is_none();
        other.kill().unwrap();
        other.wait().unwrap();
        assert_eq!((is_ready, was_running, is_alive), (false, false, true));
    }
}
