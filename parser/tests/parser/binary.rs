//! Files that are kept unparsed, and what servers send in their place.

use creel_shared::reading::Reader;
use creel_shared::response::Request;

use crate::harness::{HTML, JSON, Site, fetch};

const PDF: &[u8] = b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj <<>> endobj\n%%EOF\n";
const NOTICE: &str =
    "<html><title>Notice 12</title><h1>Road closure</h1><p>Mill Lane is closed on Monday for repairs.</p>";
const WALL: &str = "<title>Just a moment...</title><h1>Checking your browser</h1><form id='challenge-form'></form>";

fn verdict(path: &str, content_type: &str, body: impl AsRef<[u8]>) -> String {
    let site = Site::new("format = 'binary'", "", "hash = { meta = 'content_hash' }");
    let mut fetch = fetch(200, content_type, body.as_ref());
    fetch.request = Request::get(format!("https://shop.example{path}").parse().unwrap());
    site.parser.read(&fetch, &body.as_ref().into(), &Default::default()).verdict_name().to_owned()
}

#[test]
fn a_file_is_ok_whatever_its_content_type_says() {
    for content_type in ["application/pdf", "application/octet-stream", HTML, ""] {
        assert_eq!(verdict("/a.pdf", content_type, PDF), "ok");
        assert_eq!(verdict("/get?id=1", content_type, PDF), "ok");
    }
    assert_eq!(verdict("/a.png", "image/png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"), "ok");
    assert_eq!(verdict("/a.txt", "text/plain", "minutes"), "ok");
    assert_eq!(verdict("/a.json", JSON, "{}"), "ok");
    assert_eq!(verdict("/a.xml", "text/xml", "<?xml version='1.0'?><law/>"), "ok");
}

#[test]
fn a_message_in_place_of_a_file_is_not_ok() {
    for (path, content_type, body) in [
        ("/a.pdf", HTML, NOTICE),
        ("/a.pdf", "application/pdf", NOTICE),
        ("/get.html?id=1", HTML, NOTICE),
        ("/get?id=1", HTML, "<h2>No such document</h2>"),
        ("/a.pdf", JSON, r#"{"error":"expired"}"#),
        ("/a.pdf", "application/xml", "<?xml version='1.0'?><Error><Code>NoSuchKey</Code></Error>"),
        ("/get?id=1", "application/pdf", "Arquivo não encontrado"),
        ("/a.pdf", "application/pdf", ""),
        ("/a.txt", "text/plain", "\r\n"),
        ("/a.html", HTML, ""),
    ] {
        assert_eq!(verdict(path, content_type, body), "unexpected", "{path}: {body}");
    }
    assert_eq!(verdict("/a.pdf", "application/pdf", WALL), "blocked");
    let site = Site::new("format = 'binary'", "", "hash = { meta = 'content_hash' }");
    assert_eq!(site.verdict(204, "", ""), "unexpected: the body is empty, and should be a file");
}

#[test]
fn a_web_page_is_kept_if_it_is_asked_for_by_name_and_is_no_wall() {
    assert_eq!(verdict("/notices/12.html", HTML, NOTICE), "ok");
    assert_eq!(verdict("/notices/12.html", HTML, WALL), "blocked");
}
