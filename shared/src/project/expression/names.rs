//! What an expression may name.

use minijinja::machinery::ast::Expr;

use super::Input;
use super::rewrite::Writer;
use crate::project::meta::Meta;
use crate::project::selector::{Find, Selector};
use crate::project::toml_file::LiteralKind;
use crate::text::{excerpt, suggestion};

#[rustfmt::skip]
pub const FILTERS: &[&str] = &[
    "abs", "capitalize", "default", "first", "html_text", "int", "join", "last", "length", "list", "lower", "map", "max",
    "min", "number", "reject", "rejectattr", "replace", "reverse", "round", "select", "selectattr", "sort", "split",
    "string", "sum", "title", "trim", "unique", "upper", "urlencode",
];

#[rustfmt::skip]
pub const TESTS: &[&str] = &[
    "boolean", "defined", "endingwith", "eq", "equalto", "even", "false", "ge", "gt", "in", "le", "lt", "mapping",
    "matching", "ne", "none", "number", "odd", "sequence", "startingwith", "string", "true", "undefined",
];

/// A table's columns, of which `row` has the first `known`.
#[derive(Clone, Copy)]
pub struct Columns<'a> {
    pub names: &'a [&'a str],
    pub known: usize,
    pub has_decimal_comma: bool,
}

pub fn check(what: &str, name: &str, known: &[&str]) -> Result<(), String> {
    match name {
        _ if known.contains(&name) => Ok(()),
        "float" => Err("there are no floats; `number` reads a number exactly".to_owned()),
        "striptags" => Err("there is no `striptags`; write `html_text`".to_owned()),
        "==" | "!=" | "<" | "<=" | ">" | ">=" => Err("the comparisons are eq, ne, lt, le, gt and ge".to_owned()),
        "count" => Err("there is no `count`; write `length`".to_owned()),
        "null" => Err("a null is written `none`".to_owned()),
        _ => Err(format!("there is no {what} `{name}`; {}", suggestion(name, known.iter().copied()))),
    }
}

/// The names in `a.b['c']`, if it is nothing more.
fn path<'t>(expr: &'t Expr) -> Option<Vec<&'t str>> {
    let (outer, name) = match expr {
        Expr::Var(var) => return Some(vec![var.id]),
        Expr::GetAttr(get) => (&get.expr, get.name),
        Expr::GetItem(get) => {
            let Expr::Const(name) = &get.subscript_expr else { return None };
            (&get.expr, name.value.as_str()?)
        }
        _ => return None,
    };
    Some([path(outer)?, vec![name]].concat())
}

impl Writer<'_> {
    /// The program's text for a name. Nothing, if `expr` is no name but perhaps a member of one.
    pub(super) fn name(&mut self, expr: &Expr) -> Option<Result<String, String>> {
        let input = match *path(expr)?.as_slice() {
            ["value"] if self.has_value => Ok(Input::Value),
            ["value"] => Err("there is no `value` here, since nothing is selected; a column is `row.NAME`".to_owned()),
            ["row", name] => self.column(name),
            ["meta", kind @ ("header" | "carry"), name] => self.meta(&format!("{kind}:{name}")),
            ["meta", name] => self.meta(name),
            ["vars", name] => return Some(self.var(name).map(|(text, kind)| literal(&text, kind))),
            [whole @ ("row" | "meta" | "vars")] => Err(format!("name a part of `{whole}`, as in `{whole}.NAME`")),
            [name] => Err(self.unknown(name)),
            _ => return None,
        };
        Some(input.map(|input| {
            self.made.inputs.push(input);
            format!("_{}", self.made.inputs.len() - 1)
        }))
    }

    fn unknown(&self, name: &str) -> String {
        let hint = match name {
            _ if self.columns.is_some_and(|columns| columns.names.contains(&name)) => format!("write `row.{name}`"),
            "null" | "NULL" | "nil" => "write `none`".to_owned(),
            _ => format!("the names are `value`, `row`, `meta` and `vars`, and a text goes in quotes: '{name}'"),
        };
        format!("`{name}` is not known; {hint}")
    }

    fn column(&self, name: &str) -> Result<Input, String> {
        let Columns { names, known, .. } =
            self.columns.ok_or("`row` is only for a column's `expr`, and for `where`")?;
        match names.iter().position(|column| *column == name) {
            Some(place) if place < known => Ok(Input::Column(place)),
            Some(_) => Err(format!("`row` has only the columns above this one, and {} is not", excerpt(name))),
            None => Err(format!("no column is called {}; {}", excerpt(name), suggestion(name, names.iter().copied()))),
        }
    }

    fn meta(&self, name: &str) -> Result<Input, String> {
        Meta::named(name, self.node).map(|meta| Input::Meta(Box::new(Selector::bare(Find::Meta(meta)))))
    }

    fn var(&mut self, name: &str) -> Result<(String, LiteralKind), String> {
        let unknown = || format!("no var is called {}; {}", excerpt(name), suggestion(name, self.node.var_names()));
        let var = self.node.var(name).ok_or_else(unknown)?;
        self.made.vars.insert(name.to_owned(), literal(&var.text, var.kind));
        Ok((var.text, var.kind))
    }

    /// A quoted text with each `${var:NAME}` filled in, so that no var is ever read as code.
    pub(super) fn text(&mut self, written: &str) -> Result<String, String> {
        let (mut text, mut rest) = (String::new(), written);
        while let Some((before, (inner, after))) =
            rest.split_once("${").and_then(|(before, after)| Some((before, after.split_once('}')?)))
        {
            let filled = match inner.split_once(':') {
                _ if before.ends_with('$') => format!("{{{inner}}}"),
                Some(("var", name)) => self.var(name.trim())?.0,
                Some(("env" | "file", _)) => return Err("an expression cannot read a secret; use a var".to_owned()),
                Some(("carry", _)) => return Err("a carried value is `meta.carry.NAME`, outside quotes".to_owned()),
                None if inner == "value" => return Err("write `value` outside quotes, joined by `~`".to_owned()),
                _ => format!("${{{inner}}}"),
            };
            text.extend([before, &filled]);
            rest = after;
        }
        Ok(literal(&(text + rest), LiteralKind::Text))
    }
}

/// Outside quotes, `${var:NAME}` becomes `vars['NAME']`.
pub fn with_bare_vars_named(written: &str) -> String {
    let (mut text, mut rest, mut quote, mut is_escaped) = (String::new(), written.chars(), None, false);
    loop {
        let bare = rest.as_str().strip_prefix("${var:").filter(|_| quote.is_none());
        if let Some((name, after)) = bare.and_then(|bare| bare.split_once('}')) {
            text += &format!("vars[{}]", literal(name.trim(), LiteralKind::Text));
            rest = after.chars();
            continue;
        }
        let Some(c) = rest.next() else { return text };
        match quote {
            None => quote = matches!(c, '\'' | '"').then_some(c),
            Some(open) if c == open && !is_escaped => quote = None,
            Some(_) => is_escaped = c == '\\' && !is_escaped,
        }
        text.push(c);
    }
}

fn literal(text: &str, kind: LiteralKind) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    match kind {
        LiteralKind::Text => quoted,
        LiteralKind::Number => format!("({quoted}|number)"),
        LiteralKind::Boolean => text.to_owned(),
    }
}
