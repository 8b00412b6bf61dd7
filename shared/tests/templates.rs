//! `extends` and `[vars]`. A source that uses them is compared with the same source written out in one file.
#![cfg(test)]

use creel_shared::project::{Part, Problems, Source, read_sources};

const TEMPLATE: &str = r#"[fetch]
headers = { Accept = "text/html" }
auth = { kind = "bearer", token = "${env:TOKEN}" }
[pages.list]
start = ["https://shop.example/a", "https://shop.example/b"]
next = { css = "a.next" }
[tables.items]
page = "list"
key = "sku"
[tables.items.columns]
sku = { css = "h1" }
price = { css = ".price", attr = "content", type = "money" }
field = { css = "p" }
"#;
const EXTENDS: &str = "extends = 'templates/shop.toml'\n";
const PRICE: &str = r#"price = { css = ".price", attr = "content", type = "money" }"#;

fn project(files: &[(&str, &str)]) -> Result<Vec<Source>, String> {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let (mut sources, mut problems) = (Vec::new(), Vec::new());
    for source in read_sources(folder.path()) {
        source.map_or_else(|found| problems.extend(found.0), |source| sources.push(source));
    }
    if problems.is_empty() { Ok(sources) } else { Err(Problems(problems).once_each().to_string()) }
}

fn extending(template: &str, own: &str) -> Result<Source, String> {
    Ok(project(&[("templates/shop.toml", template), ("sources/a.toml", &format!("{EXTENDS}{own}"))])?.remove(0))
}

fn alone(text: &str) -> Result<Source, String> {
    Ok(project(&[("sources/a.toml", text)])?.remove(0))
}

/// Checks that `own` comes to the template with one text changed.
#[track_caller]
fn assert_merges(own: &str, old: &str, new: &str) {
    assert!(TEMPLATE.contains(old));
    let (merged, whole) = (extending(TEMPLATE, own).unwrap(), alone(&TEMPLATE.replace(old, new)).unwrap());
    assert_eq!(merged.parser_rules(), whole.parser_rules());
    assert_eq!(merged.request_plan(), whole.request_plan());
    assert_eq!(format!("{:?}", merged.fetch), format!("{:?}", whole.fetch));
}

#[track_caller]
fn assert_says<T>(result: Result<T, String>, wanted: &str) {
    let said = result.err().expect("it should be refused");
    assert!(said.contains(wanted), "{said}");
}

#[test]
fn a_column_keeps_what_is_not_given_again_unless_it_finds_in_another_way() {
    for (own, whole) in [
        ("price.decimal_mark = ','", "css = '.price', attr = 'content', decimal_mark = ','"),
        ("price = { css = 'b' }", "css = 'b', attr = 'content'"),
        ("price.regex = '\\d+'", "css = '.price', attr = 'content', regex = '\\d+'"),
        ("price.text = 'own'", "css = '.price', text = 'own'"),
        ("price = { xpath = '//b' }", "xpath = '//b'"),
        ("price = { jsonld = 'Offer', json = '$.price' }", "jsonld = 'Offer', json = '$.price'"),
        ("price = { json = '$.price' }", "json = '$.price'"),
    ] {
        assert_merges(
            &format!("[tables.items.columns]\n{own}"),
            PRICE,
            &format!("price = {{ {whole}, type = 'money' }}"),
        );
    }
}

#[test]
fn new_columns_come_last_and_may_be_named_like_a_selectors_keys() {
    let own = "[tables.items.columns]\nxpath = { css = 'i' }\nsku = { css = 'h1' }";
    assert_merges(own, "field = { css = \"p\" }", "field = { css = 'p' }\nxpath = { css = 'i' }");
}

#[test]
fn lists_are_replaced_and_alternatives_give_way() {
    assert_merges("pages.list.start = ['https://shop.example/b']", "\"https://shop.example/a\", ", "");
    let next = "next = { css = \"a.next\" }";
    for own in ["next = { header = 'Link' }", "paginate = { kind = 'cursor', param = 'c', cursor = { css = 'i' } }"] {
        assert_merges(&format!("[pages.list]\n{own}"), next, own);
    }
    assert_merges("fetch.headers.accept = 'text/csv'", "text/html", "text/csv");
    assert_merges("fetch.auth.token = '${env:OTHER}'", "TOKEN", "OTHER");
    let basic = "kind = 'basic', user = 'ann'";
    assert_merges(&format!("fetch.auth = {{ {basic} }}"), r#"kind = "bearer", token = "${env:TOKEN}""#, basic);
}

#[test]
fn without_drops_a_key_of_the_template() {
    assert_merges("without = ['tables.items.columns.price']", PRICE, "");
    assert_merges("without = 'tables.items.columns.price.attr'", " attr = \"content\",", "");
    assert!(extending(TEMPLATE, "without = 'fetch.auth'").unwrap().secrets.is_empty());
    let wanted = "sources/a.toml:2: without: the template has no \"prise\" here; did you mean `price`?";
    assert_says(extending(TEMPLATE, "without = 'tables.items.columns.prise'"), wanted);
    assert_says(alone(&format!("without = 'fetch'\n{TEMPLATE}")), "`extends` none");
}

#[test]
fn a_chain_may_pass_through_another_source_and_the_nearest_file_wins() {
    let template = TEMPLATE.replace("/a\"", "/${var:x}${var:y}\"");
    let sources = project(&[
        ("templates/shop.toml", &template),
        ("sources/a.toml", &format!("{EXTENDS}vars = {{ x = 1, y = 2 }}")),
        ("sources/b.toml", "extends = './sources/a.toml'\nvars.y = 3"),
    ]);
    let paths: Vec<_> =
        sources.unwrap().iter().map(|source| source.pages[0].start[0].sample().path().to_owned()).collect();
    assert_eq!(paths, ["/12", "/13"]);
}

#[test]
fn an_error_points_at_the_file_that_holds_the_key() {
    let said = extending(&TEMPLATE.replace("money", "mony"), "\ntables.items.columns.sku.css = '['").unwrap_err();
    let lines: Vec<_> = said.lines().collect();
    assert!(
        lines[0].starts_with("sources/a.toml:3: tables.items.columns.sku.css: ") && !lines[0].contains("(for"),
        "{said}"
    );
    assert!(lines[1].starts_with("templates/shop.toml:12: tables.items.columns.price.type: "), "{said}");
    assert!(lines[1].ends_with("(for sources/a.toml)"), "{said}");
}

#[test]
fn a_broken_template_is_reported_once() {
    let names = ["a", "b", "c", "d", "e"].map(|name| format!("sources/{name}.toml"));
    let files = names.iter().map(|name| (&**name, EXTENDS)).chain([("templates/shop.toml", "\nrate = ")]);
    let said = project(&files.collect::<Vec<_>>()).unwrap_err();
    assert!(said.starts_with("templates/shop.toml:2: not valid TOML") && said.lines().count() == 1, "{said}");
    assert!(said.ends_with("(for sources/a.toml, sources/b.toml, sources/c.toml and 2 more)"), "{said}");
}

#[test]
fn a_template_that_cannot_be_had_is_explained() {
    for (own, wanted) in [
        (
            "extends = 'shop'",
            "sources/a.toml:1: extends: there is no file \"shop\", relative to the project; did you mean `templates/shop.toml`?",
        ),
        ("extends = '../templates/shop.toml'", "did you mean `templates/shop.toml`?"),
        ("extends = 'templates'", "it is not a file"),
        ("extends = ['templates/shop.toml']", "name one file"),
        ("extends = 'templates/../sources/a.toml'", "go round in a circle"),
        ("[vars]\nextends = 'templates/shop.toml'", "sources/a.toml:2: vars.extends: this belongs at the top"),
    ] {
        assert_says(project(&[("templates/shop.toml", TEMPLATE), ("sources/a.toml", own)]), wanted);
    }
    assert_says(extending("# to do", ""), "templates/shop.toml: this template has no keys (for sources/a.toml)");
    assert_says(extending(&format!("```toml\n{TEMPLATE}```"), ""), "leave out the ``` lines");
    let wanted = "circle: sources/a.toml → templates/shop.toml → sources/a.toml";
    assert_says(extending("extends = 'sources/a.toml'", ""), wanted);
}

#[test]
fn a_template_among_the_sources_is_pointed_out() {
    let template = TEMPLATE.replace("/a\"", "/${var:x}\"");
    let sources =
        project(&[("sources/shop.toml", &template), ("sources/a.toml", "extends = 'sources/shop.toml'\nvars.x = 1")]);
    assert_says(sources, "sources/shop.toml: every file in sources/ is run as a source");
}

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
