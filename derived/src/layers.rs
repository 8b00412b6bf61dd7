//! All the definitions of a project, each after those that it reads. They hold no cycle that their text shows.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use creel_shared::project::{Place, Problem, Problems};

use crate::Definition;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Layers {
    in_order: Vec<Definition>,
    places: BTreeMap<String, usize>,
}

impl Layers {
    /// Both the folder of the definitions and the schema of their tables.
    pub const HOME: &str = "derived";

    /// The definition files of the project in `dir`, relative to it and in name order.
    pub fn paths(dir: &Path) -> Result<Vec<String>, Problems> {
        let listed = std::fs::read_dir(dir.join(Self::HOME)).and_then(|entries| {
            entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect::<Result<Vec<_>, _>>()
        });
        let mut files = match listed {
            Ok(files) => files,
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(Problems::of_file(Self::HOME, error)),
        };
        // Editors and macOS leave files of their own beside the real ones.
        files.retain(|file| !file.starts_with(['.', '~', '#']) && file.to_ascii_lowercase().ends_with(".sql"));
        files.sort();
        Ok(files.iter().map(|file| format!("{}/{file}", Self::HOME)).collect())
    }

    pub fn read(dir: &Path) -> Result<Self, Problems> {
        let (mut by_name, mut problems) = (BTreeMap::new(), Vec::new());
        for path in Self::paths(dir)? {
            let bytes = std::fs::read(dir.join(&path)).map_err(|error| Problems::of_file(&path, error));
            match bytes.and_then(|bytes| Definition::read(&path, &bytes)) {
                Ok(definition) => {
                    if let Some(twin) = by_name.insert(definition.name.clone(), definition) {
                        let why = format!("{} names the same table; rename or delete one", twin.path);
                        problems.push(Place::at(&path, None).problem(why));
                    }
                }
                Err(Problems(found)) => problems.extend(found),
            }
        }
        let layers = Self::order(&by_name, &mut problems);
        Problems(problems).or(layers)
    }

    fn order(by_name: &BTreeMap<String, Definition>, cycles: &mut Vec<Problem>) -> Self {
        let mut layers = Self::default();
        for root in by_name.values() {
            let mut path = Vec::from_iter(layers.get(&root.name).is_none().then(|| (root, root.reads.iter())));
            while let Some((definition, reads)) = path.last_mut() {
                let Some(input) = reads.find_map(|name| by_name.get(name).filter(|_| layers.get(name).is_none()))
                else {
                    layers.places.insert(definition.name.clone(), layers.in_order.len());
                    layers.in_order.push(definition.clone());
                    path.pop();
                    continue;
                };
                match Self::cycle(path.iter().map(|(definition, _)| *definition), input) {
                    Some(cycle) => cycles.push(cycle),
                    None => path.push((input, input.reads.iter())),
                }
            }
        }
        layers
    }

    /// The cycle that `next` closes, if it is on a path along which each table reads the one after it.
    pub fn cycle<'a>(path: impl Iterator<Item = &'a Definition>, next: &Definition) -> Option<Problem> {
        let names =
            Vec::from_iter(path.map(|definition| definition.name.as_str()).skip_while(|name| *name != next.name));
        (!names.is_empty()).then(|| {
            let cycle = format!("{} -> {}", names.join(" -> "), next.name);
            Place::at(&next.path, None).problem(format!("a table cannot read itself, and this is a cycle: {cycle}"))
        })
    }

    pub fn all(&self) -> &[Definition] {
        &self.in_order
    }

    pub fn get(&self, name: &str) -> Option<&Definition> {
        self.in_order.get(*self.places.get(name)?)
    }

    pub fn names(&self) -> Vec<&str> {
        self.places.keys().map(String::as_str).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.in_order.is_empty()
    }
}
