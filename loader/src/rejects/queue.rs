//! The reject queue as people use it: reading it, and deciding about its entries.

use creel_shared::archive::Action;
use creel_shared::reading::Reason;
use futures::TryStreamExt;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use sqlx::Row;

use crate::db::{Result, statement};
use crate::{LoadError, Loader, Warehouse};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RejectStatus {
    Pending,
    Fixed,
    Exempted,
}

/// A part that is `None` or empty lets every reject through.
#[derive(Debug, Default)]
pub struct RejectFilter {
    pub ids: Vec<String>,
    pub sources: Vec<String>,
    pub status: Option<RejectStatus>,
    pub table: Option<String>,
    pub reason: Option<Reason>,
    pub owner: Option<String>,
}

/// A row of `creel.rejects`, less the hash that only the loader uses.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct QueuedReject {
    pub id: String,
    pub run_id: String,
    pub source: String,
    pub table_name: String,
    pub column_name: String,
    pub reason: String,
    pub raw_value: Option<String>,
    pub detail: String,
    pub record: IndexMap<String, Option<String>>,
    pub url: String,
    pub raw_key: String,
    pub status: RejectStatus,
    pub owner: Option<String>,
    pub created_at: jiff::Timestamp,
    pub closed_at: Option<jiff::Timestamp>,
    pub last_run_id: String,
    pub closed_run_id: Option<String>,
}

impl Warehouse {
    /// Hands over the matching rejects one by one, grouped by reason, oldest first.
    pub async fn rejects<E: From<LoadError>>(
        &mut self,
        filter: &RejectFilter,
        mut take: impl FnMut(QueuedReject) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let sql = "SELECT row_to_json(r)::text FROM creel.rejects r
            WHERE (cardinality($1) = 0 OR id = ANY($1)) AND (cardinality($2) = 0 OR source = ANY($2))
                AND ($3 IS NULL OR status = $3) AND ($4 IS NULL OR table_name = $4)
                AND ($5 IS NULL OR reason = $5) AND ($6 IS NULL OR owner = $6)
            ORDER BY reason, source, table_name, column_name, created_at, id";
        let mut rows = statement(sql.to_owned())
            .bind(&filter.ids)
            .bind(&filter.sources)
            .bind(filter.status.map(|status| status.to_string()))
            .bind(&filter.table)
            .bind(filter.reason.map(<&str>::from))
            .bind(&filter.owner)
            .fetch(&mut self.db.0);
        while let Some(row) = rows.try_next().await.map_err(LoadError::from)? {
            take(serde_json::from_str(row.try_get(0).map_err(LoadError::from)?).map_err(LoadError::from)?)?;
        }
        Ok(())
    }

    /// The rejects with these ids. Fails if any is unknown, so that a decision is never half taken.
    pub async fn rejects_by_id(&mut self, ids: &[String]) -> Result<Vec<QueuedReject>> {
        let mut found = IndexMap::new();
        let filter = RejectFilter { ids: ids.to_vec(), ..RejectFilter::default() };
        self.rejects(&filter, |reject| {
            found.insert(reject.id.clone(), reject);
            Ok::<_, LoadError>(())
        })
        .await?;
        let unknown: Vec<&str> = ids.iter().map(String::as_str).filter(|id| !found.contains_key(*id)).collect();
        if !unknown.is_empty() {
            return Err(LoadError::UnknownRejects { ids: unknown.join(", ") });
        }
        Ok(found.into_values().collect())
    }
}

impl Loader {
    pub async fn assign(&mut self, rejects: Vec<String>, owner: String, note: Option<String>) -> Result<()> {
        let context = &mut self.context;
        context.decisions.take(&context.archive, Action::Assign { rejects, owner }, note).await?;
        context.decisions.mirror(&mut self.db, &context.source.name).await
    }

    /// Stores the exemption. The next [`Loader::load`] applies it.
    pub async fn exempt(&mut self, rejects: Vec<String>, note: Option<String>) -> Result<()> {
        let context = &mut self.context;
        context.decisions.take(&context.archive, Action::Exempt { rejects }, note).await
    }
}
