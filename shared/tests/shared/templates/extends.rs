//! `extends` and `without`.

use super::{EXTENDS, TEMPLATE, alone, assert_says, extending, project};

const PRICE: &str = r#"price = { css = ".price", attr = "content", type = "money" }"#;

/// Checks that `own` comes to the template with one text changed.
#[track_caller]
fn assert_merges(own: &str, old: &str, new: &str) {
    assert!(TEMPLATE.contains(old));
    let (merged, whole) = (extending(TEMPLATE, own).unwrap(), alone(&TEMPLATE.replace(old, new)).unwrap());
    assert_eq!(merged.parser_rules(), whole.parser_rules());
    assert_eq!(merged.request_plan(), whole.request_plan());
    assert_eq!(format!("{:?}", merged.fetch), format!("{:?}", whole.fetch));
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
