//! Where a body holds secrets.
//!
//! A body is kept as it came, so its line notes where each secret stands in it. A scrubber that is recovered
//! from those notes gives the same links in a run and in a replay that has no secret. A large body is searched
//! through a window, and never held.

use std::io::{self, BufRead, Read};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Scrubber;
use super::scrubber::Needle;
use super::spelling::{self, Escape};
use crate::payload::{GZIP_MAGIC, Payload};

const MOST_INFLATED: u64 = 256 << 20;
const WINDOW: usize = 1 << 20;
/// More than any spelling takes for one byte of a secret.
const LONGEST_ESCAPE: usize = 32;
/// The bytes on either side of a match, which decide whether it is a whole token.
const MARGIN: usize = 8;

/// One place where a body holds a secret.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Echo {
    /// What takes the secret's place in a link.
    pub placeholder: String,
    /// In bytes; of the inflated body, if that is a gzip file.
    pub range: Range<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spelling: Vec<Escape>,
}

impl Scrubber {
    /// One echo for each secret that `body` holds.
    pub fn echoes(&self, body: &[u8]) -> Vec<Echo> {
        // Memory cannot fail to be read.
        self.echoes_in(&body.into()).unwrap_or_default()
    }

    pub fn echoes_in(&self, body: &Payload) -> io::Result<Vec<Echo>> {
        let Some(longest) = self.0.iter().map(|needle| needle.value.len()).max() else { return Ok(Vec::new()) };
        if let Some(bytes) = body.held().filter(|bytes| !bytes.starts_with(&GZIP_MAGIC)) {
            return Ok(self.0.iter().filter_map(|needle| first(needle, bytes, 0, 0..bytes.len())).collect());
        }
        let (mut bytes, overlap) = (inflated(body)?, longest * LONGEST_ESCAPE + 2 * MARGIN);
        let (mut window, mut offset, mut echoes) = (Vec::new(), 0, vec![None; self.0.len()]);
        loop {
            let is_last = bytes.by_ref().take((WINDOW + overlap) as u64).read_to_end(&mut window)? < WINDOW + overlap;
            let sure = (if offset == 0 { 0 } else { MARGIN })..window.len() - if is_last { 0 } else { MARGIN };
            for (echo, needle) in echoes.iter_mut().zip(&self.0).filter(|(echo, _)| echo.is_none()) {
                *echo = first(needle, &window, offset, sure.clone());
            }
            if is_last || echoes.iter().all(Option::is_some) {
                return Ok(echoes.into_iter().flatten().collect());
            }
            offset += window.drain(..window.len() - overlap).len();
        }
    }

    /// Each secret that `echoes` point at, with its placeholder.
    pub fn recover(echoes: &[Echo], body: &Payload) -> io::Result<Vec<(String, String)>> {
        let mut secrets = Vec::new();
        for Echo { placeholder, range, spelling } in echoes {
            let (mut bytes, mut written) = (inflated(body)?, Vec::new());
            io::copy(&mut bytes.by_ref().take(range.start as u64), &mut io::sink())?;
            bytes.take(range.len() as u64).read_to_end(&mut written)?;
            let written = str::from_utf8(&written).ok().filter(|written| written.len() == range.len());
            let secret = written.and_then(|written| spelling::read(written, spelling));
            secrets.extend(secret.map(|secret| (secret, placeholder.clone())));
        }
        Ok(secrets)
    }
}

/// The first echo that lies within `sure`, in a window that begins `offset` bytes into the body.
fn first(needle: &Needle, window: &[u8], offset: usize, sure: Range<usize>) -> Option<Echo> {
    needle.places(window).filter(|range| sure.start <= range.start && range.end <= sure.end).find_map(|range| {
        let spelling = spelling::of(str::from_utf8(&window[range.clone()]).ok()?, &needle.value)?;
        Some(Echo {
            placeholder: needle.placeholder.clone(),
            range: offset + range.start..offset + range.end,
            spelling,
        })
    })
}

/// A sitemap may come as a gzip file, and its links are read all the same.
fn inflated(body: &Payload) -> io::Result<Box<dyn Read>> {
    let mut bytes = body.open()?;
    if !bytes.fill_buf()?.starts_with(&GZIP_MAGIC) {
        return Ok(bytes);
    }
    Ok(Box::new(UpToDamage(Some(flate2::bufread::MultiGzDecoder::new(bytes))).take(MOST_INFLATED)))
}

/// What comes before any damage is all that a parser could read too.
struct UpToDamage<R>(Option<R>);

impl<R: Read> Read for UpToDamage<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.as_mut().map_or(Ok(0), |bytes| bytes.read(buffer)) {
            Err(error) if error.raw_os_error().is_none() => {
                self.0 = None;
                Ok(0)
            }
            read => read,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::payload::{MOST_HELD, Spool};

    const KEY: &str = "k3y-0f-a-shop";

    fn scrubber() -> Scrubber {
        let mut scrubber = Scrubber::default();
        scrubber.add(KEY, "${env:KEY}");
        scrubber
    }

    #[test]
    fn a_secret_in_a_gzip_file_is_found() {
        let mut body = Vec::new();
        flate2::read::GzEncoder::new(KEY.as_bytes(), Default::default()).read_to_end(&mut body).unwrap();
        assert_eq!(Scrubber::recover(&scrubber().echoes(&body), &body.into()).unwrap()[0].0, KEY);
    }

    #[test]
    fn a_secret_is_found_across_the_edge_of_a_window_and_at_the_end_of_a_large_body() {
        let edge = WINDOW + KEY.len() * LONGEST_ESCAPE + 2 * MARGIN;
        for (start, after) in [(edge - 5, MOST_HELD), (edge - KEY.len(), MOST_HELD), (MOST_HELD, 0)] {
            let mut spool = Spool::default();
            [&vec![b' '; start], KEY.as_bytes(), &vec![b' '; after]].iter().for_each(|part| spool.push(part).unwrap());
            let body = spool.finish().unwrap();
            let echoes = scrubber().echoes_in(&body).unwrap();
            assert_eq!(echoes[0].range, start..start + KEY.len());
            assert_eq!(Scrubber::recover(&echoes, &body).unwrap()[0].0, KEY);
        }
    }

    #[test]
    fn an_echo_that_points_outside_the_body_is_ignored() {
        let echo = Echo { placeholder: "${env:KEY}".into(), range: 2..90, spelling: Vec::new() };
        assert!(Scrubber::recover(&[echo], &b"short"[..].into()).unwrap().is_empty());
    }
}
