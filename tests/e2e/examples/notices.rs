use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use super::Example;
use crate::support::Site;

/// A text that spells a date or a number is stored as one.
fn workbook(rows: &[&[&str]]) -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    for (cells, row) in rows.iter().zip(0..) {
        for (cell, column) in cells.iter().zip(0..) {
            match (cell.parse::<f64>(), ExcelDateTime::parse_from_str(cell)) {
                (Ok(number), _) => sheet.write(row, column, number),
                (_, Ok(date)) if cell.contains('-') => {
                    sheet.write_with_format(row, column, date, &Format::new().set_num_format("m/d/yy"))
                }
                _ => sheet.write(row, column, *cell),
            }
            .unwrap();
        }
    }
    workbook.save_to_buffer().unwrap()
}

const HEADER: &[&str] = &["Notice Date", "Company", "No. Of\nEmployees"];

fn serving(rows: &[&[&str]]) -> (Site, Example) {
    let site = Site::new();
    site.reply("/notices.xlsx", 200, "application/octet-stream", workbook(rows));
    let example = Example::new(&["sources/notices.toml"], &site.url(""));
    (site, example)
}

#[test]
fn subtotals_and_notes_are_filtered_and_a_bad_notice_is_rejected() {
    let (_site, mut example) = serving(&[
        &["Layoff notices"],
        &[],
        HEADER,
        &["2025-03-03", "Acme", "120"],
        &["2025-03-17", "Bolt", "45"],
        &["", "Subtotal March", "165"],
        &["pending", "Cork", "7"],
        &["", "Total", "172"],
        &["", "Note: figures are provisional"],
    ]);
    example.creel("run", 0).prints("3 filtered");
    let rows = example.rows("SELECT company, received, employees FROM notices.notices ORDER BY 1");
    assert_eq!(rows, ["Acme|2025-03-03|120", "Bolt|2025-03-17|45"]);
    let counts = "rows_read, rows_inserted, rows_filtered, rows_rejected";
    assert_eq!(example.last_run(counts), "6|2|3|1");
    example.rebuilds("notices", &["notices", "notices_history"]);
    assert_eq!(example.last_run(counts), "6|2|3|1");
}

#[test]
fn a_filter_that_leaves_nothing_holds_the_run() {
    let (_site, example) = serving(&[HEADER, &["", "Total", "0"]]);
    example.creel("run", 3).complains("min_rows").complains("`where` left out 1");
}
