//! Whether a source is owed a run, by what its archive holds.

use creel_shared::archive::{Archive, ArchiveError, Ending, RunEnd};
use creel_shared::project::Schedule;
use creel_shared::steps::Planner;
use jiff::Timestamp;

/// It is, if its last run is open, or none has made it current since the last of its times.
pub async fn is_owed(
    archive: &Archive,
    schedule: &Schedule,
    planner: Option<Planner<'_>>,
    now: Timestamp,
) -> Result<bool, ArchiveError> {
    let mut runs = archive.runs().await?;
    // A run by a clock that was ahead must not silence the source until that time comes.
    runs.retain(|run| run.start() <= now);
    let is_current = |time| schedule.next_after(time).is_none_or(|next| next > now);
    // A stop between two steps leaves no open run, and the steps that should have followed must not wait.
    let is_last =
        |end: &RunEnd| !planner.as_ref().zip(end.window_end).is_some_and(|(steps, end)| steps.ends_a_step(end));
    for (age, run) in runs.iter().rev().enumerate() {
        match archive.end(*run).await {
            Ok(None) if age == 0 => break,
            Ok(Some(end)) if is_last(&end) && reach(&end).is_some_and(is_current) => return Ok(false),
            Err(error) if !error.is_loss() => return Err(error),
            _ if !is_current(run.start()) => break,
            _ => {}
        }
    }
    Ok(true)
}

/// The time up to which a run has seen the source. A backfill, or a step that others should follow, is behind its start.
fn reach(end: &RunEnd) -> Option<Timestamp> {
    (end.ending != Ending::CutShort).then(|| end.window_end.unwrap_or(end.started_at).min(end.started_at))
}

#[cfg(test)]
mod tests {
    use creel_shared::archive::{Command, Format};
    use creel_shared::project::Source;
    use creel_shared::run_id::RunId;
    use jiff::tz::TimeZone;

    use super::*;

    fn june(time: &str) -> Timestamp {
        format!("2026-06-{time}:00Z").parse().unwrap()
    }

    /// At noon on the 18th, by "0 6 * * *". A run is its start, and the end of its window if it has one.
    async fn owed(ending: Ending, runs: &[(&str, Option<&str>)]) -> bool {
        let text = "[incremental]\nstart = 2026-06-18T07:00:00Z\nstep = '2h'\n[pages.p]\nstart = 'https://a.example/${start}'\n\
                    [tables.t]\npage = 'p'\nkey = 'url'\ncolumns.url.meta = 'url'";
        let source = Source::read("shop", "shop.toml", text.as_bytes()).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let archive = Archive::open(folder.path(), "shop").unwrap();
        for (start, window_end) in runs {
            let end = RunEnd {
                format: Format::CURRENT,
                command: Command::Run,
                ending,
                started_at: june(start),
                finished_at: june(start),
                window_start: None,
                window_end: window_end.map(june),
                window: None,
                segments: 0,
                pages: Default::default(),
                hosts: Default::default(),
            };
            archive.write_end(RunId::first_at(end.started_at), &end).await.unwrap();
        }
        is_owed(
            &archive,
            &Schedule::parse("0 6 * * *", &TimeZone::UTC).unwrap(),
            Planner::of(&source),
            june("18T12:00"),
        )
        .await
        .unwrap()
    }

    #[tokio::test]
    async fn a_run_is_owed_unless_one_began_since_the_last_time() {
        assert!(owed(Ending::Finished, &[]).await);
        assert!(owed(Ending::Finished, &[("01T06:00", None), ("18T05:59", None)]).await);
        assert!(!owed(Ending::Finished, &[("01T06:00", None), ("18T06:00", None)]).await);
    }

    #[tokio::test]
    async fn the_steps_that_a_stop_left_undone_are_owed() {
        let (whole, last) = (("18T11:30", Some("18T09:00")), ("18T11:31", Some("18T11:30")));
        assert!(owed(Ending::Finished, &[whole]).await);
        assert!(!owed(Ending::Finished, &[whole, last]).await);
    }

    #[tokio::test]
    async fn a_backfill_a_closed_half_and_a_run_from_the_future_do_not_count() {
        let (step, backfill) = (("18T06:00", Some("18T06:00")), ("18T11:00", Some("02T00:00")));
        assert!(owed(Ending::Finished, &[backfill]).await);
        assert!(!owed(Ending::Finished, &[step, backfill]).await);
        assert!(owed(Ending::CutShort, &[("18T06:00", None)]).await);
        assert!(owed(Ending::Finished, &[("17T06:00", None), ("30T06:00", None)]).await);
    }
}
