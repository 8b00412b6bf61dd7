//! Tests that need other programs, for `just test-services`.

mod warcio;
