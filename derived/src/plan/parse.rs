//! Postgres's printing of a query, as a tree that is proved to print back the same.

use sqlparser::ast::{Ident, Query};
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserOptions};
use sqlparser::tokenizer::{Token, Tokenizer};

use super::{Result, Unsupported, unsupported};

/// Postgres puts each operation in parentheses, and each costs the parser a level or two.
const MAX_DEPTH: usize = 400;
pub(super) const VARIADIC: &str = "VARIADIC";

pub(super) fn query(printed: &str) -> Result<Query> {
    let unread = |error: &dyn std::error::Error| Unsupported(format!("syntax that creel cannot follow ({error})"));
    // Unescaped, a string with two quotes in a row is not printed back as it was.
    let mut tokenizer = Tokenizer::new(&PostgreSqlDialect {}, printed).with_unescape(false);
    let tokens = without_idle_from(tokenizer.tokenize().map_err(|error| unread(&error))?);
    let mut tokens = Vec::from_iter(tokens.into_iter().flat_map(in_known_words));
    keep_names_plain(&mut tokens);
    let given: String = tokens.iter().map(Token::to_string).collect();
    let options = ParserOptions::new().with_unescape(false);
    let parser = Parser::new(&PostgreSqlDialect {}).with_options(options).with_recursion_limit(MAX_DEPTH);
    let query = parser.with_tokens(tokens).parse_query().map_err(|error| unread(&error))?;
    let letters = |text: &str| text.replace(char::is_whitespace, "").to_lowercase();
    if letters(&query.to_string()) != letters(&given) {
        return unsupported("syntax that creel cannot follow");
    }
    Ok(*query)
}

/// sqlparser prints `TRIM(BOTH FROM x)` without its `FROM`, which means the same.
fn without_idle_from(tokens: Vec<Token>) -> Vec<Token> {
    let keyword = |token: &Token| if let Token::Word(word) = token { word.keyword } else { Keyword::NoKeyword };
    let mut tokens: Vec<Token> = tokens.into_iter().filter(|token| !matches!(token, Token::Whitespace(_))).collect();
    tokens.dedup_by(|token, before| {
        keyword(token) == Keyword::FROM
            && matches!(keyword(before), Keyword::BOTH | Keyword::LEADING | Keyword::TRAILING)
    });
    tokens
}

/// sqlparser lacks `SUBSTRING(a SIMILAR b ESCAPE c)`, the one place where Postgres prints those words, and
/// `VARIADIC`, which passes as an argument's name until it is resolved.
fn in_known_words(token: Token) -> Vec<Token> {
    match &*token.to_string() {
        "SIMILAR" => vec![Token::make_keyword("FROM")],
        "ESCAPE" => vec![Token::make_keyword("FOR")],
        VARIADIC => vec![token, Token::RArrow],
        _ => vec![token],
    }
}

/// sqlparser knows the keywords of other databases, such as `top`. Postgres prints its own in capitals, but for the
/// names of types and of a date's parts, which follow a cast, a parenthesis or one another.
fn keep_names_plain(tokens: &mut [Token]) {
    let (mut is_type_or_part, mut after_extract) = (false, false);
    for token in tokens {
        let Token::Word(word) = token else {
            let is_in_type = is_type_or_part && matches!(token, Token::LParen | Token::Number(..) | Token::RParen);
            is_type_or_part = is_in_type || after_extract || *token == Token::DoubleColon;
            after_extract = false;
            continue;
        };
        after_extract = word.value == "EXTRACT";
        if !word.value.contains(char::is_lowercase) {
            is_type_or_part = false;
        } else if !is_type_or_part && !matches!(word.keyword, Keyword::TRUE | Keyword::FALSE) {
            word.keyword = Keyword::NoKeyword;
        }
    }
}

/// Postgres quotes every name that is not in lower case, so none needs folding.
pub(super) fn name(ident: &Ident) -> String {
    ident.value.replace("\"\"", "\"")
}
