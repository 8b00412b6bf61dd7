//! The progress bar, which is drawn only where stderr is a terminal.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

const REDRAW: Duration = Duration::from_millis(100);
const WITH_TOTAL: &str = "{spinner} {prefix} {wide_bar} {human_pos}/{human_len} pages, {elapsed}";
const WITHOUT_TOTAL: &str = "{spinner} {prefix} {human_pos} pages, {elapsed}";

static SCREEN: OnceLock<MultiProgress> = OnceLock::new();
static IS_DISABLED: AtomicBool = AtomicBool::new(false);

pub fn enable() {
    SCREEN.get_or_init(MultiProgress::new);
}

/// For a command whose runs overlap, so that one's summary would be printed into another's bar.
pub fn disable() {
    IS_DISABLED.store(true, Ordering::Relaxed);
}

/// Takes the bar off the screen while something else is written there.
pub fn suspend<T>(write: impl FnOnce() -> T) -> T {
    match SCREEN.get() {
        Some(screen) => screen.suspend(write),
        None => write(),
    }
}

/// Counts the pages that `work` reads from the archive, whose total is not known.
pub fn replaying<T>(label: String, pages: Arc<AtomicU64>, work: impl Future<Output = T>) -> impl Future<Output = T> {
    during(label, move || (pages.load(Ordering::Relaxed), None), work)
}

/// Shows a bar while `work` goes on. `pages` gives how many are done and, where it is known, of how many.
pub async fn during<T>(label: String, pages: impl Fn() -> (u64, Option<u64>), work: impl Future<Output = T>) -> T {
    let Some(screen) = SCREEN.get().filter(|_| !IS_DISABLED.load(Ordering::Relaxed)) else { return work.await };
    let template = if pages().1.is_some() { WITH_TOTAL } else { WITHOUT_TOTAL };
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner());
    let bar =
        screen.add(ProgressBar::no_length().with_style(style).with_prefix(label).with_finish(ProgressFinish::AndClear));
    let redraw = async {
        loop {
            tokio::time::sleep(REDRAW).await;
            let (done, total) = pages();
            bar.update(|state| {
                state.set_pos(done);
                state.set_len(total.unwrap_or(done));
            });
            bar.tick();
        }
    };
    tokio::select! {
        result = work => result,
        never = redraw => never,
    }
}
