//! The line `-- every: 5m`. A comment that is meant as one is either obeyed or refused.

use std::time::Duration;

use creel_shared::project::read_duration;
use creel_shared::text::excerpt;
use sqlparser::tokenizer::{Token, TokenWithSpan, Whitespace};

use super::Flaw;
use super::statement::line;

pub(super) fn of(tokens: &[TokenWithSpan]) -> Result<Option<Duration>, Flaw> {
    let mut every = None;
    let is_blank =
        |token: &&TokenWithSpan| matches!(token.token, Token::Whitespace(Whitespace::Space | Whitespace::Tab));
    for (place, token) in tokens.iter().filter(|token| !is_blank(token)).enumerate() {
        let (comment, is_first_line) = match &token.token {
            Token::Whitespace(Whitespace::SingleLineComment { comment, .. }) => (comment, place == 0),
            Token::Whitespace(Whitespace::MultiLineComment(comment)) => (comment, false),
            _ => continue,
        };
        let comment = comment.trim_matches(|c: char| c.is_whitespace() || "-*".contains(c)).to_lowercase();
        let Some(rest) = comment.strip_prefix("every").map(str::trim_start) else { continue };
        let value = rest.trim_start_matches([':', '=']).trim().trim_matches(['"', '\'']);
        let has_colon = rest.starts_with(':');
        let why = match read_duration(value) {
            // Prose may start with the word too.
            length if !has_colon && (length.is_none() || place > 0) => continue,
            _ if !is_first_line => "`-- every: …` must be the file's first line, and stand alone on it".to_owned(),
            _ if !has_colon => format!("this line lacks its colon; write `-- every: {value}`"),
            None => format!("every: cannot read {}; write it like 30s, 5m, 24h or 7d", excerpt(value)),
            Some(Duration::ZERO) => "every: must be more than zero".to_owned(),
            length => {
                every = length;
                continue;
            }
        };
        return Err(Flaw::at(line(token), why));
    }
    Ok(every)
}
