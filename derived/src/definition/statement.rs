//! A file's one statement, as tokens. No second one can hide in its text.

use creel_shared::text::excerpt;
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer, Word};

use super::Flaw;

const ONE_SELECT: &str = "a file in derived/ holds one SELECT";
/// How sqlparser's errors begin, and what each found open.
const LEFT_OPEN: [(&str, &str); 4] = [
    ("Unterminated string", "string"),
    ("Unterminated dollar", "dollar-quoted string"),
    ("Expected close delimiter", "quoted name"),
    ("Unexpected EOF while in a multi-line comment", "comment"),
];

pub(super) struct Statement<'a> {
    /// From the start of the file to the statement's last token.
    pub text: &'a str,
    /// Those of the whole file.
    pub tokens: Vec<TokenWithSpan>,
    /// The statement's own, less spaces and comments.
    pub code: Vec<TokenWithSpan>,
    /// Why the tokens stop short, at something that Postgres may yet accept.
    pub unread: Option<String>,
}

impl<'a> Statement<'a> {
    pub fn only_one_of(file: &'a str) -> Result<Self, Flaw> {
        let mut tokens = Vec::new();
        let unread = Tokenizer::new(&PostgreSqlDialect {}, file).tokenize_with_location_into_buf(&mut tokens).err();
        let read_to = tokens.last().map_or(Location::new(1, 1), |token| token.span.end);
        let is_open = |start: &str| unread.as_ref().is_some_and(|error| error.message.starts_with(start));
        if let Some((_, what)) = LEFT_OPEN.iter().find(|(start, _)| is_open(start)) {
            return Err(Flaw::at(read_to.line, format!("the {what} that opens here is never closed")));
        }

        let mut rest = tokens.iter().filter(|token| !matches!(token.token, Token::Whitespace(_)));
        let code = Vec::from_iter(rest.by_ref().take_while(|token| token.token != Token::SemiColon).cloned());
        if let Some(second) = rest.find(|token| token.token != Token::SemiColon) {
            return Err(Flaw::at(line(second), format!("a second statement starts here; {ONE_SELECT}")));
        }
        let (Some(first), Some(last)) = (code.first(), code.last()) else {
            return Err(Flaw::at(0, format!("there is no query; {ONE_SELECT}")));
        };
        if first.token != Token::LParen && !is_one_of(&first.token, &["select", "with", "values", "table"]) {
            let start = excerpt(&first.token.to_string());
            return Err(Flaw::at(
                line(first),
                format!("{start} starts no query; {ONE_SELECT}, and creel makes its table"),
            ));
        }
        let text = match &unread {
            None => {
                check_parentheses(&code)?;
                up_to(file, last.span.end)
            }
            Some(error) => {
                let text = file.trim_end_matches(|c: char| c == ';' || c.is_whitespace());
                let beyond = text.get(up_to(file, last.span.end).len()..).unwrap_or_default();
                if beyond.contains(';') {
                    let why = format!("cannot tell where the query ends ({}); write this another way", error.message);
                    return Err(Flaw::at(read_to.line, why));
                }
                text
            }
        };
        Ok(Self { text, tokens, code, unread: unread.map(|error| error.to_string()) })
    }
}

fn check_parentheses(code: &[TokenWithSpan]) -> Result<(), Flaw> {
    let mut open = Vec::new();
    for token in code {
        match token.token {
            Token::LParen => open.push(line(token)),
            Token::RParen if open.pop().is_none() => return Err(Flaw::at(line(token), "this `)` closes no `(`")),
            _ => {}
        }
    }
    open.pop().map_or(Ok(()), |line| Err(Flaw::at(line, "the `(` that opens here is never closed")))
}

/// Columns count characters.
fn up_to(file: &str, end: Location) -> &str {
    let mut here = Location::new(1, 1);
    let found = file.char_indices().find(|(_, c)| {
        let is_end = here == end;
        here = if *c == '\n' { Location::new(here.line + 1, 1) } else { Location::new(here.line, here.column + 1) };
        is_end
    });
    found.map_or(file, |(offset, _)| &file[..offset])
}

pub(super) fn line(token: &TokenWithSpan) -> u64 {
    token.span.start.line
}

/// Whether it is one of these words, unquoted.
pub(super) fn is_one_of(token: &Token, words: &[&str]) -> bool {
    matches!(token, Token::Word(Word { value, quote_style: None, .. })
        if words.iter().any(|word| value.eq_ignore_ascii_case(word)))
}

/// A name as Postgres takes it.
pub(super) fn folded(value: &str, quote: Option<char>) -> String {
    if quote.is_some() { value.to_owned() } else { value.to_ascii_lowercase() }
}
