//! Seeded random inputs, so that a failure repeats.

use fastrand::Rng;
use serde_json::json;

use crate::harness::{HTML, JSON, Site};
use crate::types::column;

const TYPES: [&str; 9] = ["text", "integer", "decimal", "money", "boolean", "date", "timestamp", "url", "json"];

fn jumble(rng: &mut Rng, pieces: &[&str], most: usize) -> String {
    (0..rng.usize(1..=most)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
}

#[test]
fn formatted_numbers_read_back_exactly() {
    let mut rng = Rng::with_seed(1);
    for (group, mark) in [(",", "."), (".", ","), ("\u{a0}", ","), ("'", "."), ("", ".")] {
        for (kind, currency) in [("decimal", ""), ("money", "€"), ("money", "USD ")] {
            let site = column(&format!("type = '{kind}', decimal_mark = '{mark}'"));
            for _ in 0..100 {
                let sign = if rng.bool() { "-" } else { "" };
                let mut groups = vec![rng.u32(1..1000).to_string()];
                groups.extend((0..rng.usize(..9)).map(|_| format!("{:03}", rng.u32(..1000))));
                let fraction: String = (0..rng.usize(..6)).map(|_| rng.digit(10)).collect();
                let tail = |mark: &str| if fraction.is_empty() { String::new() } else { format!("{mark}{fraction}") };
                let written = format!("{sign}{currency}{}{}", groups.join(group), tail(mark));
                let exact = format!("{sign}{}{}", groups.concat(), tail("."));
                assert_eq!(site.records(JSON, json!([written]).to_string()), [exact], "{written}");
            }
        }
    }
}

#[test]
fn any_text_gives_one_record_in_any_type() {
    let pieces = [
        "1", "000", "2024", "-", "−", ".", ",", " ", "(", ")", "%", "$", "€", "é", "９", "e", "T", ":", "/", "\0", "[",
        "Z",
    ];
    let mut rng = Rng::with_seed(2);
    for kind in TYPES {
        let texts: Vec<_> = (0..2000).map(|_| jumble(&mut rng, &pieces, 9)).collect();
        let records = column(&format!("type = '{kind}'")).records(JSON, json!(texts).to_string());
        assert_eq!(records.len(), texts.len());
        assert!(records.iter().all(|record| !record.contains('\0')));
    }
}

#[test]
fn random_bytes_read_the_same_twice_and_never_panic() {
    #[rustfmt::skip]
    let pieces = [
        "<p>", "</p>", "<a href=", "<b>", "</b>", "<table>", "<td>", "<svg>", "<template>", "<script>", "</script>", ">",
        "<meta charset=gbk>", "<base href=", "<frameset>", "<select>", "<!--", "{", "\"", "1", "é", "\0", "&#0;", " ",
    ];
    let columns = "a = { css = '*', type = 'money' }\nb.regex = '(.)1'\nc = { css = 'script', json = '$..*' }";
    let site = Site::new("next.css = 'a'", "rows.css = '*'", columns);
    let mut rng = Rng::with_seed(3);
    for _ in 0..500 {
        let mut body = jumble(&mut rng, &pieces, 40).into_bytes();
        for _ in 0..rng.usize(..20) {
            body.insert(rng.usize(..=body.len()), rng.u8(..));
        }
        for content_type in [HTML, JSON, "text/html; charset=utf-16"] {
            let read = || site.show(&site.read(200, content_type, &body));
            assert_eq!(read(), read());
        }
    }
}
