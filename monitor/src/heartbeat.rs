//! Pings to a service such as healthchecks.io, which raises the alarm when they stop. A ping needs no database, and one
//! that fails is only a warning.

use std::time::Duration;

use creel_shared::project::LateUrl;
use creel_shared::text::printable;
use url::Url;

use crate::alerts::web::{self, Failure};

const BUDGET: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(200);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Beat {
    Start,
    Success,
    Fail,
}

pub async fn ping(heartbeat: &LateUrl, source: &str, beat: Beat) {
    let twice = async {
        let url = address(heartbeat.reveal(source)?, beat);
        let client = web::client(&url)?;
        match web::send(client.get(url.clone())).await {
            Err(Failure::Passing { retry_after: None, .. }) => tokio::time::sleep(PAUSE).await,
            settled => return settled,
        }
        web::send(client.get(url)).await
    };
    let why = match tokio::time::timeout(BUDGET, twice).await {
        Ok(Ok(())) => return,
        Ok(Err(Failure::Passing { why, .. } | Failure::Refused(why))) => why,
        Err(_) => format!("no answer within {BUDGET:?}"),
    };
    tracing::warn!("the heartbeat could not be sent: {}", printable(&why));
}

fn address(mut url: Url, beat: Beat) -> Url {
    let suffix = match beat {
        Beat::Start => "start",
        Beat::Fail => "fail",
        Beat::Success => return url,
    };
    url.set_path(&format!("{}/{suffix}", url.path().trim_end_matches('/')));
    url
}
