//! The built `creel`, driven as a user would drive it, against real Postgres and HTTP on loopback.
#![cfg(test)]

mod support;

#[cfg(feature = "corpus-tests")]
mod corpus;
mod first_run;
mod raw_import;
mod raw_reading;
#[cfg(feature = "service-tests")]
mod services;
