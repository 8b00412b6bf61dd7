//! What a statement reads and calls: by its syntax tree, or by its tokens where sqlparser can make none.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use sqlparser::ast::{self, Expr, FunctionArguments, Query, Select, TableFactor, Visit, Visitor};
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::statement::{Statement, folded, is_one_of, line};
use super::{Flaw, clock};

/// A chain of operators makes a tree as deep as it is long, and dropping the tree recurses.
const MOST_TOKENS_PARSED: usize = 20_000;
const SCHEMA: &str = "derived";
const NEED_MORE: [&str; 21] = [
    "from",
    "where",
    "and",
    "or",
    "not",
    "join",
    "on",
    "by",
    "group",
    "order",
    "having",
    "as",
    "union",
    "except",
    "intersect",
    "limit",
    "offset",
    "in",
    "with",
    "values",
    "table",
];

#[derive(Default)]
pub(super) struct Survey {
    pub reads: BTreeSet<String>,
    pub flaws: Vec<Flaw>,
    pub doubts: Vec<Flaw>,
}

impl Survey {
    pub fn of(Statement { code, unread, .. }: &Statement) -> Self {
        let mut survey = Self::default();
        clock::in_strings(code, &mut survey.flaws, &mut survey.doubts);
        let tree = match unread {
            Some(why) => Some(Err(ParserError::TokenizerError(why.clone()))),
            None => (code.len() <= MOST_TOKENS_PARSED).then(|| parse(code)),
        };
        survey.read_tokens(code, matches!(tree, Some(Ok(_))));
        match (tree, code.last()) {
            (Some(Ok(query)), _) => drop(query.visit(&mut survey)),
            (Some(Err(ParserError::ParserError(_))), Some(last)) if needs_more(&last.token) => {
                survey.flaws.push(Flaw::at(line(last), format!("the query ends early, after `{}`", last.token)));
            }
            (Some(Err(ParserError::ParserError(why) | ParserError::TokenizerError(why))), _) => {
                let (why, place) = why.rsplit_once(" at Line: ").unwrap_or((&why, ""));
                let line = place.split(',').next().and_then(|line| line.parse().ok()).unwrap_or(0);
                survey.doubts.push(Flaw::at(line, format!("this may be a mistake ({why}); Postgres will judge it")));
            }
            (Some(Err(ParserError::RecursionLimitExceeded)) | None, _) => {}
        }
        survey
    }

    /// A tree shows all but `TABLE derived.NAME`. With no tree, `derived.x` may be a column of an alias.
    fn read_tokens(&mut self, code: &[TokenWithSpan], has_tree: bool) {
        let is_schema = |token: &Token| matches!(token, Token::Word(w) if folded(&w.value, w.quote_style) == SCHEMA);
        let at = |place: usize| code.get(place).map_or(&Token::EOF, |token| &token.token);
        let places = Vec::from_iter((1..code.len()).filter(|place| is_schema(at(*place))));
        let may_be_alias = places.iter().any(|place| *at(place + 1) != Token::Period);
        for place in places {
            let (before, Token::Period, Token::Word(name)) = (at(place - 1), at(place + 1), at(place + 2)) else {
                continue;
            };
            let is_table = match (has_tree, may_be_alias) {
                (true, _) => is_one_of(before, &["table"]),
                (false, true) => is_one_of(before, &["table", "from", "join"]),
                (false, false) => *before != Token::DoubleColon,
            };
            if is_table && *at(place + 3) != Token::LParen {
                self.reads.insert(folded(&name.value, name.quote_style));
            }
        }
    }
}

fn parse(code: &[TokenWithSpan]) -> Result<Box<Query>, ParserError> {
    let mut parser = Parser::new(&PostgreSqlDialect {}).with_tokens_with_locations(code.to_vec());
    let query = parser.parse_query()?;
    parser.expect_token(&Token::EOF).map(|_| query)
}

fn needs_more(last: &Token) -> bool {
    use Token::{Comma, Div, DoubleColon, Eq, Minus, Neq, Period, Plus, StringConcat};
    matches!(last, Comma | Period | DoubleColon | Eq | Neq | Plus | Minus | Div | StringConcat)
        || is_one_of(last, &NEED_MORE)
}

impl Visitor for Survey {
    type Break = ();

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<()> {
        match factor {
            TableFactor::Table { name, args: None, .. } => {
                let parts = name.0.iter().filter_map(|part| part.as_ident());
                let parts = Vec::from_iter(parts.map(|part| folded(&part.value, part.quote_style)));
                if let [.., schema, table] = &parts[..]
                    && schema == SCHEMA
                {
                    self.reads.insert(table.clone());
                }
            }
            TableFactor::Table { name, args: Some(call), .. } => {
                self.flaws.extend(clock::in_call(name, call.args.len()))
            }
            TableFactor::Function { name, args, .. } => self.flaws.extend(clock::in_call(name, args.len())),
            _ => {}
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        if let Expr::Function(call) = expr {
            let arguments = if let FunctionArguments::List(list) = &call.args { list.args.len() } else { 0 };
            self.flaws.extend(clock::in_call(&call.name, arguments));
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_select(&mut self, select: &Select) -> ControlFlow<()> {
        if select.into.is_some() {
            self.flaws.push(Flaw::at(line(&select.select_token.0), "take out INTO; the file's name names the table"));
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_statement(&mut self, statement: &ast::Statement) -> ControlFlow<()> {
        let line = ast::Spanned::span(statement).start.line;
        self.flaws.push(Flaw::at(line, "this changes rows, and a derived table's query may only read"));
        ControlFlow::Break(())
    }
}
