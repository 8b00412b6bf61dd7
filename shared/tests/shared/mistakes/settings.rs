//! `creel.toml`.

use creel_shared::project::{Settings, StoreAddress, StoreCredentials};

#[test]
fn bad_settings_are_refused() {
    let project = tempfile::tempdir().unwrap();
    for (line, expected) in [
        ("database = 'shop.db'", "database: not a database address"),
        ("database = 'postgres://me:123/word@db.example/shop'", "database: not a database address"),
        ("store = 'ftp://files.example/raw'", "store: the store must be a folder"),
        ("store = 'file://files.example/raw'", "store: this file: URL names no local folder"),
        ("store = 's3://key:secret@lake/raw'", "store: write only the bucket and a prefix"),
        ("store = '${file:no-such-file}'", "store: ${file:no-such-file}: cannot read"),
        ("store_credentials = 'auto'", "store_credentials: \"auto\" is not one of explicit, instance"),
        ("store = ''", "store: name a folder"),
        ("store = '~/raw'", "store: `~` is not expanded"),
        ("heartbeat = 'x'", "heartbeat: not a web address"),
        ("[[alerts]]", "alerts: `kind` is missing"),
    ] {
        std::fs::write(project.path().join("creel.toml"), line).unwrap();
        let problems = Settings::read(project.path()).unwrap_err().to_string();
        assert!(problems.starts_with(&format!("creel.toml:1: {expected}")), "{problems}");
    }
}

#[test]
fn a_bucket_uses_the_identity_of_the_machine_only_when_the_file_says_so() {
    let project = tempfile::tempdir().unwrap();
    for (line, expected) in
        [("", StoreCredentials::Explicit), ("store_credentials = 'instance'", StoreCredentials::Instance)]
    {
        std::fs::write(project.path().join("creel.toml"), format!("store = 'gs://lake/raw'\n{line}")).unwrap();
        let store = Settings::read(project.path()).unwrap().store;
        assert!(matches!(&store, StoreAddress::Bucket(bucket) if bucket.credentials == expected), "{store:?}");
    }
}
