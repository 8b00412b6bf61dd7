//! Mistakes in project files: each is refused, at its place, with a message that says what to do.
#![cfg(test)]

use creel_shared::project::{Settings, Source};

/// Each `#name` marks where a case adds a line.
const SOURCE: &str = r#"#top
[fetch]
#fetch
[gates]
#gates
[pages.list]
start = ["https://shop.example/"]
#page
[tables.items]
page = "list"
key = ["id"]
#table
[tables.items.columns]
id = { css = ".id" }
#columns
"#;

fn read(text: impl AsRef<[u8]>) -> Result<Source, String> {
    Source::read("shop", "sources/shop.toml", text.as_ref()).map_err(|problems| problems.to_string())
}

#[track_caller]
fn assert_one_problem(text: &str, expected: &str) -> String {
    let problem = read(text).err().unwrap_or_else(|| panic!("accepted:\n{text}"));
    assert!(problem.contains(expected) && problem.lines().count() == 1, "{problem}\nshould be only: {expected}");
    problem
}

/// Puts each case's line at the marker, and expects one problem, on that line.
#[track_caller]
fn assert_refused_at(marker: &str, cases: &[(&str, &str)]) {
    let number = SOURCE.lines().position(|line| line == marker).unwrap() + 1;
    for (line, expected) in cases {
        let problem = assert_one_problem(&SOURCE.replace(marker, line), expected);
        assert!(problem.starts_with(&format!("sources/shop.toml:{number}: ")), "{line} gave {problem}");
    }
}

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
fn bad_checks_and_holidays_are_refused() {
    assert_refused_at(
        "#top",
        &[
            ("holiday = 2026-12-25", "did you mean `holidays`?"),
            ("holidays = [2026-12-25, '25/12/2026']", "is not a date; write it like 2026-12-25"),
            ("holidays = 2026-12-25T10:00:00", "is not a date"),
            ("checks = [{ within = '1h' }]", "`kind` is missing"),
            ("checks = [{ kind = 'fresh' }]", "not one of arrival, baseline"),
            ("checks = [{ kind = 'arrival' }]", "`within` is missing"),
            ("checks = [{ kind = 'arrival', witin = '1h' }]", "did you mean `within`?"),
            ("checks = [{ kind = 'baseline', within = '1h' }]", "which takes table, date, timeout"),
            ("checks = [{ kind = 'baseline', severity = 'P4' }]", "not one of P1, P2, P3"),
            ("checks = [{ kind = 'baseline', table = 'item' }]", "did you mean `items`?"),
            ("checks = [{ kind = 'baseline', date = 'id' }]", "`id` cannot date a row"),
            ("checks = [{ kind = 'coverage', column = 'ids' }]", "did you mean `id`?"),
            ("checks = [{ kind = 'coverage', column = 'id', min = 0.8 }]", "5%"),
            ("checks = [{ kind = 'conservation', left = 'SELECT 1' }]", "`right` is missing"),
            ("checks = [{ kind = 'sql', query = 'SELECT ${env:KEY}' }]", "only placeholders are ${at}"),
            ("checks = [{ kind = 'baseline', name = 'a' }, { kind = 'baseline', name = 'a' }]", "another check"),
        ],
    );
}

#[test]
fn a_schedule_brings_default_checks_that_declared_ones_replace() {
    let other = "[tables.other]\npage = 'list'\nkey = 'id'\ncolumns = { id = { css = 'b' } }";
    let with = |top: &str| read(SOURCE.replace("#top", top) + other).unwrap();
    let (all, daily) = ("arrival baseline.items baseline.other", "schedule = '@daily'\nholidays = 2026-12-25");
    for (checks, expected) in [
        ("", all),
        ("{ kind = 'baseline', enabled = false }", "arrival"),
        (
            "{ kind = 'baseline', table = 'items', enabled = false }, { kind = 'arrival', enabled = false }",
            "baseline.other",
        ),
        ("{ kind = 'baseline', table = 'other', name = 'mine' }", "arrival baseline.items mine"),
        (
            "{ kind = 'arrival' }, { kind = 'arrival', within = '1h' }",
            "baseline.items baseline.other arrival arrival.2",
        ),
    ] {
        let source = with(&format!("{daily}\nchecks = [{checks}]"));
        assert_eq!(Vec::from_iter(source.checks.iter().map(|check| &*check.name)).join(" "), expected);
        assert_eq!((source.parser_rules(), source.parser_text), (with("").parser_rules(), with("").parser_text));
    }
    for (schedule, zone, gap, checks) in [
        ("* * * * * *", "Europe/Berlin", 1, 3),
        ("*/25 * * * *", "UTC", 25 * 60, 3),
        ("0 6,9 * * *", "UTC", 21 * 3600, 3),
        ("*/10 9-17 * * *", "UTC", 15 * 3600 + 600, 3),
        ("30 2 * * *", "Europe/Berlin", 25 * 3600, 3),
        ("0 6 * * MON-FRI", "UTC", 72 * 3600, 1),
        ("0 6 * * MON-FRI", "America/New_York", 73 * 3600, 1),
        ("@monthly", "Europe/Berlin", (31 * 24 + 1) * 3600, 1),
        ("0 0 31 * *", "UTC", 61 * 86_400, 1),
        ("0 0 29 2 *", "UTC", 1461 * 86_400, 1),
    ] {
        let source = with(&format!("schedule = '{schedule}'\ntimezone = '{zone}'"));
        let within = source.checks[0].test.arrival().unwrap().within.as_secs();
        assert_eq!((within - 2 * 3600, source.checks.len()), (gap, checks), "{schedule} in {zone}");
    }
}

#[test]
fn checks_and_holidays_are_inherited_and_can_be_dropped() {
    let project = tempfile::tempdir().unwrap();
    let top = "holidays = 2026-12-25\nchecks = [{ kind = 'sql', query = 'SELECT ${var:n}' }]";
    std::fs::write(project.path().join("base.toml"), SOURCE.replace("#top", top)).unwrap();
    for (own, left) in [("", 1), ("without = ['checks', 'holidays']", 0), ("checks = []\nholidays = []", 0)] {
        let text = format!("extends = 'base.toml'\n{own}\nvars = {{ n = 1 }}");
        let source = Source::read_in(project.path(), "shop", "sources/shop.toml", text.as_bytes()).unwrap();
        assert_eq!((source.checks.len(), source.holidays.len()), (left, left));
        assert!(source.checks.iter().all(|check| check.name.starts_with("sql.")));
    }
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

#[test]
fn bad_selectors_and_columns_are_refused() {
    assert_refused_at(
        "#columns",
        &[
            ("a = { css = 'h1::text' }", "leave out ::text"),
            ("a = { css = 'p:contains(x)' }", ":contains() is not CSS"),
            ("a = { css = '//h1' }", "looks like XPath"),
            ("a = { css = ['h1', 'a['] }", "check its brackets"),
            ("a = { json = 'name' }", "it must start with `$`"),
            ("a = { json = '$[' }", "is not a JSONPath"),
            ("a = { regex = '(' }", "is not a regex: unclosed group"),
            ("a = { attr = 'a b' }", "name one attribute"),
            ("a = { meta = 'uri' }", "did you mean `url`?"),
            ("a = { meta = 'header:Set-Cookie' }", "is private"),
            ("a = { meta = 'url', css = 'a' }", "keep one of them"),
            ("a = { css = 'a', map = {} }", "an empty map"),
            ("a = { css = 'a', map = 'x' }", "expected a table"),
            ("a = { css = 'a', map = { x = [1] } }", "expected text, a decimal number"),
            ("a = { css = 'a', type = 'float' }", "is not one of text, integer, decimal"),
            ("a = { css = 'a', optional = 'yes' }", "true or false, without quotes"),
            ("a = { css = 'a', format = '%Y' }", "this is for dates and timestamps"),
            ("a = { css = 'a', decimal_mark = ',' }", "this is for numbers,"),
            ("a = { css = 'a', min = 1 }", "this is for numbers, dates and timestamps"),
            ("a = { css = 'a', on_violation = 'flag' }", "the column has no rule"),
            ("a = { css = 'a', type = 'date', format = 'DD/MM/YYYY' }", "with a year, month and day"),
            ("xmin = { css = 'a' }", "a system column"),
            ("_url = { css = 'a' }", "a column of its own"),
            ("_creel_x = { css = 'a' }", "a column of its own"),
            ("' ' = { css = 'a' }", "cannot be blank"),
            (&format!("'{}' = {{ css = 'a' }}", "é".repeat(32)), "it has 64 bytes, and the limit is 63"),
        ],
    );
}

#[test]
fn bad_tables_are_refused() {
    let (key, id) = (r#"key = ["id"]"#, r#"id = { css = ".id" }"#);
    for (old, new, expected) in [
        (key, "", "`key` is missing"),
        (key, "key = ['sku']", "no column is called \"sku\"; choose from id"),
        (key, "key = ['id', 'id']", "named twice"),
        (key, "load = 'partition'", "`partition_by` is missing"),
        (key, "load = 'append'\norder_by = 'id'", "the table has no `key`"),
        ("#table", "load = 'append'", "a table loaded by append has no key"),
        ("#table", "partition_by = 'id'", "this is for load = \"partition\""),
        ("#table", "rows = { json = '$[*]' }", "`rows` are not elements"),
        ("page = \"list\"", "", "`page` is missing"),
        (id, "id = { css = 'a', optional = true }", "a key column cannot be `optional`"),
        (id, "id = { css = 'a', track = false }", "for a column outside the key"),
        (id, "id = { css = 'a', type = 'json' }", "a json column cannot identify"),
        ("tables.items", "tables.items_history", "cannot end in `_history`"),
        ("tables.items", &format!("tables.{}", "t".repeat(56)), "the limit is 55"),
        (&format!("[tables.items.columns]\n{id}"), "", "`columns` is missing"),
    ] {
        assert_one_problem(&SOURCE.replace(old, new), expected);
    }
    let with_columns = |count| {
        SOURCE.replace("#columns", &(0..count).map(|n| format!("c{n} = {{ css = 'a' }}\n")).collect::<String>())
    };
    assert_one_problem(&with_columns(1000), "from 1 to 1000 columns");
    let wide_key: Vec<String> = (0..31).map(|n| format!("c{n}")).collect();
    assert_one_problem(&with_columns(31).replace(key, &format!("key = {wide_key:?}")), "at most 30 columns");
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

#[test]
fn bad_settings_are_refused() {
    let project = tempfile::tempdir().unwrap();
    for (line, expected) in [
        ("database = 'shop.db'", "database: not a database address"),
        ("database = 'postgres://me:123/word@db.example/shop'", "database: not a database address"),
        ("store = 'ftp://files.example/raw'", "store: the store must be a folder"),
        ("store = 'file://files.example/raw'", "store: this file: URL names no local folder"),
        ("store = 's3://key:secret@lake/raw'", "store: write only the bucket and a prefix"),
        ("store = '${file:no-such-file}'", "store: ${file:no-such-file}: cannot read"),
        ("store_credentials = 'auto'", "store_credentials: \"auto\" is not one of explicit, instance"),
        ("store = ''", "store: name a folder"),
        ("store = '~/raw'", "store: `~` is not expanded"),
        ("heartbeat = 'x'", "heartbeat: not a web address"),
        ("[[alerts]]", "alerts: `kind` is missing"),
    ] {
        std::fs::write(project.path().join("creel.toml"), line).unwrap();
        let problems = Settings::read(project.path()).unwrap_err().to_string();
        assert!(problems.starts_with(&format!("creel.toml:1: {expected}")), "{problems}");
    }
}

#[test]
fn a_bucket_uses_the_identity_of_the_machine_only_when_the_file_says_so() {
    use creel_shared::project::{StoreAddress, StoreCredentials};
    let project = tempfile::tempdir().unwrap();
    for (line, expected) in
        [("", StoreCredentials::Explicit), ("store_credentials = 'instance'", StoreCredentials::Instance)]
    {
        std::fs::write(project.path().join("creel.toml"), format!("store = 'gs://lake/raw'\n{line}")).unwrap();
        let store = Settings::read(project.path()).unwrap().store;
        assert!(matches!(&store, StoreAddress::Bucket(bucket) if bucket.credentials == expected), "{store:?}");
    }
}
