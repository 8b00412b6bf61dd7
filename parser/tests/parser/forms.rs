//! Requests with bodies that change: submitted forms, `form` bodies, and `paginate` within a body.

use creel_parser::Parser;
use creel_shared::project::Enctype;
use creel_shared::reading::{Reader, Reading};
use creel_shared::repeats::Repeats;
use creel_shared::response::{Request, Via};
use creel_shared::secret::{Context, Scrubber, ScrubbingReader, Secret, Vault};

use crate::harness::{HTML, JSON, Site, fetch};

const MORE: &str = "set.p.css = 'i'";

fn grid(next: &str) -> Site {
    Site::new(&format!("next = {{ form = '#f', {next} }}"), "rows.css = 'li'", "id.css = ':scope'")
}

fn show(Request { method, url, body }: &Request) -> String {
    let path = url.as_str().trim_start_matches("https://shop.example");
    format!("{method} {path} {}", body.as_deref().unwrap_or_default()).trim_end_matches(' ').to_owned()
}

/// The next request, `end`, or the reason that the page is not `ok`.
fn next(reading: &Reading) -> String {
    let next = || reading.links().first().map_or("end".to_owned(), |link| show(&link.request));
    reading.reason().map_or_else(next, str::to_owned)
}

fn submit(set: &str, html: &str) -> String {
    next(&grid(set).read(200, HTML, format!("<!doctype html><li>row</li>{html}")))
}

/// What a POST form with these controls sends.
fn sent(controls: &str) -> String {
    let request = submit("", &format!("<form id=f method=POST>{controls}</form>"));
    request.strip_prefix("POST /list/1").unwrap_or(&request).trim_start().to_owned()
}

#[test]
fn controls_send_what_they_would_in_a_browser() {
    for (controls, expected) in [
        ("<input type=HIDDEN name=v value=' a+b/c== &amp;\u{a0}'>", "v=+a%2Bb%2Fc%3D%3D+%26%C2%A0"),
        ("<input name=a><input name=a value='x\ny'><input value=nameless><input name='' value=1>", "a=&a=xy"),
        (
            "<input type=checkbox name=a><input type=checkbox name=b checked><input type=checkbox name=b value='' checked>",
            "b=on&b=",
        ),
        (
            "<input type=radio name=r value=1 checked><input type=radio name=r value=2 checked><input type=radio name=r>",
            "r=2",
        ),
        ("<input type=submit name=s><input type=image name=i><input type=reset name=r><button name=b>B</button>", ""),
        ("<select name=s><option disabled>a<option> b \n c <option>d</select>", "s=b+c"),
        ("<select name=s><option selected>a<option selected value=2>b</select><select name=e></select>", "s=2"),
        (
            "<select name=s><option selected disabled>Choose<option>a</select><select name=l size=3><option>a</select>",
            "",
        ),
        (
            "<select name=m multiple><option selected>a<option>b<optgroup disabled><option selected>c</optgroup><option selected>d</select>",
            "m=a&m=d",
        ),
        ("<textarea name=t>\n one\ntwo&#13;three\r\n</textarea>", "t=+one%0D%0Atwo%0D%0Athree%0D%0A"),
        (
            "<input name=a disabled><fieldset disabled><legend><input name=b></legend><legend><input name=c></legend><input name=d></fieldset>",
            "b=",
        ),
        (
            "<template><input name=a></template><datalist><input name=b></datalist><input type=file name=c value=x>",
            "c=",
        ),
        ("<input type=hidden name=_charset_><input name=a form=other>", "_charset_=UTF-8"),
    ] {
        assert_eq!(sent(controls), expected, "{controls}");
    }
}

#[test]
fn controls_outside_the_forms_element_may_still_belong_to_it() {
    for html in [
        "<input name=a form=f><form id=f></form><input name=x><input name=b form=f>",
        "<table><form id=f><input type=hidden name=a><tr><td><input name=b></td></tr></form><tr><td><input name=x></table>",
        "<div><form id=f><input name=a></div><input name=b></form><form><input name=x></form>",
        "<form id=f><input name=a><form id=inner><input name=b></form><input name=x></form>",
    ] {
        assert_eq!(submit("", html), "GET /list/1?a=&b=", "{html}");
    }
}

#[test]
fn the_action_resolves_and_a_get_replaces_its_query() {
    let base = "<base href='/other/'>";
    assert_eq!(
        submit("", &format!("{base}<form id=f action='s?old=1#top'><input name=q value='a b'>")),
        "GET /other/s?q=a+b"
    );
    assert_eq!(submit("", &format!("{base}<form id=f method=post action='s?old=1'>")), "POST /other/s?old=1");
    assert_eq!(submit("", &format!("{base}<form id=f method=post action=''>")), "POST /list/1");
}

#[test]
fn text_is_sent_in_the_pages_encoding_or_the_forms_own() {
    let sent = |attributes: &str| {
        let html = [
            b"<meta charset=latin1><li>row</li><form id=f ",
            attributes.as_bytes(),
            b"><input name=q value='\xe9&#x4e2d;'>",
        ];
        next(&grid("").read(200, HTML, html.concat()))
    };
    assert_eq!(sent(""), "GET /list/1?q=%E9%26%2320013%3B");
    assert_eq!(sent("accept-charset='bogus utf-8'"), "GET /list/1?q=%C3%A9%E4%B8%AD");
    assert!(sent("method=post enctype=multipart/form-data").contains("holds text in windows-1252"));
}

#[test]
fn a_multipart_form_has_a_boundary_that_no_value_holds() {
    let body = |value: &str| {
        let html = format!("<form id=f method=post enctype=multipart/form-data><input name='a\"' value='{value}'>");
        submit("", &html).strip_prefix("POST /list/1 ").unwrap().to_owned()
    };
    let part = "Content-Disposition: form-data; name=\"a%22\"\r\n\r\n+é=";
    assert_eq!(body("+é="), format!("--creel-boundary\r\n{part}\r\n--creel-boundary--\r\n"));
    assert_eq!(Enctype::content_type_of(&body("")), "multipart/form-data; boundary=creel-boundary");
    let awkward = body("--creel-boundary");
    assert_eq!(awkward.matches(Enctype::content_type_of(&awkward).split_once('=').unwrap().1).count(), 2);
}

#[test]
fn set_replaces_fields_and_presses_buttons() {
    let form = "<form id=f><input name=p value=1><input name=q><input name=p value=1>\
                <button name=go value=back disabled></button><button name=go value=on formaction=/on formmethod=post></button>\
                <input type=image name=pic></form><i>2</i><a data-v=' x+ '></a>";
    assert_eq!(submit("set = { p.css = 'i', z = 'a&b', n = 5 }", form), "GET /list/1?p=2&q=&n=5&z=a%26b");
    assert_eq!(submit("set.q = { css = 'a', attr = 'data-v' }", form), "GET /list/1?p=1&q=+x%2B+&p=1");
    assert_eq!(submit("set.go.css = '[value=on]'", form), "POST /on p=1&q=&p=1&go=on");
    assert_eq!(submit("set.go.css = '[value=back]'", form), "end");
    assert_eq!(submit("set.pic.css = '[name=pic]'", form), "GET /list/1?p=1&q=&p=1&pic.x=0&pic.y=0");
}

#[test]
fn a_miss_is_the_end_and_an_empty_argument_is_not() {
    let postback = r#"set = { t = { css = 'a', attr = 'href', regex = "\\('(.*)'," }, a = { css = 'a', attr = 'href', regex = ",'(.*)'" } }"#;
    assert_eq!(submit(postback, r#"<form id=f><a href="javascript:go('next','')">"#), "GET /list/1?a=&t=next");
    assert_eq!(submit(postback, "<form id=f><a>"), "end");
    assert_eq!(submit(MORE, "<form id=f><i></i>"), "end");
    assert_eq!(submit(MORE, ""), "end");
    assert_eq!(submit("", ""), "end");
}

#[test]
fn a_next_page_that_cannot_be_asked_for_is_no_end() {
    assert_eq!(submit(MORE, "<i>2</i><form id=g>"), "`next.set` found a next page, but `form` found nothing: \"#f\"");
    assert!(submit("set.p = 'next'", "").ends_with("give a field of `set` a selector"));
    assert!(submit(MORE, "<i>2</i><div id=f>").contains("found a <div>"));
    assert!(submit(MORE, "<i>2</i><form id=f action='javascript:go()'>").contains("scripts are not run"));
    assert!(
        submit("set.p = { css = 'i', json = '$.p' }", "<i>{</i><form id=f>").contains("`next.set.p` cannot be read")
    );
}

#[test]
fn empty_pages_under_a_changing_token_do_not_go_on_for_ever() {
    for (page, expected) in [(MORE, true), ("set.p.css = 'i' }\nempty_if = { css = 'i'", true), ("", false)] {
        let (site, mut repeats, mut line) = (grid(page), Repeats::default(), fetch(200, HTML, b""));
        for token in 0..2 {
            let html = format!("<ul></ul><i>2</i><form id=f method=post><input type=hidden name=t value={token}>");
            let mut reading = site.parser.read(&line, &html.as_bytes().into(), &Default::default());
            repeats.check(&line.request, &mut reading);
            let Reading::Ok(content) = reading else { panic!("{reading:?}") };
            match content.links.first() {
                Some(link) if token == 0 => (line.request, line.via) = (link.request.clone(), Via::Next),
                link => assert_eq!((token, link, content.is_repeat), (1, None, expected), "{page}"),
            }
        }
    }
}

#[test]
fn a_secret_that_a_form_echoes_is_a_placeholder_until_it_is_sent() {
    let (key, site) = ("s3cret/ +0123", grid(""));
    let mut vault = Vault::default();
    vault.learn("key", Secret::new(key));
    let reader = ScrubbingReader::new(Parser::new(site.source.clone()).unwrap(), site.source.clone());
    for (attributes, context, on_the_wire) in [
        ("", Context::Form, "k=s3cret%2F%20%2B0123"),
        ("enctype=multipart/form-data", Context::Text, "\r\n\r\ns3cret/ +0123\r\n"),
    ] {
        let html = format!("<li>row</li><form id=f method=post {attributes}><input type=hidden name=k value='{key}'>");
        let mut line = fetch(200, HTML, html.as_bytes());
        line.notes.echoes = Scrubber::echoes(vault.scrubber(), html.as_bytes());
        let request = next(&reader.read(&line, &html.as_bytes().into(), &Default::default()));
        assert!(
            !request.contains("s3cret") && vault.fill(&request, context, |_| true).contains(on_the_wire),
            "{request}"
        );
    }
}

/// The first request, and the one after each of these answers.
fn requests(page: &str, answers: &[&str]) -> Vec<String> {
    let site = Site::new(page, "rows.json = '$.items[*]'", "id.json = '$'");
    let mut line = fetch(200, JSON, b"");
    line.request = site.source.starts().next().unwrap().request;
    let mut requests = vec![show(&line.request)];
    for answer in answers {
        let reading =
            site.parser.read(&line, &format!(r#"{{"items":[1,2]{answer}}}"#).as_bytes().into(), &Default::default());
        requests.push(next(&reading));
        reading.links().iter().for_each(|link| line.request = link.request.clone());
    }
    requests
}

#[test]
fn a_form_body_is_encoded_and_pages_in_its_own_field_if_it_has_one() {
    let form = "form = { 'a b' = 'é&=+', tag = ['x', 2], key = '${env:KEY}' }";
    assert_eq!(requests(form, &[]), ["POST / a+b=%C3%A9%26%3D%2B&tag=x&tag=2&key=${env:KEY}"]);
    let paged = |keys: &str| requests(&format!("paginate = {{ kind = 'page', param = 'p' }}\n{keys}"), &[""]);
    assert_eq!(paged("form = { p = '', q = 'x' }"), ["POST / p=1&q=x", "POST / p=2&q=x"]);
    assert_eq!(paged("form = { p = 0 }"), ["POST / p=0", "POST / p=1"]);
    assert_eq!(paged("form = { q = 'x' }"), ["POST /?p=1 q=x", "POST /?p=2 q=x"]);
    assert_eq!(paged("method = 'get'\nform = { p = 3, q = ['x', 'y'] }"), ["GET /?p=3&q=x&q=y", "GET /?p=4&q=x&q=y"]);
}

#[test]
fn a_pointer_counts_in_the_bodys_own_type_and_leaves_the_rest_as_written() {
    let paged = |keys: &str, body: &str| {
        let requests = requests(&format!("paginate = {{ {keys} }}\njson_body = '{body}'"), &[""]);
        requests.iter().map(|request| request.replace("POST / ", "")).collect::<Vec<_>>().join(" then ")
    };
    let page = "kind = 'page', pointer = '/v/p'";
    assert_eq!(paged(page, "{}"), r#"{"v":{"p":1}} then {"v":{"p":2}}"#);
    assert_eq!(paged(page, r#"{"v": null}"#), r#"{"v": {"p":1}} then {"v": {"p":2}}"#);
    assert_eq!(paged(page, r#"{"v":{"p":"0"}}"#), r#"{"v":{"p":"0"}} then {"v":{"p":"1"}}"#);
    assert_eq!(paged(&format!("{page}, first = 5"), r#"{"v":{"p":0}}"#), r#"{"v":{"p":5}} then {"v":{"p":6}}"#);
    assert_eq!(paged("kind = 'offset', pointer = '/0/a~1b'", "[{}]"), r#"[{"a/b":0}] then [{"a/b":2}]"#);
    let rest = r#"{"é": "\u0024{id} \"", "n": 1.10, "key": ${env:KEY}"#;
    assert_eq!(paged(page, &format!("{rest}}}")), format!(r#"{rest},"v":{{"p":1}}}} then {rest},"v":{{"p":2}}}}"#));
}

#[test]
fn a_cursor_keeps_its_type_and_cannot_spell_a_secret() {
    let page = "json_body.q = '{id} $after'\npaginate = { kind = 'cursor', pointer = '/c', cursor.json = '$.c' }";
    let cursors = ["12345678901234567890123", r#""7""#, r#"[1.50,"a"]"#, r#""${env:KEY}""#, r#""${env:KEY}""#, "null"];
    let answers = cursors.map(|cursor| format!(r#","c":{cursor}"#));
    let with = |cursor: &str| format!(r#"POST / {{"q":"{{id}} $after"{cursor}}}"#);
    let expected = ["", &answers[0], &answers[1], &answers[2], r#","c":"\u0024{env:KEY}""#].map(with);
    let found = requests(page, &answers.each_ref().map(String::as_str));
    assert_eq!(found, [&expected[..], &["end".to_owned(), "end".to_owned()]].concat());
}
