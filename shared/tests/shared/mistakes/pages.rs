//! `[pages.KIND]`: requests, paging, links and rules.

use super::{SOURCE, assert_one_problem, assert_refused_at};

#[test]
fn bad_pages_are_refused() {
    assert_refused_at(
        "#page",
        &[
            ("next = 'a.next'", "expected a selector"),
            ("follow = []", "this list is empty"),
            ("next = {}", "nothing is selected"),
            ("follow = [{ css = 'a' }]", "`page` is missing"),
            ("follow = [{ css = 'a', page = 'lits' }]", "no page kind is called \"lits\"; did you mean `list`?"),
            ("format = 'yaml'", "is not one of html, json"),
            ("encoding = 'klingon'", "windows-1252"),
            ("was = ['list']", "`list` is still a page kind"),
            ("match = 1", "expected text in quotes, found an integer"),
        ],
    );
    for (start, expected) in [
        ("shop.example", "must start with http:// or https://"),
        ("https://", "is not a URL"),
        ("https://me:hunter2@shop.example/", "cannot hold a user or password"),
        ("https://shop.example/${begin}", "unknown placeholder"),
        ("https://${start:%Y}.example/", "not in its host"),
    ] {
        assert!(!assert_one_problem(&SOURCE.replace("https://shop.example/", start), expected).contains("hunter2"));
    }
}

#[test]
fn bad_requests_paging_and_carried_values_are_refused() {
    assert_refused_at(
        "#page",
        &[
            ("method = 'FETCH'", "is not one of GET, POST"),
            ("body = 'a=1'\njson_body = '{}'", "a request has one body"),
            ("json_body = '{a: 1}'", "this is not JSON"),
            ("json_body = { a = inf }", "this is not JSON"),
            ("json_body = { id = '${value}' }", "a start page or sitemap entry has none"),
            ("sitemap = '/sitemap.xml'", "must start with http:// or https://"),
            ("start_file = 'no-such-file.txt'", "cannot read \"no-such-file.txt\""),
            ("next = { header = 'X-Next' }", "meta = \"header:NAME\""),
            ("next = { header = 'Link', css = 'a' }", "keep one of them"),
            ("paginate = { kind = 'page', param = 'p' }\nnext = { css = 'a' }", "keep one of them"),
            ("paginate = { kind = 'offset', param = 'p' }", "nothing counts their records"),
            ("paginate = { kind = 'page' }", "`param` is missing"),
            ("paginate = { kind = 'page', param = '?p=' }", "give the name alone"),
            ("paginate = { kind = 'pages', param = 'p' }", "is not one of page, offset, cursor"),
            ("paginate = { kind = 'page', param = 'p', first = -1 }", "must be from 0"),
            ("paginate = { kind = 'page', param = 'p', cursor.json = '$.c' }", "this is for kind = \"cursor\""),
            ("paginate = { kind = 'cursor', param = 'p' }", "`cursor` is missing"),
            ("paginate = { kind = 'cursor', param = 'p', cursor.json = '$.c', first = 1 }", "has no cursor"),
            ("follow = { css = 'a', page = 'list', url = '/${carry:id}' }", "add \"id\" to this link's `carry`"),
            ("follow = { rows.css = 'a', page = 'list', url = '/${value}' }", "give this link a selector"),
            ("follow = { rows.json = '$[*]', css = 'a', page = 'list' }", "`rows` are not elements"),
            ("follow = { css = 'a', page = 'list', carry.'a:b'.css = 'b' }", "in letters, digits"),
            ("follow = { css = 'a', page = 'item' }\n[pages.item]\nbody = '${carry:id}'", "the body of pages.item"),
        ],
    );
    assert_refused_at("#columns", &[("a = { meta = 'carry:price' }", "no `follow` carries \"price\" to pages.list")]);
}

#[test]
fn bad_forms_pointers_and_rules_are_refused() {
    let pointer = |keys: &str, body: &str| format!("paginate = {{ kind = 'page', {keys} }}\n{body}");
    assert_refused_at(
        "#page",
        &[
            ("form = 'q=lamps'", "give the fields as a table"),
            ("form = { filter.town = 'Hull' }", "in quotes"),
            ("form = { id = '${value}' }", "a start page or sitemap entry has none"),
            ("body = 'a=1'\nform = { a = 1 }", "keep this or `form`"),
            ("next = { set.page.css = 'a' }", "`form` is missing"),
            ("next = { form = { css = 'form' } }", "give the CSS alone"),
            ("next = { form = '//form' }", "looks like XPath"),
            ("next = { form = 'form', css = 'a.next' }", "goes in `set`"),
            ("next = { form = 'form', set.page = { cs = 'a' } }", "did you mean `css`?"),
            ("next = { form = 'form', set.page.meta = 'carry:page' }", "no `follow` carries"),
            (&pointer("pointer = '/page'", ""), "points into `json_body`, and there is none"),
            (&pointer("pointer = '$.variables.page'", "json_body = {}"), "write it like \"/variables/after\""),
            (&pointer("pointer = '/a~b'", "json_body = {}"), "~0 for a ~"),
            (&pointer("pointer = '/query/page'", "json_body.query = 'x'"), "has no such place"),
            (&pointer("pointer = '/list/1'", "json_body.list = [1]"), "has no such place"),
            (&pointer("pointer = '/page'", "json_body.page = 'one'"), "write a whole number there"),
            (&pointer("pointer = '/page', param = 'page'", "json_body = {}"), "keep one of them"),
            (&pointer("param = '/page'", "json_body = {}"), "use `pointer`"),
            ("on = [{ verdict = 'gone' }]", "would take every response"),
            ("on = [{ status = 400 }]", "`verdict` is missing"),
            ("on = [{ status = 400, verdict = 'retry' }]", "is not one of ok, blocked, unexpected, gone, failed"),
            ("on = [{ status = '4xx', verdict = 'gone' }]", "expected a whole number"),
            ("on = [{ status = 40, verdict = 'gone' }]", "must be from 200"),
            ("on = [{ status = 302, verdict = 'gone' }]", "redirects are followed"),
            ("on = [{ when = 'not enabled', verdict = 'gone' }]", "expected a selector"),
        ],
    );
}
