//! The short ways through a large file give what the long ways do.

use creel_shared::reading::Reading;
use fastrand::Rng;

use crate::harness::{Site, lines};

const CSV: &str = "text/csv";

#[test]
fn a_plain_field_reads_as_one_that_goes_through_every_step() {
    let pieces = ["1", "234", "0", ".", ",", "-", " ", "\0", "NA", "Y", "true", "2024-02-29", "T10:00Z", "=\"", "\""];
    let mut rng = Rng::with_seed(8);
    let kinds = ["text", "integer", "decimal", "money", "boolean", "date", "timestamp", "url", "json"];
    let others = ["list = true", "default = 'x'", "map = { Y = 'yes', 1 = '' }"].map(str::to_owned);
    for keys in kinds.map(|kind| format!("type = '{kind}'")).into_iter().chain(others) {
        for delimiter in [';', '|'] {
            let mut cell = || (0..rng.usize(..4)).map(|_| rng.choice(pieces).unwrap()).collect::<String>();
            let mut cell = || format!("\"{}\"", cell().replace('"', "\"\""));
            let records: String = (0..200).map(|_| format!("{}{delimiter}{}\n", cell(), cell())).collect();
            let [short, long] = ["field = ['a', 'b']", "first = [{ field = 'a' }, { field = 'b' }]"].map(|selector| {
                let site = Site::new("", "", &format!("v = {{ {selector}, null_if = 'NA', {keys} }}"));
                lines(site.read(200, CSV, format!("a{delimiter}b\n{records}")))
            });
            assert_eq!(short, long, "{keys}");
        }
    }
}

/// A `where` needs every value of every record.
#[test]
fn a_file_that_is_only_skimmed_for_its_verdict_reads_as_one_that_is_not() {
    let columns = "id = { field = 'id' }\nn = { field = 'n', type = 'decimal' }";
    for (extra, last, first) in [
        ("", "z|7", "a|1234"),
        ("", "z|1,5", "AMBIGUOUS_NUMBER"),
        ("", "z|none\ny|1|2|3\n|4", "a|1234"),
        ("d = { field = 'id', regex = 'a', default = 'other' }", "z|7", "a|1234|a"),
        (
            "e = { field = 'id', expr = \"'1,5' if row.n == 7 else '1,234'\", type = 'decimal' }",
            "z|7",
            "AMBIGUOUS_NUMBER",
        ),
    ] {
        let file = format!("id|n\na|1,234\n{}{last}\n", "b|2\n".repeat(10_010));
        let [short, long] = ["", "where = 'true'"].map(|table| {
            let reading = Site::new("", table, &format!("{columns}\n{extra}")).read(200, CSV, &file);
            let Reading::Ok(content) = &reading else { panic!("{reading:?}") };
            let read = &content.tables[0];
            (read.records.count(), read.defaulted.clone(), read.fields.clone(), lines(reading))
        });
        assert_eq!((short.0, &*short.3[0]), (short.3.len(), first), "{extra} {last}");
        assert!(short == long, "{extra} {last}");
    }
}
