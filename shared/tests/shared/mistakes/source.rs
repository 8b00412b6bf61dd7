//! A source's file as a whole: its encoding, its TOML, its name and its top sections.

use creel_shared::project::Source;

use super::{SOURCE, assert_refused_at, read};

#[test]
fn any_editors_encoding_and_line_ends_give_the_same_source_and_line_numbers() {
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
    let forms = |text: &str| -> [Vec<u8>; 4] {
        let (bom, crlf) = (format!("\u{feff}{text}"), text.replace('\n', "\r\n"));
        [bom.into(), utf16(&crlf, u16::to_le_bytes), utf16(text, u16::to_be_bytes), crlf.into()]
    };
    let (good, bad) = (SOURCE.replace("#columns", "'é' = { css = 'h1' }"), SOURCE.replace("#page", "nxt = 1"));
    for form in forms(&good) {
        assert_eq!(read(form).unwrap().parser_rules(), read(&good).unwrap().parser_rules());
    }
    for form in forms(&bad) {
        assert_eq!(read(form).unwrap_err(), "sources/shop.toml:8: pages.list.nxt: unknown key; did you mean `next`?");
    }
    let not_utf8 = "this is not UTF-8 text; save the file as UTF-8";
    assert_eq!(read(b"\n# caf\xe9\n").unwrap_err(), format!("sources/shop.toml:2: {not_utf8}"));
    let without_bom: Vec<u8> = SOURCE.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(without_bom).unwrap_err(), format!("sources/shop.toml:1: {not_utf8}"));
}

#[test]
fn all_problems_of_a_file_are_reported_together_in_line_order() {
    let text = (SOURCE.replace("#top", "timezone = 'Mars'").replace("#fetch", "rate = 2"))
        .replace("#page", "next = { css = '[' }")
        .replace("#table", "load = 'merge'")
        .replace("#columns", "a = { css = 'a', typ = 'url' }\nb = { regex = '(' }");
    let problems = read(text).unwrap_err();
    let lines: Vec<_> = problems.lines().map(|problem| problem.split(':').nth(1).unwrap()).collect();
    assert_eq!(lines, ["1", "3", "8", "12", "15", "16"], "{problems}");
}

#[test]
fn bad_toml_is_explained() {
    assert_refused_at(
        "#top",
        &[
            ("timezone = “UTC”", "curly quotes"),
            ("timezone\u{a0}= 'UTC'", "no-break"),
            ("timezone = 'UTC'\rdecimal_mark = '.'", "not CR alone"),
            (r#"timezone = "\d""#, "goes in 'single quotes'"),
            ("timezone = UTC", "not valid TOML"),
        ],
    );
}

#[test]
fn bad_conventions_fetch_settings_and_gates_are_refused() {
    assert_refused_at("#top", &[("timezone = 'Mars'", "Europe/Berlin"), ("decimal_mark = ';'", r#"like "." or ",""#)]);
    assert_refused_at(
        "#fetch",
        &[
            ("rate = 2", r#"expected text such as "2/s""#),
            ("rate = '0/s'", "cannot read"),
            ("rate = '-1/s'", "cannot read"),
            ("rate = 'inf/s'", "cannot read"),
            ("timeout = '30'", r#"write it like "500ms""#),
            ("connect_timeout = '-1s'", "cannot read"),
            ("max_body = '99999999999GiB'", r#"write it like "512KiB""#),
            ("concurrency = 0", "must be from 1 to 512"),
            ("retries = '3'", "expected a whole number, without quotes, found a string"),
            ("hosts = ['*.example']", "is not a host"),
            ("hosts = ['shop.example:80']", "is not a host"),
            ("hosts = ['other.example']", "a start URL is on shop.example"),
            ("user_agent = 'é'", "one line of ASCII"),
            ("user_agent = '${env:AGENT}'", "unknown placeholder"),
        ],
    );
    assert_refused_at("#gates", &[("max_rejected = '101%'", "from 0% to 100%"), ("min_rows = -1", "must be from 0")]);
}

#[test]
fn an_empty_source_is_told_what_it_needs() {
    let problems = read("").unwrap_err();
    assert!(problems.contains("add [pages.KIND]") && problems.contains("add [tables.NAME]"), "{problems}");
    let problems = read("[pages]\n[tables]").unwrap_err();
    assert!(problems.contains("at least one page kind") && problems.contains("at least one table"), "{problems}");
}

#[test]
fn a_source_name_that_cannot_be_a_schema_or_a_command_word_is_refused() {
    for (names, expected) in [
        (&["creel", "derived", "Public", "pg_shop", "information_schema"][..], "that schema is reserved"),
        (&["my shop", "-shop", "a.b"], "letters, digits"),
        (&[&"s".repeat(64)], "too long for Postgres"),
    ] {
        for name in names {
            let problems = Source::read(name, "file", SOURCE.as_bytes()).unwrap_err().to_string();
            assert!(problems.contains(expected), "{name}: {problems}");
        }
    }
}
