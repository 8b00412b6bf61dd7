//! The built binary meets faults at seeded moments. Readers must see all of a run or none, and after the next run the
//! tables must be those of a project that met none.
//!
//! A seed fixes the faults and their delays, but not how far a command has come by then.

mod fault;
mod reader;
mod stage;
mod story;

use std::collections::BTreeMap;
use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use fastrand::Rng;

use self::fault::Fault;
use self::reader::{HISTORY, Reader, SHELVES, TABLES};
pub use self::stage::Ground;
use self::stage::Stage;
use self::story::{Ending, STORY, UNDISTURBED, Work, open_chapter};

/// How often each fault struck a command that was at work.
type Strikes = BTreeMap<Fault, usize>;

/// Of a story's ten. A fault misses when its command ends sooner than the undisturbed one did, and the next
/// then come earlier.
pub const LEAST_STRIKES: usize = 4;

/// Plays the story with a fault in each chapter, and a kind comes again only when all that fit have come.
pub fn play(seed: u64, ground: Ground) -> Strikes {
    let (mut rng, stage, mut strikes, nothing) =
        (Rng::with_seed(seed), Stage::new(ground), Strikes::new(), Ending::default());
    let (Stage { project, web, .. }, mut reach) = (&stage, 1.0);
    for (chapter, (work, ending)) in STORY.into_iter().zip(&*UNDISTURBED).enumerate() {
        let mut faults = Fault::all_for(work, ground);
        rng.shuffle(&mut faults);
        let fault =
            faults.iter().find(|fault| !strikes.contains_key(fault) || **fault == Fault::Kill).unwrap_or(&faults[0]);
        let delay = ending.took.mul_f64(rng.f64() * reach);
        println!("seed {seed}, {ground:?}, chapter {chapter}: {fault:?} after {delay:?} of `{}`", work.words());
        open_chapter(chapter, &project.site, &format!("http://{}/0", web.address), &project.folder);
        work.before().iter().for_each(|words| drop(project.creel(words, 0)));

        let (has_struck, mut reader) = while_read(&stage, || fault.strike(&stage, work.words(), delay, &mut rng));
        *strikes.entry(*fault).or_default() += usize::from(has_struck);
        reach *= if has_struck { 1.0 } else { 0.75 };
        stage.revive_postgres();
        let looked = reader.look(&stage.database).or_else(|_| reader.look(&stage.database));
        assert!(looked.is_ok() || chapter == 0, "{looked:?}");
        reader.assert_saw_only(chapter.checked_sub(1).map_or(&nothing, |last| &UNDISTURBED[last]), ending);

        recover(&stage, work);
        assert_eq!(
            stage.rows(&format!("SELECT {TABLES}, {SHELVES}")),
            [format!("{}|{}", ending.tables, ending.shelves)]
        );
        assert_eq!(stage.rows(HISTORY), ending.history);
        assert_eq!(stage.rows("SELECT id FROM creel.runs WHERE status = 'running'"), [""; 0]);
    }
    project.creel("raw verify shop", 0);
    let whole = "SELECT h::text FROM shop.products_history h ORDER BY 1";
    let before = stage.rows(whole);
    if ground != Ground::Bucket {
        damage_a_body(&stage, &mut rng);
    }
    project.creel("reparse shop", 0);
    assert_eq!(stage.rows(whole), before);
    strikes
}

fn while_read<T>(stage: &Stage, work: impl FnOnce() -> T) -> (T, Reader) {
    /// Ends the reading even if the work panics.
    struct Over<'a>(&'a AtomicBool);
    impl Drop for Over<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let (is_over, mut reader) = (AtomicBool::new(false), Reader::default());
    let done = std::thread::scope(|scope| {
        let _over = Over(&is_over);
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                let pause = if reader.look(&stage.database).is_ok() { 15 } else { 50 };
                std::thread::sleep(Duration::from_millis(pause));
            }
        });
        work()
    });
    (done, reader)
}

fn recover(stage: &Stage, work: Work) {
    // Postgres takes a moment to notice that a killed command is gone.
    let others = "SELECT FROM pg_stat_activity WHERE application_name = 'creel'";
    crate::support::eventually("the command's connections have ended", || stage.rows(others).is_empty());
    work.after().iter().for_each(|words| drop(stage.project.creel(words, 0)));
}

/// It is put back afterwards, as from a backup.
fn damage_a_body(stage: &Stage, rng: &mut Rng) {
    let keys = stage.rows("SELECT _raw_key FROM shop.products UNION SELECT _raw_key FROM shop.listed ORDER BY 1");
    let (key, stored) = (rng.choice(keys).unwrap(), || (stage.rows(&format!("SELECT {TABLES}")), stage.rows(HISTORY)));
    let (path, before) = (stage.body(&key), stored());
    let whole = fs::read(&path).unwrap();
    let (mut damaged, how) = (whole.clone(), rng.u8(..3));
    match how {
        0 => damaged.truncate(rng.usize(..whole.len())),
        _ => damaged[whole.len() / 2] ^= 0x10,
    }
    fs::remove_file(&path).unwrap();
    if how != 2 {
        fs::write(&path, damaged).unwrap();
    }
    stage.project.creel("raw verify shop", 1).prints(&key);
    stage.project.creel("reparse shop", 1).complains(&key);
    assert_eq!(stored(), before, "{key} was damaged");
    fs::write(&path, whole).unwrap();
}

#[test]
fn ten_faults_leave_no_trace_in_the_tables() {
    assert!(play(1, Ground::Folder).values().sum::<usize>() >= LEAST_STRIKES);
}

/// `just soak`. It goes on until `CREEL_FAULTS` have struck, from the seed `CREEL_SEED` on.
#[cfg(feature = "soak")]
#[test]
fn soak() {
    use std::io::Write;
    use std::sync::Mutex;
    use std::sync::atomic::AtomicU64;

    const STAGES_AT_ONCE: usize = 3;
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (wanted, seed, all) =
        (number("CREEL_FAULTS", 500), AtomicU64::new(number("CREEL_SEED", 100)), Mutex::new(Strikes::new()));
    let (struck, failed) = (|| all.lock().unwrap().values().sum::<usize>() as u64, Mutex::new(Vec::new()));
    let keep_playing = || {
        while struck() < wanted && failed.lock().unwrap().len() < STAGES_AT_ONCE {
            let seed = seed.fetch_add(1, Ordering::Relaxed);
            let ground = [Ground::Folder, Ground::SmallDisk, Ground::Bucket][seed as usize % 3];
            match std::panic::catch_unwind(|| play(seed, ground)) {
                Ok(strikes) => strikes
                    .into_iter()
                    .for_each(|(fault, count)| *all.lock().unwrap().entry(fault).or_default() += count),
                Err(_) => failed.lock().unwrap().push(seed),
            }
        }
    };
    std::thread::scope(|scope| (0..STAGES_AT_ONCE).for_each(|_| drop(scope.spawn(keep_playing))));
    // Past the harness, which shows what is printed only if the test fails.
    writeln!(std::io::stdout(), "{} faults struck: {:?}", struck(), all.lock().unwrap()).unwrap();
    assert_eq!(*failed.lock().unwrap(), [0; 0], "these seeds failed");
}
