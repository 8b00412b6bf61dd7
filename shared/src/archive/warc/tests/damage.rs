//! A damaged file is named with the place of the damage, and leaves no run.

use super::*;
use crate::archive::warc::Position;

fn records() -> [Vec<u8>; 2] {
    [page("item/1", 0, "one"), page("item/2", 1, "two")]
}

async fn refusal(file: &[u8]) -> (Position, String) {
    match Scene::new().survey(&[file]).await.err() {
        Some(WarcError::Damaged { at, cause, .. }) => (at, cause),
        other => panic!("{other:?}"),
    }
}

#[tokio::test]
async fn a_file_cut_anywhere_but_between_records_is_refused_at_the_cut_record() {
    for [first, second] in [records(), records().map(|record| gzip(&record))] {
        let file = [&first[..], &second].concat();
        for length in (0..file.len()).filter(|&length| length != first.len()) {
            let start = if length < first.len() { 0 } else { first.len() as u64 };
            let (at, cause) = refusal(&file[..length]).await;
            assert_eq!(at.offset, start, "cut at {length}: {cause}");
            assert!(length < 2 || cause.contains("cut short"), "cut at {length}: {cause}");
        }
    }
}

#[tokio::test]
async fn a_file_packed_whole_is_read_and_refused_if_cut_anywhere() {
    let file = gzip(&records().concat());
    assert_eq!(Scene::with(std::slice::from_ref(&file)).await.outcomes().await, ["200 one", "200 two"]);
    for length in 0..file.len() {
        refusal(&file[..length]).await;
    }
}

#[tokio::test]
async fn a_changed_byte_never_panics_and_in_gzip_never_changes_a_page() {
    let (scene, packed) = (Scene::new(), records().map(|record| gzip(&record)).concat());
    let expected = scene.survey(&[&packed]).await.unwrap().runs[0].fingerprint;
    for (file, has_checksums) in [(records().concat(), false), (packed, true)] {
        for place in 0..file.len() {
            let mut file = file.clone();
            file[place] ^= 0x11;
            if let (Ok(survey), true) = (scene.survey(&[&file]).await, has_checksums) {
                assert!(survey.runs[0].fingerprint == expected, "byte {place}");
            }
        }
    }
}

#[tokio::test]
async fn each_fault_is_named_at_its_record() {
    let [first, second] = records().map(|record| String::from_utf8(record).unwrap());
    for (old, new, message) in [
        ("Length: 21", "Length: 20", "does not end after its Content-Length of 20"),
        ("Length: 21", "Length: 18446744073709551615", "cut short"),
        ("Length: 21", "Length: -1", "is no length"),
        ("Content-Length", "Size", "no Content-Length"),
        ("two\r\n\r\n", "two", "the trailer is missing"),
        ("2024-01", "2024-13", "is not a time"),
        ("WARC-Type:", "WARC-Type", "not `Name: value`"),
        ("WARC/1.0", "WARC/0.17", "no record starts here"),
    ] {
        let file = format!("{first}{}{first}", second.replace(old, new));
        let (at, cause) = refusal(file.as_bytes()).await;
        assert_eq!(at, Position { offset: first.len() as u64, unpacked: 0 }, "{cause}");
        assert!(cause.contains(message), "{cause}");
        assert_eq!(refusal(&gzip(file.as_bytes())).await.0, Position { offset: 0, unpacked: first.len() as u64 });
    }
    assert!(refusal(b"<!doctype html>").await.1.contains("not a WARC file"));
    assert!(refusal(&[b"WARC/1.1\r\n", &vec![b'a'; 2 << 20][..]].concat()).await.1.contains("does not end"));
}

#[tokio::test]
async fn a_damaged_file_keeps_the_good_ones_out_too() {
    let (scene, [good, other]) = (Scene::new(), records());
    let error = scene.import(&[&good, &other[..50]]).await.unwrap_err().to_string();
    assert!(error.contains("1.warc, byte 0: "), "{error}");
    assert_eq!(std::fs::read_dir(scene.folder.path().join("raw")).unwrap().count(), 0);
}

#[tokio::test]
async fn a_file_that_changes_after_its_check_leaves_no_run() {
    let (scene, [first, second]) = (Scene::new(), records());
    let survey = scene.survey(&[&[&first[..], &second].concat()]).await.unwrap();
    std::fs::write(&survey.files[0], first).unwrap();
    assert!(matches!(scene.write(&survey).await, Err(WarcError::Changed { .. })));
    assert_eq!(scene.archive.runs().await.unwrap(), []);
}
