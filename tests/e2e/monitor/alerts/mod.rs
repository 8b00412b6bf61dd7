//! Incidents, channels and the heartbeat, against servers on loopback.

mod checks;
mod delivery;
mod heartbeat;
mod refusals;
mod runs;
mod smtp;

use serde_json::Value;

use crate::support::{Answer, Feed, Recorder};

const GOOD: &str = r#"[{"id": 1, "price": 5}, {"id": 2, "price": 6}]"#;

fn feed() -> Feed {
    Feed::new("key = 'id'", "id = { json = '$.id' }\nprice = { json = '$.price', type = 'integer' }")
}

fn listener() -> Recorder {
    Recorder::new(|_| Answer::status(200))
}

fn webhook(server: &Recorder, path: &str, keys: &str) -> String {
    format!("[[alerts]]\nkind = 'webhook'\nurl = '{}'\n{keys}\n", server.url(path))
}

fn bodies(server: &Recorder, path: &str) -> Vec<Value> {
    let seen = server.seen().into_iter().filter(|seen| seen.path == path);
    seen.map(|seen| serde_json::from_str(&seen.body).unwrap()).collect()
}

/// `EVENT SEVERITY KIND` of each message.
fn events(server: &Recorder, path: &str) -> Vec<String> {
    let words = |body: &Value| {
        Vec::from_iter(["event", "severity", "kind"].iter().filter_map(|key| body[key].as_str())).join(" ")
    };
    bodies(server, path).iter().map(words).collect()
}
