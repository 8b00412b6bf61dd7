//! Runs `expr` and `where`. An expression sees only its inputs, so it has no clock or chance.

mod compare;
mod filters;
mod operators;
mod values;

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::LazyLock;

use creel_shared::project::{Expression, Input};
use creel_shared::reading::Reason;
use creel_shared::value::Value as Cell;
use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior, Value};
use serde_json::Value as Json;

use crate::item::Item;
use crate::select::Selection;
use crate::text::Text;
use crate::types::Refusal;
use values::Joined;

/// Steps of the program, and items that its filters go through.
const FUEL: u64 = 1_000_000;

static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = Environment::empty();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_fuel(Some(FUEL));
    operators::add_to(&mut environment);
    compare::add_to(&mut environment);
    filters::add_to(&mut environment);
    environment
});

thread_local! {
    /// A compiled program borrows its environment, so the source's own types cannot hold it.
    static PROGRAMS: RefCell<HashMap<String, minijinja::Expression<'static, 'static>>> = RefCell::default();
}

/// The cells that `row` stands for, by their columns' places. An unreadable one is null.
pub type Cells<'a> = &'a [Option<Cell>];

/// A null is an absent value.
pub fn value(
    expression: &Expression,
    value: Option<&Item>,
    row: Cells,
    selection: &Selection,
) -> Result<Item<'static>, Refusal> {
    let joined = Value::from_object(Joined::default());
    let made = run(expression, value, row, selection, &joined).and_then(|made| values::to_json(&made));
    let made = made.map_err(|why| refusal("`expr`", &why))?;
    let is_doubtful = |text: &str| joined.downcast_object_ref::<Joined>().is_some_and(|joined| joined.is_in(text));
    Ok(match made {
        Json::String(text) if is_doubtful(&text) => Item::Text(Text::new(text).with_seams(vec![0])),
        Json::Number(number) if is_doubtful(number.as_str()) => {
            Item::Text(Text::new(number.to_string()).with_seams(vec![0]))
        }
        // A `json` column parses a page's text, and keeps a JSON string as it is.
        Json::String(text) if matches!(value, Some(Item::Text(_))) => Item::Text(Text::new(text)),
        made => Item::Json(Cow::Owned(made)),
    })
}

pub fn holds(filter: &Expression, row: Cells, selection: &Selection) -> Result<bool, Refusal> {
    let made = run(filter, None, row, selection, &Value::from(())).and_then(values::defined);
    made.map(|made| made.is_true()).map_err(|why| refusal("`where`", &why))
}

fn run(
    expression: &Expression,
    value: Option<&Item>,
    row: Cells,
    selection: &Selection,
    joined: &Value,
) -> Result<Value, Error> {
    let of_item = |item: Option<&Item>| item.map_or(Ok(Value::from(())), |item| values::of_item(item, joined));
    let mut variables = vec![(Joined::NAME.to_owned(), joined.clone())];
    for (place, input) in expression.inputs.iter().enumerate() {
        let input = match input {
            Input::Value => of_item(value)?,
            Input::Column(column) => {
                row.get(*column).and_then(Option::as_ref).map_or(Ok(Value::from(())), values::of_cell)?
            }
            Input::Meta(meta) => of_item(selection.mapped_value(&selection.page, meta).and_then(Result::ok).as_ref())?,
        };
        variables.push((format!("_{place}"), input));
    }
    PROGRAMS.with_borrow_mut(|programs| {
        let text = &expression.program;
        if let Some(program) = programs.get(text) {
            return program.eval(Value::from_pairs(variables));
        }
        let program = ENVIRONMENT.compile_expression_owned(text.clone())?;
        programs.entry(text.clone()).or_insert(program).eval(Value::from_pairs(variables))
    })
}

fn refusal(key: &str, why: &Error) -> Refusal {
    let cause = match (why.kind(), why.detail()) {
        (ErrorKind::UndefinedError, _) => "a member or item that it names is not there; allow that with `| default`",
        (ErrorKind::OutOfFuel, _) => &format!("it takes more than {FUEL} steps"),
        (_, Some(detail)) => detail,
        (kind, None) => &kind.to_string(),
    };
    Refusal::new(Reason::BadExpr, format!("{key} failed: {cause}"))
}

fn fail<T>(why: impl Into<String>) -> Result<T, Error> {
    Err(Error::new(ErrorKind::InvalidOperation, why.into()))
}
