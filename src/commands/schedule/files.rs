//! The project as its files last stood when they were good. Each source is reloaded by itself, so that one which is
//! broken or still being written holds back no other. The derived tables read each other, and are reloaded together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use creel_derived::Layers;
use creel_shared::project::{Problems, Settings, StoreAddress, source_paths};

use super::watch::{News, Version, Watch};
use crate::logging;
use crate::project::{self, Project, Ready};

pub struct Files {
    settings: Watch<Arc<Settings>>,
    /// By path.
    sources: BTreeMap<String, Watch<SourceFile>>,
    layers: Watch<Arc<Layers>>,
}

struct SourceFile {
    path: String,
    /// None before its first good version, and once it is deleted.
    ready: Option<Ready>,
}

impl Version for SourceFile {
    fn files(&self) -> Vec<String> {
        let of = |ready: &Ready| ready.source.files().map(str::to_owned).collect();
        self.ready.as_ref().map_or_else(|| vec![self.path.clone()], of)
    }

    /// A `mask_key` that cannot be had may yet turn up.
    fn is_volatile(&self) -> bool {
        self.ready.as_ref().is_some_and(|ready| ready.reader().is_err())
    }
}

impl Version for Arc<Settings> {
    fn files(&self) -> Vec<String> {
        vec![Settings::FILE.to_owned()]
    }

    /// A password may be in a file of its own, and be rotated.
    fn is_volatile(&self) -> bool {
        true
    }
}

impl Version for Arc<Layers> {
    /// The folder itself changes when a file is added.
    fn files(&self) -> Vec<String> {
        self.all().iter().map(|definition| definition.path.clone()).chain([Layers::HOME.to_owned()]).collect()
    }

    fn is_volatile(&self) -> bool {
        false
    }
}

impl Files {
    pub fn of(Project { settings, sources }: Project, layers: Layers) -> Self {
        let now = Instant::now();
        let watch = |ready: Ready| {
            let path = ready.source.path.clone();
            (path.clone(), Watch::of(SourceFile { path, ready: Some(ready) }, now))
        };
        Self {
            settings: Watch::of(settings, now),
            sources: sources.into_iter().map(watch).collect(),
            layers: Watch::of(Arc::new(layers), now),
        }
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.settings.last_good.clone()
    }

    pub fn layers(&self) -> Arc<Layers> {
        self.layers.last_good.clone()
    }

    pub fn paths(&self) -> Vec<String> {
        self.sources.keys().cloned().collect()
    }

    pub fn source(&self, path: &str) -> Option<&Ready> {
        self.sources.get(path)?.last_good.ready.as_ref()
    }

    pub fn is_being_saved(&self, path: &str) -> bool {
        let now = Instant::now();
        self.settings.is_being_saved(now) || self.sources.get(path).is_some_and(|watch| watch.is_being_saved(now))
    }

    pub fn are_layers_being_saved(&self) -> bool {
        let now = Instant::now();
        self.settings.is_being_saved(now) || self.layers.is_being_saved(now)
    }

    /// Reloads what has changed, and reports what is newly broken. Gives the sources that are new, edited or deleted.
    pub fn refresh(&mut self) -> BTreeSet<String> {
        let now = Instant::now();
        // A folder that cannot be listed shows in the reading of the sources that are known.
        for path in source_paths(Path::new("")).unwrap_or_default() {
            self.sources.entry(path.clone()).or_insert_with(|| Watch::unread(SourceFile { path, ready: None }, now));
        }
        let (mut changed, mut problems) = (BTreeSet::new(), Vec::new());
        match self.settings.look(now, |last| read_settings(last)) {
            Some(News::Reloaded) => {
                tracing::info!("{} was reloaded", Settings::FILE);
                changed.extend(self.paths());
            }
            Some(News::Broken(found)) => problems.extend(found),
            None => {}
        }
        let read_layers = || std::panic::catch_unwind(project::layers).unwrap_or_else(|_| Err(met_a_bug(Layers::HOME)));
        if let Some(News::Broken(found)) = self.layers.look(now, |_| read_layers().map(Arc::new)) {
            problems.extend(found);
        }
        self.sources.retain(|path, watch| {
            let was_there = watch.last_good.ready.is_some();
            match watch.look(now, |_| read_source(path)) {
                Some(News::Reloaded) => drop(changed.insert(path.clone())),
                Some(News::Broken(found)) => {
                    problems.extend(found);
                    return true;
                }
                None => return true,
            }
            match (was_there, watch.last_good.ready.is_some()) {
                (true, true) => tracing::info!("{path} was reloaded"),
                (false, true) => tracing::info!("{path} was added"),
                (_, false) => tracing::info!("{path} was deleted"),
            }
            watch.last_good.ready.is_some()
        });
        if !problems.is_empty() {
            Problems(problems).once_each().0.iter().for_each(|problem| logging::error(&problem.to_string()));
            tracing::warn!("the edit is not taken; what ran before goes on in its last good version");
        }
        changed
    }
}

fn met_a_bug(path: &str) -> Problems {
    Problems::of_file(path, "it met a bug in creel")
}

fn read_source(path: &str) -> Result<SourceFile, Problems> {
    let read = || Ready::read(path).map(Some);
    let ready = match Path::new(path).try_exists() {
        Ok(false) => None,
        _ => std::panic::catch_unwind(read).unwrap_or_else(|_| Err(met_a_bug(path)))?,
    };
    Ok(SourceFile { path: path.to_owned(), ready })
}

/// An empty or missing creel.toml is a good one, so a failed save could move every source to a new, empty warehouse.
fn read_settings(last: &Settings) -> Result<Arc<Settings>, Problems> {
    let names = |settings: &Settings| {
        let is_private =
            matches!(&settings.store, StoreAddress::Folder { path, .. } if path.starts_with(&settings.state_dir));
        [("database", settings.database.is_some()), ("store", !is_private)]
    };
    let settings = project::settings()?;
    let mut keys = names(last).into_iter().zip(names(&settings));
    match keys.find(|((_, was_named), (_, is_named))| *was_named && !is_named) {
        None => Ok(Arc::new(settings)),
        Some(((key, _), _)) => {
            let why = format!("`{key}` is gone; to go back to the one in .creel/, restart `creel schedule`");
            Err(Problems::of_file(Settings::FILE, why))
        }
    }
}
