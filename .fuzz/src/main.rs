//! Feeds the parser that `CREEL_FUZZ` names. Whatever the bytes, it must not panic, hang or swell.
#![no_main]

mod reading;

use std::io::{Cursor, Write};
use std::sync::{Arc, LazyLock};

use creel_parser::{Parser, compare_engines};
use creel_shared::archive::warc::Survey;
use creel_shared::project::Source;
use zip::write::SimpleFileOptions;

use self::reading::Readers;

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("CREEL_FUZZ").expect("set CREEL_FUZZ"));
static READERS: LazyLock<Readers> = LazyLock::new(|| Readers::of(&TARGET));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match TARGET.as_str() {
    "html" => html(bytes),
    "xml" => READERS.read("application/xml", bytes),
    "json" => READERS.read("application/json", bytes),
    "csv" => READERS.read("text/csv", bytes),
    "values" => READERS.read("text/plain", bytes),
    "zip" => READERS.read("application/zip", bytes),
    "sheet" => READERS.read("application/octet-stream", &workbook(bytes)),
    "source" => source(bytes),
    "warc" => warc(bytes),
    other => panic!("{other} is no target"),
});

/// The fast parser must also build the reference's tree.
fn html(bytes: &[u8]) {
    let compared = compare_engines(&String::from_utf8_lossy(bytes), &["*", "div > p, li:nth-child(2)"]);
    assert!(compared.as_ref().err().is_none_or(|why| why.contains("the page")), "{compared:?}");
    READERS.read("text/html", bytes);
}

fn source(bytes: &[u8]) {
    // These name other files, and a fuzzer must not go through the machine's.
    if !["extends", "start_file", "\\u", "\\U", "\\x"].iter().any(|key| String::from_utf8_lossy(bytes).contains(key))
        && let Ok(source) = Source::read("odd", "sources/odd.toml", bytes).map(Arc::new)
        && let Ok(parser) = Parser::new(source.clone())
    {
        Readers { source, parser }.read("text/html", include_bytes!("../seeds/html/page.html"));
    }
}

fn warc(bytes: &[u8]) {
    static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    let _ = RUNTIME.block_on(Survey::of(vec![file.path().into()], 1 << 20));
}

/// A checksum would stop nearly every changed workbook, so the bytes are those of its one sheet.
fn workbook(sheet: &[u8]) -> Vec<u8> {
    const OFFICE: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let leads_to = |kind, part| {
        format!("<Relationships><Relationship Id='a' Type='{OFFICE}/{kind}' Target='{part}'/></Relationships>")
    };
    let index =
        format!("<workbook xmlns:r='{OFFICE}'><sheets><sheet name='one' sheetId='1' r:id='a'/></sheets></workbook>");
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in [
        ("_rels/.rels", leads_to("officeDocument", "xl/workbook.xml").as_bytes()),
        ("xl/_rels/workbook.xml.rels", leads_to("worksheet", "worksheets/one.xml").as_bytes()),
        ("xl/workbook.xml", index.as_bytes()),
        ("xl/sharedStrings.xml", b"<sst><si><t>a</t></si><si><t>b</t></si></sst>"),
        (
            "xl/styles.xml",
            b"<styleSheet><cellXfs><xf numFmtId='0'/><xf numFmtId='22'/><xf numFmtId='46'/></cellXfs></styleSheet>",
        ),
        ("xl/worksheets/one.xml", sheet),
    ] {
        zip.start_file(name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored)).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}
