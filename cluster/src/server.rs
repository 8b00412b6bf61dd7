//! Connecting to Temporal.

use std::path::Path;
use std::time::Duration;

use creel_shared::project::{TemporalServer, Tls};
use creel_shared::text::root_cause;
use temporalio_client::errors::ClientConnectError;
use temporalio_client::tonic::{Code, Status};
use temporalio_client::{Client, ClientOptions, ClientTlsOptions, ConnectionOptions, TlsOptions};
use url::Url;

use crate::ClusterError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) async fn connect(server: &TemporalServer, identity: &str) -> Result<Client, ClusterError> {
    let advice = match server.tls {
        Some(_) => "check the address, that the server takes TLS, and the certificates",
        None => "check the address, that the server is up, and whether it wants TLS",
    };
    let unreachable = |cause| ClusterError::Unreachable { address: server.host.clone(), cause, advice };
    let scheme = if server.tls.is_some() { "https" } else { "http" };
    let target = Url::parse(&format!("{scheme}://{}", server.host)).map_err(|why| unreachable(why.to_string()))?;
    let options = ConnectionOptions::new(target)
        .identity(identity.to_owned())
        .maybe_tls_options(server.tls.as_ref().map(tls_options).transpose()?)
        .maybe_api_key(server.api_key.as_ref().map(|key| key.expose().to_owned()))
        // With it, the client would take turns over all of a name's addresses, though only one of localhost's answers.
        .dns_load_balancing(None)
        .build();
    let connecting = Client::connect(options, ClientOptions::new(server.namespace.clone()).build());
    match tokio::time::timeout(CONNECT_TIMEOUT, connecting).await {
        Ok(Ok(client)) => Ok(client),
        Ok(Err(ClientConnectError::SystemInfoCallError(status))) => Err(match status.code() {
            Code::Unauthenticated | Code::PermissionDenied => declined(server, "let creel in", &status),
            _ => unreachable(words_of(server, &status)),
        }),
        Ok(Err(error)) => Err(unreachable(root_cause(&error))),
        Err(_) => Err(unreachable(format!("no answer within {CONNECT_TIMEOUT:?}"))),
    }
}

pub(crate) fn declined(server: &TemporalServer, action: &'static str, status: &Status) -> ClusterError {
    let advice = match status.code() {
        Code::Unauthenticated | Code::PermissionDenied => "; check temporal.api_key and temporal.namespace",
        Code::NotFound => "; check temporal.namespace",
        _ => "",
    };
    let cause = format!("{}{advice}", words_of(server, status).trim_end_matches('.'));
    ClusterError::Declined { address: server.host.clone(), action, cause }
}

/// A broken connection comes as any of the first four.
pub(crate) fn may_pass(status: &Status) -> bool {
    use Code::{Cancelled, DeadlineExceeded, Internal, ResourceExhausted, Unavailable, Unknown};
    matches!(status.code(), Unavailable | Unknown | Cancelled | Internal | DeadlineExceeded | ResourceExhausted)
}

/// A status may quote the request's key, and its own `Display` shows all of the answer's headers.
pub(crate) fn words_of(server: &TemporalServer, status: &Status) -> String {
    let words = match std::error::Error::source(status) {
        Some(source) => root_cause(source),
        None if status.message().is_empty() => status.code().description().to_owned(),
        None => status.message().to_owned(),
    };
    server.api_key.iter().fold(words, |words, key| words.replace(key.expose(), "[the API key]"))
}

fn tls_options(Tls { ca_file, identity, server_name }: &Tls) -> Result<TlsOptions, ClusterError> {
    let read = |path: &Path| {
        std::fs::read(path).map_err(|cause| ClusterError::File { path: path.display().to_string(), cause })
    };
    let identity = match identity {
        Some((certificate, key)) => {
            Some(ClientTlsOptions::builder().client_cert(read(certificate)?).client_private_key(read(key)?).build())
        }
        None => None,
    };
    Ok(TlsOptions::builder()
        .maybe_server_root_ca_cert(ca_file.as_deref().map(read).transpose()?)
        .maybe_domain(server_name.clone())
        .maybe_client_tls_options(identity)
        .build())
}
