//! Bodies come back whole and in order however they were packed, and no damage gets through.

use std::path::Path;

use creel_shared::archive::{Archive, ArchiveError, ContentHash, RawKey};
use creel_shared::payload::MOST_HELD;

fn noise(size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(size as u64).fill(&mut bytes);
    bytes
}

fn place(folder: &Path, body: &[u8], object: &[u8]) -> RawKey {
    let key = format!("shop/2026/06/18/001500-{}.zst", ContentHash::of(body));
    std::fs::create_dir_all(folder.join(&key).parent().unwrap()).unwrap();
    std::fs::write(folder.join(&key), object).unwrap();
    key.parse().unwrap()
}

async fn read(folder: &Path, keys: &[RawKey]) -> Vec<Result<Vec<u8>, ArchiveError>> {
    let packed = Archive::open(folder, "shop").unwrap().packed_bodies(keys).await.unwrap();
    packed.into_iter().map(|packed| Ok(packed.unpack()?.whole().unwrap().into())).collect()
}

fn with_size(body: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(body, 1).unwrap()
}

#[tokio::test]
async fn bodies_of_any_size_and_framing_come_back_in_order() {
    let streamed = |body: &[u8]| zstd::encode_all(body, 1).unwrap();
    let in_two_frames = |body: &[u8]| body.chunks(body.len() / 2 + 1).flat_map(with_size).collect();
    let mut bodies = Vec::from([700_000, 9, 600_000, 0, 1_100_000, 40_000].map(noise));
    bodies.extend([vec![7; MOST_HELD], vec![7; MOST_HELD + 1]]);
    for pack in [with_size, streamed, in_two_frames] {
        let folder = tempfile::tempdir().unwrap();
        let object = |body: &[u8]| if body.is_empty() { with_size(body) } else { pack(body) };
        let keys: Vec<_> = bodies.iter().map(|body| place(folder.path(), body, &object(body))).collect();
        let found: Vec<_> = read(folder.path(), &keys).await.into_iter().map(Result::unwrap).collect();
        assert!(found == bodies);
    }
}

#[tokio::test]
async fn a_lost_body_is_named_and_costs_its_neighbours_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let damages: [fn(&mut Vec<u8>); 6] = [
        |object| object[500] ^= 1,
        |object| object[5] ^= 1,
        |object| object.truncate(500),
        |object| object.clear(),
        |object| object.push(0),
        |object| object.extend(with_size(b"more")),
    ];
    let mut keys = Vec::new();
    for (damage, size) in damages.into_iter().zip(1000..) {
        let mut object = with_size(&noise(size));
        damage(&mut object);
        keys.push(place(folder.path(), &noise(size), &object));
    }
    keys.extend([&b"gone"[..], b"sound"].map(|body| place(folder.path(), body, &with_size(body))));
    std::fs::remove_file(folder.path().join(keys[6].to_string())).unwrap();

    let mut found = read(folder.path(), &keys).await;
    assert_eq!(found.pop().unwrap().unwrap(), b"sound");
    assert!(matches!(found.pop().unwrap(), Err(ArchiveError::Missing { key }) if key == keys[6].to_string()));
    for (found, name) in found.into_iter().zip(keys) {
        assert!(matches!(found, Err(ArchiveError::Damaged { key, .. }) if key == name.to_string()));
    }
}
