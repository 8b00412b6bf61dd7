//! The built `creel`, driven as a user would drive it, against real Postgres and HTTP on loopback.
#![cfg(test)]

mod support;

mod first_run;
