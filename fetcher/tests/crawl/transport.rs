//! TLS, HTTP/2, content encodings and proxies, each against a real peer.

use std::io::Read;
use std::net::Ipv4Addr;
use std::sync::Arc;

use bytes::Bytes;
use flate2::Compression;
use flate2::read::{GzEncoder, ZlibEncoder};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use tempfile::NamedTempFile;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;

use crate::harness::{Harness, crawl, reason};
use crate::reach::network;
use crate::site::{Reply, Site};

/// A server that speaks only HTTP/2. Gives its URL, and the PEM file of the authority that signed for it.
async fn serve_http2() -> (String, NamedTempFile) {
    let (authority_key, key) = (KeyPair::generate().unwrap(), KeyPair::generate().unwrap());
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "throwaway authority");
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, authority.self_signed(&authority_key).unwrap().pem()).unwrap();
    let names = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    let chain = vec![names.signed_by(&key, &Issuer::new(authority, authority_key)).unwrap().der().clone()];
    let key = key.serialize_der().try_into().unwrap();
    let builder = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()));
    let mut config = builder
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .unwrap();
    config.alpn_protocols = vec![b"h2".to_vec()];
    let (tls, listener) = (TlsAcceptor::from(Arc::new(config)), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let url = format!("https://{}/", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let Ok(stream) = tls.accept(stream).await else { continue };
            tokio::spawn(async move {
                let mut connection = h2::server::handshake(stream).await.unwrap();
                while let Some(Ok((_, mut reply))) = connection.accept().await {
                    let mut body = reply.send_response(http::Response::new(()), false).unwrap();
                    body.send_data(Bytes::from("/a /b"), true).unwrap();
                }
            });
        }
    });
    (url, file)
}

#[tokio::test]
async fn http2_is_spoken_to_a_server_that_ca_file_vouches_for() {
    let (url, authority) = serve_http2().await;
    let lines = crawl(url, &format!("ca_file = {:?}", authority.path())).await;
    assert_eq!(
        lines.iter().filter_map(|line| Some(line.response()?.status)).collect::<Vec<_>>(),
        [200; 3],
        "{lines:?}"
    );
}

#[tokio::test]
async fn an_untrusted_certificate_is_final_and_names_ca_file() {
    let lines = crawl(serve_http2().await.0, "").await;
    assert!(lines.len() == 1 && reason(&lines[0]).contains("is not trusted (UnknownIssuer)"), "{lines:?}");
    assert!(reason(&lines[0]).contains("`ca_file`"));
}

#[tokio::test]
async fn a_bad_ca_file_ends_the_crawl_before_any_request() {
    let (site, file) = (Site::serve(|_, _| Reply::page("")).await, NamedTempFile::new().unwrap());
    let damaged = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    for (path, text) in [(file.path().join("missing"), ""), (file.path().into(), "text"), (file.path().into(), damaged)]
    {
        std::fs::write(&file, text).unwrap();
        let harness = Harness::new(&[site.url("/")], &format!("ca_file = {path:?}"));
        assert!(harness.start().0.end().await.unwrap_err().to_string().contains("(ca_file)"));
    }
    assert!(site.paths().is_empty());
}

#[tokio::test]
async fn each_content_encoding_is_offered_and_undone() {
    const BODY: &[u8] = b"/gzip /deflate /br /zstd";
    let site = Site::serve(|path, _| {
        let encoder: Box<dyn Read> = match path {
            "/gzip" => Box::new(GzEncoder::new(BODY, Compression::default())),
            "/deflate" => Box::new(ZlibEncoder::new(BODY, Compression::default())),
            "/br" => Box::new(brotli::CompressorReader::new(BODY, 4096, 5, 20)),
            _ => Box::new(zstd::stream::read::Encoder::new(BODY, 3).unwrap()),
        };
        Reply::new(200, &format!("content-encoding: {}\r\n", &path[1..]), &packed(encoder))
    })
    .await;
    let lines = crawl(site.url("/gzip"), "").await;
    assert_eq!(lines.iter().map(|line| line.response().unwrap().size).collect::<Vec<_>>(), [BODY.len() as u64; 4]);
    for arrival in site.arrivals() {
        let offered = arrival.head.lines().find(|line| line.starts_with("accept-encoding:")).unwrap();
        assert!(offered.contains(&arrival.path[1..]) && arrival.head.contains("accept: */*\r\n"));
    }
}

fn packed(mut encoder: impl Read) -> Vec<u8> {
    let mut body = Vec::new();
    encoder.read_to_end(&mut body).unwrap();
    body
}

#[tokio::test]
async fn codings_and_headers_that_browsers_read_give_the_whole_body() {
    const BODY: &[u8] = b"/members /trailed /bare /folded /spaced /misnamed /many";
    let site = Site::serve(|path, _| {
        let gzip = |part: &[u8]| packed(GzEncoder::new(part, Compression::default()));
        let (headers, body) = match path {
            "/members" => ("content-encoding: gzip\r\n".into(), [gzip(&BODY[..9]), gzip(&BODY[9..])].concat()),
            "/trailed" => ("content-encoding: gzip\r\n".into(), [gzip(BODY), b"\n<!-- cached -->".into()].concat()),
            "/bare" => {
                let bare = flate2::read::DeflateEncoder::new(BODY, Compression::default());
                ("content-encoding: Deflate\r\n".into(), packed(bare))
            }
            "/folded" => ("x-note: one\r\n two\r\n".into(), BODY.into()),
            "/spaced" => ("x-note : one\r\n".into(), BODY.into()),
            "/misnamed" => ("Powered By: wicker\r\n".into(), BODY.into()),
            _ => ("x-note: one\r\n".repeat(200), BODY.into()),
        };
        Reply::new(200, &headers, &body)
    })
    .await;
    let lines = crawl(site.url("/members"), "").await;
    assert_eq!(Vec::from_iter(lines.iter().map(|line| line.response().unwrap().size)), [BODY.len() as u64; 7]);
}

#[tokio::test]
async fn a_missing_page_with_a_wrong_coding_is_missing_and_a_proxys_refusal_is_not_retried() {
    let site = Site::serve(|_, _| Reply::new(404, "content-encoding: gzip\r\n", b"no such page")).await;
    let lines = crawl(site.url("/"), "").await;
    assert_eq!(Vec::from_iter(lines.iter().map(|line| line.response().unwrap().status)), [404]);

    let proxy = Site::serve(|_, _| Reply::status(407)).await;
    let lines = crawl("https://127.0.0.1:9/".to_owned(), &format!("proxy = '{}'", proxy.url(""))).await;
    assert!(lines.len() == 1 && reason(&lines[0]).contains("(407)"), "{lines:?}");
}

#[tokio::test]
async fn an_http_proxy_gets_its_password_and_every_request_but_none_that_reach_forbids() {
    let proxy =
        Site::serve(|path, _| Reply::page(if path.contains("shop") { "http://127.0.0.1:9/planted" } else { "" }));
    let (proxy, password) = (proxy.await, NamedTempFile::new().unwrap());
    std::fs::write(&password, "p@ss/w#rd\n").unwrap();
    let key = format!("proxy = 'http://ann:${{file:{}}}@proxy.test:{}'", password.path().display(), proxy.port);
    let start = ["http://127.0.0.1:9/".to_owned(), "http://shop.test/".to_owned()];
    let mut harness = Harness::new(&start, &key);
    harness.network = network(|name| Vec::from_iter((name == "proxy.test").then_some(Ipv4Addr::LOCALHOST.into())));
    let lines = harness.crawl().await;
    assert!(proxy.paths().len() == 2 && start.iter().all(|url| proxy.hits(url) == 1), "{lines:?}");
    assert!(proxy.arrivals()[0].head.contains("proxy-authorization: Basic YW5uOnBAc3MvdyNyZA==\r\n"));
    let planted = lines.iter().find(|line| line.request.url.path() == "/planted").unwrap();
    assert!(reason(planted).starts_with("127.0.0.1 is a private address"));
}

#[tokio::test]
async fn a_socks_proxy_is_given_the_name_to_resolve() {
    let site = Site::serve(|_, _| Reply::page("")).await;
    let (listener, port) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), site.port);
    let key = format!("proxy = 'socks5://{}'\nretries = 0", listener.local_addr().unwrap());
    tokio::spawn(async move {
        let (mut client, _) = listener.accept().await.unwrap();
        let (mut greeting, mut request) = ([0; 3], [0; 16]);
        client.read_exact(&mut greeting).await.unwrap();
        client.write_all(&[5, 0]).await.unwrap();
        client.read_exact(&mut request).await.unwrap();
        assert_eq!(&request, b"\x05\x01\x00\x03\x09shop.test\x00\x50");
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await.unwrap();
        let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await.unwrap();
        let _ = tokio::io::copy_bidirectional(&mut client, &mut server).await;
    });
    let mut harness = Harness::new(&["http://shop.test/".to_owned()], &key);
    harness.network = network(|_| Vec::new());
    let lines = harness.crawl().await;
    assert!(lines[0].response().is_some() && site.paths() == ["/"], "{lines:?}");
}
