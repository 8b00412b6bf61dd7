//! Two tables from the members of one zip.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::Example;
use crate::support::Site;

const PATH: &str = "/data/session.zip";
const BILLS: &str = "Bill ID,Title,Introduced\nHB 1,\"Roads, and bridges\",2025-01-14\nSB 7,Schools,2025-02-03\n";

fn export(bills: &str) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in [
        ("README.txt", "Updated nightly."),
        ("2025/Bills.csv", bills),
        ("__MACOSX/2025/._Bills.csv", "\0\x05"),
        ("2025/votes_senate.csv", "Vote;Legislator;Bill ID\r\nYea;Núñez;SB 7\r\n"),
        ("2025/votes_house.csv", "Bill ID,Legislator,Vote\nHB 1,Abara,Yea\nHB 1,Berg,Nay\n"),
    ] {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn one_zip_gives_bills_and_votes() {
    let site = Site::new();
    site.reply(PATH, 200, "application/octet-stream", export(BILLS));
    let mut project = Example::new(&["sources/legislature.toml"], &site.url(""));
    project.write("saved.zip", export(BILLS));
    project.creel("try legislature saved.zip", 0).prints("Roads, and bridges").prints("Núñez");

    project.creel("run", 0);
    let bills = project.rows("SELECT id, title, introduced FROM legislature.bills ORDER BY 1");
    assert_eq!(bills, ["HB 1|Roads, and bridges|2025-01-14", "SB 7|Schools|2025-02-03"]);
    let votes = project.rows("SELECT chamber, bill, legislator, is_for::text FROM legislature.votes ORDER BY 3");
    assert_eq!(votes, ["house|HB 1|Abara|true", "house|HB 1|Berg|false", "senate|SB 7|Núñez|true"]);

    site.reply(PATH, 200, "application/zip", export(&BILLS.replace('\n', ",Sponsor\n")));
    project.creel("run", 0).prints("`Sponsor`");
    site.reply(PATH, 200, "application/zip", export(&BILLS.replace("Title", "Titles")));
    project.creel("run", 1).prints(r#"in the member "2025/Bills.csv", the header at line 1 lacks `Title`"#);
    project.rebuilds("legislature", &["bills", "votes"]);
}
