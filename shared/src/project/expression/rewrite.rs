//! Writes an expression's tree out again as the program that is run.

use minijinja::machinery::ast::{BinOpKind, CallArg, CompareOpKind, Expr, Filter, UnaryOpKind};
use minijinja::value::ValueKind;

use super::Expression;
use super::names::{self, Columns, FILTERS, TESTS};
use crate::project::toml_file::Node;

/// The program has a bracket for each level, and minijinja's parser takes 150 of its own levels.
const DEEPEST: usize = 40;
/// Jinja reads `1.5` as a float, which gives this many digits back.
const EXACT_DIGITS: usize = 15;

type Written = Result<String, String>;

pub struct Writer<'a> {
    pub node: &'a Node<'a>,
    pub has_value: bool,
    pub columns: Option<Columns<'a>>,
    pub made: Expression,
}

impl Writer<'_> {
    /// What it gives can stand anywhere without more brackets.
    pub fn write(&mut self, expr: &Expr, depth: usize) -> Written {
        if depth > DEEPEST {
            return Err(format!("an expression has at most {DEEPEST} levels; use `join`, or several columns"));
        }
        if let Some(name) = self.name(expr) {
            return name;
        }
        self.made.expects_absence |= asks_if_null(expr).is_some_and(is_value);
        let depth = depth + 1;
        Ok(match expr {
            Expr::Const(constant) => match (constant.value.as_str(), constant.value.kind()) {
                (Some(text), _) => self.text(text)?,
                (_, ValueKind::Number) if !constant.value.is_integer() => {
                    let span = constant.span();
                    let written = self.made.text.get(span.start_offset as usize..span.end_offset as usize);
                    Some(written.unwrap_or_default().to_owned())
                        .filter(|written| written.matches(char::is_numeric).count() <= EXACT_DIGITS)
                        .ok_or("write so long a fraction in quotes, as in '1.5' | number")?
                }
                _ => constant.value.to_string(),
            },
            Expr::GetAttr(get) => format!("{}.{}", self.write(&get.expr, depth)?, get.name),
            Expr::GetItem(get) => {
                format!("{}[{}]", self.write(&get.expr, depth)?, self.write(&get.subscript_expr, depth)?)
            }
            Expr::Slice(slice) => {
                let bounds = [&slice.start, &slice.stop, &slice.step].map(|bound| self.or(bound, "none", depth));
                let bounds = bounds.into_iter().collect::<Result<Vec<_>, _>>()?;
                format!("({}|_slice({}))", self.write(&slice.expr, depth)?, bounds.join(","))
            }
            Expr::UnaryOp(unary) => match (&unary.op, self.write(&unary.expr, depth)?) {
                (UnaryOpKind::Not, operand) => format!("(not {operand})"),
                (UnaryOpKind::Neg, operand) => format!("({operand}|_negate)"),
            },
            Expr::BinOp(binary) => {
                let (left, right) = (self.write(&binary.left, depth)?, self.write(&binary.right, depth)?);
                format!("({left}{}({right}))", call_of(&binary.op))
            }
            Expr::Compare(chain) => {
                let (mut left, mut links) = (self.write(&chain.expr, depth)?, Vec::new());
                for link in &chain.ops {
                    let right = self.write(&link.expr, depth)?;
                    links.push(format!("({left} is {}({right}))", test_of(&link.op)));
                    left = right;
                }
                format!("({})", links.join(" and "))
            }
            Expr::IfExpr(choice) => format!(
                "({} if {} else {})",
                self.write(&choice.true_expr, depth)?,
                self.write(&choice.test_expr, depth)?,
                self.or(&choice.false_expr, "none", depth)?
            ),
            Expr::Filter(filter) => {
                check_filter(filter)?;
                let (value, arguments) = (self.or(&filter.expr, "none", depth)?, self.arguments(&filter.args, depth)?);
                format!("({value}|{}({arguments}))", filter.name)
            }
            Expr::Test(test) => {
                names::check("test", test.name, TESTS)?;
                if let ("matching", Some(pattern)) = (test.name, quoted(&test.args, 0)) {
                    regex::Regex::new(pattern).map_err(|why| format!("`matching` needs a regex: {why}"))?;
                }
                format!("({} is {}({}))", self.write(&test.expr, depth)?, test.name, self.arguments(&test.args, depth)?)
            }
            Expr::List(list) => format!("[{}]", self.all(&list.items, depth)?.join(",")),
            Expr::Tuple(tuple) => format!("[{}]", self.all(&tuple.items, depth)?.join(",")),
            Expr::Map(map) => {
                let pairs = self.all(&map.keys, depth)?.into_iter().zip(self.all(&map.values, depth)?);
                format!("{{ {} }}", pairs.map(|(key, value)| format!("{key}:{value}")).collect::<Vec<_>>().join(","))
            }
            Expr::Var(_) | Expr::Call(_) => {
                return Err(
                    "there are no functions or methods; use a filter, as in `value | lower`, or a test, as in \
                            `value is startingwith('a')`"
                        .to_owned(),
                );
            }
        })
    }

    fn or(&mut self, expr: &Option<Expr>, otherwise: &str, depth: usize) -> Written {
        expr.as_ref().map_or_else(|| Ok(otherwise.to_owned()), |expr| self.write(expr, depth))
    }

    fn all(&mut self, exprs: &[Expr], depth: usize) -> Result<Vec<String>, String> {
        exprs.iter().map(|expr| self.write(expr, depth)).collect()
    }

    fn arguments(&mut self, arguments: &[CallArg], depth: usize) -> Written {
        let written = arguments.iter().map(|argument| match argument {
            CallArg::Pos(expr) => self.write(expr, depth),
            CallArg::Kwarg(name, expr) => Ok(format!("{name}={}", self.write(expr, depth)?)),
            CallArg::PosSplat(_) | CallArg::KwargSplat(_) => {
                Err("give each argument by itself, with no `*`".to_owned())
            }
        });
        Ok(written.collect::<Result<Vec<_>, _>>()?.join(","))
    }
}

/// Some filters take the name of another, or of a test.
fn check_filter(filter: &Filter) -> Result<(), String> {
    names::check("filter", filter.name, FILTERS)?;
    let (what, place, known) = match filter.name {
        "map" => ("filter", 0, FILTERS),
        "select" | "reject" => ("test", 0, TESTS),
        "selectattr" | "rejectattr" => ("test", 1, TESTS),
        _ => return Ok(()),
    };
    quoted(&filter.args, place).map_or(Ok(()), |name| names::check(what, name, known))
}

fn quoted<'t>(arguments: &'t [CallArg], place: usize) -> Option<&'t str> {
    if let CallArg::Pos(Expr::Const(constant)) = arguments.get(place)? { constant.value.as_str() } else { None }
}

/// The part whose being null this expression provides for.
fn asks_if_null<'t>(expr: &'t Expr<'t>) -> Option<&'t Expr<'t>> {
    match expr {
        Expr::Test(test) if matches!(test.name, "none" | "defined" | "undefined") => Some(&test.expr),
        Expr::Filter(filter) if filter.name == "default" => filter.expr.as_ref(),
        Expr::BinOp(binary) if matches!(binary.op, BinOpKind::ScOr) => Some(&binary.left),
        Expr::UnaryOp(unary) if matches!(unary.op, UnaryOpKind::Not) => Some(&unary.expr),
        Expr::IfExpr(choice) => Some(&choice.test_expr),
        _ => None,
    }
}

/// Filters hand a null on, so `value | trim or 'x'` provides for one as `value or 'x'` does.
fn is_value(expr: &Expr) -> bool {
    match expr {
        Expr::Filter(filter) => filter.expr.as_ref().is_some_and(is_value),
        _ => matches!(expr, Expr::Var(var) if var.id == "value"),
    }
}

fn call_of(operator: &BinOpKind) -> &'static str {
    match operator {
        BinOpKind::Eq => " is eq",
        BinOpKind::Ne => " is ne",
        BinOpKind::Lt => " is lt",
        BinOpKind::Lte => " is le",
        BinOpKind::Gt => " is gt",
        BinOpKind::Gte => " is ge",
        BinOpKind::In => " is in",
        BinOpKind::ScAnd => " and ",
        BinOpKind::ScOr => " or ",
        BinOpKind::Add => "|_add",
        BinOpKind::Sub => "|_subtract",
        BinOpKind::Mul => "|_multiply",
        BinOpKind::Div => "|_divide",
        BinOpKind::FloorDiv => "|_quotient",
        BinOpKind::Rem => "|_remainder",
        BinOpKind::Pow => "|_power",
        BinOpKind::Concat => "|_concat",
    }
}

fn test_of(operator: &CompareOpKind) -> &'static str {
    match operator {
        CompareOpKind::Eq => "eq",
        CompareOpKind::Ne => "ne",
        CompareOpKind::Lt => "lt",
        CompareOpKind::Lte => "le",
        CompareOpKind::Gt => "gt",
        CompareOpKind::Gte => "ge",
        CompareOpKind::In => "in",
        CompareOpKind::NotIn => "not in",
    }
}
