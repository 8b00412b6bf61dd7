//! Published HTML tables, and the CSV files of csv-spectrum.

use serde_json::Value as Json;

use super::offline::Offline;
use super::{path, read, records};

/// Its published answer has another phone number than its file.
const WRONG_ANSWER: &str = "location_coordinates";

struct Case {
    file: &'static str,
    fields: &'static [&'static str],
    /// The places of the tables in the corpus's `rows_per_table`, which counts every `tr`.
    tables: &'static [usize],
    /// Headers, section titles and blank rows.
    other_rows: u64,
    first: &'static str,
    last: &'static str,
}

#[rustfmt::skip]
const CASES: [Case; 7] = [
    // One record has no `<tr>`, so the corpus does not count it.
    Case { file: "banklist.html", fields: &["City", "CERT", "Closing Date"], tables: &[0], other_rows: 0,
        first: "Kenosha|35386|May 31, 2013", last: "Honolulu|21029|October 13, 2000" },
    Case { file: "spam.html", fields: &["Nutrient", "Unit", "Value per 100.0g"], tables: &[0], other_rows: 6,
        first: "Water|g|51.70", last: "Caffeine|mg|0" },
    Case { file: "wikipedia_states.html", fields: &["State/territory", "Water sq mi"], tables: &[0],
        other_rows: 2, first: "Alaska|94,743.10", last: "All U.S. territory|269,995.13" },
    Case { file: "macau.html", fields: &["#1", "2008"], tables: &[18, 22], other_rows: 2,
        first: "January|420,574", last: "Total|49,764" },
    Case { file: "nyse_wsj.html", fields: &["#1", "Volume", "% Chg"], tables: &[2], other_rows: 1,
        first: "1|250,697,455|-13.15", last: "100|5,568,310|-0.40" },
    Case { file: "computer_sales_page.html", fields: &["#1", "Six months ended April 30 2012"],
        tables: &[0], other_rows: 17, first: "Net revenue:|", last: "Total HP consolidated net revenue|$ 60,729" },
    Case { file: "wikipedia_new_zealand.html", fields: &["Location", "July (°F)"], tables: &[2],
        other_rows: 1, first: "Auckland|58/45", last: "Dunedin|50/37" },
];

fn columns(fields: &[&str], is_required: impl Fn(usize) -> bool) -> String {
    let column = |(place, name)| format!("c{place} = {{ field = '{name}', optional = {} }}\n", !is_required(place));
    fields.iter().enumerate().map(column).collect()
}

fn line(cells: &[Json]) -> String {
    cells.iter().map(|cell| cell.as_str().unwrap_or_default()).collect::<Vec<_>>().join("|")
}

#[test]
fn every_page_gives_the_rows_of_its_tables() {
    let pages = records("feeds-and-tables/tables/computed.jsonl");
    for page in &pages {
        let case = CASES.iter().find(|case| page["file"] == case.file).unwrap();
        let is_required = |place| !case.first.split('|').nth(place).unwrap().is_empty();
        let site = Offline::new("", "rows = { table = 'table' }", &columns(case.fields, is_required));
        let rows = site.rows("text/html", read(&format!("feeds-and-tables/tables/{}", case.file)));
        let rows: Vec<_> = rows.unwrap_or_else(|why| panic!("{}: {why}", case.file)).iter().map(|r| line(r)).collect();
        let trs: u64 = case.tables.iter().map(|place| page["rows_per_table"][place].as_u64().unwrap()).sum();
        let found = (rows.len() as u64, rows[0].as_str(), rows[rows.len() - 1].as_str());
        assert_eq!(found, (trs - case.other_rows, case.first, case.last), "{}", case.file);
    }
    assert_eq!(pages.len(), CASES.len());
    println!("HTML tables: {0} of {0} pages give their rows", pages.len());
}

#[test]
fn every_csv_file_gives_its_published_records() {
    let files = std::fs::read_dir(path("feeds-and-tables/csv-spectrum/csvs")).unwrap();
    let names = files.map(|file| file.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned());
    let names: Vec<String> = names.filter(|name| name != WRONG_ANSWER).collect();
    for name in &names {
        let answer = read(&format!("feeds-and-tables/csv-spectrum/json/{name}.json"));
        let answer: Vec<serde_json::Map<String, Json>> = serde_json::from_slice(&answer).unwrap();
        let fields: Vec<&str> = answer[0].keys().map(String::as_str).collect();
        let site = Offline::new("", "", &columns(&fields, |place| place == 0));
        let rows = site.rows("text/csv", read(&format!("feeds-and-tables/csv-spectrum/csvs/{name}.csv"))).unwrap();
        // Empty text is absent.
        let cell = |value: &Json| if value == "" { Json::Null } else { value.clone() };
        let published: Vec<Vec<Json>> = answer.iter().map(|record| record.values().map(cell).collect()).collect();
        assert_eq!(rows, published, "{name}");
    }
    assert_eq!(names.len(), 11);
    println!("CSV: {0} of {0} files give their records", names.len());
}
