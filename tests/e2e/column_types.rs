//! Values and names on their way into Postgres: each arrives as Postgres itself would have read it.

use serde_json::json;

use crate::support::{Api, Project, Site};

#[test]
fn each_type_has_its_postgres_type_and_lineage_comes_last() {
    let columns = r#"
        title = { json = "$.title" }
        id = { json = "$.id", type = "integer" }
        weight = { json = "$.weight", type = "decimal" }
        price = { json = "$.price", type = "money" }
        sold = { json = "$.sold", type = "boolean" }
        day = { json = "$.day", type = "date" }
        at = { json = "$.at", type = "timestamp" }
        link = { json = "$.link", type = "url" }
        extra = { json = "$.extra", type = "json" }"#
        .replace("\" }", "\", optional = true }")
        .replace("\"integer\", optional = true", "\"integer\"");
    let items = r#"[{"title": " Rod ", "id": -9223372036854775808, "weight": "1,234.50", "price": "-$1,250.00",
                     "sold": "Yes", "day": "2024-02-29", "at": "2024-02-29T23:30:00.25-02:00", "link": "../a b?c",
                     "extra": {"n": 1.10}},
                    {"id": 9223372036854775807, "title": "", "sold": false, "extra": null}]"#;
    let Api { site, project } = &Api::new(&columns, items);
    project.creel("run", 0);
    let declared = "SELECT attname || ' ' || format_type(atttypid, atttypmod) FROM pg_attribute
                    WHERE attrelid = 'shop.items'::regclass AND attnum > 0 ORDER BY attnum";
    assert_eq!(
        project.rows(declared).join(", "),
        "title text, id bigint, weight numeric, price numeric, sold boolean, day date, at timestamp with time zone, \
         link text, extra jsonb, _url text, _fetched_at timestamp with time zone, _status integer, _raw_key text, \
         _run_id text, _parser_version text, _flags text[]"
    );
    let link = site.url("/a%20b?c");
    assert_eq!(
        project.rows("SELECT title, id, weight, price, sold, day, at, link, extra FROM shop.items ORDER BY id"),
        [
            format!(r#"Rod|{}|1234.50|-1250.00|t|2024-02-29|2024-03-01 01:30:00.25+00|{link}|{{"n": 1.10}}"#, i64::MIN),
            format!("NULL|{}|NULL|NULL|f|NULL|NULL|NULL|NULL", i64::MAX)
        ]
    );
}

/// Up to 45 digits on each side of the point. Zeros are common, because Postgres stores runs of them specially.
fn random_decimal(random: &mut fastrand::Rng) -> String {
    let digits = |random: &mut fastrand::Rng| -> String {
        let (length, zeros) = (random.choice([1..6, 1..14, 1..46]).unwrap(), random.choice([0.1, 0.7, 1.0]).unwrap());
        (0..random.usize(length)).map(|_| if random.f32() < zeros { '0' } else { random.char('1'..='9') }).collect()
    };
    let sign = if random.bool() { "-" } else { "" };
    let whole = digits(random);
    let whole = Some(whole.trim_start_matches('0')).filter(|whole| !whole.is_empty()).unwrap_or("0");
    let fraction = if random.u8(..4) > 0 { format!(".{}", digits(random)) } else { String::new() };
    let exponent = if random.u8(..4) == 0 { format!("e{}", random.i32(-30..30)) } else { String::new() };
    format!("{sign}{whole}{fraction}{exponent}")
}

#[test]
fn decimals_of_every_shape_keep_their_value_and_scale() {
    let mut random = fastrand::Rng::with_seed(7);
    let chosen = "0 0.00 -0 -0.0 0e5 0e-5 -0.001 1e3 1.50e1 1E-7 10000.0000 9999.9999 0.00010000 100000000 \
                  1234567890123456789012345678901234567890 0.1234567890123456789012345678901234567890 1e1000 1e-1000";
    let numbers: Vec<String> =
        chosen.split_whitespace().map(str::to_owned).chain((0..3000).map(|_| random_decimal(&mut random))).collect();
    let item = |(id, n)| format!(r#"{{"id": {id}, "number": {n}, "text": "{n}"}}"#);
    let items = format!("[{}]", numbers.iter().enumerate().map(item).collect::<Vec<_>>().join(","));
    let columns = r#"
        id = { json = "$.id", type = "integer" }
        written = { json = "$.text" }
        typed = { json = "$.number", type = "decimal" }
        quoted = { json = "$.text", type = "decimal", decimal_mark = "." }
        in_json = { json = "$.number", type = "json" }"#;
    let Api { project, .. } = &Api::new(columns, &items);
    project.creel("run", 0);
    assert_eq!(project.value("SELECT count(*) FROM shop.items"), numbers.len().to_string());
    let wrong = "SELECT written, typed, quoted, in_json FROM shop.items
                 WHERE written::numeric::text <> ANY (ARRAY[typed::text, quoted::text, in_json::text])
                 ORDER BY id LIMIT 20";
    assert_eq!(project.rows(wrong), [""; 0]);
}

#[test]
fn times_on_both_sides_of_1970_and_2000_arrive_exactly() {
    let days = ["0001-01-01", "1582-10-10", "1900-03-01", "1969-12-31", "1970-01-01", "1999-12-31", "2000-01-01"];
    let days = days.into_iter().chain(["2000-01-02", "2038-01-20", "9999-12-29"]);
    let times = ["00:00:00Z", "23:59:59.999999Z", "00:00:00.000001Z", "12:30:00.5+05:45"];
    let moments = days.flat_map(|day| times.map(|time| json!({ "id": format!("{day}T{time}"), "day": day })));
    let columns = r#"
        id = { json = "$.id" }
        day = { json = "$.day", type = "date" }
        at = { json = "$.id", type = "timestamp" }"#;
    let Api { project, .. } = &Api::new(columns, &json!(moments.collect::<Vec<_>>()).to_string());
    project.creel("run", 0);
    assert_eq!(project.value("SELECT count(*) FROM shop.items"), "40");
    let wrong = "SELECT id, day, at FROM shop.items WHERE day <> left(id, 10)::date OR at <> id::timestamptz";
    assert_eq!(project.rows(wrong), [""; 0]);
}

#[test]
fn odd_names_work_through_a_load_a_change_and_a_rebuild() {
    let longest = "é".repeat(31);
    let columns = ["select", "Select", "a \"b\" c", "it's; --", "$1 %s {x} \\", "価格", "record", "excluded", &longest];
    for (source, table) in [("My-Shop", "Order \"Items\"; it's $$ \\ {t}"), ("user", "table"), ("2024", "a.b")] {
        let (site, project) = (Site::new(), Project::new());
        let declared = columns.map(|name| format!("{} = {{ json = '$.v', optional = true }}", json!(name))).join("\n");
        let toml = Api::source(&site.url("/"), &format!("\"Key's \\\"id\\\"\" = {{ json = '$.id' }}\n{declared}"))
            .replace("tables.items", &format!("tables.{}", json!(table)))
            .replace("key = ['id']", r#"key = ["Key's \"id\""]"#);
        project.write(&format!("sources/{source}.toml"), toml);
        site.json("/", r#"[{"id": "a", "v": "old"}, {"id": "b", "v": "same"}, {"v": "no key"}]"#);
        project.creel("run", 0);
        site.json("/", r#"[{"id": "a", "v": "new"}, {"id": "b", "v": "same"}]"#);
        let summary = project.creel("run", 0).stdout;
        project.creel(&format!("reparse {source}"), 0);

        let quoted = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
        let (list, from) = (columns.map(quoted).join(", "), format!("{}.{}", quoted(source), quoted(table)));
        let rows = project.rows(&format!("SELECT {list} FROM {from} ORDER BY 1"));
        assert_eq!(rows, [["new"; 9].join("|"), ["same"; 9].join("|")]);

        // The query that the summary offers must work as it is printed.
        let offered = summary.lines().find_map(|line| line.strip_prefix("Next: creel sql ")).unwrap();
        let typed = std::process::Command::new("sh").args(["-c", &format!("printf %s {offered}")]).output().unwrap();
        assert_eq!(project.rows(str::from_utf8(&typed.stdout).unwrap()).len(), 2);
    }
}
