//! A job's output and progress, which any number of commands may read, each from its beginning.

use creel_shared::turn::{JobId, Turn};
use sqlx::{Error, Result, query, query_as, query_scalar};

use super::Jobs;
use crate::Line;

impl Jobs {
    /// The job's row gives the numbers, and its lock makes them commit in order. A past `turn` adds nothing.
    pub async fn add_lines(&self, job: JobId, turn: Option<&Turn>, lines: &[Line]) -> Result<()> {
        let insert = "WITH job AS (
                          UPDATE creel._jobs SET lines = lines + cardinality($2::text[]) WHERE id = $1 AND ($3::text IS NULL
                              OR EXISTS (SELECT FROM creel._job_sources WHERE job = $1 AND source = $3 AND turn = $4))
                          RETURNING lines - cardinality($2) AS before
                      )
                      INSERT INTO creel._job_output
                      SELECT $1, before + place, line FROM job, unnest($2) WITH ORDINALITY new (line, place)";
        let lines = lines.iter().map(serde_json::to_string).collect::<serde_json::Result<Vec<_>>>();
        let insert = query(insert).bind(job.0).bind(lines.map_err(|error| Error::Encode(error.into()))?);
        let (source, number) = turn.map(|turn| (&*turn.source, turn.number)).unzip();
        insert.bind(source).bind(number).execute(&self.0).await.map(drop)
    }

    /// Some of the lines that follow the first `seen`.
    pub async fn lines(&self, job: JobId, seen: usize) -> Result<Vec<Line>> {
        let select = "SELECT line FROM creel._job_output WHERE job = $1 AND number > $2 ORDER BY number LIMIT 1000";
        let lines: Vec<String> = query_scalar(select).bind(job.0).bind(seen as i64).fetch_all(&self.0).await?;
        lines.iter().map(|line| serde_json::from_str(line).map_err(|error| Error::Decode(error.into()))).collect()
    }

    pub async fn note_progress(&self, job: JobId, task: &str, (done, found): (u64, Option<u64>)) -> Result<()> {
        let upsert = "INSERT INTO creel._job_progress VALUES ($1, $2, $3, $4)
                      ON CONFLICT (job, task) DO UPDATE SET done = $3, found = $4";
        let upsert = query(upsert).bind(job.0).bind(task).bind(done.cast_signed()).bind(found.map(u64::cast_signed));
        upsert.execute(&self.0).await.map(drop)
    }

    /// The pages that are done, and those found.
    pub async fn progress(&self, job: JobId) -> Result<(u64, u64)> {
        let sums = "SELECT coalesce(sum(done), 0)::bigint, coalesce(sum(found), 0)::bigint
                    FROM creel._job_progress WHERE job = $1";
        let (done, found): (i64, i64) = query_as(sums).bind(job.0).fetch_one(&self.0).await?;
        Ok((done.unsigned_abs(), found.unsigned_abs()))
    }
}
