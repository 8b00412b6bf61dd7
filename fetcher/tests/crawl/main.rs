//! Crawls of real servers on loopback. Each test has its own server and archive.
#![cfg(test)]

mod archiving;
mod backing_off;
mod failures;
mod frontier;
mod harness;
mod pacing;
mod reach;
mod redirects;
mod robots;
mod shares;
mod site;
mod transport;
