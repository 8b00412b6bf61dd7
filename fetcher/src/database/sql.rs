//! The statements that are built around a query. Every value is bound as text, and cast to its type by the server.

use creel_shared::project::{FieldName, Part, Piece, Statement};
use creel_shared::query_rows::{Dialect, Field, Head};
use creel_shared::secret::{Context, Vault};
use creel_shared::text::suggestion;
use creel_shared::window::{Edge, Mark, Span};
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use super::fault::Fault;
use super::mysql::BYTES;

#[derive(Clone)]
pub(super) struct Sql {
    dialect: Dialect,
    pub text: String,
    pub values: Vec<String>,
}

/// What a query's placeholders stand for.
pub(super) struct Filling<'a> {
    pub span: Option<&'a Span>,
    pub zone: &'a TimeZone,
    pub vault: &'a Vault,
}

/// Which rows of a query a slice has. Its keys are above `after` and at most `until`; the first has the NULLs too.
pub(super) struct Range<'a> {
    pub key: &'a [Field],
    pub after: Option<&'a [String]>,
    pub until: Option<&'a [String]>,
}

impl Sql {
    /// Postgres gives a text the type that `types` has for its place. With none, it is left to say what that is.
    pub fn of(statement: &Statement, filling: &Filling, head: &Head, types: &[String]) -> Self {
        let mut sql = Self { dialect: head.dialect, text: String::new(), values: Vec::new() };
        for piece in &statement.0 {
            let written = match (piece, filling.span) {
                (Piece::Sql(text), _) => text.clone(),
                (Piece::Edge(edge, name), Some(span)) => match (span.edge(*edge), head.dialect) {
                    (Mark::Id(id), _) => sql.bind(id.to_string(), Some("bigint")),
                    (Mark::Time(time), Dialect::Postgres) => sql.bind(time.to_string(), Some("timestamptz")),
                    (Mark::Time(time), Dialect::MySql) => {
                        let clock = mysql_clock(time, *edge, name, filling.zone, head);
                        sql.bind(clock.strftime("%F %T%.6f").to_string(), Some("window"))
                    }
                },
                (Piece::Edge(..), None) => "NULL".to_owned(),
                (Piece::Text(parts), _) => {
                    let kind = types.get(sql.values.len()).map(String::as_str);
                    sql.bind(parts.iter().filter_map(|part| filling.text(part)).collect(), kind)
                }
            };
            sql.text += &written;
        }
        sql
    }

    /// Adds a value, and gives what stands for it.
    fn bind(&mut self, value: String, kind: Option<&str>) -> String {
        let scale = value.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        self.values.push(value);
        let number = self.values.len();
        match (self.dialect, kind.unwrap_or_default()) {
            (Dialect::Postgres, "") => format!("${number}"),
            (Dialect::Postgres, kind) => format!("CAST(${number}::text AS {kind})"),
            // Compared with a text, a number would pass through a float.
            (Dialect::MySql, "bigint") => "CAST(? AS SIGNED)".to_owned(),
            (Dialect::MySql, "decimal" | "bigint unsigned") => format!("CAST(? AS DECIMAL(65, {scale}))"),
            (Dialect::MySql, "window") => "CAST(? AS DATETIME(6))".to_owned(),
            (Dialect::MySql, kind) if BYTES.contains(&kind) => "UNHEX(SUBSTRING(?, 3))".to_owned(),
            (Dialect::MySql, _) => "?".to_owned(),
        }
    }

    pub fn within(&self, before: &str, after: &str) -> Self {
        Self { text: format!("{before}{}{after}", self.text), ..self.clone() }
    }

    fn name(&self, column: &Field) -> String {
        let quote = if self.dialect == Dialect::MySql { "`" } else { "\"" };
        format!("{quote}{}{quote}", column.name.replace(quote, &quote.repeat(2)))
    }

    fn list(&self, columns: &[Field], each: &str, between: &str) -> String {
        columns.iter().map(|column| self.name(column) + each).collect::<Vec<_>>().join(between)
    }

    pub fn first(&self, rows: u64) -> Self {
        self.within("SELECT * FROM (", &format!(") creel_query LIMIT {rows}"))
    }

    /// The rows of a range.
    pub fn of_range(&self, Range { key, after, until }: &Range) -> Self {
        let mut sql = self.within("SELECT * FROM (", ") creel_query");
        let bounds = [(after, ">", ">"), (until, "<", "<=")].into_iter();
        let bounds = bounds.filter_map(|(values, lead, last)| Some(sql.compare(key, (*values)?, lead, last)));
        let bounds = bounds.collect::<Vec<_>>().join(" AND ");
        sql.text += &match (after, until) {
            (None, None) => String::new(),
            (None, Some(_)) => format!(" WHERE {} OR {bounds}", sql.list(key, " IS NULL", " OR ")),
            (Some(_), _) => format!(" WHERE {} AND {bounds}", sql.list(key, " IS NOT NULL", " AND ")),
        };
        sql
    }

    /// Only Postgres finds a comparison of rows in an index.
    fn compare(&mut self, key: &[Field], values: &[String], lead: &str, last: &str) -> String {
        match (self.dialect, key, values) {
            (Dialect::MySql, [column, key @ ..], [value, values @ ..]) if !key.is_empty() => {
                let [beyond, equal] = [(); 2].map(|()| self.bind(value.clone(), Some(&column.kind)));
                let (name, rest) = (self.name(column), self.compare(key, values, lead, last));
                format!("({name} {lead} {beyond} OR {name} = {equal} AND {rest})")
            }
            _ => {
                let bound = key.iter().zip(values).map(|(column, value)| self.bind(value.clone(), Some(&column.kind)));
                let bound = bound.collect::<Vec<_>>().join(", ");
                format!("({}) {last} ({bound})", self.list(key, "", ", "))
            }
        }
    }

    pub fn in_order(&self, key: &[Field]) -> Self {
        self.within("", &format!(" ORDER BY {}", self.list(key, "", ", ")))
    }

    /// Some of the rows that are left, enough to tell whether they are more than `rows`.
    pub fn more_than(&self, rows: u64, key: &[Field], after: Option<&[String]>) -> Self {
        let rest = self.of_range(&Range { key, after, until: None });
        // At the start any rows will do, so a small window is found by its own index and not by the key's.
        if after.is_some() { rest.in_order(key) } else { rest }.within("", &format!(" LIMIT {}", rows + 1))
    }

    /// The greatest of the next so many keys.
    pub fn last_key(&self, rows: u64, key: &[Field], after: Option<&[String]>) -> Self {
        let (names, known) = (self.list(key, "", ", "), self.list(key, " IS NOT NULL", " AND "));
        let next = format!(") creel_rest WHERE {known} ORDER BY {names} LIMIT {rows}");
        let last = format!("{next}) creel_keys ORDER BY {} LIMIT 1", self.list(key, " DESC", ", "));
        let outer = format!("SELECT {} FROM (SELECT {names} FROM (", self.exact_list(key));
        self.of_range(&Range { key, after, until: None }).within(&outer, &last)
    }

    /// The query, with a cast for each column whose own text would not say what it holds.
    pub fn exact(self, columns: &[Field]) -> Self {
        if columns.iter().all(|column| self.cast(column).is_none()) {
            return self;
        }
        self.within(&format!("SELECT {} FROM (", self.exact_list(columns)), ") creel_exact")
    }

    fn exact_list(&self, columns: &[Field]) -> String {
        let each = |column| match (self.name(column), self.cast(column)) {
            (name, Some(cast)) => format!("{name}{cast} AS {name}"),
            (name, None) => name,
        };
        columns.iter().map(each).collect::<Vec<_>>().join(", ")
    }

    /// Postgres writes money by a locale, and MySQL writes only six digits of a float.
    fn cast(&self, column: &Field) -> Option<&'static str> {
        match (self.dialect, column.kind.as_str()) {
            (Dialect::Postgres, "money") => Some("::numeric"),
            (Dialect::Postgres, "money[]") => Some("::numeric[]"),
            (Dialect::MySql, "float") => Some(" + 0e0"),
            _ => None,
        }
    }
}

impl Filling<'_> {
    fn text(&self, part: &Part) -> Option<String> {
        match part {
            Part::Text(text) => Some(text.clone()),
            Part::Secret(name) => Some(self.vault.fill(&name.to_string(), Context::Text, |_| true)),
            Part::Window(edge, format) => self.span?.write(*edge, format.as_deref()),
            Part::Value | Part::Carry(_) => None,
        }
    }
}

/// MySQL compares clocks: a `timestamp`'s at the session's offset, and a `datetime`'s as it is, in the source's zone.
/// These differ across a change of the clocks. If the column is not known then, the window is widened, never narrowed.
fn mysql_clock(time: Timestamp, edge: Edge, column: &str, zone: &TimeZone, head: &Head) -> DateTime {
    let session = head.offset.and_then(|seconds| Offset::from_seconds(seconds).ok()).unwrap_or(Offset::UTC);
    let (session, local) = (session.to_datetime(time), local_clock(time, edge, zone));
    match head.columns.iter().find(|field| field.name.eq_ignore_ascii_case(column)).map(|field| field.kind.as_str()) {
        Some("timestamp") => session,
        Some("datetime" | "date") => local,
        _ if edge == Edge::Start => local.min(session),
        _ => local.max(session),
    }
}

/// A clock that never goes back: it stands still while an hour passes for the first of two times, as in Postgres.
/// Otherwise the rows of that hour's second passing would lie behind the watermark.
fn local_clock(time: Timestamp, edge: Edge, zone: &TimeZone) -> DateTime {
    let before = SignedDuration::from_micros((edge == Edge::Last).into());
    let set_back_to = zone.following(time).next().map(|change| zone.to_datetime(change.timestamp()) - before);
    set_back_to.unwrap_or(DateTime::MAX).min(zone.to_datetime(time))
}

/// The columns that `slice_by` names, which match as `field` does.
pub(super) fn key_of(names: &[FieldName], columns: &[Field]) -> Result<Vec<Field>, Fault> {
    let find = |name: &FieldName| {
        let alike = || columns.iter().find(|column| FieldName::fold(&column.name) == name.folded);
        columns.iter().find(|column| column.name == name.written).or_else(alike).cloned().ok_or_else(|| {
            let hint = suggestion(&name.written, columns.iter().map(|column| column.name.as_str()));
            Fault::lasting(format!("`slice_by` names `{}`, which the query does not select; {hint}", name.written))
        })
    };
    names.iter().map(find).collect()
}
