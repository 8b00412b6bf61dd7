//! The faults, and how each strikes a command.

use std::fs;
use std::process::Child;
use std::thread::sleep;
use std::time::Duration;

use fastrand::Rng;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::stage::{Ground, Stage};
use super::story::Work;
use crate::support::{Line, Session, eventually};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Kill,
    Terminate,
    EndConnections,
    RestartPostgres,
    CrashPostgres,
    FillDisk,
    FailStore,
    StallStore,
    ResetHttp,
    TrickleHttp,
    SecondCommand,
}

use Fault::*;

impl Fault {
    /// Those that can touch this work. A kill has the most moments to strike at, and so comes thrice.
    pub fn all_for(work: Work, ground: Ground) -> Vec<Self> {
        let mut all = vec![Kill, Kill, Kill, Terminate, EndConnections, RestartPostgres, CrashPostgres, SecondCommand];
        let (fetches, reads_archive) =
            (matches!(work, Work::Run | Work::Fetch), !matches!(work, Work::Refresh | Work::FullRefresh));
        all.extend([ResetHttp, TrickleHttp].into_iter().filter(|_| fetches));
        all.extend(match ground {
            Ground::SmallDisk => vec![FillDisk; 4],
            _ if !reads_archive => vec![],
            Ground::Folder => [FailStore].into_iter().chain(fetches.then_some(FillDisk)).collect(),
            Ground::Bucket => vec![FailStore, FailStore, StallStore, StallStore],
        });
        all
    }

    /// Runs a command, strikes it after `delay`, waits for its end, and mends what was broken.
    /// Gives whether the command was still at work when it was struck.
    pub fn strike(self, stage: &Stage, words: &str, delay: Duration, rng: &mut Rng) -> bool {
        let mut command = match (self, stage.ground) {
            (FillDisk, Ground::Folder) => stage.start_with_room(words, rng.u32(0..3)),
            _ => stage.start(words),
        };
        sleep(delay);
        if command.try_wait().unwrap().is_some() {
            end(command, &[0, 1]);
            return self == FillDisk && stage.ground == Ground::Folder;
        }
        let (id, lasting) = (Pid::from_raw(command.id().cast_signed()), Duration::from_millis(rng.u64(20..2500)));
        let mut mend: Box<dyn FnOnce()> = Box::new(|| {});
        match self {
            Kill => kill(id, Signal::SIGKILL).unwrap(),
            Terminate => kill(id, Signal::SIGTERM).unwrap(),
            EndConnections => {
                let end = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'creel'";
                Session::open(&stage.database).rows(end).unwrap();
            }
            RestartPostgres | CrashPostgres => {
                stage.stop_postgres(if self == CrashPostgres { Signal::SIGQUIT } else { Signal::SIGINT });
                stage.revive_postgres();
            }
            FillDisk if stage.ground == Ground::Folder => {}
            FillDisk => {
                let filler = stage.fill_disk(4096 << rng.u32(0..8));
                mend = Box::new(|| fs::remove_file(filler).unwrap());
            }
            FailStore | StallStore => match &stage.store {
                Some(store) => {
                    store.set(if self == FailStore { Line::Cut } else { Line::Stalled });
                    // Now and then it outlasts all of the command's retries.
                    wait_at_most(&mut command, if rng.u8(..8) == 0 { Duration::from_secs(60) } else { lasting });
                    store.set(Line::Sound);
                }
                None => {
                    stage.point_store_at("creel.toml");
                    mend = Box::new(|| stage.point_store_at("raw"));
                }
            },
            ResetHttp | TrickleHttp => {
                stage.web.set(Line::Trickling);
                if self == ResetHttp {
                    // So that some answers break in the middle.
                    sleep(Duration::from_millis(rng.u64(..300)));
                    stage.web.set(Line::Cut);
                }
                wait_at_most(&mut command, lasting * 2);
                stage.web.set(Line::Sound);
            }
            SecondCommand => {
                end(stage.start(rng.choice(["run", "load shop", "reparse shop", "refresh"]).unwrap()), &[0, 1, 4]);
            }
        }
        end(command, if self == SecondCommand { &[0, 4] } else { &[0, 1, 3] });
        mend();
        true
    }
}

fn wait_at_most(command: &mut Child, time: Duration) {
    let began = std::time::Instant::now();
    while began.elapsed() < time && command.try_wait().unwrap().is_none() {
        sleep(Duration::from_millis(10));
    }
}

/// It must neither hang nor panic. Only a signal leaves it without an exit.
#[track_caller]
fn end(mut command: Child, exits: &[i32]) {
    eventually("the command ends", || command.try_wait().unwrap().is_some());
    let output = command.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    println!("{}:\n{said}", output.status);
    let signal = std::os::unix::process::ExitStatusExt::signal(&output.status);
    assert!(output.status.code().map_or(matches!(signal, Some(9 | 15)), |code| exits.contains(&code)), "{said}");
    assert!(!said.contains("panicked"), "{said}");
}
