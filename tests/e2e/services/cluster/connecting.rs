//! Reaching Temporal: TLS, keys, and servers that are not there.

use std::net::SocketAddr;
use std::sync::Arc;

use rcgen::{CertifiedKey, generate_simple_self_signed};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig};

use super::Cluster;
use super::web::Web;
use crate::services::minio::listener;
use crate::services::temporal;
use crate::support::{Outcome, Project};

/// Stands before Temporal as a hosted one's front does. It takes only the client's certificate, which it writes into
/// the project with its own. With `api_key`, it also passes on only the calls that bring that key.
fn front(runtime: &Runtime, project: &Project, api_key: &'static str) -> SocketAddr {
    let [own, client] = ["flow.example", "client"].map(|name| generate_simple_self_signed([name.to_owned()]).unwrap());
    let CertifiedKey { cert, signing_key } = own;
    project.write("ca.pem", cert.pem());
    project.write("me.pem", client.cert.pem());
    project.write("me.key", client.signing_key.serialize_pem());
    let mut clients = RootCertStore::empty();
    clients.add(client.cert.der().clone()).unwrap();
    let provider = Arc::new(aws_lc_rs::default_provider());
    let verifier = WebPkiClientVerifier::builder_with_provider(clients.into(), provider.clone()).build().unwrap();
    let config = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let config = config.with_client_cert_verifier(verifier);
    let key = PrivateKeyDer::try_from(signing_key.serialize_der()).unwrap();
    let mut config = config.with_single_cert(vec![cert.der().clone()], key).unwrap();
    config.alpn_protocols = vec![b"h2".to_vec()];

    let (acceptor, listener) =
        (TlsAcceptor::from(Arc::new(config)), runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap());
    let (address, behind) = (listener.local_addr().unwrap(), temporal::address());
    runtime.spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let accepted = acceptor.accept(stream);
            tokio::spawn(async move { relay(accepted.await?, TcpStream::connect(behind).await?, api_key).await });
        }
    });
    address
}

type Relayed = Result<(), Box<dyn std::error::Error + Send + Sync>>;

async fn relay(client: tokio_rustls::server::TlsStream<TcpStream>, server: TcpStream, api_key: &str) -> Relayed {
    let (mut calls, (server, connection)) =
        (h2::server::handshake(client).await?, h2::client::handshake(server).await?);
    tokio::spawn(connection);
    while let Some((request, mut respond)) = calls.accept().await.transpose()? {
        let (head, body) = request.into_parts();
        let given = head.headers.get("authorization").map_or("nothing", |value| value.to_str().unwrap());
        if given != format!("Bearer {api_key}") {
            let refusal =
                axum::http::Response::builder().header("content-type", "application/grpc").header("grpc-status", 16);
            respond.send_response(refusal.header("grpc-message", format!("unknown: {given}")).body(())?, true)?;
            continue;
        }
        let (response, onward) =
            server.clone().ready().await?.send_request(axum::http::Request::from_parts(head, ()), false)?;
        tokio::spawn(pipe(body, onward));
        tokio::spawn(async move {
            let (head, body) = response.await?.into_parts();
            let is_whole = body.is_end_stream();
            let back = respond.send_response(axum::http::Response::from_parts(head, ()), is_whole)?;
            if is_whole { Ok(()) } else { pipe(body, back).await }
        });
    }
    Ok(())
}

async fn pipe(mut from: h2::RecvStream, mut to: h2::SendStream<bytes::Bytes>) -> Relayed {
    while let Some(data) = from.data().await.transpose()? {
        from.flow_control().release_capacity(data.len())?;
        to.send_data(data, false)?;
    }
    Ok(match from.trailers().await? {
        Some(trailers) => to.send_trailers(trailers),
        None => to.send_data(bytes::Bytes::new(), true),
    }?)
}

#[test]
fn a_hosted_server_is_reached_with_tls_a_certificate_and_a_key_that_no_message_shows() {
    let (web, runtime) = (Web::new(1, 3), Runtime::new().unwrap());
    let cluster = Cluster::new(&web.source("unlimited"));
    let (project, address) = (&cluster.project, front(&runtime, &cluster.project, "open-sesame"));
    let settings = cluster.settings().replace(&temporal::address().to_string(), &address.to_string())
        + "api_key = '${file:api-key}'\nserver_name = 'flow.example'\ncert_file = 'me.pem'\nkey_file = 'me.key'\n";
    project.write("api-key", "open-sesame\n");
    project.write("creel.toml", &settings);
    cluster.creel("run --cluster", 1).complains("cannot reach Temporal").complains("certificate");

    project.write("creel.toml", settings + "ca_file = 'ca.pem'\n");
    for words in ["run --cluster", "worker"] {
        let refused = Outcome::of(cluster.command(words).env("CREEL_TEMPORAL_API_KEY", "close-sesame"), 1);
        assert!(!refused.complains("check temporal.api_key").stderr.contains("sesame"), "{}", refused.stderr);
    }
    let [worker] = cluster.workers();
    let run = cluster.creel("-v run --cluster", 0);
    assert!(!(worker.log() + &run.prints("3 inserted").stderr).contains("sesame"));
}

#[test]
fn a_server_or_a_namespace_that_is_not_there_is_named() {
    let cluster = Cluster::new(&Web::new(1, 1).source("unlimited"));
    let nobody = listener().local_addr().unwrap().to_string();
    for words in ["run --cluster", "reparse shop --cluster", "worker"] {
        Outcome::of(cluster.command(words).env("CREEL_TEMPORAL_ADDRESS", &nobody), 1)
            .complains(&format!("error: cannot reach Temporal at {nobody}: Connection refused"));
        Outcome::of(cluster.command(words).env("CREEL_TEMPORAL_NAMESPACE", "nowhere"), 1)
            .complains("nowhere")
            .complains("check temporal.namespace");
    }
    cluster.project.write("creel.toml", "");
    cluster.creel("run --cluster", 2).complains("set CREEL_TEMPORAL_ADDRESS");
}
