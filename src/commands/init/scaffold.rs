//! A new project's files. None that exists is ever changed.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

use creel_shared::project::{self, Settings};

use crate::commands::{report, schema};
use crate::exit::Usage;

/// Its ending keeps it from being run.
pub const EXAMPLE_FILE: &str = "sources/shop.toml.example";
const EXAMPLE: &str = include_str!("example.toml");
const SCHEMA_FILE: &str = "source.schema.json";
const SETTINGS: &str = "\
# Where this project keeps its data. With nothing set, both live in .creel/.

# A Postgres server of your own, in place of the private one. CREEL_DATABASE_URL overrides this.
# database = \"postgres://creel:${env:PGPASSWORD}@db.example/warehouse\"

# Where every response is archived: a folder, s3://, gs:// or az://. CREEL_STORE_URL overrides this.
# store = \"s3://my-bucket/creel\"
";

/// Writes those of a project's files that are missing, and gives their paths.
pub fn lay_out() -> Result<Vec<String>, Usage> {
    std::fs::create_dir_all("sources").map_err(|error| Usage(format!("cannot make the folder sources: {error}")))?;
    let mut written = Vec::new();
    let ignored = format!("{}/\n{}\n", Settings::STATE_DIR, report::DEFAULT_FILE);
    for (path, text) in [("creel.toml", SETTINGS), (".gitignore", &ignored), (SCHEMA_FILE, schema::TEXT)] {
        written.extend(write_new(path, text)?);
    }
    if std::fs::read(".gitignore").is_ok_and(|text| !String::from_utf8_lossy(&text).contains(Settings::STATE_DIR)) {
        tracing::warn!("your .gitignore does not name {}/, where the data is kept; add it", Settings::STATE_DIR);
    }
    Ok(written)
}

pub fn add_example() -> Result<Option<String>, Usage> {
    write_source(EXAMPLE_FILE, EXAMPLE)
}

/// Its first line shows editors the schema, by a path from `sources/`.
pub fn write_source(path: &str, text: &str) -> Result<Option<String>, Usage> {
    write_new(path, &format!("#:schema ../{SCHEMA_FILE}\n{text}"))
}

pub fn has_sources() -> bool {
    !project::read_sources(Path::new("")).is_empty()
}

/// Gives the path, unless something is there already.
fn write_new(path: &str, text: &str) -> Result<Option<String>, Usage> {
    match File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())) {
        Ok(()) => Ok(Some(path.to_owned())),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(None),
        Err(error) => Err(Usage(format!("cannot write {path}: {error}"))),
    }
}
