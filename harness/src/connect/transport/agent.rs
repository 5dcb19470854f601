//! Single requests over the network, with the harness's own connections, proxy and TLS.

use std::net::IpAddr;
use std::time::Duration;

use bytes::BytesMut;
use futures_util::future::BoxFuture;
use http_body_util::BodyExt;
use mcp_proctor_mock::oauth::{Call, Reply};
use mcp_proctor_scenarios::wire::headers;

use super::Pool;
use crate::connect::oauth::Agent;

/// Metadata and tokens are small, and of an MCP reply only the start matters. The rest is left unread.
const MAX_BODY_BYTES: usize = 1 << 20;

pub struct Network {
    pub patience: Duration,
}

impl Agent for Network {
    fn fetch(&self, call: Call, addresses: Vec<IpAddr>) -> BoxFuture<'_, Result<Reply, String>> {
        Box::pin(async move {
            let reply = tokio::time::timeout(self.patience, exchange(call, addresses)).await;
            reply.map_err(|_| format!("no answer within {:?}", self.patience))?
        })
    }
}

async fn exchange(call: Call, addresses: Vec<IpAddr>) -> Result<Reply, String> {
    let mut pool = Pool::new(&call.url, false)?;
    pool.addresses = addresses;
    let expects_answer = !call.body.is_empty();
    let mut request = http::Request::new(Pool::body(call.body, false));
    *request.uri_mut() = pool.target().parse().map_err(|error| format!("invalid URL: {error}"))?;
    (*request.method_mut(), *request.headers_mut()) = (call.method, call.headers);
    let (response, _connection) = pool.send(request, false).await.map_err(|why| why.message)?;
    let (head, mut incoming) = response.into_parts();
    let streams = headers::has_content_type(&head.headers, headers::EVENT_STREAM);
    let mut body = BytesMut::new();
    // An event stream may stay open for ever.
    let has_enough = |body: &[u8]| {
        let text = String::from_utf8_lossy(body);
        !expects_answer || text.contains("\"result\"") || text.contains("\"error\"")
    };
    while body.len() < MAX_BODY_BYTES && !(streams && has_enough(&body)) {
        let Some(frame) = incoming.frame().await else { break };
        body.extend(frame.map_err(|error| format!("the connection broke: {error}"))?.into_data().ok());
    }
    Ok(Reply { status: head.status.as_u16(), headers: head.headers, body: body.freeze() })
}
