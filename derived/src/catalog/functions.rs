//! What a query calls, and whether its result can change while its tables do not.

use creel_loader::db::{Db, Result};
use serde::Deserialize;
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::with_trees;
use crate::plan::Function as Aggregate;

/// Built-in functions that are stable only for the length of a transaction. So is `age` with one argument.
const CLOCKS: [&str; 3] = ["now", "transaction_timestamp", "statement_timestamp"];
/// The keywords that read the clock, by their numbers in a parsed query. Higher numbers read the session.
const CLOCK_KEYWORDS: [&str; 9] = [
    "current_date",
    "current_time",
    "current_time",
    "current_timestamp",
    "current_timestamp",
    "localtime",
    "localtime",
    "localtimestamp",
    "localtimestamp",
];
const CLOCK_LITERALS: [&str; 4] = ["'now'", "'today'", "'tomorrow'", "'yesterday'"];
/// Parts of the names of the stable built-in functions that read the server's state. The others depend on settings,
/// such as the time zone, which are the same in every refresh.
const READERS_OF_STATE: [&str; 9] =
    ["pg_", "has_", "current_", "txid_", "inet_client", "inet_server", "to_reg", "_description", "_to_xml"];
const NO_RULE: &str = "so the table could not stay equal to its query";

#[derive(Default, Deserialize)]
pub(super) struct Uses {
    functions: Vec<Function>,
    keywords: Vec<usize>,
    has_subquery: bool,
    has_random_sample: bool,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    arguments: u16,
    volatility: char,
    is_built_in: bool,
    is_aggregate: bool,
    is_over_window: bool,
    returns_set: bool,
    version: String,
}

impl Uses {
    pub async fn of_view(db: &mut Db) -> Result<Self> {
        let query = format!(
            "{}
             SELECT ARRAY(
                     SELECT DISTINCT jsonb_build_object('name', proname, 'arguments', pronargs, 'volatility', provolatile,
                         'is_built_in', pronamespace = 'pg_catalog'::regnamespace, 'is_aggregate', found[1] = 'aggfnoid',
                         'is_over_window', found[1] = 'winfnoid', 'returns_set', proretset,
                         'version', p.oid || ':' || p.xmin)
                     FROM trees, regexp_matches(tree, ' :(funcid|opfuncid|aggfnoid|winfnoid) ([0-9]+)', 'g') found
                     JOIN pg_proc p ON p.oid = found[2]::oid ORDER BY 1
                 ) AS functions,
                 ARRAY(SELECT found[1]::int FROM trees, regexp_matches(tree, 'SQLVALUEFUNCTION :op ([0-9]+)', 'g') found)
                     AS keywords,
                 bool_or(tree LIKE '%{{SUBLINK :%') AS has_subquery,
                 bool_or(tree LIKE '% :repeatable <>%') AS has_random_sample
             FROM trees",
            with_trees()
        );
        Ok(db.records(&query).await?.pop().unwrap_or_default())
    }

    /// Why no table can be kept for this query. Postgres works out `'today'::date` as it reads it, so such a literal
    /// shows by being written and not printed.
    pub fn refusal(&self, written: &str, printed: &str) -> Option<String> {
        let is_clock = |one: &&Function| {
            one.is_built_in && (CLOCKS.contains(&&*one.name) || (one.name == "age" && one.arguments == 1))
        };
        let tokens = Tokenizer::new(&PostgreSqlDialect {}, written).tokenize().unwrap_or_default();
        let (written, printed) = (Vec::from_iter(tokens.iter().map(Token::to_string)), printed.to_lowercase());
        let is_folded = |literal: &&str| {
            written.iter().any(|token| token.eq_ignore_ascii_case(literal)) && !printed.contains(literal)
                || ["date", "time"].iter().any(|kind| printed.contains(&format!("({literal}::text)::{kind}")))
        };
        let clock = self.functions.iter().find(is_clock).map(|one| format!("{}()", one.name));
        let keyword = self.keywords.iter().find_map(|&number| CLOCK_KEYWORDS.get(number).copied());
        if let Some(name) = clock.as_deref().or(keyword).or(CLOCK_LITERALS.into_iter().find(is_folded)) {
            return Some(format!("{name} reads the clock, {NO_RULE}; use it in a view over the derived table"));
        }
        match self.functions.iter().find(|one| one.volatility == 'v') {
            Some(Function { name, is_built_in: true, .. }) => Some(format!("{name}() is volatile, {NO_RULE}")),
            Some(Function { name, .. }) => Some(format!(
                "{name}() is volatile, {NO_RULE}; if it is not really, declare it IMMUTABLE, or STABLE if it reads tables"
            )),
            None => self.has_random_sample.then(|| format!("TABLESAMPLE without REPEATABLE is by chance, {NO_RULE}")),
        }
    }

    pub fn obstacle(&self) -> Option<String> {
        let of_function = self.functions.iter().find_map(|one| {
            let (name, is_known) = (&*one.name, one.name.parse::<Aggregate>().is_ok());
            let reads_state = !one.is_built_in || READERS_OF_STATE.iter().any(|part| name.contains(part));
            Some(match one {
                Function { is_over_window: true, is_built_in: true, .. } if name == "row_number" => return None,
                Function { is_over_window: true, .. } => format!("the window function {name}()"),
                Function { is_aggregate: true, is_built_in: true, .. } if is_known => return None,
                Function { is_aggregate: true, .. } => format!("the aggregate {name}()"),
                Function { returns_set: true, .. } => format!("{name}(), which returns a set"),
                Function { volatility: 's', .. } if reads_state => format!("{name}(), which is not IMMUTABLE"),
                _ if is_known => format!("a function called {name}()"),
                _ => return None,
            })
        });
        of_function
            .or(self.has_subquery.then(|| "a subquery outside FROM".to_owned()))
            .or((!self.keywords.is_empty()).then(|| "a value of the session, such as current_user".to_owned()))
    }

    pub fn stamp(&self) -> String {
        Vec::from_iter(self.functions.iter().filter(|one| !one.is_built_in).map(|one| &*one.version)).join(" ")
    }
}
