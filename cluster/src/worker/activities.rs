//! The activities, by the names that Temporal knows them by.

use std::sync::Arc;
use std::time::Duration;

use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};

use super::attempt::{Again, Attempt};
use super::{Shop, lead, parsing, share};
use crate::protocol::{Advance, Advanced, ParseOrder, ShareEnd, ShareOrder, Ticket};

const RENEWAL: Duration = Duration::from_secs(2);

pub struct Activities(pub(super) Arc<Shop>);

#[activities]
impl Activities {
    /// Every task begins with its job's admission. This one is nothing more.
    #[activity(name = "admit")]
    pub async fn admit(self: Arc<Self>, context: ActivityContext, ticket: Ticket) -> Result<(), ActivityError> {
        self.0.attend(context, ticket, async |_| Ok(())).await
    }

    /// Never ends by itself.
    #[activity(name = "keep-alive")]
    pub async fn keep_alive(self: Arc<Self>, context: ActivityContext, ticket: Ticket) -> Result<(), ActivityError> {
        let renew = async |attempt: Attempt| {
            while !attempt.stop.is_cancelled() {
                attempt.shop.jobs.keep_alive(attempt.ticket.job).await?;
                attempt.stop.run_until_cancelled(tokio::time::sleep(RENEWAL)).await;
            }
            Err(Again::stopped())
        };
        self.0.attend(context, ticket, renew).await
    }

    #[activity(name = "advance")]
    pub async fn advance(self: Arc<Self>, context: ActivityContext, order: Advance) -> Result<Advanced, ActivityError> {
        self.0.attend(context, order.ticket.clone(), move |attempt| lead::advance(attempt, order)).await
    }

    #[activity(name = "fetch")]
    pub async fn fetch(
        self: Arc<Self>,
        context: ActivityContext,
        order: ShareOrder,
    ) -> Result<ShareEnd, ActivityError> {
        self.0.attend(context, order.ticket.clone(), move |attempt| share::fetch(attempt, order)).await
    }

    #[activity(name = "parse")]
    pub async fn parse(self: Arc<Self>, context: ActivityContext, order: ParseOrder) -> Result<(), ActivityError> {
        self.0.attend(context, order.ticket.clone(), move |attempt| parsing::answer(attempt, order)).await
    }

    #[activity(name = "conclude")]
    pub async fn conclude(self: Arc<Self>, context: ActivityContext, ticket: Ticket) -> Result<u8, ActivityError> {
        self.0.attend(context, ticket, lead::conclude).await
    }
}
