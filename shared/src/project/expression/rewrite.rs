//! Writes an expression's tree out again as the program that is run.

use minijinja::machinery::ast::{BinOpKind, CallArg, CompareOpKind, Expr, Filter, UnaryOpKind};
use minijinja::value::ValueKind;

use super::Expression;
use super::arguments::{check_filter, check_test, quoted};
use super::names::Columns;
use crate::project::toml_file::Node;

/// The program has a bracket for each level, and minijinja's parser takes 150 of its own levels.
const DEEPEST: usize = 40;
/// Jinja reads `1.5` as a float, which gives this many digits back.
const EXACT_DIGITS: usize = 15;
/// The middle of `a < b < c` is written twice, so chains within chains double at each level.
const LONGEST_CHAIN: usize = 1 << 16;

type Written = Result<String, String>;

pub struct Writer<'a> {
    pub node: &'a Node<'a>,
    pub has_value: bool,
    pub columns: Option<Columns<'a>>,
    pub made: Expression,
    /// The addresses of the parts whose being null is provided for. There, a member that is lacking is a null.
    pub may_be_null: Vec<usize>,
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
        let address = |part: &Expr| std::ptr::from_ref(part).addr();
        let may_be_null = self.may_be_null.contains(&address(expr));
        let parts = asks_if_null(expr).into_iter().chain(hands_null_on(expr).filter(|_| may_be_null));
        self.may_be_null.extend(parts.map(address));
        let member = |member: String| if may_be_null { format!("({member}|default)") } else { member };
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
            Expr::GetAttr(get) => member(format!("{}.{}", self.write(&get.expr, depth)?, get.name)),
            Expr::GetItem(get) => {
                member(format!("{}[{}]", self.write(&get.expr, depth)?, self.write(&get.subscript_expr, depth)?))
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
                    if right.len() > LONGEST_CHAIN {
                        return Err("these comparisons nest too deep; join them with `and`".to_owned());
                    }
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
                format!("({value}{}|{}({arguments}))", self.guard(filter), filter.name)
            }
            Expr::Test(test) => {
                check_test(test)?;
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

    /// Beside decimal commas, a page's `1.299` is not the number that Jinja would read.
    fn guard(&mut self, filter: &Filter) -> &'static str {
        let guard = match (filter.name, quoted(&filter.args, 0)) {
            _ if !self.columns.is_some_and(|columns| columns.has_decimal_comma) => return "",
            _ if matches!(filter.expr, Some(Expr::Const(_))) => return "",
            ("number" | "int", _) => "|_ungrouped",
            ("map", Some("number" | "int")) => "|map('_ungrouped')",
            _ => return "",
        };
        self.made.doubts_points = true;
        guard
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

/// The part whose being null can make this expression null.
fn hands_null_on<'t>(expr: &'t Expr<'t>) -> Option<&'t Expr<'t>> {
    match expr {
        Expr::GetAttr(get) => Some(&get.expr),
        Expr::GetItem(get) => Some(&get.expr),
        Expr::Slice(slice) => Some(&slice.expr),
        Expr::Filter(filter) => filter.expr.as_ref(),
        Expr::BinOp(binary) if matches!(binary.op, BinOpKind::ScOr | BinOpKind::ScAnd) => Some(&binary.right),
        _ => None,
    }
}

/// The part whose being null this expression provides for.
fn asks_if_null<'t>(expr: &'t Expr<'t>) -> Option<&'t Expr<'t>> {
    match expr {
        Expr::Test(test) if matches!(test.name, "none" | "defined" | "undefined") => Some(&test.expr),
        Expr::Filter(filter) if filter.name == "default" => filter.expr.as_ref(),
        Expr::BinOp(binary) if matches!(binary.op, BinOpKind::ScOr | BinOpKind::ScAnd) => Some(&binary.left),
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
