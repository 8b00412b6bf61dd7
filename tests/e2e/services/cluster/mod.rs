//! `--cluster` and `creel worker`, with real Temporal, MinIO and Postgres, and each worker a process.

mod backfills;
mod connecting;
mod following;
mod pacing;
mod refusals;
mod same_tables;
mod takeovers;
mod web;

use std::fs::File;
use std::process::{Child, Command};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use super::minio::Bucket;
use super::temporal;
use crate::support::{Outcome, Project, eventually};

/// A project with a bucket and a task queue of its own.
struct Cluster {
    project: Project,
    bucket: Bucket,
}

impl Cluster {
    fn new(source: &str) -> Self {
        let cluster = Self { project: Project::with_source(source), bucket: Bucket::new() };
        cluster.project.write("creel.toml", cluster.settings());
        cluster
    }

    fn settings(&self) -> String {
        format!("[temporal]\naddress = '{}'\ntask_queue = '{}'\n", temporal::address(), self.bucket.name)
    }

    fn command(&self, words: &str) -> Command {
        self.bucket.command(&self.project, words)
    }

    #[track_caller]
    fn creel(&self, words: &str, exit: i32) -> Outcome {
        self.bucket.creel(&self.project, words, exit)
    }

    fn start(&self, words: &str) -> Process {
        Process::start(self.command(words))
    }

    fn workers<const N: usize>(&self) -> [Process; N] {
        let workers = std::array::from_fn(|number| self.start(&format!("-v worker --name w{number}")));
        workers.iter().for_each(|worker| worker.wait_until_it_logs("is listening"));
        workers
    }

    /// Ends the job that this command follows, and waits until its sources are free.
    fn cancel(&self, run: Process) {
        let workflow = run.log().split("started workflow ").nth(1).unwrap().lines().next().unwrap().to_owned();
        temporal::temporal(&["workflow", "cancel", "--workflow-id", &workflow]);
        run.ends(1).complains("was cancelled");
        let is_held = "SELECT FROM creel._jobs WHERE alive_until > now()";
        eventually("its hold lapses", || self.project.rows(is_held).is_empty());
    }
}

/// A command in the background. It is killed when the test ends.
struct Process {
    child: Child,
    output: TempDir,
}

impl Process {
    fn start(mut command: Command) -> Self {
        let output = tempfile::tempdir().unwrap();
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| File::create(output.path().join(name)).unwrap());
        Self { child: command.stdout(stdout).stderr(stderr).spawn().unwrap(), output }
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.output.path().join("stderr")).unwrap()
    }

    #[track_caller]
    fn wait_until_it_logs(&self, text: &str) {
        eventually(&format!("it logs {text:?}"), || self.log().contains(text));
    }

    /// How many tasks of this kind a worker has begun.
    fn took(&self, activity: &str) -> usize {
        self.log().matches(&format!("taking {activity},")).count()
    }

    fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id().cast_signed()), signal).unwrap();
    }

    #[track_caller]
    fn ends(mut self, exit: i32) -> Outcome {
        let mut status = None;
        eventually("it ends", || {
            status = self.child.try_wait().unwrap();
            status.is_some()
        });
        let stdout = std::fs::read_to_string(self.output.path().join("stdout")).unwrap();
        assert_eq!(status.unwrap().code(), Some(exit), "it printed:\n{stdout}");
        Outcome { stdout, stderr: self.log() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
        if std::thread::panicking() {
            eprintln!("process {} logged:\n{}", self.child.id(), self.log());
        }
    }
}

/// All that two fetches of the same site must agree on.
fn contents(project: &Project) -> [Vec<String>; 4] {
    [
        "SELECT (to_jsonb(i) - '{_fetched_at, _run_id, _raw_key}'::text[])::text FROM shop.items i ORDER BY 1",
        "SELECT url, status, verdict, content_hash, page FROM creel.fetches ORDER BY run_id, url",
        "SELECT id, reason, raw_value, url FROM creel.rejects ORDER BY id",
        "SELECT status, error, pages_ok, pages_failed, rows_read, rows_inserted, rows_updated, rows_unchanged,
             rows_rejected, rows_deleted, window_start, window_end FROM creel.runs ORDER BY id",
    ]
    .map(|sql| project.rows(sql))
}

/// All that two replays of the same archive must agree on.
fn everything(project: &Project) -> [Vec<String>; 4] {
    ["shop.items_history", "creel.fetches", "creel.rejects", "creel.runs"]
        .map(|table| project.rows(&format!("SELECT t::text FROM {table} t ORDER BY 1")))
}

/// Checks that one process gives the same from the cluster's archive, to the last column.
#[track_caller]
fn assert_rebuilds(cluster: &mut Cluster) {
    let before = everything(&cluster.project);
    cluster.creel("raw verify shop", 0);
    cluster.project.lose_database();
    cluster.creel("reparse shop", 0);
    assert_eq!(everything(&cluster.project), before);
}
