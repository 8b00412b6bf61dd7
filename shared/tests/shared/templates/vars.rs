//! `[vars]` and `${var:NAME}`.

use creel_shared::project::{Part, Source};

use super::{TEMPLATE, alone, assert_says, extending};

const VARS: &str = r#"[vars]
host = "shop.example:8080"
base = "https://${var:host}/v1/"
town = 'A&B "x"/é'
size = 50
exact = true
"#;

fn with_page(keys: &str) -> Result<Source, String> {
    let table = "[tables.t]\npage = 'p'\nload = 'append'\ncolumns.a = { css = 'a' }";
    alone(&format!("{VARS}[pages.p]\n{keys}\n{table}"))
}

#[test]
fn a_var_is_encoded_for_where_it_stands() {
    const ENCODED: &str = "A%26B%20%22x%22%2F%C3%A9";
    let request = |keys: &str| with_page(keys).unwrap().starts().next().unwrap().request;
    let url = request("start = '${var:base}/${var:town}?q=${var:town}&n=${var:size}'").url;
    assert_eq!(url.as_str(), format!("https://shop.example:8080/v1/{ENCODED}?q={ENCODED}&n=50"));
    assert_eq!(request("start = 'https://${var:host}/'").url.port(), Some(8080));
    let json = r#"{"q":"in A&B \"x\"/é","t":"A&B \"x\"/é","n":50,"e":true}"#;
    for (keys, body) in [
        ("body = 'q=${var:town}&r=$${var:town}'", &*format!("q={ENCODED}&r=${{var:town}}")),
        ("form = { q = '${var:town}', n = '${var:size}' }", "q=A%26B+%22x%22%2F%C3%A9&n=50"),
        ("body = '<q>${var:town}</q>'", "<q>A&amp;B &quot;x&quot;/é</q>"),
        ("body = '${var:town}'", "A&B \"x\"/é"),
        ("json_body = { q = 'in ${var:town}', t = '${var:town}', n = '${var:size}', e = '${var:exact}' }", json),
        (r#"json_body = '{"q":"in ${var:town}","t":${var:town},"n":${var:size},"e":${var:exact}}'"#, json),
    ] {
        assert_eq!(request(&format!("start = '${{var:base}}'\n{keys}")).body.unwrap(), body, "{keys}");
    }
}

#[test]
fn a_var_in_a_proxys_login_is_encoded() {
    let proxy = |url: &str| {
        let vars = "vars = { user = 'a@b/c:d', host = 'proxy.example:3128' }";
        let source = alone(&format!("{vars}\n{}", TEMPLATE.replace("[fetch]", &format!("[fetch]\nproxy = '{url}'"))));
        let written = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Secret(name) => name.to_string(),
            other => panic!("{other:?}"),
        };
        source.unwrap().fetch.proxy.unwrap().parts().iter().map(written).collect::<String>()
    };
    assert_eq!(
        proxy("http://${var:user}:${file:k/p}@${var:host}"),
        "http://a%40b%2Fc%3Ad:${file:k/p}@proxy.example:3128"
    );
    assert_eq!(proxy("http://u:${var:user}@${var:host}"), "http://u:a%40b%2Fc%3Ad@proxy.example:3128");
}

#[test]
fn a_var_stands_in_any_value() {
    let text = |[zone, bot, count, class, flag, mark]: [&str; 6]| {
        format!(
            "timezone = {zone}\n[fetch]\nuser_agent = {bot}\nheaders.x-bot = {bot}\nhosts = [{bot}]\nretries = {count}\n\
             [pages.p]\nstart = 'https://bot/'\nmatch = {bot}\n[tables.t]\npage = 'p'\nload = 'append'\n[tables.t.columns]\n\
             a = {{ css = {class}, regex = {class}, optional = {flag}, map = {{ x = {bot} }} }}\n\
             b = {{ css = 'b', type = 'decimal', default = {count}, min = {count}, decimal_mark = {mark} }}\n\
             c = {{ css = 'c', type = 'timestamp' }}\n"
        )
    };
    let whole = alone(&text(["'Asia/Tokyo'", "'bot'", "7", "'p.bot'", "true", "','"])).unwrap();
    let filled = text(["'${var:z}'", "'${var:b}'", "'${var:n}'", "'p.${var:b}'", "'${var:f}'", "'${var:m}'"]);
    let filled = extending(&filled, "vars = { z = 'Asia/Tokyo', b = 'bot', n = 7, f = true, m = ',' }").unwrap();
    assert_eq!(filled.parser_rules(), whole.parser_rules());
    assert_eq!(format!("{:?}", filled.fetch), format!("{:?}", whole.fetch));
}

#[test]
fn other_dollars_are_plain_text() {
    let column = |vars: &str, default: &str| {
        let source = alone(&format!("{vars}\n{TEMPLATE}last = {{ css = 'i', default = '{default}' }}")).unwrap();
        source.tables[0].columns[3].default.as_ref().unwrap()[0].text.clone()
    };
    assert_eq!(column("", "${a} $${b} ${var:c} $${var:c}"), "${a} $${b} ${var:c} $${var:c}");
    assert_eq!(column("vars.c = '$${var:c}'", "${a} $${b} ${var:c} $${var:c}"), "${a} $${b} ${var:c} ${var:c}");
}

#[test]
fn a_var_names_a_secret_and_never_holds_one() {
    let template = TEMPLATE.replace("Accept = \"text/html\"", "key = '${env:${var:shop}_KEY}'");
    let source = extending(&template, "vars.shop = 'NORTH'").unwrap();
    assert!(
        matches!(source.fetch.headers[0].value.parts(), [Part::Secret(name)] if name.to_string() == "${env:NORTH_KEY}")
    );
    assert_says(
        extending(&template, "vars.shop = 'a${env:KEY}'"),
        "sources/a.toml:2: vars.shop: a var is stored and logged",
    );
}

#[test]
fn a_bad_var_is_explained() {
    let doubling =
        (1..40).map(|n| format!("v{n} = '${{var:v{0}}}${{var:v{0}}}'\n", n - 1)).collect::<String>() + "v0 = 'x'";
    let deep = (0..5000).map(|n| format!("v{n} = '${{var:v{}}}'\n", n + 1)).collect::<String>() + "v5000 = 'x'";
    for (vars, wanted) in [
        ("a = [1]", "vars.a: expected text, a decimal number"),
        ("'a b' = 1", "name a var in letters"),
        ("a = '${value}'", "the only placeholder in a var"),
        ("a = '${var:b'", "is not closed"),
        ("a = '${var:b}'\nb = '${var:a}'", "built from itself: a → b → a"),
        (&doubling, "over 1 MiB"),
        (&deep, "at most 16 deep"),
    ] {
        assert_says(extending(TEMPLATE, &format!("[vars]\n{vars}")), wanted);
    }
    for key in ["start = '${var:bse}/'", "match = '${var:bse}'", "skip_rows = '${var:bse}'"] {
        let said = with_page(key).unwrap_err();
        assert!(
            said.contains("no var is called \"bse\"")
                && said.ends_with("did you mean `base`?")
                && said.lines().count() == 1,
            "{said}"
        );
    }
}

#[test]
fn the_parser_changes_only_with_the_rules_and_its_text_is_the_merged_source() {
    let template = TEMPLATE.replace("/a\"", "/${var:path}\"").replace("h1", "${var:title}");
    let source = |path, title| {
        extending(&template, &format!("timezone = 'UTC'\nvars = {{ path = '{path}', title = '{title}' }}")).unwrap()
    };
    let (first, moved, changed) = (source("a", "h1"), source("b", "h1"), source("a", "h2"));
    assert_eq!((first.parser_rules(), &first.parser_text), (moved.parser_rules(), &moved.parser_text));
    assert_ne!(first.parser_rules(), changed.parser_rules());
    assert!(changed.parser_text.contains("[vars]\ntitle = \"h2\"\n"), "{}", changed.parser_text);
    assert_eq!(alone(&changed.parser_text).unwrap().parser_rules(), changed.parser_rules());
}
