//! `[[checks]]` and `holidays`, and the checks that a source has by default.

use creel_shared::project::Source;

use super::{SOURCE, assert_refused_at, read};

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
