//! `[tables.NAME]`: the rows of one kind of page, and how they join what was loaded before.

use serde::{Deserialize, Serialize};

use super::column::{Column, Conventions, Mask};
use super::expression::{Columns, Expression};
use super::member::MemberPattern;
use super::names;
use super::rows::Rows;
use super::selector::Selector;
use super::toml_file::{Node, Section};
use crate::value::Type;

const KEYS: &[&str] =
    &["page", "member", "rows", "where", "key", "columns", "load", "partition_by", "history", "order_by"];

/// Postgres allows 1,600, and creel's working tables add their own.
const MAX_COLUMNS: usize = 1000;
/// Postgres allows 32 in an index.
const MAX_KEY_COLUMNS: usize = 30;

/// Columns are named by their place in `columns`.
#[derive(Debug, Serialize)]
pub struct Table {
    pub name: String,
    /// The place, in the source, of the kind of page that holds the rows.
    pub page: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub member: Vec<MemberPattern>,
    pub rows: Rows,
    pub columns: Vec<Column>,
    #[serde(rename = "where", skip_serializing_if = "Option::is_none")]
    pub filter: Option<Expression>,
    /// Empty for `append` and `by_page`, and maybe for `partition`.
    pub key: Vec<usize>,
    pub load: Load,
    /// Empty unless the table is loaded by `partition`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub partition_by: Vec<usize>,
    pub history: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order_by: Option<usize>,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Load {
    Upsert,
    Snapshot,
    Partition,
    Append,
    ByPage,
}

impl Load {
    /// Whether a complete run removes the rows that it lacks.
    pub fn removes_absent(self) -> bool {
        matches!(self, Self::Snapshot | Self::Partition)
    }
}

impl Table {
    /// The column by whose dates a window replaces its rows.
    pub fn partition_day(&self) -> Option<&Column> {
        self.partition_by.iter().map(|place| &self.columns[*place]).find(|column| column.stored_kind() == Type::Date)
    }

    /// Whether its rows depend on a file's name, or on the window that found the file.
    pub fn reads_name(&self) -> bool {
        let mut parts = self.columns.iter().flat_map(|column| column.selector.parts()).chain(self.filter_metas());
        parts.any(|part| matches!(part.find, super::Find::Meta(super::Meta::Url | super::Meta::WindowStart)))
    }

    pub(super) fn filter_metas(&self) -> impl Iterator<Item = &Selector> {
        self.filter.iter().flat_map(Expression::metas)
    }

    pub(super) fn read(name: &str, node: &Node, kinds: &[&str], conventions: &Conventions) -> Option<Self> {
        if let Err(why) = names::check_table(name) {
            node.report(why);
        }
        let table = node.section(KEYS)?;
        let page = table.require("page", "name the kind of page that holds the rows");
        let page = page.and_then(|node| node.one_of("page kind", kinds));
        let member = table.each("member", MemberPattern::read);
        let rows = table.node("rows").map_or(Some(Rows::default()), Rows::read);
        let columns_node = table.require("columns", &format!("add [tables.{name}.columns]"))?;
        let declared = columns_node.entries()?;
        if !(1..=MAX_COLUMNS).contains(&declared.len()) {
            columns_node.report(format!("a table has from 1 to {MAX_COLUMNS} columns"));
        }
        let names: Vec<&str> = declared.iter().map(|(name, _)| *name).collect();
        let above = |known| Columns { names: &names, known, has_decimal_comma: conventions.has_decimal_comma() };
        let columns = declared.iter().enumerate();
        let columns: Vec<_> =
            columns.map(|(at, (name, node))| Column::read(name, node, conventions, above(at))).collect();
        let filter = table.get("where", |node| Expression::read(node, false, Some(above(names.len()))));
        let column_list = |key| column_list(&table, key, &names, &columns);
        let (key, partition_by) = (column_list("key"), column_list("partition_by"));
        let order_by = table.get("order_by", |node| comparable_column(node, &names, &columns));
        let history = table.get("history", Node::boolean).unwrap_or(true);
        let load = table.node("load").map_or(Some(Load::Upsert), Node::choice)?;
        check_keys_fit_load(&table, load);

        for (place, (column, (_, node))) in columns.iter().zip(&declared).enumerate() {
            let Some(column) = column else { continue };
            let is_key = key.contains(&place);
            if is_key && column.optional {
                node.report("a key column cannot be `optional`: a row without it could not be found again");
            }
            if !column.track && (is_key || table.node("key").is_none()) {
                node.report("`track = false` is for a column outside the key, in a table that has one");
            }
            rows.as_ref().and_then(|rows| rows.misfit(&column.selector)).inspect(|why| node.report(why));
            if (is_key || partition_by.contains(&place)) && column.mask.is_some_and(|mask| mask != Mask::Hash) {
                node.report(r#"this `mask` gives different rows one value; to identify rows, use mask = "hash""#);
            }
            if order_by == Some(place) && column.mask.is_some() {
                node.report("a masked value has no order, so it cannot be `order_by`");
            }
        }
        let columns = columns.into_iter().collect::<Option<_>>()?;
        Some(Self {
            name: name.to_owned(),
            page: page?,
            member,
            rows: rows?,
            columns,
            filter,
            key,
            load,
            partition_by,
            history,
            order_by,
        })
    }
}

fn comparable_column(node: &Node, names: &[&str], columns: &[Option<Column>]) -> Option<usize> {
    let place = node.one_of("column", names)?;
    match columns.get(place) {
        Some(Some(column)) if column.kind == Type::Json => node.fail("a json column cannot identify or order rows"),
        Some(Some(column)) if column.list => node.fail("a `list` column cannot identify or order rows"),
        _ => Some(place),
    }
}

fn column_list(table: &Section, key: &str, names: &[&str], columns: &[Option<Column>]) -> Vec<usize> {
    let mut seen = Vec::new();
    table.each(key, |node| match comparable_column(node, names, columns)? {
        place if seen.contains(&place) => node.fail("a column is named twice"),
        _ if seen.len() == MAX_KEY_COLUMNS => node.fail(format!("name at most {MAX_KEY_COLUMNS} columns")),
        place => {
            seen.push(place);
            Some(place)
        }
    })
}

fn check_keys_fit_load(table: &Section, load: Load) {
    match load {
        Load::Upsert | Load::Snapshot => {
            table.require("key", r#"name the columns that identify a row, or set load = "append" or "by_page""#);
        }
        Load::Append | Load::ByPage => table.forbid(&["key"], &format!("a table loaded by {load} has no key")),
        Load::Partition => {
            table.require("partition_by", "name the column whose values a run replaces");
        }
    }
    if load != Load::Partition {
        table.forbid(&["partition_by"], r#"this is for load = "partition""#);
    }
    if table.node("key").is_none() {
        table.forbid(&["order_by"], "this orders the versions of a key, and the table has no `key`");
    }
}
