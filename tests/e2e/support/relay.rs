//! A way to a server on loopback that a test can make slow or break.

use std::net::SocketAddr;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::RUNTIME;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Line {
    Sound,
    /// Each answer is this late.
    #[cfg_attr(not(feature = "service-tests"), expect(dead_code))]
    Distant(Duration),
    /// Answers come a few bytes at a time.
    Trickling,
    /// No answer comes until the line changes.
    Stalled,
    /// Every connection is reset, new ones too.
    Cut,
}

pub struct Relay {
    pub address: SocketAddr,
    line: watch::Sender<Line>,
    _serving: DropGuard,
}

impl Relay {
    pub fn to(server: SocketAddr) -> Self {
        Self::new(move || async move {
            let stream = TcpStream::connect(server).await?;
            stream.set_nodelay(true).map(|()| stream)
        })
    }

    /// Also gives the database's address by way of it.
    #[cfg(feature = "service-tests")]
    pub fn to_database(url: &str) -> (Self, String) {
        let url = url::Url::parse(url).unwrap();
        let folder = percent_encoding::percent_decode_str(url.host_str().unwrap()).decode_utf8().unwrap();
        let socket = format!("{folder}/.s.PGSQL.5432");
        let relay = Self::new(move || tokio::net::UnixStream::connect(socket.clone()));
        let relayed = format!("postgres://{}@{}{}?sslmode=disable", url.username(), relay.address, url.path());
        (relay, relayed)
    }

    fn new<S, F>(connect: impl Fn() -> F + Send + 'static) -> Self
    where
        S: AsyncRead + AsyncWrite + Send + 'static,
        F: Future<Output = std::io::Result<S>> + Send + 'static,
    {
        let listener = RUNTIME.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let (address, stop, (line, seen)) =
            (listener.local_addr().unwrap(), CancellationToken::new(), watch::channel(Line::Sound));
        RUNTIME.spawn(stop.clone().run_until_cancelled_owned(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(carry(client, connect(), seen.clone()));
            }
        }));
        Self { address, line, _serving: stop.drop_guard() }
    }

    pub fn set(&self, line: Line) {
        self.line.send_replace(line);
    }
}

async fn carry<S: AsyncRead + AsyncWrite>(
    mut client: TcpStream,
    server: impl Future<Output = std::io::Result<S>>,
    line: watch::Receiver<Line>,
) -> std::io::Result<()> {
    client.set_nodelay(true)?;
    let ((mut asked, answers), (answered, mut asks), mut breaking) =
        (client.split(), tokio::io::split(server.await?), line.clone());
    tokio::select! {
        biased;
        _ = breaking.wait_for(|line| *line == Line::Cut) => {}
        copied = tokio::io::copy(&mut asked, &mut asks) => return copied.map(drop),
        passed = pass_on(answered, answers, line) => return passed,
    }
    client.set_zero_linger()
}

async fn pass_on(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    mut line: watch::Receiver<Line>,
) -> std::io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    loop {
        let length = from.read(&mut buffer).await?;
        if length == 0 {
            return Ok(());
        }
        let mut rest = &buffer[..length];
        while !rest.is_empty() {
            let now = *line.wait_for(|line| *line != Line::Stalled).await.map_err(std::io::Error::other)?;
            let (delay, most) = match now {
                Line::Distant(delay) => (Some(delay), length),
                Line::Trickling => (Some(Duration::from_millis(50)), 16),
                _ => (None, length),
            };
            if let Some(delay) = delay {
                tokio::time::sleep(delay).await;
            }
            to.write_all(rest.split_off(..most.min(rest.len())).unwrap()).await?;
        }
    }
}
