//! Crawls of real servers on loopback. Each test has its own server and archive, and none asserts speed.
#![cfg(test)]

mod archiving;
mod failures;
mod frontier;
mod harness;
mod pacing;
mod redirects;
mod site;
