//! One source's hold on the warehouse. While a `Loader` lives, no other command can change that source.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use creel_shared::archive::{Archive, ContentHash};
use creel_shared::project::{DatabaseUrl, Gates, Source};
use creel_shared::reading::Reader;
use creel_shared::run_id::RunId;

use crate::db::{Db, Result, statement};
use crate::decisions::Decisions;
use crate::error::LoadError;
use crate::layout::Layout;
use crate::ledger::{Ledger, PUBLISHED, Status, Step};
use crate::roll::Roll;
use crate::sql::literal;
use crate::target::Target;
use crate::warehouse::Warehouse;
use crate::{RemoteReader, lock, schema, stage};

pub struct Loader {
    pub(crate) db: Db,
    pub(crate) context: Context,
    /// From the first run that it begins.
    pub(crate) roll: Option<Roll>,
    /// As the last live run left it, unless there has been a replay since.
    pub(crate) on_top: Option<Target>,
    url: DatabaseUrl,
}

/// Everything, beside the responses, that the tables are a function of.
#[derive(Clone)]
pub(crate) struct Context {
    pub source: Arc<Source>,
    pub archive: Archive,
    pub reader: Arc<dyn Reader>,
    pub remote: Option<Arc<dyn RemoteReader>>,
    pub decisions: Decisions,
    pub pages_replayed: Arc<AtomicU64>,
    /// The open run that is about to be taken up, which no replay may close.
    pub resumed: Option<RunId>,
}

impl Context {
    /// Changes whenever a run that was held might now be judged otherwise.
    pub fn fingerprint(&self) -> String {
        let Gates { min_rows, max_rejected, max_conflicting, max_removed, .. } = self.source.gates;
        let (version, exempted) = (self.reader.version(), self.decisions.exempted.len());
        let judges = format!("{version} {min_rows} {max_rejected} {max_conflicting} {max_removed} {exempted}");
        ContentHash::of(judges.as_bytes()).to_string()[..12].to_owned()
    }
}

impl Loader {
    /// Takes the source's lock, or fails with [`LoadError::Busy`]. Nothing is written yet.
    pub async fn lock(
        url: &DatabaseUrl,
        source: Arc<Source>,
        archive: Archive,
        reader: Arc<dyn Reader>,
    ) -> Result<Self> {
        let Warehouse { mut db, url } = Warehouse::open(url).await?;
        lock::take(&mut db, &source.name, url.turn.as_ref()).await?;
        stage::create_tables(&mut db, &source).await?;
        let decisions = Decisions::read(&archive).await?;
        let (pages_replayed, resumed, remote) = Default::default();
        let context = Context { source, archive, reader, remote, decisions, pages_replayed, resumed };
        Ok(Self { db, context, roll: None, on_top: None, url })
    }

    /// Has every replay from now on hand its parsing to `remote`.
    pub fn parse_on(&mut self, remote: Arc<dyn RemoteReader>) {
        self.context.remote = Some(remote);
    }

    /// Counts the pages that are read from the archive, for a progress display.
    pub fn pages_replayed(&self) -> Arc<AtomicU64> {
        self.context.pages_replayed.clone()
    }

    /// Makes new tables and columns. Fails with [`LoadError::Unfit`] where only a reparse can make a table fit.
    pub async fn prepare_tables(&mut self) -> Result<()> {
        let Self { db, context, .. } = self;
        let published = format!("source = {} AND {PUBLISHED}", literal(&context.source.name));
        // Until something is published there is nothing to lose, so a source is free to change.
        let is_blank = !db.exists(&format!("SELECT FROM creel.runs WHERE {published}")).await?;
        let tables = schema::inspect(db, &context.source, is_blank).await?;
        for table in &tables {
            table.log_hand_changes(db).await?;
            if !is_blank || table.has_rows(db).await? {
                table.require_fit()?;
            }
        }
        db.begin().await?;
        let applied = apply_declarations(db, context, &tables).await;
        db.finish(applied).await
    }

    /// The tables with rows that an earlier parser made.
    pub async fn tables_with_old_rows(&mut self) -> Result<Vec<String>> {
        let Self { db, context, .. } = self;
        let (source, version) = (literal(&context.source.name), literal(context.reader.version()));
        let mut tables = Vec::new();
        // The ledger is small, and spares an up-to-date table the scan.
        let old_runs =
            format!("SELECT FROM creel.runs WHERE source = {source} AND {PUBLISHED} AND parser_version <> {version}");
        if db.exists(&old_runs).await? {
            for layout in Layout::all(&context.source) {
                if db
                    .exists(&format!("SELECT FROM {} WHERE _parser_version <> {version}", layout.live().current))
                    .await?
                {
                    tables.push(layout.name());
                }
            }
        }
        Ok(tables)
    }

    /// The rows of `creel.runs` for these runs, as JSON objects.
    pub async fn runs_as_json(&mut self, runs: &[RunId]) -> Result<Vec<serde_json::Value>> {
        let ids = serde_json::to_string(runs)?;
        let (source, ids) = (literal(&self.context.source.name), literal(ids));
        let listed = format!("id IN (SELECT jsonb_array_elements_text({ids}::jsonb))");
        self.db.records(&format!("SELECT * FROM creel.runs WHERE source = {source} AND {listed} ORDER BY id")).await
    }

    /// Records why a step failed, over a new connection, since the failure may have ended this one.
    /// A run that was not loaded stays waiting, so the next command tries it again.
    pub async fn record_failure(&mut self, run: Option<RunId>, step: &'static str, error: &str) {
        self.record_end(run, step, Status::Failed, error).await;
    }

    /// The same, for a run whose publishing a signal cut short.
    pub async fn record_stop(&mut self, run: RunId) {
        self.record_end(Some(run), "publish", Status::Interrupted, "it was stopped before it was published").await;
    }

    async fn record_end(&mut self, run: Option<RunId>, step: &'static str, status: Status, error: &str) {
        let source = &self.context.source.name;
        let recorded = async {
            let mut db = Warehouse::connect(&self.url).await?.db;
            // Work that was abandoned may still hold the run's row, on this loader's own connection.
            db.run("SET lock_timeout = '2s'").await?;
            let update = "UPDATE creel.runs SET status = $4, error = $3, finished_at = coalesce(finished_at, now())
                          WHERE source = $1 AND id = $2 AND judged_with IS NULL";
            let (id, error) = (run.map(String::from), error.replace('\0', ""));
            statement(update.to_owned())
                .bind(source)
                .bind(id)
                .bind(&error)
                .bind(status.to_string())
                .execute(&mut db.0)
                .await?;
            Ledger::LIVE
                .write_step(&mut db, source, run, Step { name: step, error: Some(error), ..Step::default() })
                .await
        };
        if let Err::<(), LoadError>(error) = recorded.await {
            tracing::warn!("the failure could not be recorded: {error}");
        }
    }
}

/// Shapes the tables for today's parser, and keeps the text behind the `_parser_version` that rows will get.
pub(crate) async fn apply_declarations(db: &mut Db, context: &Context, tables: &[schema::Fitted<'_>]) -> Result<()> {
    for table in tables {
        table.apply(db).await?;
    }
    let insert = "INSERT INTO creel.parser_versions (source, version, text, creel) VALUES ($1, $2, $3, $4)
                  ON CONFLICT DO NOTHING";
    statement(insert.to_owned())
        .bind(&context.source.name)
        .bind(context.reader.version().as_str())
        .bind(&context.source.parser_text)
        .bind(env!("CARGO_PKG_VERSION"))
        .execute(&mut db.0)
        .await?;
    Ok(())
}
