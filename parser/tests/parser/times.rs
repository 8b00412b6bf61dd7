//! Dates and times are read where there is one reading. Every page here was fetched at 2026-06-18T00:15:00Z.

use crate::types::{check_json, check_texts};

fn all<'a>(texts: &[&'a str], expected: &'a str) -> Vec<(&'a str, &'a str)> {
    texts.iter().map(|text| (*text, expected)).collect()
}

#[test]
#[rustfmt::skip]
fn dates_are_read_only_where_there_is_one_reading() {
    check_texts("type = 'date'", &all(&[
        "2024-09-28", "2024-09-28T23:30:00-05:00", "28 September 2024", "Sep 28, 2024", "Sept. 28th, 2024", "28-SEP-2024",
        "Saturday, the 28th of September 2024", "2024/9/28", "2024.09.28", "2024. 9. 28.", "2024年9月28日", "２０２４年９月２８日（土）",
        "2024년 9월 28일 토요일", "Sat Sep 28 23:00:00 CEST 2024", "28Sep2024", "Sep\u{a0}28,\u{a0}2024 at 11pm",
    ], "2024-09-28"));
    check_texts("type = 'date'", &all(&[
        "2024-02-30", "30 February 2024", "0000-01-01", "3 May 24", "May 2024", "May 3", "3-5 May 2024", "3 May - 5 June 2024",
        "Friday, 28 September 2024", "before 3 May 2024", "3 Ju 2024", "3 mai 2024", "2024/28/09", "45563", "3 May 2024?",
    ], "BAD_DATE"));
    check_texts("type = 'date'", &all(&["03/04/2025", "13.04.2025 10:00", "3. 4. 2025", "Thu 3/4/25"], "AMBIGUOUS_DATE"));
    check_texts("type = 'date'", &[("2024-02-29", "2024-02-29"), ("9999-12-31", "9999-12-31")]);
    check_texts("type = 'date', format = '%d/%m/%Y'", &[("03/04/2025", "2025-04-03"), ("03/04/25", "BAD_DATE")]);
}

#[test]
#[rustfmt::skip]
fn timestamps_follow_their_offset_else_the_timezone() {
    let berlin = "type = 'timestamp', timezone = 'Europe/Berlin'";
    check_texts(berlin, &all(&[
        "2024-07-01 14:00", "Mon, 1 Jul 2024 12:00:00 GMT", "1 Jul 2024 08:00 -0400", "Mon, 1 Jul 2024 14:00:00 CEST",
        "July 1, 2024 at 2:00 PM", "July 1st 2024, 2 p.m.", "2024-07-01 12:00:00 UTC", "1 July 2024 8:00 am EDT", "1 Jul 24 12:00 GMT",
        "Mon Jul 01 2024 17:30:00 GMT+0530 (India Standard Time)", "2024/07/01 14:00:00.000", "2024年7月1日 午後2時", "2024年7月1日 14:00",
        "14:00, 1 July 2024", "1 July 2024 12:00 PM UTC", "1 July 2024 15:00 UTC+3", "2024년 7월 1일 오후 2:00",
    ], "2024-07-01T12:00:00Z"));
    check_texts(berlin, &all(&[
        "1 July 2024 12:00 IST", "1 July 2024 12:00 PM CST", "1 July 2024 12:00 CET", "1 July 2024 10:00-12:00", "1 July 2024 13:00 am",
        "1 July 2024 10:00 - 12:00", "1 July 2024 25:00", "1 July 2024 10.30", "0001-01-01T00:00:00+01:00", "1 July 2024 10-12pm",
    ], "BAD_DATE"));
    check_texts(berlin, &[
        ("2024-01-01", "2023-12-31T23:00:00Z"), ("1 Jan 2024 12:05 AM", "2023-12-31T23:05:00Z"),
        ("1960-01-01T00:00:00.1234569Z", "1960-01-01T00:00:00.123456Z"),
    ]);
    check_texts("type = 'timestamp', timezone = 'Asia/Shanghai'", &[("1 Jul 2024 20:00 CST", "2024-07-01T12:00:00Z")]);
    check_json("type = 'timestamp', format = 'unix'", &[
        ("1700000000.5", "2023-11-14T22:13:20.5Z"), ("1700000000000", "BAD_DATE"), ("1e900", "BAD_DATE"),
    ]);
    check_json("type = 'date', format = 'unix_ms', timezone = 'Asia/Tokyo'", &[("1700000000000", "2023-11-15")]);
}

#[test]
#[rustfmt::skip]
fn where_the_clocks_change_a_repeated_time_is_the_first_unless_it_is_named() {
    check_texts("type = 'timestamp', timezone = 'Europe/Berlin'", &[
        ("2024-03-31T02:30", "2024-03-31T01:30:00Z"), ("2024-10-27 02:30", "2024-10-27T00:30:00Z"),
        ("2024-10-27 02:30 CEST", "2024-10-27T00:30:00Z"), ("2024-10-27 02:30 CET", "2024-10-27T01:30:00Z"),
    ]);
}

#[test]
#[rustfmt::skip]
fn relative_times_count_from_the_fetch_in_the_timezone() {
    check_texts("type = 'timestamp'", &[
        ("3 days ago", "2026-06-15T00:15:00Z"), ("About an hour ago", "2026-06-17T23:15:00Z"), ("2h ago", "2026-06-17T22:15:00Z"),
        ("1 day, 5 mins ago", "2026-06-17T00:10:00Z"), ("just now", "2026-06-18T00:15:00Z"), ("in 2 weeks", "2026-07-02T00:15:00Z"),
        ("Yesterday at 9:30 PM", "2026-06-17T21:30:00Z"), ("4 months ago", "2026-02-18T00:15:00Z"),
    ]);
    let unsure = ["5m ago", "30+ days ago", "a few days ago", "ago", "1.5 hours ago", "99999 years ago", "today 9:00 EST"];
    check_texts("type = 'timestamp'", &all(&unsure, "BAD_DATE"));
    let keys = "type = 'date', timezone = 'America/New_York', format = '%m/%d/%Y'";
    check_texts(keys, &[("today", "2026-06-17"), ("3 days ago", "2026-06-14"), ("06/01/2026", "2026-06-01")]);
}

#[test]
#[rustfmt::skip]
fn month_names_are_read_in_the_declared_language() {
    let third_of_march = [
        ("pt", "segunda-feira, 3 de março de 2025"), ("pt-BR", "03 MARCO 2025"), ("es", "lunes 3 de marzo del 2025"),
        ("fr", "le 3 mars 2025 à 14h30"), ("de", "Mo., 3. März 2025 um 14:30 Uhr"), ("it", "3 marzo 2025 alle 9:00"),
        ("nl", "3 mrt. 2025"), ("ca", "3 de març de 2025"), ("ro", "3 martie 2025"), ("sv", "den 3 mars 2025"),
        ("da", "3. marts 2025"), ("no", "3. mars 2025"), ("fi", "3. maaliskuuta 2025"), ("et", "3. märts 2025"),
        ("lt", "2025 m. kovo 3 d."), ("lv", "2025. gada 3. marts"), ("pl", "3 marca 2025 r."), ("cs", "3. března 2025"),
        ("sk", "3. marca 2025"), ("hu", "2025. március 3."), ("hr", "3. ožujka 2025."), ("sr", "3. mart 2025."),
        ("ru", "3 марта 2025 г."), ("uk", "3 березня 2025 року"), ("bg", "3 март 2025 г."), ("el", "3 ΜΑΡΤΙΟΥ 2025"),
        ("tr", "3 Mart 2025 Pazartesi"), ("he", "3 במרץ 2025"), ("ar", "3 مارس 2025"), ("ar", "٣ آذار ٢٠٢٥"), ("hi", "3 मार्च 2025"),
        ("th", "3 มี.ค. 2568"), ("id", "3 Maret 2025"), ("vi", "ngày 3 tháng 3 năm 2025"), ("ja", "2025年3月3日"),
        ("de", "3 March 2025"),
    ];
    for (language, text) in third_of_march {
        check_texts(&format!("type = 'date', language = '{language}'"), &[(text, "2025-03-03")]);
    }
    check_texts("type = 'date', language = 'es'", &[("mar, 4 mar 2025", "2025-03-04"), ("mar, 1 abr 2025", "2025-04-01")]);
    check_texts("type = 'date', language = 'fr'", &[("1er août 2025", "2025-08-01"), ("3 jui 2025", "BAD_DATE")]);
    check_texts("type = 'date', language = 'fi'", &[("3 mar 2025", "BAD_DATE")]);
    check_texts("type = 'date', language = 'sk'", &[("3. októbra 2025", "2025-10-03"), ("3. júla 2025", "2025-07-03")]);
    check_texts("type = 'date', language = 'hr'", &[("3 listopada 2025", "2025-10-03")]);
    check_texts("type = 'date', language = 'pl'", &[("3 listopada 2025", "2025-11-03")]);
}

#[test]
fn a_format_takes_names_in_the_declared_language() {
    let keys = "type = 'date', language = 'es', format = '%a %d de %b del %y'";
    check_texts(keys, &[("mar 04 de mar del 25", "2025-03-04"), ("mié 31 de dic del 25", "2025-12-31")]);
    check_texts("type = 'date', format = '%d-%b-%y'", &[("3-Sep-25", "2025-09-03"), ("3-Sept-25", "2025-09-03")]);
}

#[test]
fn random_times_in_written_forms_read_back() {
    let forms =
        ["%A, %B %-d, %Y at %-I:%M:%S %p", "%-d %b %Y %H:%M:%S UTC", "%Y.%m.%d %T", "%Y年%-m月%-d日 %-H時%M分%S秒"];
    let (site, mut random) = (crate::types::column("type = 'timestamp'"), fastrand::Rng::with_seed(5));
    for form in forms.iter().cycle().take(400) {
        let time = jiff::Timestamp::from_second(random.i64(-3_000_000_000..5_000_000_000)).unwrap();
        let text = time.strftime(form).to_string();
        assert_eq!(site.records(crate::harness::JSON, format!("[{text:?}]")), [time.to_string()], "{text}");
    }
}

#[test]
fn another_calendar_or_a_span_of_hours_is_not_taken_for_a_date() {
    check_texts("type = 'date'", &all(&["1403/07/07", "۱۴۰۳/۰۷/۰۷", "2567/09/28"], "BAD_DATE"));
    check_texts("type = 'date'", &all(&["1403-07-07", "7 July 1403"], "1403-07-07"));
    check_texts("type = 'date', language = 'th'", &all(&["2567-09-28", "2567/9/28", "2024-09-28"], "2024-09-28"));
    check_texts("type = 'timestamp'", &all(&["2024-09-28 10:00-12:00", "2024-09-28 10-12"], "BAD_DATE"));
    let offsets = ["2024-09-28 10:00-05:00", "2024-09-28T03:00-12:00", "2024-09-28 03:00:00-12"];
    check_texts("type = 'timestamp'", &all(&offsets, "2024-09-28T15:00:00Z"));
}

#[test]
fn a_spreadsheets_count_of_days_is_read_only_when_it_is_declared() {
    let times = [("45730", "2025-03-13T23:00:00Z"), ("45730.3333333333", "2025-03-14T07:00:00Z"), ("60", "BAD_DATE")];
    check_texts("type = 'timestamp', format = 'serial', timezone = 'Europe/Berlin'", &times);
    let site = crate::types::column("type = 'date'");
    let shown = site.show(&site.read(200, crate::harness::JSON, "[45730]"));
    assert!(shown["rejects"][0]["detail"].as_str().unwrap().contains(r#"format = "serial""#), "{shown}");
}
