//! `js` reads the literal that a script assigns.

use crate::harness::{HTML, Site};

fn read(keys: &str, script: &str) -> String {
    Site::new("", "", &format!("x = {{ {keys} }}"))
        .records(HTML, format!("<h1>Shop</h1><script>{script}</script>"))
        .concat()
}

#[test]
#[rustfmt::skip]
fn literals_are_read_as_javascript_with_their_digits() {
    for (literal, json) in [
        ("{a: undefined, 'b': 1,}", r#"{"a":null,"b":1}"#),
        ("[!0, !1, void 0, , -1.50, +.5, 5., 0xff, 1_000, 12345678901234567890123n]", "[true,false,null,null,-1.50,0.5,5,255,1000,12345678901234567890123]"),
        (r"{1: 'it\'s \x41\u{1F600}', /* } */ t: `a;b`, cut: '\ud83d!'}", "{\"1\":\"it's A😀\",\"t\":\"a;b\",\"cut\":\"\u{fffd}!\"}"),
        (r#"JSON.parse('{"a": 0.10000000000000000001}')"#, r#"{"a":0.10000000000000000001}"#),
        ("other = ({a: 1})", r#"{"a":1}"#),
    ] {
        assert_eq!(read("js = 'window.__data', type = 'json'", &format!("window.__data = {literal};")), json);
    }
}

#[test]
fn the_assignment_is_found_however_it_is_written() {
    for script in [
        "var __data = {a: 1}",
        "const x = 2, __data = {a: 1};",
        "(function () { window['__data'] = {a: 1}; })()",
        "<!--\nself.__data={a:1}\n//-->",
        "window.__data = window.__data || {}; window.__data = {a: 1}",
        "// __data = {a: 2}\nlet s = '__data = {a: 3}', r = /__data = {/; other.__data = {a: 4}; __data = {a: 1}",
        "__data = {{ broken</script><script type='text/template'>__data = {a: 5}</script><script>__data = {a: 1}",
    ] {
        assert_eq!(read("js = 'window.__data', json = '$.a'", script), "1", "{script}");
    }
    assert_eq!(read("js = 'App.sku'", "App.sku = 'K1'"), "K1");
    assert_eq!(read("js = 'App.sku'", "sku = 'K1'"), "MISSING");
}

#[test]
fn code_is_never_run_and_spoils_only_what_holds_it() {
    let script = "data = {sum: 1 + 1, when: new Date(), f() {}, sku: 'K', in: {n: 1, ...more, m: 2}}";
    let at = |path: &str| read(&format!("js = 'data', json = '{path}', optional = true"), script);
    assert_eq!(["$.sku", "$.in.m"].map(at), ["K", "2"]);
    assert_eq!(["$.sum", "$.when", "$.in.n", "$"].map(at), ["BAD_JSON"; 4]);
    assert_eq!(read("js = 'data', json = '$.a', optional = true", "data = load()"), "BAD_JSON");
    assert_eq!(read("js = 'data', json = '$.a', optional = true", "data = {a: 1"), "BAD_JSON");
}

#[test]
fn a_script_file_gives_rows() {
    let site = Site::new("", "rows = { js = 'stores', json = '$[*]' }", "id.json = '$.id'");
    assert_eq!(site.records("text/javascript", "var stores = [{id: 1}, {id: 2}];"), ["1", "2"]);
}

#[test]
fn no_nesting_overflows_the_stack() {
    for level in
        ["[", "{a:", "(", "!", "a=", "x=>", "1?1:", "`${", "new ", "[']',", "f(", "a.", "1+", "@", "class extends "]
    {
        assert_eq!(read("js = 'data'", &format!("data = {}x", level.repeat(20_000))), "BAD_JSON", "{level}");
    }
}

#[test]
fn brackets_that_comments_seem_to_close_do_not_overflow_it() {
    for level in ["[", "(", "{[", "@(", "class{["] {
        let hundred = format!("{}/*{}*/", level.repeat(100), "]".repeat(200));
        assert_eq!(read("js = 'data'", &format!("data = {}x", hundred.repeat(200))), "BAD_JSON", "{level}");
    }
}

#[test]
fn a_script_that_would_be_parsed_over_and_over_is_refused() {
    let nested = |[open, close]: [&str; 2], depth: usize| {
        let script = format!("data = 1; {}[{}]{}", open.repeat(depth), "1,".repeat(5000), close.repeat(depth));
        read("js = 'data'", &script)
    };
    for level in [["(a=", ")"], ["async(a, b = ", ")"], ["([a=", "])"]] {
        assert_eq!([nested(level, 20), nested(level, 900)], ["1", "BAD_JSON"], "{level:?}");
    }
    assert_eq!(nested(["f(a=>", ")"], 900), "1");
}
