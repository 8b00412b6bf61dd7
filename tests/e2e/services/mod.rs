//! Tests that need other programs, for `just test-services`.

mod cluster;
mod faults;
pub mod minio;
mod mysql;
mod mysql_server;
mod postgres_18;
mod postgres_move;
mod s3;
mod s3_drops;
mod s3_failures;
mod temporal;
mod warcio;
