//! Each distinct body is stored once.

use creel_shared::archive::{Archive, ContentHash};
use futures::future::join_all;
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

/// The first body of a day must make its folder, and so is created in another way than those after it.
#[tokio::test]
async fn a_crowd_of_bodies_are_all_stored_alike_and_none_replaces_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let bodies = Archive::open(folder.path(), "shop").unwrap().body_writer().await.unwrap();
    let text = |number: usize| format!("<p>page {number}</p>").repeat(2000);
    let store = async |number| {
        let time = Timestamp::from_second(1_700_000_000).unwrap();
        let response = bodies.store(time, 200, Default::default(), text(number).into()).await.unwrap();
        folder.path().join(response.raw_key.to_string())
    };
    let first = store(0).await;
    let taken = first.with_file_name(format!("221320-{}.zst", ContentHash::of(text(7).as_bytes())));
    std::fs::write(&taken, "damaged").unwrap();

    for (file, number) in join_all((1..100).map(&store)).await.iter().zip(1..) {
        assert!(zstd::decode_all(&std::fs::read(file).unwrap()[..]).unwrap() == text(number).as_bytes());
        assert_eq!(file.metadata().unwrap().permissions(), first.metadata().unwrap().permissions());
    }
    assert_eq!(std::fs::read(&taken).unwrap(), b"damaged");
    assert_eq!(first.parent().unwrap().read_dir().unwrap().count(), 101);
}
