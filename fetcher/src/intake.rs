//! Pages that no HTTP request fetches, such as files and a query's rows. They are archived and read like any other.

use std::sync::Arc;

use creel_shared::payload::Payload;
use creel_shared::reading::{Inherited, Reading};
use creel_shared::response::{self, Fetch, Request, Via};

use crate::FetchError;
use crate::backlog::Queued;
use crate::drops::{self, Drops};
use crate::exchange::Received;
use crate::failure::Failure;
use crate::visit::{Attempt, Visitor};

/// A page, as the reader that has got it hands it in.
pub(crate) struct Delivery {
    /// The page kind's place in its source.
    pub page: usize,
    pub request: Request,
    pub via: Via,
    /// A response as HTTP would give it, or why there is none.
    pub result: Result<Received, String>,
}

pub(crate) struct Intake {
    pub visitor: Arc<Visitor>,
    /// The lines that were handed in before this run was resumed.
    pub done: Vec<Fetch>,
}

impl Intake {
    /// Runs each reader in turn. It is dropped where it stands if the run is stopped.
    pub async fn take_all(self, drops: Drops) -> Result<(), FetchError> {
        drops::take(&self, drops).await?;
        crate::database::take(&self).await
    }

    /// Archives a page and reads it. Gives whether it is `ok`.
    pub async fn deliver(&self, delivery: Delivery) -> Result<bool, FetchError> {
        let (fetch, body) = self.store(delivery).await?;
        self.read(fetch, body).await
    }

    /// Reads a page that [`Self::store`] has archived. Gives whether it is `ok`.
    pub async fn read(&self, fetch: Fetch, body: Payload) -> Result<bool, FetchError> {
        let (attempt, _) = self.visitor.read(fetch, body, Inherited::default(), false).await?;
        let is_ok = matches!(attempt.reading, Some(Reading::Ok(_)));
        self.visitor.conclude(attempt).await;
        Ok(is_ok)
    }

    /// Archives an attempt that another will follow, in this run or when it is resumed. It is never read.
    pub async fn keep(&self, delivery: Delivery) -> Result<(), FetchError> {
        let fetch = Fetch { retried: true, ..self.store(delivery).await?.0 };
        self.visitor.conclude(Attempt { fetch, reading: None, room: None }).await;
        Ok(())
    }

    /// Archives a page's body, and gives the line for it.
    pub async fn store(
        &self,
        Delivery { page, request, via, result }: Delivery,
    ) -> Result<(Fetch, Payload), FetchError> {
        let (visitor, fetched_at) = (&self.visitor, response::now());
        let (outcome, body) = visitor.store(fetched_at, result.map_err(Failure::lasting)).await?;
        let queued = Queued { request, page, via, inherited: Inherited::default(), link_hash: None, step: None };
        Ok((visitor.line(&queued, fetched_at, 1, Vec::new(), outcome), body))
    }
}
