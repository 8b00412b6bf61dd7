//! Pages that declare their encoding only in their markup.

use super::offline::{Offline, page};
use super::{read, records};

/// Two bytes that each encoding of html5lib's cases reads in its own way.
const PROBE: &[u8] = b"\xc5\xa1";
const READINGS: [(&str, &str); 4] = [("utf-8", "š"), ("windows-1252", "Å¡"), ("iso-8859-2", "ĹĄ"), ("euc-jp", "邸")];

#[test]
fn legacy_pages_give_their_text() {
    let cases = records("encodings/expected.jsonl");
    for case in &cases {
        let file = case["file"].as_str().unwrap();
        let is_declared_wrongly = case["meta_is_wrong"] == true;
        let keys = if is_declared_wrongly { format!("encoding = {}", case["encoding"]) } else { String::new() };
        let source = Offline::new(
            &keys,
            "",
            r"title.css = 'title'
                                               all.regex = '(?s).+'",
        );
        let rows = source.rows("text/html", page(&format!("encodings/{file}"))).unwrap();
        assert_eq!(rows[0][0], case["title"], "{file}");
        assert!(rows[0][1].as_str().unwrap().contains(case["non_ascii_sample"].as_str().unwrap()), "{file}");
    }
    assert!(!cases.is_empty());
    println!("encodings: all {} pages give their text; the one that declares it wrongly needs `encoding`", cases.len());
}

#[test]
fn html5lib_cases_find_the_declared_encoding() {
    let source = Offline::new("expect.regex = 'probe'", "", "probe.regex = 'probe:(.*)'");
    let (mut total, mut undeclared, mut quoted, mut wrong) = (0, 0, 0, Vec::new());
    for file in ["tests1.dat", "tests2.dat", "test-yahoo-jp.dat"] {
        // One character for each byte, so that the cases can be cut apart as text and put back unchanged.
        let text: String = read(&format!("encodings/html5lib/{file}")).into_iter().map(char::from).collect();
        for case in text.split("#data\n").skip(1) {
            let (data, answer) = case.split_once("\n#encoding\n").unwrap();
            let body = [&data.chars().map(|c| c as u8).collect::<Vec<_>>(), &b"\nprobe:"[..], PROBE].concat();
            let probe = &source.rows("text/html", body).unwrap()[0][0];
            let found = READINGS.iter().find(|(_, reading)| probe == reading).map_or("another", |(name, _)| name);
            // html5lib's answer for a page that declares nothing is windows-1252, where creel's is UTF-8.
            let names_latin_1 = ["8859-1\"", "1252"].iter().any(|label| data.contains(label));
            // It also obeys the text of a script or style, where creel takes only a `<meta>` element.
            let only_quotes_one = ["<script", "<style"]
                .iter()
                .any(|tag| data.lines().nth(1).is_some_and(|line| line.starts_with(tag) && line.contains("<meta")));
            match answer.trim().to_lowercase().as_str() {
                answer if answer == found => {}
                "windows-1252" if found == "utf-8" && !names_latin_1 => undeclared += 1,
                _ if found == "utf-8" && only_quotes_one => quoted += 1,
                answer => wrong.push(format!("{found}, not {answer}: {}", data.chars().take(300).collect::<String>())),
            }
            total += 1;
        }
    }
    let same = total - undeclared - quoted - wrong.len();
    println!(
        "encodings: {same} of {total} html5lib cases agree; UTF-8 is the default in {undeclared} that declare nothing and {quoted} with a <meta> only in a script or style"
    );
    assert!(total > 0 && wrong.is_empty(), "{wrong:#?}");
}
