//! Random queries, nested from the operators that are kept incrementally.
//!
//! Each gives `(id int, k int, g text, v numeric)`, so any can stand under any other. Orders are total and numbers
//! have one spelling, so each has one right answer.

use fastrand::Rng;

/// A word in braces stands for one of its `choices`, and `{input}` for another query.
const OPERATORS: &[&str] = &[
    "SELECT {id} AS id, {k} AS k, {g} AS g, {v} AS v FROM {input} l",
    "SELECT * FROM {input} l WHERE {filter}",
    "SELECT {side}.id, {side}.k, {side}.g, {side}.v FROM {input} l JOIN {input} r ON {on}",
    "SELECT {side}.id, {side}.k, {side}.g, {side}.v FROM {input} l, {input} r WHERE {on}",
    "SELECT l.id, {side}.k, {side}.g, r.v FROM {input} l LEFT JOIN {input} r ON {on}",
    "SELECT r.id, coalesce(r.k, l.k) AS k, l.g, {side}.v FROM {input} l LEFT JOIN {input} r ON {on} AND {filter}",
    "SELECT l.* FROM {input} l LEFT JOIN {input} r ON {on} WHERE r.id IS NULL",
    "SELECT {integer} AS id, k, {text} AS g, {number} AS v FROM {input} l GROUP BY k {having}",
    "SELECT {integer} AS id, {k} AS k, g, {number} AS v FROM {input} l GROUP BY 2, g {having}",
    "SELECT {integer} AS id, {integer} AS k, {text} AS g, {number} AS v FROM {input} l {having}",
    "SELECT DISTINCT {id} AS id, k, {g} AS g, {v} AS v FROM {input} l",
    "SELECT * FROM {input} l UNION ALL SELECT * FROM {input} r",
    "SELECT DISTINCT ON (k) * FROM {input} l ORDER BY k, {order}",
    "SELECT id, k, g, v FROM (SELECT *, row_number() OVER ({partition} ORDER BY {order}) AS n FROM {input} l) l
     WHERE n = 1",
    "WITH twice AS (SELECT * FROM {input} l)
     SELECT l.id, {side}.k, r.g, {side}.v FROM twice l {join} twice r ON {on}",
];

fn choices(word: &str) -> &'static [&'static str] {
    match word {
        "id" => &["id", "id % 3", "k", "7"],
        "k" => &["k", "k", "k % 2", "coalesce(k, 0)", "nullif(k, 1)"],
        "g" => &["g", "g", "coalesce(g, 'x')", "left(g, 1)", "NULL::text"],
        "v" => &["v", "v", "abs(v)", "coalesce(v, 1)", "trim_scale(v * 2)"],
        "side" => &["l", "r"],
        "join" => &["JOIN", "LEFT JOIN"],
        "filter" => &["l.k > 0", "l.v IS NOT NULL", "(l.g <> 'x' OR l.k IS NULL)", "l.id % 3 <> 0", "true"],
        "on" => &[
            "l.k = r.k",
            "l.k = r.id",
            "l.id = r.id",
            "l.v = r.v",
            "l.k = r.k AND l.g = r.g",
            "l.k = r.k AND l.id <= r.id",
            "l.k = r.k AND r.v > 0",
            "l.id = r.k + 1",
            "l.id < r.k",
            "(l.id = r.id OR l.k = r.id)",
            "l.g IS NOT DISTINCT FROM r.g AND l.id > r.id",
        ],
        "integer" => &[
            "count(*)::int",
            "count(v)::int",
            "count(DISTINCT g)::int",
            "(count(*) FILTER (WHERE v > 0))::int",
            "(sum(id) % 5)::int",
            "min(id)",
            "max(id)",
        ],
        "text" => &["min(g)", "max(g)", "max(g) FILTER (WHERE id > 2)", "'x'::text"],
        "number" => &["trim_scale(sum(v))", "trim_scale(avg(v))", "trim_scale(sum(DISTINCT v))", "min(v)", "max(v)"],
        "having" => &["", "", "", "HAVING count(*) > 1", "HAVING max(id) > 2"],
        "partition" => &["PARTITION BY k", "PARTITION BY g", "PARTITION BY k, g", "PARTITION BY id % 2", ""],
        "order" => &["id DESC, v, g, k", "v DESC NULLS LAST, id, g, k", "g NULLS FIRST, v DESC, id, k"],
        "leaf" => &["a", "a", "b", "b", "c", "d"],
        _ => panic!("no choices for {word}"),
    }
}

/// A query of at most `depth` operators from top to bottom.
pub fn make(random: &mut Rng, depth: u32) -> String {
    let operator = if depth == 0 { "SELECT id, k, g, v FROM {leaf}" } else { random.choice(OPERATORS).unwrap() };
    let mut pieces = operator.split('{');
    let mut query = pieces.next().unwrap().to_owned();
    for (word, rest) in pieces.map(|piece| piece.split_once('}').unwrap()) {
        if word == "input" {
            let depth = if random.u8(..4) == 0 { 0 } else { depth - 1 };
            query += &format!("({})", make(random, depth));
        } else {
            query += random.choice(choices(word)).unwrap();
        }
        query += rest;
    }
    query
}
