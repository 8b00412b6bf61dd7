//! One slice of a query, from one snapshot, as a body for the archive.
//!
//! Each slice starts where the last one ended, and the first and last are open, so no key falls between them.

use std::collections::BTreeMap;
use std::io::{self, BufRead};

use creel_shared::payload::{Payload, Spool};
use creel_shared::project::{Load, Part, Query, Source, Statement};
use creel_shared::query_rows::{Cell, Dialect, Field, Head, Tail};
use creel_shared::response::now;
use creel_shared::secret::Vault;
use creel_shared::window::{Pass, Span, Window};
use jiff::Timestamp;
use serde::Serialize;
use url::Url;

use super::connection::{self, Connection};
use super::fault::Fault;
use super::sql::{self, Filling, Range, Sql};

/// 9000-01-01, which either server can still add to.
const FAR_FUTURE: Timestamp = Timestamp::constant(221_845_392_000, 0);

pub(super) struct Reader<'a> {
    source: &'a Source,
    query: &'a Query,
    vault: Vault,
    address: Option<(Dialect, Url)>,
    span: Option<Span>,
    /// The window's own end, or now.
    moment: Timestamp,
    connection: Option<Connection>,
}

/// Where a slice starts.
pub(super) struct Place {
    after: Option<Vec<String>>,
    /// MySQL's session offset, at which that key is written.
    offset: Option<i32>,
}

pub(super) struct Slice {
    pub body: Payload,
    pub next: Option<Place>,
}

impl Place {
    /// Nothing, if this slice was the last.
    pub fn after(body: &Payload) -> io::Result<Option<Self>> {
        let mut lines = body.open()?.lines();
        let Head { offset, .. } = serde_json::from_str(&lines.next().transpose()?.unwrap_or_default())?;
        let Tail { next_after, .. } = serde_json::from_str(&lines.try_fold(String::new(), |_, line| line)?)?;
        Ok(next_after.map(|key| Self { after: Some(key), offset }))
    }
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source, kind: usize, query: &'a Query, vault: &Vault, window: Option<&Window>) -> Self {
        let (mut vault, mut span) = (vault.clone(), window.map(|window| window.span.clone()));
        let moment = span.as_ref().and_then(Span::times).map_or_else(now, |(_, end)| end);
        // A row that is updated during a full pass would move past its end, and be taken for deleted. Facts are not
        // updated, and one from beyond the end would be added again by its own step.
        let has_facts = source.tables.iter().any(|table| table.page == kind && table.load == Load::Append);
        if let (Some(Span::Times { end, .. }), Some(Pass::Full), false) =
            (&mut span, window.map(|it| it.pass), has_facts)
        {
            *end = FAR_FUTURE;
        }
        let address = connection::address(&query.database, &mut vault);
        Self { source, query, vault, address, span, moment, connection: None }
    }

    pub fn start(&self) -> Place {
        let is_mysql = matches!(self.address, Some((Dialect::MySql, _)));
        Place { after: None, offset: is_mysql.then(|| self.source.timezone.to_offset(self.moment).seconds() / 60 * 60) }
    }

    /// The query with its placeholders, and what those of the window stand for.
    pub fn asked(&self) -> (String, BTreeMap<String, Option<String>>) {
        let (mut text, mut parameters) = (String::new(), BTreeMap::new());
        for part in self.query.text.parts() {
            match part {
                Part::Text(part) => text += part,
                Part::Secret(name) => text += &name.to_string(),
                Part::Window(edge, format) => {
                    let name = format.as_ref().map_or(edge.to_string(), |format| format!("{edge}:{format}"));
                    text += &format!("${{{name}}}");
                    parameters.insert(name, self.span.as_ref().and_then(|span| span.write(*edge, format.as_deref())));
                }
                Part::Value | Part::Carry(_) => {}
            }
        }
        (text, parameters)
    }

    /// With `only_first`, that many rows and no slicing. After a fault, the next call connects again.
    pub async fn slice(&mut self, place: &Place, only_first: Option<u64>) -> Result<Slice, Fault> {
        let slice = self.attempt(place, only_first).await;
        slice.map_err(|fault| Fault { reason: self.vault.scrubber().message(&fault.reason), ..fault })
    }

    pub async fn close(&mut self) {
        if let Some(connection) = self.connection.take() {
            connection.close().await;
        }
    }

    async fn attempt(&mut self, place: &Place, only_first: Option<u64>) -> Result<Slice, Fault> {
        let (source, query) = (self.source, self.query);
        let no_url = "`database` does not give a URL such as postgres://user:password@host:5432/shop, or one with \
                      mysql://; in a password, write `/`, `?` and `#` as %2F, %3F and %23";
        let (dialect, url) = self.address.as_ref().ok_or_else(|| Fault::lasting(no_url))?;
        let statement = Statement::of(&query.text, *dialect).map_err(Fault::lasting)?;
        if !statement.is_a_select() {
            return Err(Fault::lasting("the session is read-only, and the query must be a SELECT"));
        }
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => Connection::open(*dialect, url, &source.fetch).await?,
        };
        let timezone = source.timezone.iana_name().unwrap_or("UTC").to_owned();
        let mut head = Head { creel_rows: 1, dialect: *dialect, timezone, offset: place.offset, columns: Vec::new() };
        let filling = Filling { span: self.span.as_ref(), zone: &source.timezone, vault: &self.vault };
        connection.begin(&head).await?;
        let types;
        (head.columns, types) = connection.describe(&Sql::of(&statement, &filling, &head, &[])).await?;
        let (whole, key) = (Sql::of(&statement, &filling, &head, &types), sql::key_of(&query.slice_by, &head.columns)?);
        let (sql, tail) = match only_first.map(|rows| whole.first(rows)) {
            None if !key.is_empty() => {
                cut(&mut connection, &whole, &key, place.after.as_deref(), query.slice_size).await?
            }
            first => {
                let sql = first.unwrap_or(whole);
                let rows = connection.count(&sql).await?;
                (sql, Tail { rows, next_after: None })
            }
        };
        let body =
            read(&mut connection, &sql.exact(&head.columns), &head, &tail, source.fetch.max_streamed_body).await?;
        connection.end().await?;
        self.connection = Some(connection);
        Ok(Slice { body, next: tail.next_after.map(|key| Place { after: Some(key), offset: place.offset }) })
    }
}

/// The next slice's statement, with its count and its end. Rows with one key stay together, so it may exceed `size`.
async fn cut(
    connection: &mut Connection,
    whole: &Sql,
    key: &[Field],
    after: Option<&[String]>,
    size: u64,
) -> Result<(Sql, Tail), Fault> {
    let left = connection.count(&whole.more_than(size, key, after)).await?;
    let until = if left > size { connection.row(&whole.last_key(size, key, after)).await? } else { None };
    let sql = whole.of_range(&Range { key, after, until: until.as_deref() });
    let rows = if left > size { connection.count(&sql).await? } else { left };
    if left > size && rows < size {
        let why = "the values of `slice_by` do not compare as they sort, so rows could fall between slices; \
                   name a column such as the primary key";
        return Err(Fault::lasting(why));
    }
    Ok((sql.in_order(key), Tail { rows, next_after: until }))
}

async fn read(connection: &mut Connection, sql: &Sql, head: &Head, tail: &Tail, most: u64) -> Result<Payload, Fault> {
    let (mut body, mut rows) = (Body::default(), 0);
    let is_single = |column: &Field| head.dialect == Dialect::MySql && column.kind == "float";
    let singles = head.columns.iter().any(is_single).then(|| Vec::from_iter(head.columns.iter().map(is_single)));
    body.push(head)?;
    let mut keep = |cells: &[Cell]| {
        rows += 1;
        match &singles {
            Some(singles) => body.push(&Vec::from_iter(cells.iter().zip(singles).map(shortest)))?,
            None => body.push(&cells)?,
        }
        match body.spool.size() > most {
            true => {
                Err(Fault::lasting("the rows are more than `max_body`; raise it, or set `slice_by` or `slice_size`"))
            }
            false => Ok(()),
        }
    };
    connection.each_row(sql, &mut keep).await?;
    if rows != tail.rows {
        let advice = "a query must give the same rows twice in one transaction";
        return Err(Fault::passing(format!("the database counted {} rows and gave {rows}; {advice}", tail.rows)));
    }
    body.push(tail)?;
    Ok(body.finish()?)
}

/// A MySQL float comes as a double. It is kept with the fewest digits that give it back.
fn shortest<'a>((cell, is_single): (&Cell<'a>, &bool)) -> Cell<'a> {
    let single = cell.as_deref().filter(|_| *is_single).and_then(|text| text.parse::<f64>().ok());
    single.map(|double| (double as f32).to_string().into()).or_else(|| cell.clone())
}

/// Lines are gathered, since hashing and compressing each by itself is slow.
#[derive(Default)]
struct Body {
    spool: Spool,
    lines: Vec<u8>,
}

impl Body {
    fn push(&mut self, line: &impl Serialize) -> io::Result<()> {
        serde_json::to_writer(&mut self.lines, line)?;
        self.lines.push(b'\n');
        if self.lines.len() >= 64 << 10 {
            self.spool.push(&self.lines)?;
            self.lines.clear();
        }
        Ok(())
    }

    fn finish(mut self) -> io::Result<Payload> {
        self.spool.push(&self.lines)?;
        self.spool.finish()
    }
}
