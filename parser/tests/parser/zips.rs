//! `member`: the files in a zip.

use std::fmt::Write as _;
use std::io::{Cursor, Write};

use creel_shared::project::Source;
use creel_shared::reading::{Reader, Reading};
use creel_shared::records::Records;
use serde_json::json;
use zip::CompressionMethod::{self, Deflated, Stored};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::harness::{HTML, Site, fetch, lines, source_text};

const ZIP: &str = "application/zip";
const COLUMNS: &str = "id = { field = 'id' }\nfile = { meta = 'member' }";
const ONE: &str = "id\n1\n";

fn packed(method: CompressionMethod, files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(bytes.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn zip(files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    packed(Deflated, files)
}

/// Overwrites part of the last entry in the zip's list of files.
fn patched(mut zip: Vec<u8>, offset: usize, bytes: &[u8]) -> Vec<u8> {
    let at = zip.windows(4).rposition(|mark| mark == b"PK\x01\x02").unwrap() + offset;
    zip[at..at + bytes.len()].copy_from_slice(bytes);
    zip
}

fn site(member: &str) -> Site {
    Site::new("", &format!("member = {member}"), COLUMNS)
}

fn limited(max_body: &str) -> Site {
    Site::new(&format!("[fetch]\nmax_body = '{max_body}'"), "member = '*'", COLUMNS)
}

#[track_caller]
fn refuses(site: &Site, body: impl AsRef<[u8]>, words: &str) {
    let verdict = site.verdict(200, ZIP, body);
    assert!(verdict.starts_with("unexpected") && verdict.contains(words), "{verdict}");
}

#[test]
fn members_are_chosen_by_pattern_and_read_in_name_order() {
    let names = ["b.csv", "2025\\A.CSV", "./a.csv", "../../É [1].csv", "notes.txt", "d.csv/"];
    let litter = ["__MACOSX/a.csv", "2025/._a.csv", "~$a.csv"];
    let files = Vec::from_iter(names.iter().chain(&litter).map(|name| (*name, ONE)));
    for (member, read) in [
        ("'*.csv'", "../../É [1].csv 2025/A.CSV a.csv b.csv"),
        ("'a.csv'", "2025/A.CSV a.csv"),
        ("'/a.csv'", "a.csv"),
        ("'*/*.csv'", "2025/A.CSV"),
        ("'é [1].csv'", "../../É [1].csv"),
        ("['notes.*', '/{b,c}.csv', 'b*']", "b.csv notes.txt"),
    ] {
        for method in [Stored, Deflated] {
            let records = site(member).records("application/octet-stream", packed(method, &files));
            assert_eq!(records.join(" ").replace("1|", ""), read, "{member}");
        }
    }
}

#[test]
fn each_member_is_read_in_its_own_format() {
    let files = [("a.csv", "id,x\n1,y\n"), ("b.tsv", "Title\nx\tID\ny\t2\n"), ("c.jsonl", r#"{"id": 3}"#), ("d", ONE)];
    assert_eq!(site("'*'").records(ZIP, zip(&files)), ["1|a.csv", "2|b.tsv", "3|c.jsonl", "1|d"]);
    let marked = Site::new("", "member = '*'\nrows = { css = 'p' }", "id = { attr = 'id' }");
    assert_eq!(marked.records(ZIP, zip(&[("a.html", "<p id=1>x"), ("b.xml", "<r><p id='2'/></r>")])), ["1", "2"]);
    let json = Site::new("", "member = '*'", "id = { json = '$.id' }");
    assert_eq!(json.records(ZIP, zip(&[("a.json", r#"{"id": 1}"#), ("b.dat", r#"{"id": 2}"#)])), ["1", "2"]);
    refuses(&json, zip(&[("a.json", "{")]), r#"in the member "a.json", the body is not JSON"#);
    let laid_out = Site::new("encoding = 'latin1'\ndelimiter = '~'\nskip_rows = 1", "member = '*'", COLUMNS);
    assert_eq!(laid_out.records(ZIP, zip(&[("a.csv", b"id\nx~id\ny~\xeb\n")])), ["ë|a.csv"]);
}

#[test]
fn a_workbook_is_a_member_and_counts_with_what_it_unpacks_to() {
    let cell = |text| format!("<row><c t='inlineStr'><is><t>{text}</t></is></c></row>");
    let sheet =
        format!("<worksheet><sheetData>{}{}</sheetData>{}</worksheet>", cell("id"), cell("7"), " ".repeat(9000));
    let related = |kind, target| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!("<Relationships><Relationship Id='s' Type='{kind}' Target='{target}'/></Relationships>")
    };
    let workbook = zip(&[
        ("_rels/.rels", related("officeDocument", "xl/workbook.xml")),
        ("xl/workbook.xml", "<workbook><sheets><sheet name='A' r:id='s'/></sheets></workbook>".to_owned()),
        ("xl/_rels/workbook.xml.rels", related("worksheet", "worksheets/sheet1.xml")),
        ("xl/worksheets/sheet1.xml", sheet),
    ]);
    assert_eq!(site("'*'").records(ZIP, zip(&[("a.xlsx", &workbook)])), ["7|a.xlsx"]);
    refuses(&limited("8KiB"), zip(&[("a.xlsx", &workbook)]), "`max_body`");
    refuses(&Site::new("", "", COLUMNS), workbook, r#"format = "xlsx""#);
}

#[test]
fn a_table_with_no_member_reads_the_only_file_or_the_zip_itself() {
    let (plain, two) = (Site::new("", "", COLUMNS), zip(&[("a.csv", ONE), ("b.csv", "")]));
    assert_eq!(plain.records(ZIP, zip(&[("x/a.csv", ONE), ("__MACOSX/x/._a.csv", "")])), ["1|x/a.csv"]);
    refuses(&plain, &two, r#"set `member` in [tables.items] to one of "a.csv", "b.csv""#);
    assert!(plain.verdict(200, "application/octet-stream", &two).contains(r#"set format = "zip""#));
    assert_eq!(Site::new("format = 'zip'", "", "url = { meta = 'url' }").records(ZIP, &two).len(), 1);
    assert_eq!(Site::new("", "member = '*'", "file = { meta = 'member' }").records(ZIP, &two), ["a.csv", "b.csv"]);
}

#[test]
fn what_is_missing_or_wrong_names_its_member() {
    let files = zip(&[("x/bills.csv", ONE), ("x/votes.csv", "ids,b\n1,2\n"), ("y.csv", "id,b\n\n1,2,3\n")]);
    refuses(
        &site("['y.csv', 'bill.csv']"),
        &files,
        r#""bill.csv" (did you mean `bills.csv`?); it has "x/bills.csv", "x/"#,
    );
    refuses(&site("'*'"), &files, r#"in the member "x/votes.csv", the header at line 1 lacks `id`"#);
    refuses(&site("'*'"), zip(&[("in.zip", &files)]), "a zip within a zip");
    let shown = site("'y.csv'").show(&site("'y.csv'").read(200, ZIP, &files));
    assert!(shown["rejects"][0]["detail"].as_str().unwrap().starts_with(r#"in the member "y.csv", line 3 has"#));

    let site = Site::new("", "member = '*'", "id = { json = '$.id' }\nname = { json = '$.name', optional = true }");
    let body = zip(&[("a.json", r#"{"id": 1, "names": "x"}"#)]);
    let misses = site.parser.misses(&fetch(200, ZIP, &body), &body.clone().into(), &Default::default());
    assert_eq!(Vec::from_iter(misses.iter().map(|miss| &miss.key)), ["items.name"]);
}

#[test]
fn a_zip_that_is_not_whole_gives_no_rows() {
    let (site, whole) = (site("'*'"), packed(Stored, &[("a.csv", ONE), ("b.csv", ONE)]));
    for length in 0..whole.len() {
        refuses(&site, &whole[..length], "zip");
    }
    let outer = packed(Stored, &[("in.zip", &whole)]);
    refuses(&site, &outer[..outer.len() - 30], "cut short");
    refuses(
        &site,
        patched(whole.clone(), 16, b"oops"),
        r#""b.csv", the zip is damaged: the data has another checksum"#,
    );
    refuses(&site, patched(whole.clone(), 8, &[1]), "password");
    refuses(&site, patched(whole.clone(), 10, &[14]), "only stored and deflated");
    refuses(&site, patched(whole.clone(), 46, b"a"), "two files with one name");
    let mut miscounted = whole.clone();
    miscounted[whole.len() - 14..][..4].copy_from_slice(&[1, 0, 1, 0]);
    refuses(&site, miscounted, "damaged");
    refuses(&site, r#"{"error": "busy"}"#, "not a zip");
    let wall = "<html><title>Just a moment...</title><p>Checking your browser before you continue.";
    assert!([ZIP, HTML].iter().all(|kind| site.verdict(200, kind, wall).starts_with("blocked")));
}

#[test]
fn no_damage_gives_other_values() {
    let (site, whole) = (Site::new("", "member = '*'", "id = { field = 'id' }"), zip(&[("a.csv", "id\n1\n22\n")]));
    for (at, change) in (0..whole.len()).flat_map(|at| [(at, 1), (at, 0x80)]) {
        let mut damaged = whole.clone();
        damaged[at] ^= change;
        if let reading @ Reading::Ok(_) = site.read(200, ZIP, damaged) {
            assert_eq!(lines(reading), ["1", "22"], "{at}");
        }
    }
}

#[test]
fn what_is_read_stays_within_max_body() {
    let file = format!("id\n1{}", "\n".repeat(2044));
    let (site, two) = (limited("4KiB"), zip(&[("a.csv", &file), ("b.csv", &file)]));
    assert_eq!(site.records(ZIP, &two), ["1|a.csv", "1|b.csv"]);
    refuses(&limited("4095B"), &two, "more than `max_body`, 4095 bytes");
    refuses(&site, patched(zip(&[("a.csv", file.repeat(9))]), 24, &[5, 0, 0, 0]), "`max_body`");
    refuses(&site, patched(two.clone(), 42, &[0; 4]), "overlap");
    let names = Vec::from_iter((0..9).map(|number| format!("{number}.csv")));
    refuses(&site, zip(&Vec::from_iter(names.iter().map(|name| (name.as_str(), ONE)))), "`max_body`");

    let again = "[tables.more]\npage = 'page'\nload = 'append'\nmember = 'a.csv'\ncolumns.id = { field = 'id' }";
    let both = Site::new("[fetch]\nmax_body = '2KiB'", "member = 'a.csv'", &format!("{COLUMNS}\n{again}"));
    assert_eq!(both.show(&both.read(200, ZIP, &two))["rows"]["more"], json!([{ "id": "1" }]));
}

#[test]
fn max_body_is_part_of_the_version_only_with_a_zip_page() {
    assert_ne!(limited("1KiB").parser.version(), limited("2KiB").parser.version());
    assert_eq!(Site::of(&limited("1KiB").source.parser_text).parser.version(), limited("1KiB").parser.version());
    let plain = |page| Site::new(page, "", COLUMNS).parser.version().clone();
    assert_eq!(plain("[fetch]\nmax_body = '1KiB'"), plain(""));
}

#[test]
fn many_records_stream_and_their_fields_are_counted() {
    let large = (2..12_000).fold("id;extra\n".to_owned(), |mut file, id| {
        writeln!(file, "{id};x").unwrap();
        file
    });
    let files = zip(&[("a.csv", ONE), ("b.csv", &large), ("c.csv", "id\n12000\n")]);
    let reading = Site::new("", "member = '*'", "id = { field = 'id' }").read(200, ZIP, files);
    let Reading::Ok(content) = &reading else { panic!("{reading:?}") };
    assert!(matches!(content.tables[0].records, Records::Streamed { count: 12_000, .. }));
    assert_eq!(json!(content.tables[0].fields), json!({ "id": 12_000, "extra": 11_998 }));
    assert_eq!(lines(reading), Vec::from_iter((1..=12_000).map(|id| id.to_string())));
}

#[test]
fn a_member_that_cannot_match_is_refused_in_the_source() {
    for (page, member, words) in [
        ("format = 'csv'", "'a.csv'", "the page's `format` is csv"),
        ("", "'[a.csv'", "unclosed character class"),
        ("", "'data/'", "a file's name"),
    ] {
        let text = source_text(page, &format!("member = {member}"), COLUMNS);
        let problems = Source::read("shop", "sources/shop.toml", text.as_bytes()).unwrap_err().to_string();
        assert!(problems.contains("member") && problems.contains(words), "{problems}");
    }
}

#[test]
fn a_selector_of_the_page_that_reads_a_zips_body_is_refused_in_the_source() {
    let read = |page: &str| Source::read("shop", "shop.toml", source_text(page, "member = 'a'", COLUMNS).as_bytes());
    let cursor = "paginate = { kind = 'cursor', param = 'p', cursor.json = '$.p' }";
    for page in
        ["expect.css = 'p'", "next.css = 'a'", "next.form = 'form'", "follow = [{ css = 'a', page = 'page' }]", cursor]
    {
        let found = read(page).unwrap_err().to_string();
        assert!(found.starts_with("shop.toml:3:") && found.contains("only tables"), "{found}");
    }
    assert!(read("next.header = 'Link'\nexpect.meta = 'header:etag'").is_ok());
}
