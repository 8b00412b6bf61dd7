//! Each type reads what it should, and refuses the rest for the right reason.

use serde_json::json;

use crate::harness::{HTML, JSON, Site};

pub fn column(keys: &str) -> Site {
    Site::new("", "rows = { json = '$[*]' }", &format!("value = {{ json = '$', {keys} }}"))
}

#[track_caller]
pub fn check_texts(keys: &str, cases: &[(&str, &str)]) {
    let site = column(keys);
    for (text, expected) in cases {
        assert_eq!(site.records(JSON, json!([text]).to_string()), [*expected], "{text:?}");
    }
}

#[track_caller]
pub fn check_json(keys: &str, cases: &[(&str, &str)]) {
    let site = column(keys);
    for (json, expected) in cases {
        assert_eq!(site.records(JSON, format!("[{json}]")), [*expected], "{json}");
    }
}

#[test]
fn text_loses_only_nul_and_outer_space() {
    check_texts("type = 'text'", &[(" \0 a\0b\t\\.  \"q\";-- ", "ab\t\\.  \"q\";--"), (" \0", "MISSING")]);
    check_json("type = 'text'", &[("1.50", "1.50"), ("false", "false"), (r#"["a\u0000"]"#, r#"["a"]"#)]);
}

#[test]
fn absent_is_null_if_optional_but_unreadable_is_rejected() {
    check_json("type = 'decimal', optional = true", &[(r#""""#, "NULL"), (r#""lots""#, "BAD_NUMBER")]);
    assert_eq!(column("type = 'decimal'").records(JSON, "[null, 1]"), ["MISSING", "1"]);
}

#[test]
#[rustfmt::skip]
fn decimals_keep_their_digits_and_check_their_grouping() {
    check_texts("type = 'decimal'", &[
        ("19.50", "19.50"), ("−1,234,567.80", "-1234567.80"), ("1.234.567,8", "1234567.8"), ("1\u{202f}234,5", "1234.5"),
        ("1’234.5", "1234.5"), ("12,34,567", "1234567"), ("１２３．５\r", "123.5"), (".5", "0.5"), ("0,299", "0.299"),
        ("1,299", "1299"), ("1.299", "1.299"), ("1.5e3", "1500"), ("12345678901234567890.12", "12345678901234567890.12"),
        ("1,23,4", "BAD_NUMBER"), ("12 34", "BAD_NUMBER"), ("1.2.3", "BAD_NUMBER"), ("1_000", "BAD_NUMBER"),
        ("--1", "BAD_NUMBER"), ("-", "BAD_NUMBER"), ("NaN", "BAD_NUMBER"), ("5 kg", "BAD_NUMBER"), ("e", "BAD_NUMBER"),
        ("1e999999999999", "BAD_NUMBER"), (&"9".repeat(1001), "BAD_NUMBER"),
    ]);
}

#[test]
fn a_declared_mark_settles_texts_and_leaves_json_numbers_alone() {
    let keys = "type = 'money', decimal_mark = ','";
    check_texts(keys, &[("1.299", "1299"), ("1,299", "1.299"), ("19.99", "BAD_NUMBER")]);
    check_json(keys, &[("1.299", "1.299"), ("1e1001", "BAD_NUMBER"), ("[5]", "BAD_NUMBER")]);
}

#[test]
fn a_decimal_comma_anywhere_in_the_column_makes_lone_marks_ambiguous() {
    let read = column("type = 'decimal'").records(JSON, r#"["1,299", "4,5", "2.500", 2.500, "7"]"#);
    assert_eq!(read, ["AMBIGUOUS_NUMBER", "4.5", "AMBIGUOUS_NUMBER", "2.500", "7"]);
}

#[test]
#[rustfmt::skip]
fn integers_are_whole_and_fit_a_bigint() {
    check_json("type = 'integer'", &[
        ("3.0", "3"), ("1e3", "1000"), ("9007199254740993", "9007199254740993"), (r#""1,299""#, "1299"),
        ("-9223372036854775808", "-9223372036854775808"), ("9223372036854775808", "BAD_NUMBER"), ("3.5", "BAD_NUMBER"),
        ("12345678901234567890", "BAD_NUMBER"), ("true", "BAD_NUMBER"), (r#""1.000""#, "AMBIGUOUS_NUMBER"),
    ]);
}

#[test]
#[rustfmt::skip]
fn money_is_the_one_amount_with_its_sign() {
    check_texts("type = 'money'", &[
        ("-$1,250.00", "-1250.00"), ("$-5", "-5"), ("−R$ 5,00", "-5.00"), ("EUR -5", "-5"), ("(4.50)", "-4.50"),
        ("($4.50)", "-4.50"), ("1.299,00 €", "1299.00"), (",75 €", "0.75"), ("Rs.75", "75"), ("50,- Kč", "50"),
        ("2,345,678.125", "2345678.125"), ("1 505Kč", "1505"), ("$1,299", "1299"), ("129,00 € (-15%)", "129.00"),
        ("Large - $4.50", "4.50"), ("$5.00 $5", "5.00"), ("10 €/m²", "10"), ("￥１，２００", "1200"), ("Only $5.", "5"),
        ("5 C$", "5"), ("5 p/m", "5"),
    ]);
}

#[test]
fn money_in_doubt_is_refused() {
    let ambiguous = ["1.299", "$10 - $20", "35€ 99", "19⁹⁹", "- $44.99", "4.50-", "Large ($4.50)", "-5 or 5", "(1,582"];
    check_texts("type = 'money'", &ambiguous.map(|text| (text, "AMBIGUOUS_NUMBER")));
    let bad = ["Free", "20%", "$1.2M", "3万円", "99¢", "$..75"];
    check_texts("type = 'money'", &bad.map(|text| (text, "BAD_NUMBER")));
}

#[test]
#[rustfmt::skip]
fn money_is_right_or_refused_in_other_languages() {
    check_texts("type = 'money'", &[
        ("1.299,- €", "1299"), ("1,299,-", "1299"), ("19,— €", "19"), ("١٢٣٫٤٥ ر.س", "123.45"), ("۱۲۵٬۰۰۰ تومان", "125000"),
        ("৳১,২৫০", "1250"), ("₹१२९", "129"), ("฿๑๒๓", "123"), ("-\u{2066}$5", "-5"), ("20€ 20€", "20"), ("$20 $20", "20"),
        ("45 L", "45"), ("20€20", "AMBIGUOUS_NUMBER"), ("$20 20", "AMBIGUOUS_NUMBER"), ("△500円", "AMBIGUOUS_NUMBER"),
    ]);
    let scaled = [
        "Rp 50rb", "Rp 1,5 jt", "1,2 triệu", "450 tys. zł", "2 miljoen", "3 milhões", "5 тысяч руб", "₹ 45 L", "12 T€",
        "2 ล้านบาท", "۲ میلیون تومان", "99 centimes", "20٪", "8.5折",
    ];
    check_texts("type = 'money'", &scaled.map(|text| (text, "BAD_NUMBER")));
}

#[test]
fn digits_that_run_across_elements_are_ambiguous_only_where_they_are_read() {
    let read = |keys: &str, inner: &str| {
        let site = Site::new("", "", &format!("price = {{ css = 'div', type = 'money', {keys} }}"));
        site.records(HTML, format!("<div>{inner}</div>"))
    };
    assert_eq!(read("", "$173<sup>34</sup>"), ["AMBIGUOUS_NUMBER"]);
    assert_eq!(read("", "12<br>345"), ["AMBIGUOUS_NUMBER"]);
    assert_eq!(read("", "<b>173</b>.<sup>34</sup>"), ["173.34"]);
    assert_eq!(read("", "17<!-- -->3"), ["173"]);
    assert_eq!(read(r"regex = '\$(\d+)'", "$173<sup>34</sup>"), ["AMBIGUOUS_NUMBER"]);
    assert_eq!(read(r"regex = '\$(\d+)'", "10<sup>2</sup> for $5"), ["5"]);
}

#[test]
fn booleans_take_the_usual_words_in_any_case() {
    check_texts("type = 'boolean'", &[("YES", "true"), ("n", "false"), ("maybe", "BAD_BOOLEAN")]);
    check_json("type = 'boolean'", &[("false", "false"), ("1", "true"), ("2", "BAD_BOOLEAN")]);
}

#[test]
fn scale_moves_the_point_of_what_is_read_and_not_of_rules() {
    let cents = [("1999", "19.99"), ("1900", "19.00"), (r#""$5""#, "0.05"), ("2001", "RULE"), (r#""""#, "3")];
    check_json("type = 'money', scale = -2, max = 20, default = 3", &cents);
    check_json("type = 'integer', scale = 3", &[("1.5", "1500"), ("2", "2000"), ("0.0001", "BAD_NUMBER")]);
}

#[test]
fn urls_resolve_against_the_page() {
    check_texts("type = 'url'", &[("../a b#c", "https://shop.example/a%20b#c"), ("http://[", "BAD_URL")]);
    check_json("type = 'url'", &[("false", "BAD_URL")]);
}

#[test]
fn json_keeps_every_digit_and_fits_jsonb() {
    let nul = (r#"{"a\u0000": [" b\u0000", 0.10000000000000000001]}"#, r#"{"a":[" b",0.10000000000000000001]}"#);
    check_json("type = 'json'", &[nul, (r#""text""#, r#""text""#), (r#"{"a": [1e200000]}"#, "BAD_JSON")]);
    let site = Site::new("", "rows = { css = 'p' }", "value = { css = ':scope', type = 'json' }");
    assert_eq!(site.records(HTML, r#"<p>["a  b"]<p>{oops<p>null"#), [r#"["a  b"]"#, "BAD_JSON", "MISSING"]);
}

#[test]
fn a_key_too_long_for_an_index_is_rejected() {
    let site = Site::new("", "rows = { json = '$[*]' }\nkey = ['a', 'b']", "a.json = '$[0]'\nb.json = '$[1]'");
    let (a, b) = ("a".repeat(1000), "b".repeat(1000));
    let read = site.records(JSON, json!([[a, b], [a, format!("{b}b")]]).to_string());
    assert_eq!(read, [format!("{a}|{b}"), "TOO_LONG".to_owned()]);
}

#[test]
fn a_lone_comma_in_a_file_of_semicolons_is_ambiguous() {
    let site = Site::new("", "", "n = { field = 'n', type = 'decimal' }");
    assert_eq!(site.records("text/csv", "id;n\na;1,299\nb;51.507\n"), ["AMBIGUOUS_NUMBER", "51.507"]);
}

#[test]
fn money_takes_a_spreadsheets_exponent_and_none_of_its_errors() {
    check_texts("type = 'money'", &[("1.23475E+03", "1234.75"), ("9.9e-01", "0.99"), ("12E50", "AMBIGUOUS_NUMBER")]);
    check_texts("type = 'money'", &["#DIV/0!", "Err:502", "#4"].map(|text| (text, "BAD_NUMBER")));
}
