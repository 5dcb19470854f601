//! `check` over TLS. Only on Linux can a variable name the certificates to trust.
#![cfg(target_os = "linux")]

use std::net::SocketAddr;
use std::sync::Arc;

use mcp_proctor::mock::{Config, Mock};
use rcgen::{CertifiedKey, KeyPair};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;

use crate::support::{Finished, command, finish};

fn identity() -> CertifiedKey<KeyPair> {
    rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap()
}

/// Serves TLS, and passes the plain bytes to `backend`. Returns the URL.
#[expect(deprecated, reason = "ring is the provider that the product is built with")]
async fn serve_tls(identity: &CertifiedKey<KeyPair>, backend: SocketAddr) -> String {
    let key = PrivateKeyDer::Pkcs8(identity.signing_key.serialize_der().into());
    let config = ServerConfig::builder_with_provider(ring::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![identity.cert.der().clone()], key);
    let acceptor = TlsAcceptor::from(Arc::new(config.unwrap()));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let acceptor = acceptor.clone();
            tokio::spawn(async move {
                stream.set_nodelay(true)?;
                let mut outer = acceptor.accept(stream).await?;
                let mut inner = TcpStream::connect(backend).await?;
                tokio::io::copy_bidirectional(&mut outer, &mut inner).await
            });
        }
    });
    url
}

fn check(url: &str, trusted: &CertifiedKey<KeyPair>) -> Finished {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, trusted.cert.pem()).unwrap();
    let mut check = command(&["check", "--json", "--strict", "--only", "http", url]);
    finish(check.env("SSL_CERT_FILE", file.path()).env_remove("SSL_CERT_DIR"))
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_server_is_judged_over_tls_only_if_its_certificate_is_trusted() {
    let mock = Mock::new(Config::default()).listen(([127, 0, 0, 1], 0).into()).await.unwrap();
    let own = identity();
    let url = serve_tls(&own, mock.address()).await;

    let run = check(&url, &own);
    assert_eq!(run.status, 0, "{}", run.stdout);
    assert_eq!(run.json()["subjects"][0]["revisions"], serde_json::json!(["2025-11-25", "2026-07-28"]));

    let run = check(&url, &identity());
    assert_eq!(run.status, 3, "{}", run.stdout);
    assert!(run.json()["incomplete"][0].as_str().unwrap().contains("TLS failed"), "{}", run.stdout);
}
