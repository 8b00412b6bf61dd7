//! Each distinct body is stored once.
#![cfg(test)]

use creel_shared::archive::Archive;
use jiff::Timestamp;

#[tokio::test]
async fn equal_bodies_that_arrive_together_in_two_seconds_share_one_object() {
    let folder = tempfile::tempdir().unwrap();
    let bodies = Archive::open(folder.path(), "shop").unwrap().body_writer().await.unwrap();
    let store = |second| {
        bodies.store(Timestamp::from_second(second).unwrap(), 200, Default::default(), "%PDF-".to_owned().into())
    };
    let (first, second) = tokio::try_join!(store(1_700_000_000), store(1_700_000_001)).unwrap();
    assert_eq!(first.raw_key, second.raw_key);
    let object = folder.path().join(first.raw_key.to_string());
    assert!(object.is_file());
    assert_eq!(object.parent().unwrap().read_dir().unwrap().count(), 1);
}
