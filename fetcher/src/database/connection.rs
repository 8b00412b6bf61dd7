//! One read-only session with either kind of server. Every wait for it has a limit.

use std::time::Duration;

use creel_shared::project::{FetchSettings, Part, Template};
use creel_shared::query_rows::{Cell, Dialect, Field, Head};
use creel_shared::secret::{Context, Secret, Vault};
use percent_encoding::percent_decode_str;
use sqlx::{Connection as _, MySqlConnection, PgConnection};
use url::Url;

use super::fault::Fault;
use super::sql::Sql;
use super::{mysql, postgres};

/// The server's own limit comes first, since it also stops the work.
const GRACE: Duration = Duration::from_secs(2);
/// As long as either server can be told to wait.
const LONGEST: Duration = Duration::from_millis(i32::MAX as u64);

pub(super) type Visit<'a> = &'a mut (dyn FnMut(&[Cell]) -> Result<(), Fault> + Send);

pub(super) struct Connection {
    link: Link,
    timeout: Duration,
}

enum Link {
    Postgres(PgConnection),
    MySql(MySqlConnection),
}

/// Fills in `database`, and teaches the vault its password, which may be spelt out or part of a secret.
pub(super) fn address(template: &Template, vault: &mut Vault) -> Option<(Dialect, Url)> {
    let (parts, mut text) = (template.parts(), String::new());
    let user_end = parts.iter().rposition(|part| matches!(part, Part::Text(text) if text.contains('@'))).unwrap_or(0);
    for (place, part) in parts.iter().enumerate() {
        let context = if (1..user_end).contains(&place) || text.contains('?') { Context::Form } else { Context::Text };
        match part {
            Part::Text(part) => text.push_str(part),
            Part::Secret(name) => text.push_str(&vault.fill(&name.to_string(), context, |_| true)),
            _ => {}
        }
    }
    let url = Url::parse(&text).ok()?;
    if let Some(password) = url.password() {
        vault.learn("password", Secret::new(percent_decode_str(password).decode_utf8_lossy()));
    }
    Some((Dialect::of_url(&text)?, url))
}

pub(super) async fn within<T>(timeout: Duration, work: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
    tokio::time::timeout(timeout + GRACE, work).await.unwrap_or_else(|_| Err(Fault::silence()))
}

impl Connection {
    pub async fn open(dialect: Dialect, url: &Url, settings: &FetchSettings) -> Result<Self, Fault> {
        let connect = async {
            match dialect {
                Dialect::Postgres => postgres::connect(url).await.map(Link::Postgres),
                Dialect::MySql => mysql::connect(url).await.map(Link::MySql),
            }
        };
        let late = |_| Fault::passing("the database did not accept a connection within `connect_timeout`");
        let link = tokio::time::timeout(settings.connect_timeout, connect).await.map_err(late)??;
        Ok(Self { link, timeout: settings.timeout.min(LONGEST) })
    }

    /// Opens a snapshot that cannot write, with the settings that `head` says its values are written under.
    pub async fn begin(&mut self, head: &Head) -> Result<(), Fault> {
        let timeout = self.timeout;
        match &mut self.link {
            Link::Postgres(link) => within(timeout, postgres::begin(link, &head.timezone, timeout)).await,
            Link::MySql(link) => within(timeout, mysql::begin(link, head.offset.unwrap_or(0), timeout)).await,
        }
    }

    /// The query's columns, and in Postgres the types of its parameters.
    pub async fn describe(&mut self, sql: &Sql) -> Result<(Vec<Field>, Vec<String>), Fault> {
        match &mut self.link {
            Link::Postgres(link) => within(self.timeout, postgres::describe(link, sql)).await,
            Link::MySql(link) => Ok((within(self.timeout, mysql::describe(link, sql)).await?, Vec::new())),
        }
    }

    pub async fn each_row(&mut self, sql: &Sql, visit: Visit<'_>) -> Result<(), Fault> {
        match &mut self.link {
            Link::Postgres(link) => postgres::each_row(link, sql, self.timeout, visit).await,
            Link::MySql(link) => within(self.timeout, mysql::each_row(link, sql, visit)).await,
        }
    }

    /// The one row of a query, if it has one with no NULL.
    pub async fn row(&mut self, sql: &Sql) -> Result<Option<Vec<String>>, Fault> {
        let mut row = None;
        let mut keep = |cells: &[Cell]| {
            row = cells.iter().map(|cell| cell.as_deref().map(str::to_owned)).collect();
            Ok(())
        };
        self.each_row(sql, &mut keep).await?;
        Ok(row)
    }

    pub async fn count(&mut self, sql: &Sql) -> Result<u64, Fault> {
        let row = self.row(&sql.within("SELECT count(*) FROM (", ") creel_counted")).await?;
        row.and_then(|row| row.first()?.parse().ok()).ok_or_else(|| Fault::lasting("the database gave no row count"))
    }

    pub async fn end(&mut self) -> Result<(), Fault> {
        let end = async {
            Ok(match &mut self.link {
                Link::Postgres(link) => sqlx::raw_sql("ROLLBACK").execute(link).await.map(drop),
                Link::MySql(link) => sqlx::raw_sql("ROLLBACK").execute(link).await.map(drop),
            }?)
        };
        within(self.timeout, end).await
    }

    /// Only so that the server logs no broken connection.
    pub async fn close(self) {
        let _ = match self.link {
            Link::Postgres(link) => tokio::time::timeout(GRACE, link.close()).await,
            Link::MySql(link) => tokio::time::timeout(GRACE, link.close()).await,
        };
    }
}
