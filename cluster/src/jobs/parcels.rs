//! Pages on their way to be parsed, and their readings on the way back. A parcel lasts until its sender has those.

use creel_shared::turn::JobId;
use sqlx::{Result, query, query_scalar};

use super::Jobs;

impl Jobs {
    pub async fn send_parcel(&self, job: JobId, pages: Vec<u8>) -> Result<i64> {
        let id = fastrand::i64(1..1 << 48);
        let insert = query("INSERT INTO creel._job_parcels VALUES ($1, $2, $3)").bind(job.0).bind(id).bind(pages);
        insert.execute(&self.0).await.map(|_| id)
    }

    pub async fn parcel(&self, job: JobId, id: i64) -> Result<Option<Vec<u8>>> {
        let select = query_scalar("SELECT pages FROM creel._job_parcels WHERE job = $1 AND id = $2");
        select.bind(job.0).bind(id).fetch_optional(&self.0).await
    }

    pub async fn answer_parcel(&self, job: JobId, id: i64, readings: Vec<u8>) -> Result<()> {
        let update = query("UPDATE creel._job_parcels SET readings = $3 WHERE job = $1 AND id = $2");
        update.bind(job.0).bind(id).bind(readings).execute(&self.0).await.map(drop)
    }

    pub async fn collect_parcel(&self, job: JobId, id: i64) -> Result<Option<Vec<u8>>> {
        let delete = query_scalar("DELETE FROM creel._job_parcels WHERE job = $1 AND id = $2 RETURNING readings");
        Ok(delete.bind(job.0).bind(id).fetch_optional(&self.0).await?.flatten())
    }
}
