//! A mail server on loopback that takes every message, but none for `gone@`.

use std::io::{BufRead, BufReader, Result, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

pub struct Smtp {
    pub address: SocketAddr,
    mails: Arc<Mutex<Vec<String>>>,
}

impl Smtp {
    pub fn new() -> Self {
        let (listener, mails) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<String>>>::default());
        let server = Self { address: listener.local_addr().unwrap(), mails: mails.clone() };
        std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(serve(stream, &mails))));
        server
    }

    /// All that the client said up to each message's end, with quoted-printable's soft line breaks taken out.
    pub fn mails(&self) -> Vec<String> {
        self.mails.lock().unwrap().clone()
    }
}

fn serve(mut stream: TcpStream, mails: &Mutex<Vec<String>>) -> Result<()> {
    stream.write_all(b"220 ready\r\n")?;
    let (mut said, mut is_data) = (String::new(), false);
    for line in BufReader::new(stream.try_clone()?).lines() {
        let line = line?;
        said += &line.strip_suffix('=').filter(|_| is_data).map_or(format!("{line}\n"), str::to_owned);
        let answer = match line.split(' ').next().unwrap() {
            "." if is_data => {
                mails.lock().unwrap().push(said.clone());
                is_data = false;
                "250 taken"
            }
            _ if is_data => continue,
            "EHLO" => "250-hello\r\n250 AUTH PLAIN",
            "AUTH" => "235 welcome",
            "DATA" => {
                is_data = true;
                "354 go on"
            }
            "RCPT" if line.contains("<gone@") => "550 no such user",
            "QUIT" => "221 bye",
            _ => "250 ok",
        };
        stream.write_all(format!("{answer}\r\n").as_bytes())?;
    }
    Ok(())
}
