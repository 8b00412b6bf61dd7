//! Derived tables: after each refresh, `derived.NAME` holds exactly the rows of its SELECT.

mod by_hand;
mod capture;
mod example;
mod expressions;
mod files;
mod full;
mod indexes;
mod layers;
mod property;
mod table;

use crate::support::{Outcome, Project, Session, eventually};

impl Project {
    /// A project with no source, over the tables that `sql` makes.
    #[track_caller]
    fn with_tables(sql: &str) -> Self {
        let project = Self::new();
        // A refresh that waits for a test's own transaction would otherwise hang the test.
        let name = project.value("SELECT current_database()");
        project.rows(&format!("ALTER DATABASE {name} SET idle_in_transaction_session_timeout = '2min'; {sql}"));
        project
    }

    fn define(&self, name: &str, query: &str) {
        self.write(&format!("derived/{name}.sql"), query);
    }

    /// `list` holds queries, each under a line `-- NAME`. A line that begins `-- #` is a heading.
    fn define_all(&self, list: &str) {
        for block in format!("\n{list}").split("\n-- ").skip(1).filter(|block| !block.starts_with('#')) {
            let (name, query) = block.split_once('\n').unwrap();
            self.define(name, query);
        }
    }

    fn undefine(&self, name: &str) {
        std::fs::remove_file(self.path(&format!("derived/{name}.sql"))).unwrap();
    }

    /// The name and query of each file of `derived/`.
    fn definitions(&self) -> Vec<(String, String)> {
        let files = std::fs::read_dir(self.path("derived")).unwrap().map(|entry| entry.unwrap().path());
        let read = |path: std::path::PathBuf| {
            let query = std::fs::read_to_string(&path).unwrap().trim().trim_end_matches(';').to_owned();
            (path.file_stem().unwrap().to_str().unwrap().to_owned(), query)
        };
        let mut definitions: Vec<_> = files.map(read).collect();
        definitions.sort();
        definitions
    }

    /// These columns of the table's latest row of `creel.refreshes`.
    #[track_caller]
    fn last_refresh(&self, name: &str, columns: &str) -> String {
        self.value(&format!("SELECT {columns} FROM creel.refreshes WHERE name = '{name}' ORDER BY id DESC LIMIT 1"))
    }

    /// Refreshes every table, and checks that each equals its query.
    #[track_caller]
    fn refresh(&self) -> Outcome {
        let outcome = self.creel("refresh", 0);
        self.assert_current();
        outcome
    }

    /// Runs `change`, and checks that every table follows it incrementally.
    #[track_caller]
    fn follows(&self, change: &str) {
        self.rows(change);
        self.refresh();
        assert_eq!(self.refreshed_in_full(), [""; 0], "after {change}");
    }

    /// `NAME|REASON` of each table whose latest refresh was not incremental.
    fn refreshed_in_full(&self) -> Vec<String> {
        self.rows(
            "SELECT name, reason FROM (SELECT DISTINCT ON (name) * FROM creel.refreshes ORDER BY name, id DESC) latest
             WHERE mode <> 'incremental' ORDER BY name",
        )
    }

    /// Rows are compared by their text, so that a number's scale counts.
    #[track_caller]
    fn assert_current(&self) {
        let mut session = self.session();
        let mut wrong = String::new();
        for (name, query) in self.definitions() {
            let difference = format!(
                "SELECT sum(weight), line FROM (
                     SELECT 1 AS weight, ROW(_row.*)::text COLLATE \"C\" AS line FROM derived.\"{name}\" _row
                     UNION ALL SELECT -1, ROW(_row.*)::text COLLATE \"C\" FROM ({query}\n) _row
                 ) lines GROUP BY line HAVING sum(weight) <> 0 ORDER BY line LIMIT 10"
            );
            let rows = session.rows(&difference).unwrap_or_else(|error| panic!("{name}: {error}"));
            if !rows.is_empty() {
                wrong += &format!("derived.{name}: {query}\n  has too many (or too few) of {rows:?}\n");
            }
        }
        assert!(wrong.is_empty(), "{wrong}");
    }

    /// Each table has the names, types, collations and order of its query's columns.
    #[track_caller]
    fn assert_columns(&self) {
        let mut session = self.session();
        for (name, query) in self.definitions() {
            session.rows(&format!("BEGIN; CREATE TEMP VIEW expected AS {query}\n")).unwrap();
            let expected = columns(&mut session, "expected");
            assert_eq!(columns(&mut session, &format!("derived.\"{name}\"")), expected, "{name}");
            session.rows("ROLLBACK").unwrap();
        }
    }

    fn wait_until_blocked(&self) {
        let waiting = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        eventually("the refresh waits for a lock", || !self.rows(waiting).is_empty());
    }
}

/// A domain counts as its base type, which is how it is stored: an outer join gives NULLs that it may forbid.
fn columns(session: &mut Session, relation: &str) -> Vec<String> {
    let sql = format!(
        "SELECT attname, coalesce(format_type(typbasetype, typtypmod), format_type(atttypid, atttypmod)),
                attcollation::regcollation
         FROM pg_attribute LEFT JOIN pg_type ON pg_type.oid = atttypid AND typtype = 'd'
         WHERE attrelid = '{relation}'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum"
    );
    session.rows(&sql).unwrap()
}
