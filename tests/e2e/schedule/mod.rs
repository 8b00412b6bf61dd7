//! `creel schedule`, on schedules of every second, and on one whose next time is months away.

mod derived;
mod edits;
mod runs;
mod times;
mod troubles;

use std::fs::File;
use std::process::{Child, Command};

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::support::{Api, Project, Site, eventually};

const EVERY_SECOND: &str = "* * * * * *";

/// A schedule whose last time was a hundred days ago, or four years if that was a leap day.
fn yearly() -> String {
    let day = TimeZone::UTC.to_datetime(Timestamp::now() - SignedDuration::from_hours(100 * 24));
    format!("0 0 {} {} *", day.day(), day.month())
}

/// Sources that each read the page of their own name.
struct Scene {
    site: Site,
    project: Project,
}

impl Scene {
    fn new(sources: &[(&str, &str)]) -> Self {
        let scene = Self { site: Site::new(), project: Project::new() };
        sources.iter().for_each(|(name, schedule)| scene.add(name, schedule));
        scene
    }

    fn source(&self, page: &str) -> String {
        self.site.json(&format!("/{page}"), r#"[{"id": 1}]"#);
        Api::source(&self.site.url(&format!("/{page}")), "id = { json = '$.id' }")
    }

    fn add(&self, name: &str, schedule: &str) {
        self.project.write(&format!("sources/{name}.toml"), format!("schedule = '{schedule}'\n{}", self.source(name)));
    }

    fn start(&self, words: &str) -> Service {
        Service::start(self.project.command(&Vec::from_iter(words.split_whitespace())))
    }

    fn requests(&self, page: &str) -> usize {
        self.site.requests().iter().filter(|path| path[1..] == *page).count()
    }

    #[track_caller]
    fn await_more(&self, page: &str, more: usize) {
        let before = self.requests(page);
        eventually(&format!("/{page} is asked for {more} more times"), || self.requests(page) >= before + more);
    }

    fn statuses(&self, name: &str) -> Vec<String> {
        self.project.rows(&format!("SELECT status FROM creel.runs WHERE source = '{name}' ORDER BY id"))
    }
}

/// A process whose output can be read while it runs. It ends with the test.
pub struct Service {
    child: Child,
    output: TempDir,
}

impl Service {
    pub fn start(mut command: Command) -> Self {
        let output = tempfile::tempdir().unwrap();
        let [stdout, stderr] = ["out", "err"].map(|name| File::create(output.path().join(name)).unwrap());
        Self { child: command.stdout(stdout).stderr(stderr).spawn().unwrap(), output }
    }

    fn stdout(&self) -> String {
        std::fs::read_to_string(self.output.path().join("out")).unwrap()
    }

    fn stderr(&self) -> String {
        std::fs::read_to_string(self.output.path().join("err")).unwrap()
    }

    fn count(&self, text: &str) -> usize {
        (self.stdout() + &self.stderr()).matches(text).count()
    }

    #[track_caller]
    pub fn await_text(&self, text: &str) {
        eventually(&format!("it says {text:?}"), || self.count(text) > 0);
    }

    #[track_caller]
    fn stop_by(&mut self, signal: Signal) {
        kill(Pid::from_raw(self.child.id().try_into().unwrap()), signal).unwrap();
        eventually("it stops", || self.child.try_wait().unwrap().is_some());
        assert_eq!(self.child.wait().unwrap().code(), Some(0));
    }

    #[track_caller]
    pub fn stop(&mut self) {
        self.stop_by(Signal::SIGTERM);
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
        if std::thread::panicking() {
            let [out, err] = ["out", "err"].map(|name| std::fs::read_to_string(self.output.path().join(name)));
            eprintln!("it printed:\n{}\nand on stderr:\n{}", out.unwrap_or_default(), err.unwrap_or_default());
        }
    }
}
