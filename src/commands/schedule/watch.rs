//! A value that is read from files, and read again when they change.
//!
//! A new version is taken only if it is good and all its files have been at rest, so that none is half saved.

use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use creel_shared::project::{Problem, Problems};

/// Just under the second between two looks.
const REST: Duration = Duration::from_millis(900);
/// How long runs wait for files that never come to rest.
const PATIENCE: Duration = Duration::from_secs(10);
/// What a version lacks may be a file that is not known yet, so it is also read again by the clock.
const RETRY: Duration = Duration::from_secs(5);

/// Each file with its inode, size and time of change, if it exists.
#[derive(Clone, Default, PartialEq)]
struct Stamps(Vec<(String, Option<[i128; 4]>)>);

impl Stamps {
    fn of(paths: impl IntoIterator<Item = String>) -> Self {
        let stamp = |path: &str| {
            let file = std::fs::metadata(path).ok()?;
            Some([file.ino().into(), file.size().into(), file.ctime().into(), file.ctime_nsec().into()])
        };
        Self(paths.into_iter().map(|path| (path.clone(), stamp(&path))).collect())
    }
}

pub trait Version {
    fn files(&self) -> Vec<String>;

    /// Whether it may change while its files do not.
    fn is_volatile(&self) -> bool;
}

pub struct Watch<T> {
    pub last_good: T,
    /// As they were at the last look, and since when.
    seen: (Stamps, Instant),
    /// When a change that has not been read was first seen.
    changed_at: Option<Instant>,
    retry_at: Option<Instant>,
    problems: Vec<Problem>,
}

pub enum News {
    Reloaded,
    Broken(Vec<Problem>),
}

impl<T: Version> Watch<T> {
    /// It is read once more, since its files may have changed between its reading and now.
    pub fn of(version: T, now: Instant) -> Self {
        let seen = (Stamps::of(version.files()), now);
        Self { last_good: version, seen, changed_at: None, retry_at: Some(now + REST), problems: Vec::new() }
    }

    /// `blank` stands for files that are yet to be read.
    pub fn unread(blank: T, now: Instant) -> Self {
        Self { changed_at: Some(now), ..Self::of(blank, now) }
    }

    pub fn is_being_saved(&self, now: Instant) -> bool {
        self.changed_at.is_some_and(|time| now < time + PATIENCE)
    }

    /// `read` is given the last good version.
    pub fn look(&mut self, now: Instant, read: impl FnOnce(&T) -> Result<T, Problems>) -> Option<News> {
        let watched = Vec::from_iter(self.seen.0.0.iter().map(|(path, _)| path.clone()));
        let is_wanted = self.changed_at.is_some() || self.retry_at.is_some_and(|time| time <= now);
        if self.has_changed(watched.clone(), now) || !is_wanted || now < self.seen.1 + REST {
            return None;
        }
        let version = read(&self.last_good);
        if self.has_changed(version.as_ref().map_or(watched, T::files), now) {
            return None;
        }
        let was_changed = self.changed_at.take().is_some();
        self.retry_at = version.as_ref().map_or(true, T::is_volatile).then(|| now + RETRY);
        match version {
            Ok(version) => {
                self.last_good = version;
                let was_broken = !std::mem::take(&mut self.problems).is_empty();
                (was_changed || was_broken).then_some(News::Reloaded)
            }
            Err(Problems(problems)) if problems == self.problems => None,
            Err(Problems(problems)) => {
                self.problems.clone_from(&problems);
                Some(News::Broken(problems))
            }
        }
    }

    fn has_changed(&mut self, files: Vec<String>, now: Instant) -> bool {
        let stamps = Stamps::of(files);
        let has_changed = stamps != self.seen.0;
        if has_changed {
            self.seen = (stamps, now);
            self.changed_at.get_or_insert(now);
        }
        has_changed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Text(String, String);

    impl Version for Text {
        fn files(&self) -> Vec<String> {
            vec![self.0.clone()]
        }

        fn is_volatile(&self) -> bool {
            false
        }
    }

    #[test]
    fn a_file_is_taken_only_once_it_rests_and_is_good() {
        let (folder, start) = (tempfile::tempdir().unwrap(), Instant::now());
        let path = folder.path().join("file").display().to_string();
        let mut watch = Watch::of(Text(path.clone(), "old".into()), start);
        let saves = [Some(""), Some("ha"), Some("whole"), None, Some("bad"), None, None, None, None, None, None, None];
        let told = saves.into_iter().zip(1..).filter_map(|(save, second)| {
            save.inspect(|text| std::fs::write(&path, text).unwrap());
            let now = start + Duration::from_secs(second);
            let news = watch.look(now, |_| match std::fs::read_to_string(&path).unwrap() {
                text if text == "bad" => Err(Problems::of_file("file", "is bad")),
                text => Ok(Text(path.clone(), text)),
            });
            assert_eq!(watch.is_being_saved(now), save.is_some());
            Some((second, matches!(news?, News::Reloaded), watch.last_good.1.clone()))
        });
        assert_eq!(Vec::from_iter(told), [(4, true, "whole".to_owned()), (6, false, "whole".to_owned())]);
    }
}
