//! Tests that need other programs, for `just test-services`.

mod minio;
mod s3;
mod s3_failures;
mod warcio;
