//! A machine with no Postgres. The mirror is on loopback, and its archive holds scripts that run the installed one.

use std::path::PathBuf;

use flate2::Compression;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};

use crate::support::{Standalone, postgres_programs};

fn without_postgres() -> Standalone {
    let mut project = Standalone::new("shop");
    project.variables.push(("CREEL_POSTGRES_BIN", project.scratch.path().join("nothing").into()));
    project
}

fn archive() -> Vec<u8> {
    let installed = postgres_programs();
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    let mut add = |path: &str, kind, content: &str| {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(0o755);
        header.set_size(content.len() as u64);
        tar.append_data(&mut header, path, content.as_bytes()).unwrap();
    };
    add("postgresql/", tar::EntryType::Directory, "");
    add("postgresql/bin/", tar::EntryType::Directory, "");
    for program in ["postgres", "initdb", "pg_ctl"] {
        let script = format!("#!/bin/sh\nexec '{installed}/{program}' \"$@\"\n");
        add(&format!("postgresql/bin/{program}"), tar::EntryType::Regular, &script);
    }
    tar.into_inner().unwrap().finish().unwrap()
}

/// Serves `archive` with the checksum of `promised`, where a first attempt shows that creel looks for them.
fn stock_mirror(project: &Standalone, archive: &[u8], promised: &[u8]) {
    project.creel("db url", 1);
    let checksum_path = project.site.requests().remove(0);
    let checksum: String = Sha256::digest(promised).iter().map(|byte| format!("{byte:02x}")).collect();
    project.site.reply(&checksum_path, 200, "text/plain", format!("{checksum}  postgresql.tar.gz\n"));
    project.site.reply(checksum_path.strip_suffix(".sha256").unwrap(), 200, "application/gzip", archive);
}

fn cached(project: &Standalone) -> Vec<PathBuf> {
    project.scratch.path().join("cache").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn postgres_is_downloaded_once_and_started_again_from_the_cache() {
    let (project, archive) = (without_postgres(), archive());
    stock_mirror(&project, &archive, &archive);
    project.creel("run", 0).complains("downloading");
    project.creel("db stop", 0).prints("has stopped");
    assert_eq!(project.value("select count(*) from shop.items"), "2");
    assert_eq!(project.site.requests().iter().filter(|path| path.ends_with(".tar.gz")).count(), 1);
    assert_eq!(cached(&project).len(), 1);
}

#[test]
fn a_download_that_fails_its_checksum_or_cannot_be_unpacked_installs_nothing() {
    let archive = archive();
    let cut = &archive[..archive.len() / 2];
    for (served, promised, cause) in [(&archive[..], cut, "does not match its checksum"), (cut, cut, "cannot unpack")] {
        let project = without_postgres();
        stock_mirror(&project, served, promised);
        project.creel("run", 1).complains(cause);
        assert_eq!(cached(&project), Vec::<PathBuf>::new());
        assert!(project.data().is_err());
    }
}

#[test]
fn with_no_postgres_and_nothing_on_the_mirror_the_install_command_is_printed() {
    let project = without_postgres();
    project.creel("run", 1).complains("404").complains("install postgresql").complains("CREEL_DATABASE_URL");
    assert!(project.site.requests().iter().all(|path| path.starts_with("/mirror/")));
}
