//! What a query calls, and whether its result can change while its tables do not.

use creel_loader::db::{Db, Result};
use serde::Deserialize;
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::with_trees;
use crate::definition::clock;
use crate::plan::Function as Aggregate;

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
/// Parts of the names of the stable built-in functions that read the server's state. The others depend on settings.
const READERS_OF_STATE: [&str; 9] =
    ["pg_", "has_", "current_", "txid_", "inet_client", "inet_server", "to_reg", "_description", "_to_xml"];
/// Those that no connection of creel's sets for itself, as it does the time zone.
const SETTINGS: &str = "IntervalStyle,bytea_output,default_text_search_config,lc_monetary,lc_numeric,lc_time,xmlbinary";
const FIRST_USER_OID: u32 = 16384;
const NO_RULE: &str = "so the table could not stay equal to its query";

#[derive(Default, Deserialize)]
pub(super) struct Uses {
    functions: Vec<Function>,
    keywords: Vec<usize>,
    has_subquery: bool,
    has_random_sample: bool,
    pub stamp: String,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    arguments: usize,
    volatility: char,
    is_built_in: bool,
    is_aggregate: bool,
    is_over_window: bool,
    returns_set: bool,
    /// Whether it takes a domain, and another of its name might take the base type.
    is_overloaded: bool,
}

impl Uses {
    /// A function's body is text, so it is taken to call every function of the user's whose name is in it.
    pub async fn of_view(db: &mut Db) -> Result<Self> {
        let query = format!(
            "{}, calls AS (
                 SELECT found[1] AS kind, found[2]::oid AS oid
                 FROM trees, regexp_matches(tree, ' :(funcid|opfuncid|aggfnoid|winfnoid) ([0-9]+)', 'g') found
             ), own (oid) AS (
                 SELECT oid FROM calls WHERE oid >= {FIRST_USER_OID}
                 UNION SELECT p.oid
                 FROM own JOIN pg_proc caller USING (oid),
                     lower(concat(caller.prosrc, pg_get_function_sqlbody(caller.oid))) body, pg_proc p
                 WHERE p.oid >= {FIRST_USER_OID} AND strpos(body, lower(p.proname)) > 0
             )
             SELECT concat(ARRAY(SELECT oid || ':' || p.xmin FROM own JOIN pg_proc p USING (oid) ORDER BY oid),
                           ARRAY(SELECT current_setting(unnest('{{{SETTINGS}}}'::text[])))) AS stamp,
                 ARRAY(
                     SELECT DISTINCT jsonb_build_object('name', proname, 'arguments', pronargs, 'volatility', provolatile,
                         'is_built_in', pronamespace = 'pg_catalog'::regnamespace, 'is_aggregate', kind = 'aggfnoid',
                         'is_over_window', kind = 'winfnoid', 'returns_set', proretset,
                         'is_overloaded', EXISTS (SELECT FROM pg_type t WHERE t.oid = ANY (p.proargtypes) AND typtype = 'd')
                             AND EXISTS (SELECT FROM pg_proc o WHERE o.proname = p.proname AND o.oid <> p.oid))
                     FROM calls JOIN pg_proc p USING (oid) ORDER BY 1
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
        let is_clock = |one: &&Function| one.is_built_in && clock::is_read_by(&one.name, one.arguments);
        let tokens = Tokenizer::new(&PostgreSqlDialect {}, written).tokenize().unwrap_or_default();
        let (written, printed) = (Vec::from_iter(tokens.iter().map(Token::to_string)), printed.to_lowercase());
        let is_folded = |literal: &String| {
            written.iter().any(|token| token.eq_ignore_ascii_case(literal)) && !printed.contains(&**literal)
                || ["date", "time"].iter().any(|kind| printed.contains(&format!("({literal}::text)::{kind}")))
        };
        let call = self.functions.iter().find(is_clock).map(|one| format!("{}()", one.name));
        let keyword = self.keywords.iter().find_map(|&number| CLOCK_KEYWORDS.get(number).copied());
        let literal = clock::MOVING_TIMES.iter().map(|time| format!("'{time}'")).find(is_folded);
        if let Some(name) = call.as_deref().or(keyword).or(literal.as_deref()) {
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
                Function { is_overloaded: true, .. } => format!("{name}(), which is overloaded for a domain"),
                _ if is_known => format!("a function called {name}()"),
                _ => return None,
            })
        });
        of_function
            .or(self.has_subquery.then(|| "a subquery outside FROM".to_owned()))
            .or((!self.keywords.is_empty()).then(|| "a value of the session, such as current_user".to_owned()))
    }
}
