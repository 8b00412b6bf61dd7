//! One MinIO on loopback for the whole test binary, and a bucket in it for each test.
//! Every command gets static keys and a loopback endpoint, and none of the caller's own.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use creel_shared::archive::Archive;
use creel_shared::project::BucketAddress;
use object_store::ObjectStoreExt;
use object_store::aws::AmazonS3Builder;
use object_store::path::Path as Key;

use crate::support::{Outcome, Project, eventually, forget_callers_bucket};

const KEY_ID: &str = "creel-tests";
pub const SECRET_KEY: &str = "not-a-real-secret";

/// Runs the server until its own input closes, which happens however the tests end.
const KEEPER: &str = r#"trap '' INT
minio server --quiet --address "$2" --console-address "$3" --certs-dir "$1/certs" "$1/data" & server=$!
cat; kill -9 "$server"; wait; rm -rf "$1""#;

struct Server {
    address: SocketAddr,
    data: PathBuf,
    _keeper: Child,
}

static SERVER: LazyLock<Server> = LazyLock::new(|| {
    assert!(Command::new("minio").arg("--version").output().is_ok(), "no minio; run `just test-services`");
    let folder = tempfile::Builder::new().prefix("creel-minio-").tempdir().unwrap().keep();
    let [address, console] = [listener(), listener()].map(|port| port.local_addr().unwrap());
    let mut keeper = Command::new("sh");
    keeper.args(["-c", KEEPER, "keeper"]).arg(&folder).args([address.to_string(), console.to_string()]);
    keeper.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &folder);
    keeper.envs([("MINIO_ROOT_USER", KEY_ID), ("MINIO_ROOT_PASSWORD", SECRET_KEY)]);
    keeper.envs([("MINIO_UPDATE", "off"), ("MINIO_BROWSER", "off")]);
    let keeper = keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("MinIO is ready", || is_ready(address).unwrap_or(false));
    Server { address, data: folder.join("data"), _keeper: keeper }
});

pub fn listener() -> TcpListener {
    TcpListener::bind("127.0.0.1:0").unwrap()
}

fn is_ready(address: SocketAddr) -> std::io::Result<bool> {
    let (mut stream, mut answer) = (TcpStream::connect(address)?, String::new());
    stream.write_all(b"GET /minio/health/cluster HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n")?;
    stream.read_to_string(&mut answer)?;
    Ok(answer.starts_with("HTTP/1.0 200"))
}

pub struct Bucket {
    pub name: String,
    pub endpoint: SocketAddr,
}

impl Bucket {
    pub fn new() -> Self {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let name = format!("bucket-{}", MADE.fetch_add(1, Ordering::Relaxed));
        // object_store cannot make a bucket, and to a MinIO with one drive a bucket is a folder.
        std::fs::create_dir(SERVER.data.join(&name)).unwrap();
        Self { name, endpoint: SERVER.address }
    }

    pub fn url(&self) -> String {
        format!("s3://{}/team/raw", self.name)
    }

    pub fn variables(&self) -> [(&'static str, String); 4] {
        [
            ("AWS_ENDPOINT", format!("http://{}", self.endpoint).as_str()),
            ("AWS_ALLOW_HTTP", "true"),
            ("AWS_ACCESS_KEY_ID", KEY_ID),
            ("AWS_SECRET_ACCESS_KEY", SECRET_KEY),
        ]
        .map(|(name, value)| (name, value.to_owned()))
    }

    pub fn command(&self, project: &Project, words: &str) -> Command {
        let mut command = project.command(&words.split_whitespace().collect::<Vec<_>>());
        forget_callers_bucket(&mut command);
        command.env("CREEL_STORE_URL", self.url()).envs(self.variables());
        command
    }

    #[track_caller]
    pub fn creel(&self, project: &Project, words: &str, exit: i32) -> Outcome {
        Outcome::of(&mut self.command(project, words), exit)
    }

    /// Writes an object as a partner would, through the server.
    pub fn put(&self, key: &str, bytes: impl Into<Vec<u8>>) {
        let with = |all: AmazonS3Builder, (name, value): (&str, String)| {
            all.with_config(name.to_lowercase().parse().unwrap(), value)
        };
        let builder = self.variables().into_iter().fold(AmazonS3Builder::new(), with);
        let (client, key) = (builder.with_bucket_name(&self.name).build().unwrap(), Key::parse(key).unwrap());
        tokio::runtime::Runtime::new().unwrap().block_on(client.put(&key, bytes.into().into())).unwrap();
    }

    pub fn archive(&self) -> Archive {
        let variables = self.variables().map(|(name, value)| (name.to_owned(), value));
        Archive::in_bucket(&BucketAddress::parse(&self.url(), &self.url()).unwrap(), variables, "shop").unwrap()
    }

    /// How many bodies are under the prefix, by the server's own disk, where each object is a folder.
    pub fn bodies(&self) -> usize {
        fn count(folder: &Path) -> usize {
            let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
            let folders = entries.filter(|path| path.is_dir() && !path.ends_with("runs"));
            folders.map(|path| if path.extension().is_some_and(|end| end == "zst") { 1 } else { count(&path) }).sum()
        }
        count(&SERVER.data.join(&self.name).join("team/raw/shop"))
    }
}
