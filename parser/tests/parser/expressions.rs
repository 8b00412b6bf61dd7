//! `expr` and `where` give an exact result or a reject.

use creel_shared::project::{FILTERS, Source, TESTS};
use creel_shared::reading::Reading;

use crate::harness::{HTML, JSON, Site, source_text};

const RECORD: &str = r#"{"name": " Ann Lee ", "none": null, "five": 5, "price": 19.90, "digits": "12", "tags": ["b", null, "a", "b"],
    "sizes": [10, 2.5, 9], "items": [{"n": 1, "k": "x"}, {"n": 7.5, "k": "y"}], "html": "<p>Tea &amp; <b>cake</b></p><p>Hot</p>"}"#;

fn computed(expr: &str) -> String {
    Site::new("", "", &format!("x = {{ json = '$', optional = true, expr = '''{expr} ''' }}"))
        .records(JSON, RECORD)
        .concat()
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (expr, expected) in cases {
        assert_eq!(computed(expr), *expected, "{expr}");
    }
}

fn mistake(table: &str, columns: &str) -> String {
    Source::read("shop", "sources/shop.toml", source_text("", table, columns).as_bytes()).unwrap_err().to_string()
}

#[test]
#[rustfmt::skip]
fn arithmetic_is_exact() {
    check(&[
        ("value.price * 3", "59.70"), ("value.price * 1", "19.90"), ("value.price + value.five - 1", "23.90"), ("-value.price", "-19.90"),
        ("7 // 2", "3"), ("-7 // 2", "-4"), ("-7 % 2", "1"), ("value.price % 3", "1.90"), ("2 ** 70", "1180591620717411303424"),
        ("value.digits | number + 1", "13"), ("'0.1' | number + '0.2' | number", "0.3"), ("1 + 2 * 3", "7"), ("-1.5", "-1.5"),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_jinja_would_get_quietly_wrong_is_rejected() {
    for expr in [
        "1999 * 0.01", "0.1 + 0.2", "10 / 4", "(1999 * 0.01) ~ ''", "2 ** -1", "12 ~ value.none", "value.tags ~ ''", "value.digits * 3",
        "value.digits + value.digits", "value.digits > 100", "value.digits == 12", "12 in [value.digits]", "value.none + 1", "1 // 0",
        "value.nmae", "value.nmae ~ ''", "value.nmae == 'a'", "value.name | replace('A', value.none)", "value.name | int",
        "value.name | join", "[1, 'a'] | max", "(10 ** 100) ** 100", "value.tags | upper",
    ] {
        assert_eq!(computed(expr), "BAD_EXPR", "{expr}");
    }
}

#[test]
#[rustfmt::skip]
fn a_null_has_no_text_and_no_order() {
    check(&[
        ("value.none | upper", "NULL"), ("value.none | string", "NULL"), ("value.none[:2]", "NULL"), ("'a' if value.none", "NULL"),
        ("['1 Main St', value.none, '', 5] | join(', ')", "1 Main St, 5"), ("value.none | default('-')", "-"),
        ("value.lacking | default('-')", "-"), ("value.none < 5", "false"), ("value.none >= 5", "false"), ("'a' in value.none", "false"),
        ("value.none == none", "true"), ("value.tags | map('upper') | join", "BAB"),
    ]);
}

#[test]
#[rustfmt::skip]
fn every_filter_and_test_that_is_offered_works_and_is_documented() {
    let filters = [
        ("-3 | abs", "3"), ("'ann LEE' | capitalize", "Ann lee"), ("'' | default('x', true)", "x"), ("value.tags | first", "b"),
        ("value.html | html_text", "Tea & cake Hot"), ("value.price | int", "19"), ("value.sizes | join('/')", "10/2.5/9"),
        ("[] | last", "NULL"), ("'né' | length", "2"), ("'ab' | list", r#"["a","b"]"#), ("'É' | lower", "é"),
        ("value['items'] | map(attribute='k') | join", "xy"), ("value.sizes | max", "10"), ("value.sizes | min", "2.5"),
        ("' 1.50 ' | number", "1.50"), ("value.tags | reject('eq', 'b') | join", "a"), ("value.items | rejectattr('n', 'gt', 2) | length", "1"),
        ("value.name | replace('Ann', 5)", "5 Lee"), ("'abc' | reverse", "cba"), ("'2.665' | number | round(2)", "2.67"),
        ("value.tags | select | list", r#"["b","a","b"]"#), ("(value.items | selectattr('k', 'eq', 'y') | first).n", "7.5"),
        ("value.sizes | sort", "[2.5,9,10]"), ("value.name | split | last", "Lee"), ("true | string", "true"), ("value.sizes | sum", "21.5"),
        ("'ann lee' | title", "Ann Lee"), ("'-a-' | trim('-')", "a"), ("value.tags | unique", r#"["b","a"]"#), ("'é' | upper", "É"),
        ("'a b/&' | urlencode", "a%20b%2F%26"),
    ];
    let tests = [
        "true is boolean", "value.five is defined", "'ab' is endingwith('b')", "value.price is eq(19.9)", "1 is equalto(1)", "2 is even",
        "false is false", "value.price is ge(19.9)", "'b' is gt('a')", "5 is in([value.five])", "1 is le(1)", "value.price is lt(20)",
        "value is mapping", r"value.digits is matching('^[0-9]+$')", "'a' is ne(1)", "value.none is none", "value.price is number", "3 is odd",
        "value.tags is sequence", "'ab' is startingwith('a')", "'' is string", "true is true", "value.lacking is undefined",
    ];
    check(&filters);
    check(&tests.map(|test| (test, "true")));
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/expressions.md")).unwrap();
    let is_documented = |name: &str| manual.contains(&format!("`{name}`")) || manual.contains(&format!("`{name}("));
    for name in FILTERS {
        assert!(filters.iter().any(|(expr, _)| expr.contains(&format!("| {name}"))) && is_documented(name), "{name}");
    }
    for name in TESTS {
        assert!(tests.iter().any(|expr| expr.contains(&format!("is {name}"))) && is_documented(name), "{name}");
    }
}

#[test]
#[rustfmt::skip]
fn the_rest_of_the_syntax_means_what_it_does_in_jinja() {
    check(&[
        ("1 < value.five <= 5", "true"), ("'n' not in value.name", "false"), ("not 1 == 2 and (0 or 'x')", "x"), ("'five' in value", "true"),
        ("value.name[1:-1]", "Ann Lee"), ("value.sizes[-1]", "9"), ("value.sizes[::2]", "[10,9]"), ("{'a': 1, 'b': (2, 3)}", r#"{"a":1,"b":[2,3]}"#),
        (r#""it's " ~ '"é"\n' ~ value.five is not odd"#, "it's \"é\"\nfalse"), ("{'x': 'y'}['x']", "y"), ("'a' + 'b'", "ab"),
    ]);
}

#[test]
fn columns_compute_from_those_above_and_from_meta() {
    let columns = r#"
        price = { json = '$.price', type = 'money' }
        count = { json = '$.count', type = 'integer' }
        total = { expr = 'row.price * row.count', type = 'money', decimal_mark = ',' }
        brand = { expr = "'Acme'" }
        place = { expr = "meta.url | split('/') | last ~ ' ' ~ meta.header['content-type']" }
        name = { first = [{ json = '$.name' }, { expr = "row.brand ~ '?'" }] }"#;
    let site = Site::new("", "rows.json = '$[*]'", columns);
    let body = r#"[{"price": 1.299, "count": 1}, {"price": "x", "count": 1}]"#;
    assert_eq!(site.records(JSON, body), ["1.299|1|1.299|Acme|1 application/json|Acme?", "BAD_NUMBER"]);
    assert_eq!(site.show(&site.read(200, JSON, body))["rejects"].as_array().unwrap().len(), 1);
}

#[test]
fn a_miss_stays_absent_unless_the_expression_provides_for_it() {
    let read =
        |expr: &str| Site::new("", "", &format!("x = {{ css = 's', expr = \"{expr}\" }}")).records(HTML, "<p>Tea");
    assert_eq!(read("value == 'sold'"), ["MISSING"]);
    assert_eq!(read("value ~ ' kg'"), ["MISSING"]);
    assert_eq!(read("value is not none"), ["false"]);
    assert_eq!(read("value | lower or 'new'"), ["new"]);
}

#[test]
#[rustfmt::skip]
fn a_lacking_member_is_null_where_a_null_is_provided_for() {
    check(&[
        ("value.no or value.nor or value.five", "5"), ("value.no.deeper[0] | default('-')", "-"), ("value.no[:2] | upper | default('-')", "-"),
        ("value.no if value.no else '-'", "-"), ("not value.no", "true"), ("value.no and value.no.x", "NULL"), ("value.no.x is none", "true"),
        ("value.no or value.nor", "BAD_EXPR"), ("value.no if value.five", "BAD_EXPR"), ("value.five | default(1) + value.no", "BAD_EXPR"),
    ]);
}

#[test]
fn beside_decimal_commas_a_point_that_may_group_thousands_is_not_read_as_a_fraction() {
    let read = |keys: &str, json: &str| {
        let column = format!("x = {{ json = '$', type = 'decimal', {keys} }}");
        Site::of(&format!("decimal_mark = ','\n{}", source_text("", "", &column))).records(JSON, json).concat()
    };
    for expr in ["value | int", "value | number * 2", "[value] | map('number') | sum"] {
        assert_eq!(read(&format!("expr = \"{expr}\""), r#""1.299""#), "BAD_EXPR", "{expr}");
    }
    let numbers = ["1.299", r#""1.29""#, r#""0.299""#].map(|json| read("expr = 'value | number'", json));
    assert_eq!(numbers, ["1.299", "1.29", "0.299"]);
    assert_eq!(read("expr = 'value | number', decimal_mark = '.'", r#""1.299""#), "1.299");
    assert_eq!(read("expr = \"value * '1.190' | number\"", "2"), "2.380");
}

#[test]
fn expr_follows_map_and_works_on_each_match_of_a_list() {
    let columns = "a = { css = 'b', map = { one = 1 }, expr = 'value + 1', type = 'integer' }\n\
                   b = { css = 'i', list = true, expr = \"value | split(',')\" }";
    assert_eq!(Site::new("", "", columns).records(HTML, "<b>one</b><i>a, b</i><i>c</i>"), [r#"2|["a","b","c"]"#]);
}

#[test]
fn digits_that_ran_across_elements_stay_in_doubt() {
    let read = |keys: &str| {
        let site = Site::new("", "", &format!("price = {{ css = 'p', type = 'money', {keys} }}"));
        site.records(HTML, "<p>$173<sup>34</sup></p>")
    };
    assert_eq!(read("expr = \"value | replace('$', '')\""), ["AMBIGUOUS_NUMBER"]);
    assert_eq!(read("expr = 'value[1:] | int'"), ["AMBIGUOUS_NUMBER"]);
    assert_eq!(read("expr = 'value[1:] | int * 2'"), ["AMBIGUOUS_NUMBER"]);
    assert_eq!(read("expr = 'value[1:4] | int * 2'"), ["346"]);
    assert_eq!(read("text = 'html', expr = 'value | html_text'"), ["AMBIGUOUS_NUMBER"]);
    assert_eq!(read("expr = \"value[:-2] ~ '.' ~ value[-2:]\""), ["173.34"]);
}

#[test]
fn links_and_verdicts_take_expressions_too() {
    let page = "blocked_if = { json = '$.code', expr = 'value >= 400' }\n\
                next = { json = '$.page', expr = \"'/p/' ~ (value + 1) if value < 2\" }";
    let site = Site::new(page, "", "code.json = '$.code'");
    let links = |body: &str| site.show(&site.read(200, JSON, body))["links"].clone();
    assert_eq!(links(r#"{"code": 1, "page": 1}"#)[0]["url"], "https://shop.example/p/2");
    assert_eq!(links(r#"{"code": 1, "page": 2}"#), serde_json::json!([]));
    assert!(site.verdict(200, JSON, r#"{"code": 401}"#).starts_with("blocked"));
}

#[test]
fn where_comes_before_rejects_and_counts_what_it_leaves_out() {
    let columns =
        "name.field = 'name'\njobs = { field = 'jobs', type = 'integer' }\nday = { field = 'day', type = 'date' }";
    let site = Site::new("", "where = \"row.jobs is not none and row.name != 'Total'\"", columns);
    let body = "name,jobs,day\nA,1,2025-01-01\nTotal,9,\nB,n/a,soon\nA note\nC,2,soon\nD,3\nE,4,2025-01-01,extra\n";
    assert_eq!(site.records("text/csv", body), ["A|1|2025-01-01", "BAD_DATE", "BAD_RECORD", "BAD_RECORD"]);
    let Reading::Ok(content) = site.read(200, "text/csv", body) else { panic!() };
    assert_eq!(content.tables[0].filtered, 3);
}

#[test]
fn a_where_that_fails_rejects_its_row() {
    let site = Site::new("", "rows.json = '$[*]'\nwhere = '10 // row.n > 1'", "n = { json = '$', type = 'integer' }");
    assert_eq!(site.records(JSON, "[2, 0, 20]"), ["2", "BAD_EXPR"]);
}

#[test]
fn where_sees_a_masked_value_and_a_later_column_does_not() {
    let columns = "mail = { json = '$', mask = 'redact' }\ncopy.expr = 'row.mail'";
    let site = Site::new("", "rows.json = '$[*]'\nwhere = \"'@a' in row.mail\"", columns);
    assert_eq!(site.records(JSON, r#"["x@a", "x@b"]"#), ["[redacted]|[redacted]"]);
}

#[test]
fn work_is_bounded() {
    let read = |expr: &str, body: String| {
        Site::new("", "", &format!("x = {{ json = '$', expr = '{expr}' }}")).records(JSON, body)
    };
    assert_eq!(read("value | list | select | length", format!("\"{}\"", "a".repeat(1_100_000))), ["BAD_EXPR"]);
    assert_eq!(read("value | replace(\"a\", value)", format!("\"{}\"", "a".repeat(10_000))), ["BAD_EXPR"]);
    assert_eq!(computed(&format!("1{}", " + 1".repeat(39))), "40");
}

#[test]
#[rustfmt::skip]
fn a_misspelt_name_is_an_error_of_the_file() {
    for (expr, message) in [
        ("value | lowr", "did you mean `lower`"), ("value is nul", "no test `nul`"), ("value | map('uper')", "did you mean `upper`"),
        ("valeu", "`valeu` is not known"), ("price", "write `row.price`"), ("row.prize", "did you mean `price`"),
        ("row.later", "only the columns above"), ("meta.ulr", "did you mean `url`"), ("meta.carry.x", "carr"), ("vars.town", "no var"),
        ("value.lower()", "use a filter"), ("now()", "no functions"), ("value | float", "no floats"), ("{{ value }}", "leave out the braces"),
        ("value && 1", "write `and`"), ("value is matching('(')", "needs a regex"), ("0.12345678901234567", "in quotes"),
        ("value | lower(1)", "write `lower`"), ("value | int(0)", "`null_if`"), ("value | replace('a')", "`replace(old, new)`"),
        ("value | sum(attribute='n')", "`map(attribute=name)`"), ("value | map(atribute='n')", "`map(attribute=name)`"),
        ("value is eq", "`eq(other)`"), ("value | select('matching', '(')", "needs a regex"), ("value | select('>', 1)", "gt and ge"),
        ("'${env:KEY}'", "secret"), ("'${carry:x}'", "`meta.carry.NAME`"), ("'a/${value}'", "`~`"), ("${var:town}", "no var"),
        (&format!("{}1{}", "1<(".repeat(30), ")<2".repeat(30)), "nest too deep"),
        (&"1+".repeat(1500), "not an expression"), (&format!("{}1", "1+".repeat(1500)), "levels"),
    ] {
        let found = mistake("", &format!("price.css = 'b'\nx = {{ css = 'i', expr = \"{expr}\" }}\nlater.css = 'u'"));
        assert!(found.contains(message) && found.contains("shop.toml:"), "{expr}: {found}");
    }
    assert!(mistake("where = 'value'", "a.css = 'b'").contains("no `value` here"));
    assert!(mistake("rows = { css = 'p', expr = 'row.a' }", "a.expr = '1'").contains("only for a column"));
}

#[test]
fn a_var_is_data_and_reaches_the_parser_version() {
    let site = |town: &str| {
        let columns =
            "a.expr = \"'in ${var:town}'\"\nb = { expr = 'vars.town | length * vars.rate', type = 'decimal' }";
        Site::of(&format!("vars = {{ town = \"{town}\", rate = 0.10 }}\n{}", source_text("", "", columns)))
    };
    assert_eq!(site("L'Isle").records(JSON, "{}"), ["in L'Isle|0.60"]);
    let bare = r#"a.expr = """'it\\'s $${var:n} ' ~ (${var:n} + 1) ~ ${var:a-b}""""#;
    let bare = Site::of(&format!("vars = {{ n = 2, a-b = \"' ~ 1\" }}\n{}", source_text("", "", bare)));
    assert_eq!(bare.records(JSON, "{}"), ["it's ${var:n} 3' ~ 1"]);
    assert_ne!(site("a").source.parser_rules(), site("b").source.parser_rules());
}

#[test]
fn random_sums_of_prices_agree_with_whole_cents() {
    let columns = "x = { json = '$', expr = 'value.a * value.n - value.b + value.a % 7', type = 'integer', scale = 2 }";
    let (site, mut random) = (Site::new("", "", columns), fastrand::Rng::with_seed(6));
    let written =
        |cents: i64| format!("{}{}.{:02}", if cents < 0 { "-" } else { "" }, cents.abs() / 100, cents.abs() % 100);
    for _ in 0..300 {
        let [a, b, n] = [10i64.pow(15), 10i64.pow(17), 1000].map(|most| random.i64(-most..most));
        let body = format!(r#"{{"a": {}, "b": {}, "n": {n}}}"#, written(a), written(b));
        assert_eq!(site.records(JSON, &body), [(a * n - b + a.rem_euclid(700)).to_string()], "{body}");
    }
}
