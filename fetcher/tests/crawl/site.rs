//! A server that answers with exactly the bytes a test gives it, and notes when each request arrives.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

pub struct Reply {
    bytes: Vec<u8>,
    delay: Duration,
    stays_open: bool,
}

impl Reply {
    pub fn raw(bytes: impl Into<Vec<u8>>) -> Self {
        Self { bytes: bytes.into(), delay: Duration::ZERO, stays_open: false }
    }

    /// Each of the `headers` ends with CRLF.
    pub fn new(status: u16, headers: &str, body: &[u8]) -> Self {
        let head =
            format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n", body.len());
        Self::raw([head.as_bytes(), body].concat())
    }

    pub fn page(links: &str) -> Self {
        Self::new(200, "", links.as_bytes())
    }

    pub fn status(status: u16) -> Self {
        Self::new(status, "", format!("status {status}").as_bytes())
    }

    pub fn redirect(status: u16, to: &str) -> Self {
        Self::new(status, &format!("location: {to}\r\n"), b"")
    }

    pub fn after(self, milliseconds: u64) -> Self {
        Self { delay: Duration::from_millis(milliseconds), ..self }
    }

    pub fn then_silence(self) -> Self {
        Self { stays_open: true, ..self }
    }

    pub fn never() -> Self {
        Self::raw("").then_silence()
    }
}

#[derive(Clone)]
pub struct Arrival {
    pub path: String,
    pub head: String,
    pub at: Instant,
}

#[derive(Default)]
struct Log {
    arrivals: Vec<Arrival>,
    unanswered: usize,
    peak: usize,
}

pub struct Site {
    pub port: u16,
    log: Arc<Mutex<Log>>,
}

impl Site {
    /// `answer` gets the path, and how often it was asked for before.
    pub async fn serve(answer: impl Fn(&str, usize) -> Reply + Send + Sync + 'static) -> Self {
        Self::serve_at(Ipv4Addr::LOCALHOST.into(), answer).await
    }

    pub async fn serve_at(address: IpAddr, answer: impl Fn(&str, usize) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind((address, 0)).await.unwrap();
        let site = Self { port: listener.local_addr().unwrap().port(), log: Arc::default() };
        let (log, answer) = (site.log.clone(), Arc::new(answer));
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (log, answer) = (log.clone(), answer.clone());
                tokio::spawn(async move { converse(stream, &log, &*answer).await });
            }
        });
        site
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// The same server as another host.
    pub fn url_by_name(&self, path: &str) -> String {
        format!("http://localhost:{}{path}", self.port)
    }

    pub fn arrivals(&self) -> Vec<Arrival> {
        self.log.lock().unwrap().arrivals.clone()
    }

    pub fn paths(&self) -> Vec<String> {
        self.arrivals().into_iter().map(|arrival| arrival.path).collect()
    }

    pub fn hits(&self, path: &str) -> usize {
        self.paths().iter().filter(|asked| *asked == path).count()
    }

    /// The most requests that were ever waiting for their answer at once.
    pub fn peak(&self) -> usize {
        self.log.lock().unwrap().peak
    }
}

async fn converse(stream: TcpStream, log: &Mutex<Log>, answer: &impl Fn(&str, usize) -> Reply) -> Option<()> {
    let mut stream = BufReader::new(stream);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        stream.read_line(&mut head).await.ok().filter(|&read| read > 0)?;
    }
    let path = head.split(' ').nth(1)?.to_owned();
    let reply = {
        let mut log = log.lock().unwrap();
        let reply = answer(&path, log.arrivals.iter().filter(|earlier| earlier.path == path).count());
        log.arrivals.push(Arrival { path, head, at: Instant::now() });
        log.unanswered += 1;
        log.peak = log.peak.max(log.unanswered);
        reply
    };
    tokio::time::sleep(reply.delay).await;
    log.lock().unwrap().unanswered -= 1;
    stream.write_all(&reply.bytes).await.ok()?;
    if reply.stays_open {
        std::future::pending::<()>().await;
    }
    Some(())
}
