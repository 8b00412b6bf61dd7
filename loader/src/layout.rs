//! How one declared table is laid out in Postgres.
//!
//! Analysts see the *current* table and its history view. Three tables in schema `creel` hold the rest,
//! and each gets a row only when something changes:
//!
//! - *past*: closed versions, with the runs that opened and closed them, which is what a rewind needs.
//! - *since*: when a current version began, where an untracked change has moved the row's lineage on.
//! - *homes*: the request that a row was last seen in, where that is not a GET of its `_url`.

use creel_shared::archive::ContentHash;
use creel_shared::project::{Column, Load, Source, Table};
use creel_shared::value::Type;

use crate::sql::{Columns, Ident};

pub(crate) const LINEAGE: [(&str, &str); 7] = [
    ("_url", "text"),
    ("_fetched_at", "timestamp with time zone"),
    ("_status", "integer"),
    ("_raw_key", "text"),
    ("_run_id", "text"),
    ("_parser_version", "text"),
    ("_flags", "text[]"),
];

/// What tells one response from another, in a row that has no key.
const RESPONSE: [&str; 4] = ["_run_id", "_url", "_fetched_at", "_raw_key"];

/// As `format_type` spells them.
pub(crate) fn sql_type(column: &Column) -> &'static str {
    let array = match column.stored_kind() {
        Type::Text | Type::Url => "text[]",
        Type::Integer => "bigint[]",
        Type::Decimal | Type::Money => "numeric[]",
        Type::Boolean => "boolean[]",
        Type::Date => "date[]",
        Type::Timestamp => "timestamp with time zone[]",
        Type::Json => "jsonb[]",
    };
    if column.list { array } else { array.trim_end_matches("[]") }
}

/// The quoted names of the four tables that hold one declared table.
#[derive(Debug, Clone)]
pub(crate) struct Relations {
    pub current: String,
    pub past: String,
    pub since: String,
    pub homes: String,
    /// Unqualified, since an index lives in its table's schema.
    pub scope_index: String,
}

#[derive(Clone, Copy)]
pub(crate) struct Layout<'a> {
    pub source: &'a Source,
    pub table: &'a Table,
    pub place: usize,
}

impl<'a> Layout<'a> {
    pub fn all(source: &'a Source) -> Vec<Self> {
        source.tables.iter().enumerate().map(|(place, table)| Self { source, table, place }).collect()
    }

    /// For messages.
    pub fn name(&self) -> String {
        format!("{}.{}", self.source.name, self.table.name)
    }

    pub fn live(&self) -> Relations {
        // Two names of up to 63 bytes do not fit in one, so their hash stands for them.
        let id = &ContentHash::of(self.name().as_bytes()).to_string()[..16];
        Relations {
            current: format!("{}.{}", Ident(&self.source.name), Ident(&self.table.name)),
            past: format!("creel._past_{id}"),
            since: format!("creel._since_{id}"),
            homes: format!("creel._homes_{id}"),
            scope_index: format!("_creel_scope_{id}"),
        }
    }

    /// A private copy, in which runs are replayed while readers go on using the live tables.
    pub fn draft(&self) -> Relations {
        Relations {
            current: self.temporary("current"),
            past: self.temporary("past"),
            since: self.temporary("since"),
            homes: self.temporary("homes"),
            scope_index: format!("scope_{}", self.place),
        }
    }

    pub fn history_view(&self) -> String {
        format!("{}.{}", Ident(&self.source.name), Ident(&format!("{}_history", self.table.name)))
    }

    /// A run's good rows.
    pub fn staged(&self) -> String {
        self.temporary("staged")
    }

    /// What could be read of a run's rejected rows, so that they do not pass for absent.
    pub fn refused(&self) -> String {
        self.temporary("refused")
    }

    /// What publishing the staged run would do to each row.
    pub fn changes(&self) -> String {
        self.temporary("changes")
    }

    fn temporary(&self, role: &str) -> String {
        format!("pg_temp.creel_{role}_{}", self.place)
    }

    pub fn is_keyed(&self) -> bool {
        !self.table.key.is_empty()
    }

    /// Whether the state before any run can be had back exactly from the tables.
    pub fn keeps_past(&self) -> bool {
        self.table.load == Load::Append || (self.table.history && self.table.columns.iter().all(|column| column.track))
    }

    pub fn pick(&self, places: &[usize]) -> Columns<'a> {
        places.iter().filter_map(|&place| self.table.columns.get(place)).map(|column| &*column.name).collect()
    }

    pub fn filter(&self, keep: impl Fn(&Column) -> bool) -> Columns<'a> {
        self.table.columns.iter().filter(|column| keep(column)).map(|column| &*column.name).collect()
    }

    pub fn key(&self) -> Columns<'a> {
        self.pick(&self.table.key)
    }

    pub fn declared(&self) -> Columns<'a> {
        self.filter(|_| true)
    }

    /// The declared columns and the lineage.
    pub fn stored(&self) -> Columns<'a> {
        self.declared().and(&LINEAGE.map(|(name, _)| name))
    }

    /// The columns that join *homes* to *current*.
    pub fn home_key(&self) -> Columns<'a> {
        if self.is_keyed() { self.key() } else { Columns::default().and(&RESPONSE) }
    }

    /// The name and type of each stored column.
    pub fn types(&self) -> impl Iterator<Item = (&'a str, &'static str)> + use<'a> {
        self.table.columns.iter().map(|column| (&*column.name, sql_type(column))).chain(LINEAGE)
    }

    /// `"x" text, "y" bigint`, in the table's order.
    pub fn definitions(&self, columns: &Columns) -> String {
        let wanted = self.types().filter(|(name, _)| columns.0.contains(&Ident(name)));
        wanted.map(|(name, sql_type)| format!("{} {sql_type}", Ident(name))).collect::<Vec<_>>().join(", ")
    }

    /// The current rows' `columns`, with the time (`_valid_from`) and run (`_creel_from`) that each version began.
    pub fn open_versions(&self, relations: &Relations, columns: &Columns) -> String {
        let (Relations { current, since, .. }, columns) = (relations, columns.of("c"));
        if !self.is_keyed() {
            return format!(
                "(SELECT {columns}, c._fetched_at AS _valid_from, c._run_id AS _creel_from FROM {current} c)"
            );
        }
        format!(
            "(SELECT {columns}, coalesce(s._valid_from, c._fetched_at) AS _valid_from,
                 coalesce(s._creel_from, c._run_id) AS _creel_from
              FROM {current} c LEFT JOIN {since} s ON {})",
            self.key().equal("s", "c")
        )
    }

    /// Joins the rows called `o` to their homes. [`HOME`] is then the request that each was last seen in.
    pub fn join_homes(&self, relations: &Relations) -> String {
        format!("LEFT JOIN {} h ON {} AND h._creel_to IS NULL", relations.homes, self.home_key().equal("h", "o"))
    }
}

pub(crate) const HOME: &str = "coalesce(h._creel_page, o._url)";
