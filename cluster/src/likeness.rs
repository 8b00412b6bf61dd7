//! What a worker must have the same as the machine where a command was typed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use creel_shared::archive::ContentHash;
use creel_shared::project::{Source, StoreAddress};
use creel_shared::reading::ParserVersion;
use creel_shared::turn::JobId;
use serde::{Deserialize, Serialize};

use crate::ClusterError;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Likeness {
    files: BTreeMap<String, ContentHash>,
    /// By source. Beside the files they depend only on the `mask_key`.
    parsers: BTreeMap<String, String>,
    /// None for a folder, which machines may mount anywhere.
    bucket: Option<ContentHash>,
}

impl Likeness {
    pub fn of<'a>(
        store: &StoreAddress,
        sources: impl IntoIterator<Item = (&'a Source, &'a ParserVersion)>,
        other_files: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, ClusterError> {
        let (mut likeness, mut paths) = (Self::default(), BTreeSet::from_iter(other_files));
        for (source, version) in sources {
            paths.extend(source.files());
            likeness.parsers.insert(source.name.clone(), version.to_string());
        }
        for path in paths {
            let bytes = std::fs::read(path).map_err(|cause| ClusterError::File { path: path.to_owned(), cause })?;
            likeness.files.insert(path.to_owned(), ContentHash::of(&bytes));
        }
        if let StoreAddress::Bucket(address) = store {
            let name = format!("{:?} {} {}", address.cloud, address.bucket, address.prefix);
            likeness.bucket = Some(ContentHash::of(name.as_bytes()));
        }
        Ok(likeness)
    }

    /// How this one differs from the job's.
    pub(crate) fn differences(&self, job: &Self) -> Option<String> {
        let paths = BTreeSet::from_iter(self.files.keys().chain(job.files.keys())).into_iter();
        let of_file = |path| match (self.files.get(path), job.files.get(path)) {
            (None, _) => Some(format!("{path} is missing")),
            (_, None) => Some(format!("{path} is no part of the job")),
            (own, jobs) => (own != jobs).then(|| format!("{path} differs")),
        };
        let mut found = Vec::from_iter(paths.filter_map(of_file));
        if found.is_empty() {
            let others = job.parsers.iter().filter(|(source, version)| self.parsers.get(*source) != Some(version));
            found.extend(others.map(|(source, _)| format!("the mask_key of {source} differs")));
        }
        found.extend((self.bucket != job.bucket).then(|| "the store is another".to_owned()));
        (!found.is_empty()).then(|| found.join("; "))
    }
}

/// The file that shows a folder to be the job's own store, and no copy of it or other folder of that name.
pub(crate) fn token_of(store: &StoreAddress, job: JobId) -> Option<PathBuf> {
    let StoreAddress::Folder { path, .. } = store else { return None };
    Some(path.join(format!(".creel-job-{job}")))
}
