//! The one incident that the database cannot keep: its own outage. It lives in a file with its letters, under a lock,
//! and moves into the tables when they are back.

use std::fs::{self, File};
use std::io::{Error, ErrorKind, Result};
use std::path::PathBuf;

use creel_shared::project::Settings;
use creel_shared::response::now;
use futures::future::join_all;

use super::courier::Round;
use super::finding::Finding;
use super::incidents::Case;
use super::message::Letter;
use super::{Home, routing};

const FILE: &str = "outage.json";

pub struct Outage {
    path: PathBuf,
    story: Option<(Case, Vec<Letter>)>,
    _lock: File,
}

impl Outage {
    /// Sends what is owed about the outage that is open, or else about this new one.
    pub async fn tell(home: &Home, settings: &Settings, finding: Option<Finding>) -> Result<()> {
        if settings.channels.is_empty() || finding.is_none() && !settings.state_dir.join(FILE).exists() {
            return Ok(());
        }
        let (mut outage, at) = (Self::hold(settings).await, now());
        let new = finding.map(|finding| {
            let (finding, p1_since) = (finding.tamed(), Some(at));
            let case =
                Case { id: None, finding, opened_at: at, p1_since, acked_at: None, closed_at: None, resolution: None };
            (case, Vec::new())
        });
        let known = outage.as_mut().ok().and_then(|outage| outage.story.take());
        let Some((case, mut letters)) = known.or(new) else { return Ok(()) };
        letters.extend(routing::owed(&case, &letters, home, &settings.channels, at));
        let save = |letters: &[Letter]| outage.as_ref().map_or(Ok(()), |outage| outage.save(&case, letters));
        // A full disk may be what stopped the database. An alert that comes again is then better than none.
        let _ = save(&letters);
        let waiting = letters.iter_mut().filter(|letter| letter.sent_at.is_none());
        let sends = waiting.filter_map(|letter| {
            let mut round = Round::begin(settings.channels.iter().find(|channel| channel.name == letter.channel)?)?;
            Some(async move { round.send(letter).await })
        });
        join_all(sends).await;
        save(&letters).and(outage.map(drop)).map_err(named)
    }

    /// For a command that has reached the database.
    pub(super) async fn ended(settings: &Settings) -> Result<Option<Self>> {
        match settings.state_dir.join(FILE).exists() {
            true => Self::hold(settings).await.map(Some).map_err(named),
            false => Ok(None),
        }
    }

    pub(super) fn story(&self) -> Option<&(Case, Vec<Letter>)> {
        self.story.as_ref()
    }

    pub(super) fn forget(self) {
        if let Some(error) = fs::remove_file(&self.path).err().filter(|error| error.kind() != ErrorKind::NotFound) {
            tracing::warn!("{}", named(error));
        }
    }

    async fn hold(settings: &Settings) -> Result<Self> {
        fs::create_dir_all(&settings.state_dir)?;
        let path = settings.state_dir.join(FILE);
        let lock = File::create(path.with_extension("lock"))?;
        let lock = tokio::task::spawn_blocking(|| lock.lock().map(|()| lock)).await??;
        let story = fs::read(&path).ok().and_then(|json| serde_json::from_slice(&json).ok());
        Ok(Self { path, story, _lock: lock })
    }

    fn save(&self, case: &Case, letters: &[Letter]) -> Result<()> {
        let draft = self.path.with_extension("new");
        fs::write(&draft, serde_json::to_vec(&(case, letters))?)?;
        fs::rename(draft, &self.path)
    }
}

fn named(error: Error) -> Error {
    Error::new(error.kind(), format!("cannot keep {}/{FILE}: {error}", Settings::STATE_DIR))
}
