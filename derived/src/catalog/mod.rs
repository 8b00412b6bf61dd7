//! What Postgres makes of a query: its printed form, its columns, and all that it reads and calls.
//!
//! The query is made a temporary view for a moment. No view is left, so none stands in the way of a user's DDL.

mod column;
mod functions;
mod relation;

use creel_loader::LoadError;
use creel_loader::db::Db;
use creel_shared::project::Place;
use sqlx::postgres::{PgDatabaseError, PgErrorPosition};

pub(crate) use self::column::Column;
use self::functions::Uses;
pub(crate) use self::relation::{Attribute, Relation, members};
use crate::{Definition, DerivedError, locks};

const VIEW: &str = "pg_temp._creel_query";
const SYNTAX_ERROR: &str = "42601";

pub(crate) struct Reading {
    pub printed: String,
    pub columns: Vec<Column>,
    /// With those behind views.
    pub relations: Vec<Relation>,
    /// What the query has that rules out incremental upkeep, of the things that its text does not show.
    pub obstacle: Option<String>,
    /// Changes with the user's functions that it calls, and with the settings that built-in ones depend on.
    pub stamp: String,
}

/// Opens a statement with `reached`, the view and each relation under it, and `trees`, the parsed views among them.
/// Dependencies on built-in functions are not recorded, so the trees are searched instead. No name or constant can
/// pass for a field there: spaces in a name are escaped, and constants are bytes.
fn with_trees() -> String {
    let tree = "JOIN pg_class c ON c.oid = reached.oid AND c.relkind = 'v'
                JOIN pg_rewrite r ON r.ev_class = c.oid AND r.ev_type = '1'";
    format!(
        "WITH RECURSIVE reached (oid) AS (
             SELECT '{VIEW}'::regclass::oid
             UNION SELECT found[1]::oid FROM reached {tree}, regexp_matches(r.ev_action, ' :relid ([0-9]+)', 'g') found
         ), trees AS (SELECT r.ev_action::text AS tree FROM reached {tree})"
    )
}

impl Reading {
    pub async fn of(db: &mut Db, definition: &Definition) -> Result<Self, DerivedError> {
        let reading = Self::in_transaction(db, definition).await;
        db.run("ROLLBACK").await?;
        reading
    }

    async fn in_transaction(db: &mut Db, definition: &Definition) -> Result<Self, DerivedError> {
        let opening = format!("CREATE TEMP VIEW {VIEW} AS ");
        // Printing a view locks what it reads.
        let views = format!("{} SELECT pg_get_viewdef(oid) FROM reached", with_trees());
        let locking = [format!("{opening}{}", definition.query), views];
        if let Err(error) = locks::begin_with(db, "READ COMMITTED", &locking).await {
            return Err(explain(definition, opening.len(), error));
        }
        let printed = db.texts(format!("SELECT rtrim(pg_get_viewdef('{VIEW}'::regclass), ';')")).await?.concat();
        let (relations, uses) = (Relation::under_view(db).await?, Uses::of_view(db).await?);
        let refused = |why| DerivedError::Refused(Place::at(&definition.path, None).problem(why));
        if let Some(why) = uses.refusal(&definition.query, &printed) {
            return Err(refused(why));
        }
        let columns = Column::of_relation(db, VIEW).await?;
        if columns.is_empty() {
            return Err(refused("the query has no columns".to_owned()));
        }
        Ok(Self { printed, columns, relations, obstacle: uses.obstacle(), stamp: uses.stamp })
    }
}

fn explain(definition: &Definition, skipped: usize, error: sqlx::Error) -> DerivedError {
    let Some(spoken) = error.as_database_error().and_then(|error| error.try_downcast_ref::<PgDatabaseError>()) else {
        return LoadError::from(error).into();
    };
    let line = match spoken.position() {
        Some(PgErrorPosition::Original(place)) => {
            Some(1 + definition.query.chars().take(place.saturating_sub(skipped + 1)).filter(|&c| c == '\n').count())
        }
        _ => None,
    };
    let is_of_the_file = spoken.code() == SYNTAX_ERROR;
    let problem = Place::at(&definition.path, line).problem(crate::error::cause(&error.into()));
    match is_of_the_file {
        true => DerivedError::Refused(problem),
        false => DerivedError::Failed { name: definition.name.clone(), cause: problem.to_string() },
    }
}
