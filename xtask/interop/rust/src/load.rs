//! The benchmark peer: calls `echo` in the modern era, and checks every reply.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use anyhow::{Result, ensure};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{Peer, RoleClient, ServiceExt};
use tokio::task::JoinSet;

use crate::client::{Client, Era, connect, echo, launch};
use rmcp_peer::Surface;

const TEXT: &str = "hello";
const PIPE_BYTES: usize = 64 * 1024;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("target").required(true).args(["url", "memory", "command"]))]
pub struct Options {
    /// How many calls to make in all
    #[arg(long)]
    calls: u64,
    /// How many calls to keep in flight
    #[arg(long, default_value = "1")]
    concurrency: NonZeroUsize,
    /// A Streamable HTTP endpoint
    url: Option<String>,
    /// Use this program's own server, over a pipe in memory
    #[arg(long)]
    memory: bool,
    /// A stdio server to launch
    #[arg(last = true)]
    command: Vec<String>,
}

pub async fn run(options: Options) -> Result<()> {
    let client = connect_to_target(&options).await?;
    let claimed = Arc::new(AtomicU64::new(0));
    let start = Instant::now();
    let workers: JoinSet<u64> = (0..options.concurrency.get())
        .map(|_| count_successes(client.peer().clone(), claimed.clone(), options.calls))
        .collect();
    let ok: u64 = workers.join_all().await.into_iter().sum();
    let seconds = start.elapsed().as_secs_f64();
    client.cancel().await?;

    let failed = options.calls - ok;
    println!("{}", serde_json::json!({ "ok": ok, "failed": failed, "seconds": seconds }));
    ensure!(failed == 0, "{failed} of {} calls failed", options.calls);
    Ok(())
}

async fn connect_to_target(options: &Options) -> Result<Client> {
    if let Some(url) = &options.url {
        // rmcp's own HTTP client opens a connection for each request; reqwest's default keeps a pool.
        let pool = reqwest::Client::builder().no_proxy().build()?;
        let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
            .max_concurrent_requests(options.concurrency.get());
        let transport = StreamableHttpClientTransport::with_client(pool, config);
        connect(transport, Era::Modern).await
    } else if options.memory {
        let (client_end, server_end) = tokio::io::duplex(PIPE_BYTES);
        tokio::spawn(async { anyhow::Ok(Surface::default().serve(server_end).await?.waiting().await?) });
        connect(client_end, Era::Modern).await
    } else {
        launch(&options.command, Era::Modern).await
    }
}

async fn count_successes(server: Peer<RoleClient>, claimed: Arc<AtomicU64>, calls: u64) -> u64 {
    let mut successes = 0;
    while claimed.fetch_add(1, Ordering::Relaxed) < calls {
        let echoed = server.call_tool(echo("text", TEXT)).await.is_ok_and(|result| {
            let text = result.content.first().and_then(|block| block.as_text());
            result.is_error != Some(true) && text.is_some_and(|block| block.text.contains(TEXT))
        });
        successes += u64::from(echoed);
    }
    successes
}
