//! CSV and JSON Lines, as people save them.

use fastrand::Rng;

use crate::harness::Site;

const CSV: &str = "text/csv";
const JSONL: &str = "application/x-ndjson";
const COLUMNS: &str = "id = { field = 'id' }\nname = { field = 'Full Name' }";
const CLEAN: [&str; 2] = ["1|Zoë", "2|Lee, Al"];

fn site(page: &str) -> Site {
    Site::new(page, "", COLUMNS)
}

#[track_caller]
fn refuses(site: &Site, content_type: &str, body: impl AsRef<[u8]>, words: &[&str]) {
    let verdict = site.verdict(200, content_type, body);
    assert!(verdict.starts_with("unexpected") && words.iter().all(|word| verdict.contains(word)), "{verdict}");
}

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

#[test]
fn a_file_as_people_save_it_gives_the_rows_of_a_clean_one() {
    for file in [
        "id,Full Name\n1,Zoë\n2,\"Lee, Al\"\n",
        "\u{feff}id,Full Name\r\n1,Zoë\r\n2,\"Lee, Al\"",
        "id,Full Name\r1,Zoë\r2,\"Lee, Al\"\r\x1a",
        "id;Full Name\n1;Zoë\n2;Lee, Al\x1a",
        "id\tFull Name\n1\tZoë\n2\tLee, Al\n",
        "id | Full Name\n1 | Zoë\n2 | Lee, Al\n",
        "sep=~\nid~Full Name\n1~Zoë\n2~Lee, Al\n",
        "\"sep=;\"\nid;Full Name\n1;Zoë\n2;Lee, Al\n",
        "Staff, by id\n\nid\nAs of:,2024,,\nid,Full Name\n1,Zoë\n2,\"Lee, Al\"\n",
        "\n,\nid,Full Name\n\n1,Zoë\n,\n  \n\"\",\"\",,\n2,\"Lee, Al\"\n,,\n",
        "id,Full Name,,\n1,Zoë,,\n2,\"Lee, Al\",,a note\n",
        "id,Full Name,\n1,Zoë\n2,\"Lee, Al\"\n",
        "id,Full Name\n1,Zoë,\n2,\"Lee, Al\"\n",
        ",id,Full Name\n0,1,Zoë\n1,2,\"Lee, Al\"\n",
        "\"id\", \"Full Name\"\n\"1\", \"Zoë\" \n 2 ,  \"Lee, Al\"\n",
        "id,Full Name\n1,Zoë\n\u{feff}ID,Full Name\n2,\"Lee, Al\"\n",
        "id,Full Name\n1,Zoë\nFull Name,age,id\n\"Lee, Al\",30,2\n",
        " ID ,FULL\u{a0}NAME\n1,Zoë\n2,\"Lee, Al\"\n",
        "Id,\"full\r\nname\"\n1,Zoë\n2,\"Lee, Al\"\n",
        "id,full_name,x,x\n=\"1\",Zoë,,\n\"=\"\"2\"\"\",\"Lee, Al\",,\n",
    ] {
        assert_eq!(site("").records(CSV, file), CLEAN, "{file:?}");
    }
}

#[test]
fn text_is_decoded_as_declared_and_never_guessed() {
    let (file, latin) = ("id\tFull Name\r\n1\tZoë\r\n2\tLee, Al\r\n", b"id;Full Name\n1;Zo\xeb\n2;Lee, Al\n");
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(site("").records("text/csv; charset=utf-8", utf16(&format!("\u{feff}{file}"), order)), CLEAN);
        refuses(&site(""), CSV, utf16(file, order), &["UTF-16", "`encoding`"]);
    }
    assert_eq!(site("encoding = 'utf-16le'").records(CSV, utf16(file, u16::to_le_bytes)), CLEAN);
    assert_eq!(site("").records("text/csv; charset=latin1", format!("\u{feff}{file}")), CLEAN);
    assert_eq!(site("").records("text/csv; charset=latin1", latin), CLEAN);
    assert_eq!(site("encoding = 'windows-1252'").records("text/csv; charset=utf-8", latin), CLEAN);
    refuses(&site(""), CSV, latin, &["line 2 is not valid UTF-8", "`encoding`"]);
    let late = [b"id,Full Name\n", "1,ë\r\n".repeat(20_000).as_bytes(), b"2,\xc3"].concat();
    refuses(&site(""), CSV, late, &["line 20002 is not valid UTF-8"]);
}

#[test]
fn quotes_keep_what_is_inside_them() {
    let file = "id,Full Name\n1,\"a\n\n\"\"b\"\"\"\n2,5\" disk\n3,\"Weird Al\" Y.\n=\"007\",x\n";
    assert_eq!(site("").records(CSV, file), ["1|a\n\n\"b\"", "2|5\" disk", "3|\"Weird Al\" Y.", "007|x"]);
}

#[test]
fn a_record_whose_values_may_have_moved_is_rejected() {
    let bad = ["2,Lee, Al,x", "2,Al", "2,Lee, Al,", "Source: us", r#"2,"Al "X" Lee",x"#, r#"2,"a \"b, c\" d""#];
    for record in bad {
        let file = format!("id,Full Name,note\n1,Zoë,\n{record}\n3,Bo,x\n");
        assert_eq!(site("").records(CSV, file), ["1|Zoë", "BAD_RECORD", "3|Bo"], "{record}");
    }
    assert_eq!(site("").records(CSV, "id,Full Name,note,\n1,Zoë,,\n2,Lee, Al,,\n"), ["1|Zoë", "BAD_RECORD"]);
    let shown = site("").show(&site("").read(200, CSV, "id,Full Name\n\n2,Lee, Al\n"));
    assert_eq!(shown["rejects"][0]["raw_value"], "2,Lee, Al");
    assert!(shown["rejects"][0]["detail"].as_str().unwrap().starts_with("line 3 has 3 fields and not 2"));
}

#[test]
fn a_quote_that_swallows_other_records_refuses_the_file() {
    for rest in ["3,Bo\n", "3,\"Bo\"\n4,Cy\n"] {
        refuses(&site(""), CSV, format!("id,Full Name\n1,Zoë\n2,\"Al\n{rest}"), &["line 3 is not closed"]);
    }
    let titled = "\"Staff\nid,Full Name\n1,Zoë\n";
    refuses(&site(""), CSV, titled, &["line 1", "`skip_rows`"]);
    assert_eq!(site("skip_rows = 1").records(CSV, titled), ["1|Zoë"]);
}

#[test]
fn a_missing_header_is_named_with_the_nearest_one() {
    let words = ["line 2 lacks `Full Name` (did you mean `Full Names`?)", r#"it has "id", "Full Names", "age""#];
    refuses(&site(""), CSV, "Staff\nid;Full Names;age\n1;a;2\n", &words);
    refuses(&site(""), CSV, "a;b\n1,5;2,5\n", &[r#"it has "a", "b""#, "`skip_rows`", "`delimiter`"]);
    refuses(&site(""), CSV, "Last, first\tCity\nLee, Al\tRome\n", &[r#"it has "Last, first", "City""#]);
    refuses(&site("skip_rows = 0"), CSV, "Staff\nid,Full Name\n1,a\n", &[r#"it has "Staff""#]);
    refuses(&site(""), CSV, "", &["empty"]);
    assert!(site("").records(CSV, "id,Full Name").is_empty());
}

#[test]
fn no_message_quotes_a_record_of_a_source_with_masks() {
    let site = Site::new("", "", "id = { field = 'id' }\ncard = { field = 'card', mask = 'redact' }");
    for file in ["1,4111\n2,4111\n", "id,card\n1,4111,x\n", "id,card\n1,\"4111\n"] {
        let shown = site.show(&site.read(200, CSV, file));
        assert!(shown["verdict"] != "ok" || shown["rejects"][0]["reason"] == "BAD_RECORD", "{shown}");
        assert!(!shown.to_string().contains("4111"), "{shown}");
    }
}

#[test]
fn what_is_ambiguous_names_the_key_that_settles_it() {
    let twice = "id,Full Name,full name\n1,a,b\n";
    refuses(&site(""), CSV, twice, &["2 times", r#"set `field` to one of "Full Name #1", "full name #2""#]);
    assert_eq!(Site::new("", "", "name = { field = 'Full Name #2' }").records(CSV, twice), ["b"]);

    let (either, id) = ("a,id,b;id;c\nx,1,y;2;z\n", "id = { field = 'id' }");
    refuses(&Site::new("", "", id), CSV, either, &["set `delimiter`"]);
    assert_eq!(Site::new("delimiter = ';'", "", id).records(CSV, either), ["2"]);
}

#[test]
fn one_wanted_field_is_not_taken_for_a_title_or_a_repeated_header() {
    let site = Site::new("", "", "price = { field = 'price' }");
    assert_eq!(site.records(CSV, "Price\nid;price\n1;2,5\n"), ["2,5"]);
    assert_eq!(site.records(CSV, "price\n2,5\nprice\n"), ["2,5", "price"]);
    assert_eq!(site.records(CSV, "kind,price\nprice,3\n"), ["3"]);
}

#[test]
fn a_file_with_no_header_is_read_by_number() {
    let site = Site::new("", "", "id = { field = '#1' }\nname = { field = '#3' }");
    assert_eq!(site.records(CSV, "1;x;a\n2;y;b\n3;c\n"), ["1|a", "2|b", "BAD_RECORD"]);
}

#[test]
fn a_file_of_another_kind_or_past_a_limit_is_refused() {
    refuses(&site(""), CSV, b"PK\x03\x04rest", &[r#"format = "xlsx""#]);
    refuses(&site(""), "application/vnd.ms-excel", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", &[".xls"]);
    refuses(&site("delimiter = ','"), CSV, format!("id,Full Name\n1,{}", "x".repeat(17 << 20)), &["line 2", "16 MiB"]);
    refuses(&site(""), CSV, format!("id,Full Name\n{}", ",".repeat(20_000)), &["line 2", "16384 fields"]);
}

#[test]
fn a_bad_json_line_costs_only_itself() {
    let file = "\u{feff}{\"id\": 1, \"full_name\": \"a\"}\r\n\n{\"id\": 2,\n \n{\"ID\": 3, \"Full Name\": \"c\"}";
    let by_path = Site::new("", "", "id = { json = ['$.id', '$.ID'] }");
    assert_eq!(by_path.records(JSONL, file), ["1", "BAD_JSON", "3"]);
    assert_eq!(site("").records(JSONL, file), ["1|a", "BAD_JSON", "3|c"]);
    assert_eq!(site("skip_rows = 3").records(JSONL, utf16(file, u16::to_le_bytes)), ["3|c"]);
    refuses(&by_path, JSONL, "[\n{\"id\": 1},\n{\"id\": 2}\n]", &[r#"format = "json""#]);
    refuses(&by_path, JSONL, b"{\"id\": \"\xeb\"}\n", &["`encoding`"]);
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

#[test]
fn random_tables_in_random_dialects_give_their_clean_rows() {
    let mut rng = Rng::with_seed(5);
    let site = Site::new("", "", "a = { field = 'a' }\nb = { field = 'b b', optional = true }\nc = { field = 'c' }");
    for _ in 0..400 {
        let (delimiter, end) = (pick(&mut rng, &[",", ";", "\t", "|"]), pick(&mut rng, &["\n", "\r\n", "\r"]));
        let (gap, padding) = (pick(&mut rng, &["", " "]), delimiter.repeat(rng.usize(..3)));
        let (quotes_all, mut order) = (rng.bool(), [0, 1, 2, 3]);
        rng.shuffle(&mut order);
        let line = |cells: &[String; 4]| {
            let quoted = |cell: &String| match quotes_all || cell.contains(delimiter) || cell.contains(['"', '\n']) {
                true => format!("\"{}\"", cell.replace('"', "\"\"")),
                false => cell.clone(),
            };
            order.map(|place| quoted(&cells[place])).join(&format!("{delimiter}{gap}")) + &padding + end
        };
        let header = line(&["A", pick(&mut rng, &["b b", "B_B", "b\nb"]), "c", "other"].map(str::to_owned));
        let title = pick(&mut rng, &["", "Report; all, of it", "a"]);
        let (mut file, mut clean) = (format!("{title}{end}{header}"), Vec::new());
        for _ in 0..rng.usize(..6) {
            let mut cells = [(); 4].map(|()| {
                let pieces = [",", ";", "\t", "|", "\"", "\n", " ", "é", "語", "1"];
                format!("x{}y", (0..rng.usize(..4)).map(|_| pick(&mut rng, &pieces)).collect::<String>())
            });
            cells[1].truncate(if rng.bool() { 0 } else { usize::MAX });
            file += &(line(&cells) + pick(&mut rng, &["", "", end, &header, &line(&Default::default())]));
            clean.push([cells[0].as_str(), if cells[1].is_empty() { "NULL" } else { &cells[1] }, &cells[2]].join("|"));
        }
        let bytes = match rng.u8(..3) {
            0 => utf16(&format!("\u{feff}{file}"), u16::to_le_bytes),
            1 => format!("\u{feff}{file}\x1a").into_bytes(),
            _ => file.trim_end_matches(end).as_bytes().to_vec(),
        };
        assert_eq!(site.records(CSV, bytes), clean, "{file:?}");
    }
}

#[test]
fn any_jumble_is_read_or_refused() {
    let (mut rng, site) = (Rng::with_seed(6), site(""));
    let pieces = ["id", "Full Name", "id,Full Name\n", ",", ";", "\"", "\n", "\r", " ", "é", "=", "sep=", "\0", "\x1a"];
    for _ in 0..2000 {
        let file: String = (0..rng.usize(..14)).map(|_| pick(&mut rng, &pieces)).collect();
        let verdict = site.verdict(200, CSV, &file);
        assert!(verdict == "ok" || verdict.starts_with("unexpected"), "{file:?}: {verdict}");
    }
}

#[test]
fn a_later_header_holds_wherever_its_new_columns_stand() {
    for later in ["shop,id,Full Name\n9,2,Al", ",Full Name,id\n0,Al,2", "a,b,c,FULL_NAME,id\n,,,Al,2"] {
        assert_eq!(site("").records(CSV, format!("id,Full Name\n1,Zoë\n{later}\n")), ["1|Zoë", "2|Al"], "{later}");
    }
}

#[test]
fn a_later_header_that_lost_a_column_lends_it_no_other() {
    let file = "id,price,stock\n1,10,5\nid,cost,stock\n2,7,6\n";
    let site = |price: &str| Site::new("", "", &format!("id = {{ field = 'id' }}\nprice = {{ {price} }}"));
    refuses(&site("field = 'price'"), CSV, file, &["row 3", "`price`"]);
    assert_eq!(site("field = ['price', 'cost']").records(CSV, file), ["1|10", "2|7"]);
    assert_eq!(site("field = 'price', default = 'none'").records(CSV, file), ["1|10", "2|none"]);
}

#[test]
fn values_that_are_spelt_like_headers_are_records() {
    let site = |a: &str, b: &str| {
        Site::new("", "", &format!("who = {{ field = '#1' }}\na = {{ field = '{a}' }}\nb = {{ field = '{b}' }}"))
    };
    assert_eq!(site("Red", "Blue").records(CSV, "who,Red,Blue\nAnn,Red,Blue\n"), ["Ann|Red|Blue"]);
    assert_eq!(site("1", "2").records(CSV, "who,1,2\nAnn,2,1\n"), ["Ann|2|1"]);
    assert_eq!(site("state", "b").records(CSV, "state,a,b,c\na,b,c,a\n"), ["a|a|c"]);
}

#[test]
fn a_rare_delimiter_or_utf_32_is_named() {
    refuses(&site(""), CSV, "id~Full Name\n1~Lee, Al\n", &[r#"`delimiter` = "~""#]);
    let wide = "\u{feff}id,Full Name\n1,Al\n".chars().flat_map(|c| u32::from(c).to_le_bytes());
    refuses(&site(""), CSV, Vec::from_iter(wide), &["UTF-32"]);
}
