//! `js`: the literals that scripts assign to a name. A script is parsed, and never run.

mod cost;
mod literal;
mod names;

use std::borrow::Cow;
use std::cell::OnceCell;

use creel_shared::project::{js_path, media_type};
use creel_shared::reading::Reason;
use creel_shared::text::excerpt;
use oxc_allocator::Allocator;
use oxc_ast::ast::{AssignmentExpression, Expression, MemberExpression, VariableDeclarator};
use oxc_ast_visit::{Visit, walk};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;
use serde_json::Value as Json;

pub use literal::code_in;
pub use names::{assigned_names, state};

use crate::html::Element;
use crate::item::{Item, Match, Unreadable};
use crate::types::Refusal;

type Assigned = Result<Json, Unreadable>;

/// What a page's scripts assign to each name that has been asked for, as a list that only grows.
#[derive(Default)]
pub struct Known(OnceCell<Box<(String, Vec<Assigned>, Known)>>);

impl Known {
    pub fn get(&self, name: &str, find: impl Fn() -> Vec<Assigned>) -> Vec<Match<'_>> {
        let (known, values, later) = &**self.0.get_or_init(|| Box::new((name.to_owned(), find(), Self::default())));
        if known != name {
            return later.get(name, find);
        }
        values.iter().map(|value| value.as_ref().map(Cow::Borrowed).map(Item::Json).map_err(Clone::clone)).collect()
    }
}

/// In document order.
pub fn within(element: Element, name: &str) -> Vec<Assigned> {
    let is_code = |script: &Element| {
        let kind = media_type(script.attr("type").unwrap_or_default());
        matches!(kind.as_str(), "" | "module") || kind.ends_with("javascript") || kind.ends_with("ecmascript")
    };
    element.elements_named("script").filter(is_code).flat_map(|script| assigned(script.code(), name)).collect()
}

pub fn assigned(script: &str, name: &str) -> Vec<Assigned> {
    let path = js_path(name.split('.'));
    if !path.iter().all(|part| script.contains(part)) {
        return Vec::new();
    }
    let refuse = |why: &str| vec![Err(unreadable(script, format!("a script that names `{name}` {why}")))];
    let Some(stack) = cost::stack_for(script) else { return refuse("is too large, or nests too deep") };
    let parsed = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(stack);
        thread.spawn_scoped(scope, || parse(script, &path)).map(|thread| thread.join())
    });
    match parsed {
        Ok(Ok(Ok(values))) => values,
        Ok(Ok(Err(why))) => refuse(&format!("is not JavaScript: {why}")),
        _ => refuse("could not be parsed in the memory at hand"),
    }
}

fn parse(script: &str, path: &[&str]) -> Result<Vec<Assigned>, String> {
    let allocator = Allocator::default();
    let options = ParseOptions { preserve_parens: false, allow_return_outside_function: true, ..Default::default() };
    let parsed = Parser::new(&allocator, script, SourceType::unambiguous()).with_options(options).parse();
    if parsed.panicked {
        return Err(parsed.diagnostics.first().map(ToString::to_string).unwrap_or_default());
    }
    let mut search = Search { script, path, values: Vec::new() };
    search.visit_program(&parsed.program);
    Ok(search.values)
}

struct Search<'s> {
    script: &'s str,
    path: &'s [&'s str],
    values: Vec<Assigned>,
}

impl Search<'_> {
    fn take(&mut self, target: Option<Vec<&str>>, value: &Expression) {
        if target.is_some_and(|target| js_path(target) == self.path) {
            let value = literal::read(value, self.script, 0);
            self.values.push(literal::as_code(&value).map_or(Ok(()), Err).map(|()| value));
        }
    }
}

impl<'a> Visit<'a> for Search<'_> {
    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        if let Some(value) = &it.init {
            self.take(it.id.get_identifier_name().map(|name| vec![name.as_str()]), value);
        }
        walk::walk_variable_declarator(self, it);
    }

    fn visit_assignment_expression(&mut self, it: &AssignmentExpression<'a>) {
        if it.operator.is_assign() || it.operator.is_logical() {
            let plain = || Some(vec![it.left.get_identifier_name()?]);
            self.take(it.left.as_member_expression().map_or_else(plain, path_of), &it.right);
        }
        walk::walk_assignment_expression(self, it);
    }
}

fn path_of<'a>(member: &MemberExpression<'a>) -> Option<Vec<&'a str>> {
    let mut path = match member.object() {
        Expression::Identifier(name) => vec![name.name.as_str()],
        Expression::ThisExpression(_) => vec!["this"],
        outer => path_of(outer.as_member_expression()?)?,
    };
    path.push(member.static_property_name()?);
    Some(path)
}

fn unreadable(code: &str, detail: String) -> Unreadable {
    Unreadable { text: excerpt(code), refusal: Refusal::new(Reason::BadJson, detail) }
}
