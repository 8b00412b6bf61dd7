//! One Temporal on loopback for the whole test binary.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use super::minio::listener;
use crate::support::eventually;

/// Runs the server until its own input closes, which happens however the tests end. It would otherwise ask its
/// makers whether there is a newer one.
const KEEPER: &str = r#"trap '' INT
temporal server start-dev --headless --ip 127.0.0.1 --port "$2" \
    --dynamic-config-value frontend.enableServerVersionCheck=false & server=$!
cat; kill -9 "$server"; wait; rm -rf "$1""#;

struct Server {
    address: SocketAddr,
    home: PathBuf,
    _keeper: Child,
}

static SERVER: LazyLock<Server> = LazyLock::new(|| {
    assert!(Command::new("temporal").arg("--version").output().is_ok(), "no temporal; run `just test-services`");
    let home = tempfile::Builder::new().prefix("creel-temporal-").tempdir().unwrap().keep();
    let address = listener().local_addr().unwrap();
    let mut keeper = Command::new("sh");
    keeper.args(["-c", KEEPER, "keeper"]).arg(&home).arg(address.port().to_string());
    keeper.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &home);
    let keeper = keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let server = Server { address, home, _keeper: keeper };
    eventually("Temporal is ready", || server.ask(&["workflow", "list"]).is_ok());
    server
});

impl Server {
    fn ask(&self, arguments: &[&str]) -> Result<String, String> {
        let mut command = Command::new("temporal");
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &self.home);
        let output = command.args(arguments).args(["--address", &self.address.to_string()]).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }
}

pub fn address() -> SocketAddr {
    SERVER.address
}

/// Runs Temporal's own command.
pub fn temporal(arguments: &[&str]) -> String {
    SERVER.ask(arguments).unwrap()
}

/// The history of every workflow of a task queue, as JSON and then its payloads decoded. The list lags, so it is asked
/// for until it has so many that have ended.
pub fn histories(queue: &str, ended: usize) -> Vec<String> {
    let (query, mut listed) = (format!("TaskQueue = '{queue}' AND ExecutionStatus != 'Running'"), String::new());
    eventually("Temporal lists the workflows", || {
        listed = temporal(&["workflow", "list", "--query", &query, "--output", "jsonl"]);
        listed.lines().count() >= ended
    });
    let history = |line: &str| {
        let listed: serde_json::Value = serde_json::from_str(line).unwrap();
        let [workflow, run] = ["workflowId", "runId"].map(|id| listed["execution"][id].as_str().unwrap());
        let history = temporal(&["workflow", "show", "--workflow-id", workflow, "--run-id", run, "--output", "json"]);
        let payloads = history.split("\"data\": \"").skip(1).map(|rest| rest.split('"').next().unwrap());
        let payloads = Vec::from_iter(payloads.flat_map(|data| data_encoding::BASE64.decode(data.as_bytes()).unwrap()));
        history + &String::from_utf8_lossy(&payloads)
    };
    listed.lines().map(history).collect()
}
