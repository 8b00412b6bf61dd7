//! Random writes to four small tables. Few values, so that rows meet in every join and group.

use fastrand::Rng;

use crate::support::{Project, Session};

/// Equal values of `v` have one spelling, so any query over it has one right answer. Those of `w` have several.
pub const TABLES: &str = "
CREATE TABLE a (id int PRIMARY KEY, k int, g text, v numeric, w numeric);
CREATE TABLE b (LIKE a);
ALTER TABLE b ALTER id DROP NOT NULL;
CREATE TABLE c (LIKE a INCLUDING ALL);
CREATE TABLE d (LIKE b);
CREATE VIEW pairs AS SELECT a.id, a.g, b.v FROM a JOIN b USING (k) WHERE b.v IS NOT NULL;
CREATE VIEW pair_counts (label, n) AS SELECT g, count(*) FROM pairs GROUP BY g";

const COLUMNS: [(&str, &[&str]); 5] = [
    ("id", &["1", "2", "3", "4", "5", "6", "7", "8", "9"]),
    ("k", &["NULL", "0", "1", "1", "2", "2", "3"]),
    ("g", &["NULL", "''", "'x'", "'x'", "'y'", "'it''s \"q\", \\'", "'NULL'"]),
    ("v", &["NULL", "NULL", "0", "1", "1", "2", "2.5", "2.5", "-2.5", "0.125", "100", "'NaN'"]),
    ("w", &["NULL", "1", "1", "1.0", "1.00", "2", "2.50", "2.5", "-1.000", "0", "0.0", "'Infinity'", "'-Infinity'"]),
];

/// Lock timeout and unique violation: two writers chose the same row.
const COLLISIONS: [&str; 2] = ["55P03", "23505"];

pub struct Writers {
    random: Rng,
    /// The first commits each statement. The others hold a transaction open.
    sessions: [Session; 3],
    is_open: [bool; 3],
}

impl Writers {
    /// Fills the tables.
    pub fn new(project: &Project, random: Rng) -> Self {
        let mut writers = Self { random, sessions: [(); 3].map(|()| project.session()), is_open: [false; 3] };
        (0..3).for_each(|writer| writers.send(writer, "SET lock_timeout = '2ms'"));
        for table in ["a", "b", "c", "d"].repeat(3) {
            let insert = writers.insert(table);
            writers.send(0, &insert);
        }
        writers
    }

    /// The writes between two refreshes. Transactions may stay open, unless these are the last.
    pub fn write(&mut self, is_last: bool) {
        for _ in 0..self.pick(&[2, 6, 12, 20]) {
            let (writer, statement) = (self.pick(&[0, 0, 0, 1, 2]), self.statement());
            if writer == 0 {
                self.send(0, &statement);
                continue;
            }
            if !std::mem::replace(&mut self.is_open[writer], true) {
                self.send(writer, "BEGIN");
            }
            self.send(writer, "SAVEPOINT step");
            if !self.attempt(writer, &statement) || self.random.u8(..6) == 0 {
                self.send(writer, "ROLLBACK TO step");
            }
            self.send(writer, "RELEASE step");
        }
        for writer in 1..3 {
            if self.is_open[writer] && (is_last || self.random.u8(..5) < 2) {
                let end = self.pick(&["COMMIT", "COMMIT", "COMMIT", "ROLLBACK"]);
                self.send(writer, end);
                self.is_open[writer] = false;
            }
        }
    }

    fn send(&mut self, writer: usize, sql: &str) {
        self.attempt(writer, sql);
    }

    fn attempt(&mut self, writer: usize, sql: &str) -> bool {
        println!("  {writer}: {sql}");
        let Err(error) = self.sessions[writer].rows(sql) else { return true };
        let code = error.as_database_error().and_then(|error| error.code());
        assert!(code.is_some_and(|code| COLLISIONS.contains(&&*code)), "{sql}: {error}");
        false
    }

    fn statement(&mut self) -> String {
        let table = self.pick(&["a", "a", "b", "b", "c", "d"]);
        let (column, value) = self.cell();
        let condition = self.condition();
        match self.random.u8(..20) {
            0..6 => self.insert(table),
            6..12 => format!("UPDATE {table} SET {column} = {value} WHERE {condition}"),
            12..16 => format!("DELETE FROM {table} WHERE {condition}"),
            16 => format!("INSERT INTO b SELECT * FROM b WHERE {condition} LIMIT 2"),
            17 => format!("DELETE FROM b WHERE ctid = (SELECT min(ctid) FROM b WHERE {condition})"),
            18 => format!("WITH gone AS (DELETE FROM b WHERE {condition} RETURNING *) INSERT INTO d TABLE gone"),
            _ => self.pick(&["DELETE FROM d", "DELETE FROM d", "DELETE FROM b", "UPDATE a SET k = k"]).to_owned(),
        }
    }

    fn insert(&mut self, table: &str) -> String {
        let mut ids = COLUMNS[0].1.to_vec();
        self.random.shuffle(&mut ids);
        let count = self.random.usize(1..4);
        let mut row = |id: &&str| {
            let cells: Vec<_> = COLUMNS[1..].iter().map(|(_, values)| self.pick(values)).collect();
            format!("({id}, {})", cells.join(", "))
        };
        let rows: Vec<_> = ids[..count].iter().map(&mut row).collect();
        let upsert = " ON CONFLICT (id) DO UPDATE SET k = excluded.k, v = excluded.v, w = excluded.w";
        format!(
            "INSERT INTO {table} VALUES {}{}",
            rows.join(", "),
            if matches!(table, "a" | "c") { upsert } else { "" }
        )
    }

    fn condition(&mut self) -> String {
        let (column, value) = self.cell();
        format!("{column} IS NOT DISTINCT FROM {value}")
    }

    fn cell(&mut self) -> (&'static str, &'static str) {
        let (column, values) = self.pick(&COLUMNS);
        (column, self.pick(values))
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }
}
