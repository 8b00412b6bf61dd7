//! Imports whose times overlap each other's, or those of runs that the archive already has.

use crate::support::{Feed, Shop};

const COLUMNS: &str = "id = { json = '$.id' }\nprice = { json = '$.price', type = 'integer' }";

/// Each response is a day of June, an item that has a page of its own, and its price.
fn warc(responses: &[(u8, &str, u8)]) -> String {
    let record = |(day, id, price): &(u8, &str, u8)| {
        let http = format!(
            "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n[{{\"id\": \"{id}\", \"price\": {price}}}]"
        );
        format!(
            "WARC/1.1\r\nWARC-Type: response\r\nWARC-Record-ID: <urn:test:{id}{day}>\r\nWARC-Date: 2024-06-0{day}T00:00:00Z\r\n\
             WARC-Target-URI: http://127.0.0.1/{id}\r\nContent-Type: application/http; msgtype=response\r\n\
             Content-Length: {}\r\n\r\n{http}\r\n\r\n",
            http.len()
        )
    };
    responses.iter().map(record).collect()
}

#[test]
fn the_latest_fetch_of_a_page_is_current_although_its_run_began_earlier() {
    for (table, latest) in [("key = 'id'", 1), ("key = 'id'", 3), ("load = 'by_page'", 3)] {
        let mut feed = Feed::new(table, COLUMNS);
        feed.project.write("a.warc", warc(&[(1, "x", 1)]));
        feed.project.write("b.warc", warc(&[(2, "y", 7), (5, "x", latest)]));
        feed.project.write("c.warc", warc(&[(3, "x", 2), (4, "z", 8)]));
        feed.project.creel("raw import shop a.warc b.warc c.warc", 0);
        for command in ["load shop", "reparse shop"] {
            feed.project.creel(command, 0);
            assert_eq!(feed.items("id, price"), [&format!("x|{latest}"), "y|7", "z|8"], "{table}, {command}");
            assert_eq!(feed.project.last_run("rows_read, rows_inserted, rows_duplicate"), "2|1|1");
            feed.project.lose_database();
        }
    }
}

#[test]
fn a_sources_own_export_is_not_imported_again() {
    let shop = Shop::new(&[("a", "1"), ("b", "2")]).with_table_keys("load = 'snapshot'");
    shop.project.creel("run", 0);
    shop.stock(&[("a", "1")]);
    shop.project.creel("run", 0);
    shop.project.creel("raw export shop -o own.warc.gz", 0);
    shop.project.creel("raw import shop own.warc.gz", 0).prints("nothing new");
    shop.project.creel("load shop", 0);
    assert_eq!(
        (shop.prices(), shop.project.value("SELECT count(*) FROM creel.runs")),
        (vec!["a|1".to_owned()], "2".to_owned())
    );
}
