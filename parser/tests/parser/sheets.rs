//! Workbooks, written here as the XML that spreadsheets write.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::harness::Site;

const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
const OFFICE: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const COLUMNS: &str = "id = { field = 'id' }\nname = { field = 'name' }";

/// Rows from A1 on, with bars between cells. A cell that has a `>` is the rest of its `<c` tag and its content.
fn sheet(rows: &[&str], merged: &[&str]) -> String {
    let mut xml = "<worksheet><sheetData>".to_owned();
    for (row, number) in rows.iter().zip(1..) {
        xml += &format!("<row r='{number}'>");
        for (cell, column) in row.split('|').zip('A'..) {
            let rest = match cell {
                "" => ">".to_owned(),
                _ if cell.contains('>') => cell.to_owned(),
                _ if cell.parse::<f64>().is_ok() => format!("><v>{cell}</v>"),
                _ => format!("t='inlineStr'><is><t>{cell}</t></is>"),
            };
            xml += &format!("<c r='{column}{number}' {rest}</c>");
        }
        xml += "</row>";
    }
    let merged: String = merged.iter().map(|range| format!("<mergeCell ref='{range}'/>")).collect();
    format!("{xml}</sheetData><mergeCells>{merged}</mergeCells></worksheet>").replace('\'', "\"")
}

/// Style 1 is a date, 2 a date and time, 3 a duration. A sheet whose name starts with `_` is hidden.
fn parts(sheets: &[(&str, String)], is_1904: bool) -> Vec<(String, String)> {
    let link =
        |id: usize, kind, to: &str| format!(r#"<Relationship Id="r{id}" Type="{OFFICE}/{kind}" Target="{to}"/>"#);
    let (mut parts, mut tabs, mut links) = (Vec::new(), String::new(), String::new());
    for ((name, xml), id) in sheets.iter().zip(1..) {
        let state = if name.starts_with('_') { "hidden" } else { "visible" };
        tabs += &format!(r#"<sheet name="{name}" sheetId="{id}" state="{state}" r:id="r{id}"/>"#);
        links += &link(id, "worksheet", &format!("worksheets/sheet{id}.xml"));
        parts.push((format!("xl/worksheets/sheet{id}.xml"), xml.clone()));
    }
    let styles = [0, 14, 22, 46].map(|format| format!(r#"<xf numFmtId="{format}"/>"#)).concat();
    let epoch = format!(r#"<workbookPr date1904="{}"/>"#, u8::from(is_1904));
    let others = [
        ("_rels/.rels", format!("<Relationships>{}</Relationships>", link(0, "officeDocument", "xl/workbook.xml"))),
        ("xl/workbook.xml", format!(r#"<workbook xmlns:r="{OFFICE}">{epoch}<sheets>{tabs}</sheets></workbook>"#)),
        ("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>")),
        ("xl/styles.xml", format!("<styleSheet><cellXfs>{styles}</cellXfs></styleSheet>")),
        ("xl/sharedStrings.xml", "<sst><si><r><t>sha</t></r><r><t>red</t></r></si></sst>".to_owned()),
    ];
    parts.into_iter().chain(others.map(|(name, xml)| (name.to_owned(), xml))).collect()
}

fn zipped(parts: &[(String, String)], method: CompressionMethod) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        zip.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn book(sheets: &[(&str, String)]) -> Vec<u8> {
    zipped(&parts(sheets, false), CompressionMethod::Deflated)
}

fn read(columns: &str, rows: &[&str], merged: &[&str]) -> Vec<String> {
    Site::new("", "", columns).records(XLSX, book(&[("Data", sheet(rows, merged))]))
}

#[track_caller]
fn refuses(page: &str, body: impl AsRef<[u8]>, words: &str) {
    let verdict = Site::new(page, "", COLUMNS).verdict(200, XLSX, body);
    assert!(verdict.starts_with("unexpected") && verdict.contains(words), "{verdict}");
}

#[test]
fn cells_are_typed_as_the_sheet_stores_them() {
    for (keys, cell, value) in [
        ("type = 'decimal'", "0.30000000000000004", "0.3"),
        ("type = 'decimal', decimal_mark = ','", "1.299", "1.299"),
        ("type = 'money'", "-19.989999999999998", "-19.99"),
        ("type = 'decimal'", "1.5E-7", "0.00000015"),
        ("type = 'integer'", "2.9999999999999996", "3"),
        ("type = 'text'", "1.2345678901E10", "12345678901"),
        ("type = 'text'", "4111111111111111", "4111111111111111"),
        ("type = 'text'", "t='s'><v>0</v>", "shared"),
        ("type = 'boolean'", "t='b'><v>1</v>", "true"),
        ("type = 'integer'", "><f>1+1</f><v>2</v>", "2"),
        ("optional = true", "t='str'><f>T(1)</f><v></v>", "NULL"),
        ("optional = true", "><f>1+1</f><v></v>", "BAD_RECORD"),
        ("optional = true", "t='e'><f>NA()</f><v>#N/A</v>", "BAD_RECORD"),
        ("optional = true, null_if = ['#N/A']", "t='e'><v>#N/A</v>", "NULL"),
        ("type = 'date', format = '%d/%m/%Y'", "s='1'><v>45355</v>", "2024-03-04"),
        ("type = 'date', format = '%d/%m/%Y'", "04/03/2024", "2024-03-04"),
        ("type = 'date'", "t='d'><v>2024-03-04T00:00:00</v>", "2024-03-04"),
        ("type = 'date'", "s='1'><v>60</v>", "BAD_DATE"),
        ("type = 'date'", "s='1'><v>0.5</v>", "BAD_DATE"),
        ("type = 'date'", "s='1'><v>-3</v>", "BAD_RECORD"),
        ("type = 'date'", "s='1'><v>20240304</v>", "BAD_RECORD"),
        ("type = 'timestamp', timezone = 'Asia/Tokyo'", "s='2'><v>45355.604166666664</v>", "2024-03-04T05:30:00Z"),
        ("type = 'text'", "s='2'><v>0.75</v>", "18:00:00"),
        ("type = 'text'", "s='3'><v>1.5</v>", "36:00:00"),
    ] {
        let column = format!("value = {{ field = 'value', {keys} }}");
        assert_eq!(read(&column, &["id|value", &format!("1|{cell}")], &[]), [value], "{keys}: {cell}");
    }
}

#[test]
fn dates_count_from_1904_where_the_workbook_says_so() {
    let body = zipped(&parts(&[("Data", sheet(&["day", "s='1'><v>43893</v>"], &[]))], true), CompressionMethod::Stored);
    assert_eq!(Site::new("", "", "day = { field = 'day', type = 'date' }").records(XLSX, body), ["2024-03-04"]);
}

#[test]
fn titles_blank_rows_and_repeated_headers_are_no_records() {
    let rows = ["|Staff", "|As of|2024", "", "| ID |Name", "|North", "|1|a", "| |", "|id|name", "|2|b||a note"];
    assert_eq!(read(COLUMNS, &rows, &["B1:C1", "B5:C5"]), ["1|a", "2|b"]);
    assert!(read(COLUMNS, &["id|name"], &[]).is_empty());
}

#[test]
fn a_merged_cell_stands_in_each_place_that_it_covers() {
    let rows = ["People", "Region|City|Population", "||2010|2020", "North|A|1|2", "unseen|B|3", "South|C|4|5"];
    let merged = ["A1:D1", "A2:A3", "B2:B3", "C2:D2", "A4:A5", "C5:D5"];
    let columns = "region = { field = 'region' }\nthen = { field = 'Population 2010' }\nnow = { field = '2020' }";
    assert_eq!(read(columns, &rows, &merged), ["North|1|2", "North|3|3", "South|4|5"]);
    assert_eq!(read("city = { field = 'city' }", &rows, &merged), ["A", "B", "C"]);
}

#[test]
fn a_tall_note_beside_the_header_hides_no_record() {
    assert_eq!(read(COLUMNS, &["id|name|Read me", "1|a", "2|b"], &["C1:C3"]), ["1|a", "2|b"]);
}

#[test]
fn an_optional_field_is_found_in_the_lower_row_of_a_header() {
    let columns = format!("{COLUMNS}\nsize = {{ field = 'size 2020', optional = true }}");
    assert_eq!(read(&columns, &["id|name|Size", "||2010|2020", "1|a|2|3"], &["C1:D1"]), ["1|a|3"]);
}

#[test]
fn the_sheet_is_the_visible_one_that_has_the_fields() {
    let with = |name, row| (name, sheet(&["id|name", row], &[]));
    let mut sheets = vec![("Notes", sheet(&["id|is a number"], &[])), with("_Old", "0|z"), with("May", "1|a")];
    let read = |page: &str, sheets: &[_]| Site::new(page, "", COLUMNS).records(XLSX, book(sheets));
    assert_eq!(read("", &sheets), ["1|a"]);
    sheets.push(with("June", "2|b"));
    refuses("", book(&sheets), r#"set `sheet` to one of "May", "June""#);
    assert_eq!(read("sheet = 'june'", &sheets), ["2|b"]);
    assert_eq!(read("sheet = 2", &sheets), ["1|a"]);
    assert_eq!(read("sheet = '_Old'", &sheets), ["0|z"]);
    refuses("sheet = 'July'", book(&sheets), r#"no sheet "July"; set `sheet` to one of "Notes", "_Old", "May""#);
    refuses("sheet = 'Notes'", book(&sheets), r#"row 1 of the sheet "Notes" lacks `name`"#);
}

#[test]
fn skip_rows_says_where_the_header_is() {
    let body = book(&[("Data", sheet(&["id|name", "", "id|name|age", "1|a|3"], &[]))]);
    assert_eq!(Site::new("skip_rows = 2", "", COLUMNS).records(XLSX, &body), ["1|a"]);
    refuses("skip_rows = 3", &body, "row 4");
}

#[test]
fn a_far_cell_or_a_vast_merge_takes_no_room() {
    let far = r#"<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>"#;
    let xml = sheet(&["id|name", "1|a|x"], &["C2:XFC1048576"]).replace("</sheetData>", far);
    assert_eq!(Site::new("", "", COLUMNS).records(XLSX, book(&[("Data", xml)])), ["1|a", "MISSING"]);
}

#[test]
fn a_file_that_is_no_sound_workbook_is_refused_with_the_cause() {
    let sound = parts(&[("Data", sheet(&["id|name", "1|Alice"], &[]))], false);
    let stored = zipped(&sound, CompressionMethod::Stored);
    refuses("", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0", "old .xls workbook, or one with a password");
    refuses("", "id,name\n1,a\n", r#"format = "csv""#);
    refuses("", zipped(&[("content.xml".to_owned(), String::new())], CompressionMethod::Stored), "OpenDocument");
    refuses("", &stored[..stored.len() / 2], "damaged");
    let mut changed = stored.clone();
    changed[stored.windows(5).position(|bytes| bytes == b"Alice").unwrap()] = b'E';
    refuses("", changed, "damaged");

    // The size that the zip's directory states for its first part.
    let size = stored.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap() + 24;
    for (stated, words) in [(40_u32 << 20, "unpacks to more than 32 MiB"), (10, "damaged")] {
        let mut bomb = stored.clone();
        bomb[size..size + 4].copy_from_slice(&stated.to_le_bytes());
        refuses("", bomb, words);
    }
}

#[test]
fn any_damage_to_the_xml_is_read_or_refused() {
    let rows = ["T", "id|name|x", "1|t='s'><v>0</v>|s='2'><v>45355.5</v>", "2||t='e'><f>A1</f><v>#N/A</v>"];
    let sound = parts(&[("Data", sheet(&rows, &["A1:C1", "B3:B4"]))], false);
    let (mut rng, site) = (fastrand::Rng::with_seed(7), Site::new("", "", COLUMNS));
    for _ in 0..500 {
        let mut parts = sound.clone();
        let xml = &mut parts[if rng.bool() { 0 } else { rng.usize(..sound.len()) }].1;
        let at = rng.usize(..xml.len());
        xml.replace_range(at..=at, ["", "9", "99999999999", "Z", "-", "<", "\"", "E308"][rng.usize(..8)]);
        let verdict = site.verdict(200, XLSX, zipped(&parts, CompressionMethod::Stored));
        assert!(verdict == "ok" || verdict.starts_with("unexpected"), "{verdict}");
    }
}

#[test]
fn the_zero_that_a_library_saves_for_a_formula_is_no_result() {
    let read = |asks: &str, other: u8| {
        let rows = ["id|name", "1|><f>A2*2</f><v>0</v>", &format!("2|><f>A3*2</f><v>{other}</v>"), "3|0"];
        let mut parts = parts(&[("Data", sheet(&rows, &[]))], false);
        parts.iter_mut().for_each(|(_, xml)| *xml = xml.replace("</sheets>", &format!("</sheets><calcPr {asks}/>")));
        Site::new("", "", COLUMNS).records(XLSX, zipped(&parts, CompressionMethod::Deflated))
    };
    let unsaved = read(r#"fullCalcOnLoad="1""#, 0);
    assert!(unsaved[..2].iter().all(|record| record.contains("BAD_RECORD")) && unsaved[2] == "3|0", "{unsaved:?}");
    assert_eq!(read(r#"fullCalcOnLoad="1""#, 4), ["1|0", "2|4", "3|0"]);
    assert_eq!(read("", 0), ["1|0", "2|0", "3|0"]);
}

#[test]
fn a_later_header_in_a_sheet_may_open_with_a_new_column() {
    assert_eq!(read(COLUMNS, &["id|name", "1|Ann", "shop|id|name", "9|2|Al"], &[]), ["1|Ann", "2|Al"]);
}
