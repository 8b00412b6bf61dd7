//! The SQL of a check. Whether it works is found out when it is run, so a broken one fails its check and stops no run.

use super::database_sql::{Piece, Statement};
use super::template::Part;
use super::toml_file::Node;
use crate::query_rows::Dialect;

const AT: &str = "current_setting('creel.at')::timestamptz";

#[derive(Debug)]
pub struct CheckSql {
    written: String,
    /// One SELECT that can stand within another and reads its time from the setting `creel.at`; or why it is none.
    pub select: Result<String, &'static str>,
}

impl CheckSql {
    pub(super) fn read(node: &Node) -> Option<Self> {
        let written = node.text()?;
        let at = format!("({AT})");
        let filled = written.split("$${").map(|piece| piece.replace("'${at}'", &at).replace("${at}", &at));
        let filled = Vec::from_iter(filled);
        if filled.iter().any(|piece| piece.contains("${")) {
            return node.fail("a check's only placeholders are ${at} and ${var:NAME}; write `$${` for a literal `${`");
        } else if written.trim().is_empty() {
            return node.fail("the query is empty");
        }
        let statement = Statement::of_parts(&[Part::Text(filled.join("${"))], Dialect::Postgres);
        let select = statement.and_then(|statement| match statement.0.as_slice() {
            [Piece::Sql(sql)] if statement.is_a_select() => Ok(sql.clone()),
            _ => Err("the query must be one SELECT, since checks only read"),
        });
        Some(Self { written: written.to_owned(), select })
    }

    /// Spacing does not reach it.
    pub(super) fn fingerprint(queries: &[&Self]) -> String {
        let words = Vec::from_iter(queries.iter().flat_map(|query| query.written.split_whitespace()));
        blake3::hash(words.join(" ").as_bytes()).to_hex()[..6].to_owned()
    }
}
