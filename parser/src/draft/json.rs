//! Plans from JSON: the array of records, wherever its envelope keeps it, with a column for each member.

use std::collections::HashMap;

use creel_shared::value::Type;
use serde_json::Value as Json;

use super::envelope;
use super::names::has_word;
use super::next::Pager;
use super::plan::{Column, Plan, step};

pub const MOST_RECORDS: usize = 5000;
const MOST_COLUMNS: usize = 200;
const MOST_DEPTH: usize = 3;
/// Names for the records, or for a layer around each, that say nothing of them.
#[rustfmt::skip]
const ENVELOPES: &[&str] = &[
    "data", "items", "results", "result", "records", "rows", "hits", "docs", "edges", "nodes", "node", "value",
    "content", "list", "objects", "attributes", "properties", "fields", "_source", "features", "children",
];
#[rustfmt::skip]
const COUNTS: &[&str] = &[
    "id", "ids", "count", "number", "num", "no", "n", "quantity", "qty", "stock", "year", "month", "day", "rank",
    "position", "index", "page", "pages", "views", "likes", "votes", "comments", "code", "sku",
];
const SIDE_LISTS: &[&str] =
    &["errors", "warnings", "included", "facets", "filters", "links", "meta", "aggregations", "columns"];

/// A JSONPath one member further.
pub fn child(path: &str, name: &str) -> String {
    if name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    {
        format!("{path}.{name}")
    } else if name.contains(['\'', '\\']) || name.contains(char::is_control) {
        format!("{path}[{}]", Json::from(name))
    } else {
        format!("{path}['{name}']")
    }
}

/// What to call the records under a member of this name.
pub fn table(name: &str) -> &str {
    if ENVELOPES.contains(&name) { "item" } else { name }
}

struct List<'a> {
    path: String,
    name: &'a str,
    records: Vec<&'a Json>,
}

pub fn of_document(root: &Json, pager: &Pager) -> Vec<Plan> {
    let mut lists = Vec::new();
    find_lists(root, "$".to_owned(), "", 0, &mut lists);
    let is_record = root.get("id").is_some() || root.get("sku").is_some();
    let best = lists.into_iter().max_by_key(|list| {
        let width = list.records[0].as_object().map_or(1, |members| members.len().min(10) + 2);
        let weight = list.records.len().min(50) * width * if ENVELOPES.contains(&list.name) { 10 } else { 1 };
        (!has_word(&list.path, SIDE_LISTS), weight)
    });
    let mut plans = Vec::new();
    if let Some(List { path, name, records }) = best {
        let is_envelope = ENVELOPES.contains(&name);
        let is_part = !is_envelope && root.is_object() && (is_record || !records[0].is_object());
        let paging = envelope::paging(root, records.len(), pager);
        let (found, table) = (format!("the JSON records at `{path}`"), table(name));
        let columns = columns(&records, paging.later.is_some());
        let mut plan = Plan::of_rows(if is_part { 20.0 } else { 80.0 }, &found, table, step("json", &path), columns);
        // Else an error object would pass for the empty page that ends the list.
        plan.expect = path.strip_suffix("[*]").filter(|list| *list != "$").map(|list| step("json", list));
        plans.push(paging.apply(Plan { keeps_empty: true, ..plan }, true));
    }
    // An envelope around an empty list has no record to learn from.
    let is_empty_list = |value: &Json| value.as_array().is_some_and(Vec::is_empty);
    if root.as_object().is_some_and(|members| is_record || !members.values().any(is_empty_list)) {
        let columns = std::iter::once(Column { name: "page_url".to_owned(), ..Column::of_page_url() })
            .chain(columns(&[root], true));
        plans.push(Plan::of_page(50.0, "the JSON object", "record", columns.collect()));
    }
    plans
}

pub fn of_lines(text: &str, pager: &Pager) -> Plan {
    let records: Vec<Json> =
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).take(MOST_RECORDS).collect();
    let paging = pager.of_header();
    let columns = columns(&Vec::from_iter(&records), paging.later.is_some());
    paging.apply(Plan::of_file("the JSON Lines records", columns), true)
}

fn find_lists<'a>(value: &'a Json, path: String, name: &'a str, depth: usize, lists: &mut Vec<List<'a>>) {
    let is_like = |a: &Json, b: &Json| {
        a.as_object().zip(b.as_object()).is_some_and(|(a, b)| a.len() > 1 && a.keys().eq(b.keys()))
    };
    match value {
        // An envelope that is a pair: what describes the records, and then those.
        Json::Array(values) if depth == 0 && matches!(&values[..], [Json::Object(_), Json::Array(_)]) => {
            find_lists(&values[1], path + "[1]", name, depth + 1, lists)
        }
        Json::Array(values) if !values.is_empty() => {
            lists.push(List { path: path + "[*]", name, records: values.iter().take(MOST_RECORDS).collect() })
        }
        // Records under their ids.
        Json::Object(members)
            if members.len() > 2 && members.values().zip(members.values().skip(1)).all(|(a, b)| is_like(a, b)) =>
        {
            lists.push(List { path: path + ".*", name, records: members.values().take(MOST_RECORDS).collect() })
        }
        Json::Object(members) if depth < 5 => {
            let named = members.iter().filter(|(name, _)| name.len() <= crate::shape::MAX_NAME_BYTES);
            named.for_each(|(name, value)| find_lists(value, child(&path, name), name, depth + 1, lists))
        }
        _ => {}
    }
}

/// What has been seen at one path.
#[derive(Default)]
struct Member {
    path: String,
    name: String,
    /// Of its values, or of their items.
    kinds: Vec<Type>,
    has_lists: bool,
    has_scalars: bool,
    has_members: bool,
}

#[derive(Default)]
struct Members {
    all: Vec<Member>,
    places: HashMap<String, usize>,
}

impl Members {
    fn add(&mut self, value: &Json, path: String, name: String, depth: usize) {
        if self.all.len() == MOST_COLUMNS && !self.places.contains_key(&path) {
            return;
        }
        let place = *self.places.entry(path.clone()).or_insert(self.all.len());
        if place == self.all.len() {
            self.all.push(Member { path: path.clone(), name: name.clone(), ..Member::default() });
        }
        let member = &mut self.all[place];
        let values = match value {
            Json::Object(members) if depth < MOST_DEPTH => {
                member.has_members = true;
                for (key, value) in members {
                    let is_layer = depth == 0 && value.is_object() && ENVELOPES.contains(&key.as_str());
                    let name = if is_layer { String::new() } else { format!("{name} {key}") };
                    self.add(value, child(&path, key), name, depth + 1);
                }
                return;
            }
            Json::Array(values) if depth == 0 => {
                member.has_members = true;
                for (at, value) in values.iter().enumerate() {
                    self.add(value, format!("$[{at}]"), format!("column {}", at + 1), 1);
                }
                return;
            }
            Json::Array(values) => values.as_slice(),
            Json::Null => return,
            value => std::slice::from_ref(value),
        };
        *if value.is_array() { &mut member.has_lists } else { &mut member.has_scalars } = true;
        for kind in values.iter().filter_map(kind_of) {
            member.kinds.extend((!member.kinds.contains(&kind)).then_some(kind));
        }
    }
}

fn kind_of(value: &Json) -> Option<Type> {
    Some(match value {
        Json::Null => return None,
        Json::Bool(_) => Type::Boolean,
        Json::Number(number) if number.is_i64() => Type::Integer,
        Json::Number(_) => Type::Decimal,
        Json::String(_) => Type::Text,
        Json::Array(_) | Json::Object(_) => Type::Json,
    })
}

/// `are_a_sample` if other pages will bring more records.
pub fn columns(records: &[&Json], are_a_sample: bool) -> Vec<Column> {
    let mut members = Members::default();
    records.iter().for_each(|record| members.add(record, "$".to_owned(), String::new(), 0));
    let column = |member: Member| {
        let hint = match member.kinds.as_slice() {
            kinds if kinds.contains(&Type::Json) || member.has_members => Some(Type::Json),
            // The site chose to write this id as text.
            [Type::Text] if has_word(&member.name, &["id"]) => Some(Type::Text),
            [] | [Type::Text] => None,
            // JSON writes a weight of 2.0 as 2.
            [Type::Integer] if are_a_sample && !has_word(&member.name, COUNTS) => Some(Type::Decimal),
            [kind] => Some(*kind),
            kinds => kinds.iter().all(|kind| kind.is_number()).then_some(Type::Decimal),
        };
        let name = if member.path == "$" { "value" } else { &member.name };
        Column::new(name, step("json", &member.path)).hinted(hint).listed(member.has_lists && hint != Some(Type::Json))
    };
    members
        .all
        .into_iter()
        .filter(|member| !member.has_members || member.has_scalars || member.has_lists)
        .map(column)
        .collect()
}
