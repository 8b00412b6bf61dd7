//! `Name: value` lines, which WARC and HTTP write alike. Names are kept in lower case, and folded lines are joined.

use httparse::{EMPTY_HEADER, ParserConfig, Response, Status};

#[derive(Debug, Clone, Default)]
pub(super) struct Fields(Vec<(String, String)>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BadLines {
    Refuse,
    /// As a browser does with what a server sends.
    Skip,
}

impl Fields {
    /// Reads lines that end with an empty one.
    pub fn parse(lines: &[u8], bad_lines: BadLines) -> Option<Self> {
        // httparse unfolds and forgives only in a response, and knows no first line but HTTP/1's.
        let response = [b"HTTP/1.1 200 OK\r\n", lines].concat();
        let mut headers = vec![EMPTY_HEADER; lines.iter().filter(|&&byte| byte == b'\n').count()];
        let mut parsed = Response::new(&mut headers);
        let status = ParserConfig::default()
            .allow_obsolete_multiline_headers_in_responses(true)
            .allow_spaces_after_header_name_in_responses(true)
            .ignore_invalid_headers_in_responses(bad_lines == BadLines::Skip)
            .parse_response(&mut parsed, &response);
        let field = |header: &httparse::Header| {
            let value = String::from_utf8_lossy(header.value);
            (header.name.to_ascii_lowercase(), value.lines().map(str::trim_ascii).collect::<Vec<_>>().join(" "))
        };
        matches!(status, Ok(Status::Complete(_))).then(|| Self(parsed.headers.iter().map(field).collect()))
    }

    pub fn get(&self, lower_case_name: &str) -> Option<&str> {
        self.iter().find(|(name, _)| *name == lower_case_name).map(|(_, value)| value)
    }

    pub fn all<'a>(&'a self, lower_case_name: &'a str) -> impl Iterator<Item = &'a str> {
        self.iter().filter(move |(name, _)| *name == lower_case_name).map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}
