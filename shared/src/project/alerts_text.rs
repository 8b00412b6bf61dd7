//! The texts of a channel or heartbeat. Their secrets are read only when something is sent, so that a missing one
//! stops nothing else. A URL is itself a secret: no message here quotes one, and none can be displayed.

use std::fmt;
use std::net::IpAddr;

use url::Url;

use super::problem::{Place, Problem};
use super::settings::percent_encoded;
use super::toml_file::Node;
use crate::secret::SecretName;

#[derive(Clone)]
enum Piece {
    Text(String),
    Secret(SecretName),
    Source,
}

#[derive(Clone)]
pub struct LateText {
    pieces: Vec<Piece>,
    pub place: Place,
}

impl LateText {
    pub(super) fn read(node: &Node) -> Option<Self> {
        let text = Self::read_with_source(node)?;
        if text.names_source() { node.fail("`${source}` can stand only in `heartbeat`") } else { Some(text) }
    }

    fn read_with_source(node: &Node) -> Option<Self> {
        let (mut pieces, mut rest) = (Vec::new(), node.raw_text()?.trim());
        if rest.contains(char::is_control) {
            return node.fail("this is one line of text");
        }
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                pieces.push(Piece::Text(format!("{before}${{")));
                rest = after;
                continue;
            }
            let (inner, after) =
                after.split_once('}').or_else(|| node.fail("a `${` is not closed; write `$${` for a literal one"))?;
            let known = SecretName::parse(inner).map(Piece::Secret).or((inner == "source").then_some(Piece::Source));
            let unknown = "unknown placeholder; there are ${env:NAME}, ${file:PATH} and, in `heartbeat`, ${source}";
            pieces.extend((!before.is_empty()).then(|| Piece::Text(before.to_owned())));
            pieces.push(known.or_else(|| node.fail(unknown))?);
            rest = after;
        }
        pieces.push(Piece::Text(rest.to_owned()));
        Some(Self { pieces, place: node.place() })
    }

    fn names_source(&self) -> bool {
        self.pieces.iter().any(|piece| matches!(piece, Piece::Source))
    }

    pub fn has_secrets(&self) -> bool {
        self.pieces.iter().any(|piece| matches!(piece, Piece::Secret(_)))
    }

    pub fn reveal(&self) -> Result<String, Problem> {
        self.fill("", read_secret, |_, value| value).map_err(|why| self.place.problem(why))
    }

    /// `encode` is given the text so far, and a placeholder's value.
    fn fill(
        &self,
        source: &str,
        secret: impl Fn(&SecretName) -> Result<String, String>,
        encode: fn(&str, String) -> String,
    ) -> Result<String, String> {
        self.pieces.iter().try_fold(String::new(), |text, piece| {
            let next = match piece {
                Piece::Text(literal) => literal.clone(),
                Piece::Secret(name) => encode(&text, secret(name)?),
                Piece::Source => encode(&text, source.to_owned()),
            };
            Ok(text + &next)
        })
    }
}

fn read_secret(name: &SecretName) -> Result<String, String> {
    name.read().map(|secret| secret.expose().to_owned())
}

impl fmt::Debug for LateText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("LateText(…)")
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Protocol {
    Http,
    Smtp,
}

#[derive(Debug, Clone)]
pub struct LateUrl {
    text: LateText,
    protocol: Protocol,
}

impl LateUrl {
    pub(super) fn read(node: &Node, protocol: Protocol) -> Option<Self> {
        Self { text: LateText::read(node)?, protocol }.vetted(node)
    }

    pub(super) fn read_heartbeat(node: &Node) -> Option<Self> {
        Self { text: LateText::read_with_source(node)?, protocol: Protocol::Http }.vetted(node)
    }

    /// Refuses what is wrong whatever the secrets are. One may be a host and another a port.
    fn vetted(self, node: &Node) -> Option<Self> {
        let with = |stand_in: &str| self.fill("source", |_| Ok(stand_in.to_owned()));
        match with("1").or_else(|why| with("localhost").map_err(|_| why)) {
            Err(why) if !matches!(self.text.pieces.first(), Some(Piece::Secret(_))) => node.fail(why),
            _ => Some(self),
        }
    }

    pub fn names_source(&self) -> bool {
        self.text.names_source()
    }

    pub fn reveal(&self, source: &str) -> Result<Url, Problem> {
        self.fill(source, read_secret).map_err(|why| self.text.place.problem(why))
    }

    fn fill(&self, source: &str, secret: impl Fn(&SecretName) -> Result<String, String>) -> Result<Url, String> {
        let encode = |before: &str, value: String| if before.contains("://") { percent_encoded(&value) } else { value };
        let url = Url::parse(&self.text.fill(source, secret, encode)?).ok().filter(Url::has_host);
        Ok(match self.protocol {
            Protocol::Http => url
                .filter(|url| matches!(url.scheme(), "http" | "https"))
                .ok_or("not a web address; write it like https://HOST/PATH")?,
            Protocol::Smtp => mail_server(url)?,
        })
    }
}

fn mail_server(url: Option<Url>) -> Result<Url, &'static str> {
    // An `@` or a fragment past the host is the rest of a password with a bare `/` or `#` in it.
    let is_whole = |url: &Url| url.fragment().is_none() && !url.path().contains('@');
    let url = url.filter(|url| matches!(url.scheme(), "smtp" | "smtps") && is_whole(url)).ok_or(
        "not a mail server's address; write it like smtps://USER:PASSWORD@HOST or \
         smtp://USER:PASSWORD@HOST:587?tls=required, with marks such as / # ? in the password percent-encoded",
    )?;
    let is_encrypted = match url.query() {
        Some("tls=required") => true,
        None | Some("tls=opportunistic") => url.scheme() == "smtps",
        Some(_) => return Err("a mail server's address takes only ?tls=required or ?tls=opportunistic"),
    };
    if url.password().is_some() && !is_encrypted && !is_loopback(&url) {
        return Err("the password could be sent unencrypted; write smtps://, or end the address with ?tls=required");
    }
    Ok(url)
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}
