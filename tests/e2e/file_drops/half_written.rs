//! A file that is not whole loads nothing, and is taken when it is.

use std::io::{Cursor, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use super::{ITEMS, assert_rebuilds, csv, dropping, gzip, in_drop};
use crate::support::{Project, Site};

const TRAILER: &str = r"trailer = { regex = '^END,(\d+)' }";

fn zip(name: &str, text: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(text.as_bytes()).unwrap();
    zip.finish().unwrap().into_inner()
}

fn verdicts(project: &Project, name: &str, bodies: &[&[u8]]) -> Vec<String> {
    let verdict = |body: &&[u8]| {
        project.write(name, body);
        let tried = project.creel(&format!("try shop {name} --json"), 0).json().remove(0);
        format!("{} {}", tried["verdict"].as_str().unwrap(), tried["rows"]["items"].as_array().map_or(0, Vec::len))
    };
    bodies.iter().map(verdict).collect()
}

#[test]
fn a_file_loads_once_its_trailer_is_there_and_agrees() {
    let mut project = dropping("file:drop/*.csv", &format!("{TRAILER}\nencoding = 'gbk'"), "load = 'append'");
    let whole = b"id,amount\r\n\xb1\xb1\xbe\xa9,1\r\n\r\n\"b\nEND,1\",25\r\nEND,2\r\n \r\n\x1a";
    for (cut, why) in
        [(0, "half-written"), (12, "half-written"), (19, "half-written"), (29, "is not closed"), (37, "half-written")]
    {
        project.write("drop/1.csv", &whole[..cut]);
        project.creel("run", 1).prints("unexpected").prints(why);
    }
    project.write("drop/1.csv", csv("a,1 END,2"));
    project.write("drop/2.csv", csv("c,3 END,1"));
    project.creel("run", 1).prints("the `trailer` counts 2 records, and the file has 1");
    assert_eq!((project.last_run("status"), project.rows(ITEMS)), ("partial".into(), vec!["c|3".into()]));
    project.write("drop/1.csv", whole);
    project.creel("run", 0).prints("2 rows read: 2 inserted");
    assert_eq!(project.value("SELECT sum(amount), count(*) FILTER (WHERE id = '北京') FROM shop.items"), "29|1");
    assert_rebuilds(&mut project);
}

#[test]
fn a_trailer_holds_for_json_lines_wide_text_packed_files_and_downloads() {
    let project = dropping("file:drop/*", TRAILER, "key = 'id'");
    let (whole, cut, short) = (csv("a,1 b,2 END,002"), csv("a,1 b,2"), csv("a,1 END,2"));
    let each = |name, make: &dyn Fn(&str) -> Vec<u8>| {
        let found = verdicts(&project, name, &[&make(&whole), &make(&cut), &make(&short)]);
        assert_eq!(found, ["ok 2", "unexpected 0", "unexpected 0"], "{name}");
    };
    each("a.csv.gz", &|text| gzip(text));
    each("a.zip", &|text| zip("a.csv", text));
    each("a.txt", &|text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect());
    each("a.jsonl", &|text| {
        let json = |line: &str| match line.split_once(',').unwrap() {
            ("END", _) => format!("{line}\n"),
            (id, amount) => format!("{{\"id\": \"{id}\", \"amount\": {amount}}}\n"),
        };
        text.lines().skip(1).map(json).collect::<String>().into()
    });

    let site = Site::new();
    project.edit("file:drop/*", &site.url("/export"));
    for (body, exit) in [(&short, 1), (&whole, 0)] {
        site.reply("/export", 200, "text/csv", body.as_str());
        project.creel("run", exit);
    }
    assert_eq!(project.rows(ITEMS), ["a|1", "b|2"]);
}

#[test]
fn no_row_of_a_large_file_loads_before_its_count_is_checked() {
    let project = dropping("file:drop/*.gz", TRAILER, "key = 'id'");
    let records: String = (0..12_000).map(|id| format!("{id},1,{}\n", "x".repeat(400))).collect();
    let members = [gzip("id,amount,padding\n"), gzip(records)].concat();
    project.write("drop/a.csv.gz", [&members[..], &gzip("END,12001")].concat());
    project.creel("run", 1).prints("the file has 12000");
    project.write("drop/a.csv.gz", [members, gzip("END,12000")].concat());
    project.edit("[pages.file]", "fetch.max_body = '1MiB'\n[pages.file]");
    project.creel("run", 1).prints("larger than 1MiB");
    assert!(project.rows(ITEMS).is_empty());
    project.edit("fetch.max_body = '1MiB'", "");
    project.creel("run", 0).prints("12000 rows read: 12000 inserted");
}

#[test]
fn a_cut_gzip_zip_or_workbook_loads_nothing_until_it_is_whole() {
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().write_row_matrix(0, 0, [["id", "amount"], ["c", "3"]]).unwrap();
    let files = [
        ("a.csv.gz", gzip(csv("a,1"))),
        ("b.zip", zip("b.csv", &csv("b,2"))),
        ("c.xlsx", book.save_to_buffer().unwrap()),
    ];
    let project = in_drop("load = 'append'");
    let lengths: [fn(usize) -> usize; 4] = [|_| 0, |all| all / 2, |all| all - 4, |all| all];
    for (length, exit) in lengths.into_iter().zip([1, 1, 1, 0]) {
        files.iter().for_each(|(name, bytes)| project.write(&format!("drop/{name}"), &bytes[..length(bytes.len())]));
        project.creel("run", exit);
        assert_eq!(project.last_run("pages_failed"), (3 * exit).to_string());
    }
    assert_eq!(project.rows(ITEMS), ["a|1", "b|2", "c|3"]);
}

#[test]
fn a_file_that_is_being_written_is_left_for_a_later_run() {
    let (project, is_over) = (in_drop("key = 'id'"), AtomicBool::new(false));
    project.write("drop/a.csv", csv(""));
    let mut file = std::fs::File::options().append(true).open(project.path("drop/a.csv")).unwrap();
    let run = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                file.write_all(b"a,1\n").unwrap();
                std::thread::sleep(std::time::Duration::from_millis(2));
            }
        });
        let run = project.command(&["run"]).output();
        is_over.store(true, Ordering::Relaxed);
        run.unwrap()
    });
    assert!(String::from_utf8_lossy(&run.stdout).contains("still being written"), "{run:?}");
    assert!(project.rows(ITEMS).is_empty());
    project.creel("run", 0).prints("1 inserted");
}

#[test]
fn a_file_with_a_wrong_trailer_does_not_pass_as_empty() {
    let project = dropping("file:drop/*.csv", &format!("{TRAILER}\nempty_if.regex = 'END'"), "key = 'id'");
    project.write("drop/1.csv", csv("END,2"));
    project.creel("run", 1).prints("unexpected");
    project.write("drop/1.csv", csv("END,0"));
    project.creel("run", 0);
}
