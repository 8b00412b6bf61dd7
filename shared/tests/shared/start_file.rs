//! `start_file`, as people save it.

use creel_shared::project::Source;

const SOURCE: &str = "[pages.item]\nstart_file = 'urls.txt'\n\
                      [tables.items]\npage = 'item'\nkey = 'id'\ncolumns.id.css = 'h1'";

fn read(list: impl AsRef<[u8]>) -> Result<Source, String> {
    let project = tempfile::tempdir().unwrap();
    std::fs::write(project.path().join("urls.txt"), list).unwrap();
    Source::read_in(project.path(), "shop", "shop.toml", SOURCE.as_bytes()).map_err(|problems| problems.to_string())
}

#[test]
fn any_editors_list_gives_the_same_requests_hosts_and_plan() {
    let plain = read("https://a.example/%C3%A9#top\nhttp://b.example:81/").unwrap();
    let text = "\u{feff}# Shops\r\n\r\n  https://a.example/%C3%A9#top\u{a0}\r\nhttp://b.example:81/ # new\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for list in [text.into(), text.replace("\r\n", "\r").into_bytes(), utf16] {
        let source = read(list).unwrap();
        let urls: Vec<String> = source.starts().map(|link| link.request.url.into()).collect();
        assert_eq!(urls, ["https://a.example/%C3%A9", "http://b.example:81/"]);
        assert_eq!(Vec::from_iter(&source.fetch.hosts), ["a.example", "b.example"]);
        assert_eq!(source.request_plan(), plain.request_plan());
    }
    assert_ne!(read("https://a.example/2\nhttp://b.example:81/").unwrap().request_plan(), plain.request_plan());
}

#[test]
fn a_bad_line_is_reported_with_its_file_and_number() {
    for (line, expected) in [
        (&b"a.example"[..], "\"a.example\" must start with http:// or https://"),
        (b"https://me:hunter2@a.example/", "a URL is stored and logged, so it cannot hold a user or password"),
        (b"https://a.example/\t9.99", "a line holds one URL and nothing else"),
        (b"https://a.example/caf\xe9", "this is not UTF-8 text; save the file as UTF-8"),
    ] {
        assert_eq!(read([b"https://a.example/\n\n", line].concat()).unwrap_err(), format!("urls.txt:3: {expected}"));
    }
    assert!(read("# none yet\n").unwrap_err().contains("lists no URL"));
    let problems = read("bad\n".repeat(500)).unwrap_err();
    assert!(problems.lines().count() == 11 && problems.contains("500 bad lines"), "{problems}");
}
