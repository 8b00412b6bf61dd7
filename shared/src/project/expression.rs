//! `expr` and `where`: a Jinja expression with every name checked, and its operators turned into calls.
//!
//! Jinja's own operators give `555` for `'5' * 3`, `12None` for `12 ~ none`, and an order to texts and numbers. The
//! program made here calls the parser's instead, which compute exactly or fail.

mod arguments;
mod names;
mod rewrite;

use std::collections::BTreeMap;

use serde::Serialize;

pub(super) use names::Columns;
pub use names::{FILTERS, TESTS};

use super::selector::Selector;
use super::toml_file::Node;
use crate::text::excerpt;

const LONGEST: usize = 4000;

#[derive(Debug, Clone, Serialize)]
pub struct Expression {
    pub text: String,
    /// Those that it names, since they decide what it gives.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    vars: BTreeMap<String, String>,
    /// It turns a text into a number where `decimal_mark` is a comma.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    doubts_points: bool,
    /// For minijinja. Its only variables are `_0`, `_1` and so on: the `inputs`.
    #[serde(skip)]
    pub program: String,
    #[serde(skip)]
    pub inputs: Vec<Input>,
    /// It says what to do if `value` is null, so it is also run when nothing is found.
    #[serde(skip)]
    pub expects_absence: bool,
}

#[derive(Debug, Clone)]
pub enum Input {
    Value,
    /// By its place in the table.
    Column(usize),
    Meta(Box<Selector>),
}

impl Expression {
    pub(super) fn read(node: &Node, has_value: bool, columns: Option<Columns>) -> Option<Self> {
        let text = &*names::with_bare_vars_named(node.raw_text()?.trim());
        if text.len() > LONGEST {
            return node.fail(format!("an expression has at most {LONGEST} bytes; split it over several columns"));
        }
        let tree = minijinja::machinery::parse_expr(text).map_err(|why| {
            let hint = if text.starts_with("{{") || text.starts_with("{%") {
                "; leave out the braces"
            } else if text.contains("${") {
                "; the only placeholder here is ${var:NAME}, and the names are `value`, `row` and `meta`"
            } else if ["&&", "||", "==="].iter().any(|sign| text.contains(sign)) || text.starts_with('!') {
                "; write `and`, `or`, `not` and `==`"
            } else {
                "; a constant text goes in quotes of its own, as in \"'Acme'\""
            };
            format!("{} is not an expression: {}{hint}", excerpt(text), why.detail().unwrap_or("bad syntax"))
        });
        let made = Self {
            text: text.to_owned(),
            vars: BTreeMap::new(),
            doubts_points: false,
            program: String::new(),
            inputs: Vec::new(),
            expects_absence: false,
        };
        let mut writer = rewrite::Writer { node, has_value, columns, made, may_be_null: Vec::new() };
        match tree.and_then(|tree| writer.write(&tree, 0)) {
            Ok(program) => Some(Self { program, ..writer.made }),
            Err(why) => node.fail(why),
        }
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.inputs.iter().filter_map(|input| if let Input::Column(place) = input { Some(*place) } else { None })
    }

    /// A selector for each part of `meta` that it names.
    pub(super) fn metas(&self) -> impl Iterator<Item = &Selector> {
        self.inputs.iter().filter_map(|input| if let Input::Meta(selector) = input { Some(&**selector) } else { None })
    }
}
