//! A query's text, cut at its placeholders so that each can be a bound parameter. No value is ever part of the SQL.
//!
//! Only quotes, comments and semicolons are understood. The server judges the rest.

use super::template::{Part, Template};
use crate::query_rows::Dialect;
use crate::window::Edge;

/// Stands for a placeholder while the text is read.
const HOLE: char = '\0';

/// One statement, with no comments or semicolon, so that it can stand within another.
#[derive(Debug, PartialEq)]
pub struct Statement(pub Vec<Piece>);

#[derive(Debug, PartialEq)]
pub enum Piece {
    Sql(String),
    /// A time or an id, with the last name before it: the column that it is probably compared with.
    Edge(Edge, String),
    /// A text with placeholders, which is bound whole.
    Text(Vec<Part>),
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Blank,
    Word,
    /// In quotes that make it a value.
    Text,
    /// In other quotes.
    Name,
    Mark,
}

impl Statement {
    pub fn of(template: &Template, dialect: Dialect) -> Result<Self, &'static str> {
        Self::of_parts(template.parts(), dialect)
    }

    pub(super) fn of_parts(parts: &[Part], dialect: Dialect) -> Result<Self, &'static str> {
        let (mut text, mut holes) = (String::new(), Vec::new());
        for part in parts {
            match part {
                Part::Text(part) if part.contains(HOLE) => return Err("the query has a NUL character"),
                Part::Text(part) => text.push_str(part),
                hole => {
                    text.push(HOLE);
                    holes.push(hole.clone());
                }
            }
        }
        let (mut rest, mut holes) = (text.as_str(), holes.into_iter());
        let (mut pieces, mut sql, mut has_ended) = (Vec::new(), String::new(), false);
        let (mut previous, mut name) = ("", "");
        while !rest.is_empty() {
            let (token, length) = next(rest, dialect, previous).ok_or("a quote or a comment is not closed")?;
            let written;
            (written, rest) = rest.split_at(length);
            let own: Vec<Part> = holes.by_ref().take(written.matches(HOLE).count()).collect();
            match token {
                Token::Blank => {
                    sql.push(' ');
                    continue;
                }
                _ if written == ";" => has_ended = true,
                _ if has_ended => return Err("the query has several statements; it must be one SELECT"),
                _ if is_parameter(written, dialect) => {
                    return Err("the query has a parameter that nothing fills; write ${start}, ${end} or ${last}");
                }
                _ if own.is_empty() => sql.push_str(written),
                _ => {
                    // `DATE '…'` takes only a constant.
                    let cast = typed_literal(previous, dialect).filter(|_| token == Token::Text);
                    if cast.is_some() {
                        sql.truncate(sql.trim_end().len() - previous.len());
                        sql.push_str("CAST(");
                    }
                    pieces.extend([Piece::Sql(std::mem::take(&mut sql)), bound(token, written, own, name)?]);
                    sql.extend(cast.map(|kind| format!(" AS {kind})")));
                }
            }
            let is_between = ["between", "and"].iter().any(|word| word.eq_ignore_ascii_case(written));
            let is_name = matches!(token, Token::Word | Token::Name) && !written.contains(HOLE);
            if is_name && !is_between && typed_literal(written, dialect).is_none() {
                name = written.trim_matches(['`', '"']);
            }
            previous = written;
        }
        if pieces.is_empty() && sql.trim().is_empty() {
            return Err("the query is empty");
        }
        pieces.push(Piece::Sql(sql));
        Ok(Self(pieces))
    }

    /// Whether it opens as a statement that only gives rows does.
    pub fn is_a_select(&self) -> bool {
        let Some(Piece::Sql(start)) = self.0.first() else { return false };
        let word = start.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()).unwrap_or_default();
        ["select", "with", "values", "table"].iter().any(|known| known.eq_ignore_ascii_case(word))
    }
}

fn bound(token: Token, written: &str, own: Vec<Part>, name: &str) -> Result<Piece, &'static str> {
    let inner = match (token, written.get(..1)) {
        (Token::Word, _) if written.len() == 1 => written.to_owned(),
        (Token::Text, Some(quote)) if !written.contains('\\') => {
            written[1..written.len() - 1].replace(&quote.repeat(2), quote)
        }
        _ => {
            return Err("a placeholder is bound as a value, so it can stand alone or in a plain '…' text, \
                        but not within a name; for a name, use ${var:NAME}");
        }
    };
    if let (1, [Part::Window(edge, None)]) = (inner.len(), own.as_slice()) {
        return Ok(Piece::Edge(*edge, name.to_owned()));
    }
    let mut own = own.into_iter();
    Ok(Piece::Text(
        inner.split(HOLE).flat_map(|text| [Some(Part::Text(text.to_owned())), own.next()]).flatten().collect(),
    ))
}

fn is_parameter(written: &str, dialect: Dialect) -> bool {
    match dialect {
        Dialect::Postgres => written.strip_prefix('$').is_some_and(|number| number.parse::<u32>().is_ok()),
        Dialect::MySql => written == "?",
    }
}

fn typed_literal(word: &str, dialect: Dialect) -> Option<&'static str> {
    match (word.to_ascii_lowercase().as_str(), dialect) {
        ("date", _) => Some("date"),
        ("timestamp", Dialect::MySql) => Some("datetime(6)"),
        ("timestamp", Dialect::Postgres) => Some("timestamp"),
        ("timestamptz", Dialect::Postgres) => Some("timestamptz"),
        _ => None,
    }
}

/// The token that opens `text`, and its length. Nothing, if it does not end.
fn next(text: &str, dialect: Dialect, previous: &str) -> Option<(Token, usize)> {
    let is_mysql = dialect == Dialect::MySql;
    let in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$' | HOLE);
    let until = |stop: &dyn Fn(char) -> bool| text.find(stop).unwrap_or(text.len());
    let after_dashes = text.strip_prefix("--").filter(|rest| !is_mysql || !rest.starts_with(|c: char| c > ' '));
    let tag = text.strip_prefix('$').and_then(|rest| rest.split_once('$')).map(|(tag, _)| tag);
    let tag = tag.filter(|tag| tag.chars().all(|c| in_word(c) && c != HOLE) && !tag.starts_with(char::is_numeric));
    Some(match (text.chars().next()?, tag) {
        (first, _) if after_dashes.is_some() || (is_mysql && first == '#') => (Token::Blank, until(&|c| c == '\n')),
        // These are hints to the server.
        ('/', _) if text.starts_with("/*+") || text.starts_with("/*!") => (Token::Mark, comment(text, !is_mysql)?),
        ('/', _) if text.starts_with("/*") => (Token::Blank, comment(text, !is_mysql)?),
        ('\'', _) => (Token::Text, quoted(text, is_mysql || previous.eq_ignore_ascii_case("e"))?),
        ('"', _) if is_mysql => (Token::Text, quoted(text, true)?),
        ('"', _) => (Token::Name, quoted(text, false)?),
        ('`', _) if is_mysql => (Token::Name, quoted(text, false)?),
        (_, Some(tag)) if !is_mysql => {
            let (quote, rest) = text.split_at(tag.len() + 2);
            (Token::Name, rest.find(quote)? + 2 * quote.len())
        }
        (first, _) if first.is_whitespace() => (Token::Blank, until(&|c| !c.is_whitespace())),
        (first, _) if in_word(first) => (Token::Word, until(&|c| !in_word(c))),
        (first, _) => (Token::Mark, first.len_utf8()),
    })
}

fn quoted(text: &str, has_escapes: bool) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), 1);
    let quote = bytes.first()?;
    loop {
        match bytes.get(at)? {
            byte if byte == quote && bytes.get(at + 1) != Some(quote) => return Some(at + 1),
            byte if byte == quote || (*byte == b'\\' && has_escapes) => at += 2,
            _ => at += 1,
        }
    }
}

fn comment(text: &str, nests: bool) -> Option<usize> {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 {
        match text.as_bytes().get(at..at + 2)? {
            b"*/" => (at, depth) = (at + 2, depth - 1),
            b"/*" if nests => (at, depth) = (at + 2, depth + 1),
            _ => at += 1,
        }
    }
    Some(at)
}
