//! Serves the surface over stdio or Streamable HTTP.

use anyhow::Result;
use axum::serve::ListenerExt;
use rmcp::ServiceExt;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService, stdio};
use tokio::net::TcpListener;

use rmcp_peer::Surface;

#[derive(clap::Subcommand)]
pub enum Transport {
    /// Serve on stdin and stdout
    Stdio,
    /// Serve on a free loopback port, and print the URL
    Http {
        /// Prefer JSON replies to event streams; rmcp does so only outside a session
        #[arg(long)]
        json: bool,
        /// Keep no sessions in the legacy era
        #[arg(long)]
        stateless: bool,
    },
}

pub async fn run(transport: Transport) -> Result<()> {
    match transport {
        Transport::Stdio => {
            Surface::default().serve(stdio()).await?.waiting().await?;
            Ok(())
        }
        Transport::Http { json, stateless } => serve_http(json, stateless).await,
    }
}

async fn serve_http(json: bool, stateless: bool) -> Result<()> {
    let config = StreamableHttpServerConfig::default()
        .with_json_response(json)
        .with_legacy_session_mode(!stateless)
        .with_allowed_origins(["http://127.0.0.1:*", "http://localhost:*"]);
    let surface = Surface::default();
    let service =
        StreamableHttpService::new(move || Ok(surface.clone()), LocalSessionManager::default().into(), config);

    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("http://{}/mcp", listener.local_addr()?);
    let listener = listener.tap_io(|connection| {
        if let Err(error) = connection.set_nodelay(true) {
            eprintln!("cannot set TCP_NODELAY: {error}");
        }
    });
    Ok(axum::serve(listener, axum::Router::new().route_service("/mcp", service)).await?)
}
