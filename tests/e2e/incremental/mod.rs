//! Sources that are read a window at a time.

mod backfill;
mod full_pass;
mod source_database;
mod watermark;

use std::sync::{Arc, Mutex, MutexGuard};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value as Json, json};

use crate::support::{Answer, Project, Recorder, Seen};

const COLUMNS: &str = "id = { json = '$.id', type = 'integer' }\n\
                       at = { json = '$.at', type = 'timestamp' }\n\
                       day = { json = '$.at', type = 'date' }\n\
                       amount = { json = '$.amount', type = 'integer' }";

/// An API that gives the orders stamped within `from` and `to`, or with an id from `first` on.
struct Orders {
    state: Arc<Mutex<State>>,
    server: Recorder,
    project: Project,
}

#[derive(Default)]
struct State {
    orders: Vec<Json>,
    /// The status for a window that begins on this day.
    faults: Vec<(&'static str, u16)>,
    /// It gives every order, whatever is asked.
    ignores_window: bool,
}

impl State {
    fn answer(&self, seen: &Seen) -> Answer {
        if let Some((_, status)) = self.faults.iter().find(|(day, _)| seen.field("from").starts_with(day)) {
            return Answer::status(*status);
        }
        let time = |text: &str| text.parse::<Timestamp>().unwrap();
        let is_asked_for = |order: &&Json| match seen.field("first").parse::<i64>() {
            _ if self.ignores_window => true,
            Ok(first) => order["id"].as_i64().unwrap() >= first,
            Err(_) => {
                (time(&seen.field("from"))..time(&seen.field("to"))).contains(&time(order["at"].as_str().unwrap()))
            }
        };
        Answer::json(Json::from_iter(self.orders.iter().filter(is_asked_for).cloned()))
    }
}

impl Orders {
    fn new(incremental: &str, table: &str) -> Self {
        let state = Arc::<Mutex<State>>::default();
        let served = state.clone();
        let server = Recorder::new(move |seen| served.lock().unwrap().answer(seen));
        let project = Project::with_source(&format!(
            "[fetch]\nrate = 'unlimited'\nretries = 0\n[incremental]\n{incremental}\n\
             [pages.list]\nstart = '{}'\n\
             [tables.orders]\npage = 'list'\nrows.json = '$[*]'\n{table}\n[tables.orders.columns]\n{COLUMNS}\n",
            server.url("/?from=${start}&to=${end}")
        ));
        Self { state, server, project }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Adds an order, or replaces the one with its id.
    fn put(&self, id: i64, at: impl ToString, amount: i64) {
        self.remove(id);
        self.state().orders.push(json!({ "id": id, "at": at.to_string(), "amount": amount }));
    }

    fn remove(&self, id: i64) {
        self.state().orders.retain(|order| order["id"] != id);
    }

    /// Each as `ID|AMOUNT`.
    fn loaded(&self) -> Vec<String> {
        self.project.rows("SELECT id, amount FROM shop.orders ORDER BY 1, 2")
    }

    fn watermark(&self) -> Option<String> {
        self.project.rows("SELECT value FROM creel.watermarks WHERE source = 'shop'").pop()
    }

    /// Runs `creel`, and gives the day on which each window that it asked for begins.
    #[track_caller]
    fn days_asked(&self, words: &str, exit: i32) -> Vec<String> {
        let before = self.server.seen().len();
        self.project.creel(words, exit);
        self.server.seen()[before..].iter().map(|seen| seen.field("from")[5..10].to_owned()).collect()
    }

    /// Checks that the archive alone gives the same rows, runs and watermark.
    #[track_caller]
    fn rebuilds(&mut self) {
        let all = |project: &Project| {
            let tables = [
                "shop.orders_history",
                "creel.watermarks",
                "(SELECT id, status, window_start, window_end, pass, reached, rows_inserted FROM creel.runs)",
            ];
            tables.map(|table| project.rows(&format!("SELECT t::text FROM {table} t ORDER BY 1")))
        };
        let before = all(&self.project);
        self.project.lose_database();
        self.project.creel("reparse shop", 0);
        assert_eq!(all(&self.project), before);
    }
}

fn minutes_ago(minutes: i64) -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second()).unwrap() - SignedDuration::from_mins(minutes)
}
