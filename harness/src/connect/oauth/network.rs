//! Sends single HTTP requests over the network, with the same proxy and TLS settings as MCP traffic.

use std::net::IpAddr;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use futures_util::future::BoxFuture;
use http::HeaderValue;
use http::header::USER_AGENT;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use mcp_proctor_scenarios::wire::{BufferedRequest, BufferedResponse, Cause, Disconnect, headers};

use super::http::HttpAgent;
use crate::Error;
use crate::connect::transport::{Pool, broken};

const OUR_NAME: &str = concat!("mcp-proctor/", env!("CARGO_PKG_VERSION"));
/// Metadata and tokens are small. What comes after this many bytes is left unread.
const MAX_BODY_BYTES: usize = 1 << 20;

pub struct Network {
    /// How long a whole exchange may take.
    pub timeout: Duration,
}

impl HttpAgent for Network {
    fn fetch(
        &self,
        request: BufferedRequest,
        addresses: Vec<IpAddr>,
    ) -> BoxFuture<'_, Result<BufferedResponse, Error>> {
        Box::pin(async move {
            match tokio::time::timeout(self.timeout, exchange(request, addresses)).await {
                Ok(response) => response,
                Err(_) => {
                    let message = format!("no answer within {:?}", self.timeout);
                    Err(Disconnect::new(Cause::StoppedAnswering, message).into())
                }
            }
        })
    }
}

async fn exchange(request: BufferedRequest, addresses: Vec<IpAddr>) -> Result<BufferedResponse, Error> {
    let mut pool = Pool::new(&request.url, false)?;
    pool.addresses = addresses;
    let mut outgoing = http::Request::new(Pool::body(request.body, false));
    *outgoing.uri_mut() = pool.target().parse().map_err(|error| Error::Input(format!("invalid URL: {error}")))?;
    *outgoing.method_mut() = request.method;
    *outgoing.headers_mut() = request.headers;
    // Common firewalls refuse a request that has none.
    outgoing.headers_mut().entry(USER_AGENT).or_insert(HeaderValue::from_static(OUR_NAME));

    let (response, _connection) = pool.send(outgoing, false).await?;
    let (head, incoming) = response.into_parts();
    // Some MCP servers answer a GET of any path with an event stream, which holds no OAuth document and never ends.
    let is_stream = headers::has_content_type(&head.headers, headers::EVENT_STREAM);
    let body = if is_stream { Bytes::new() } else { read_body(incoming).await? };
    Ok(BufferedResponse { status: head.status.as_u16(), headers: head.headers, body })
}

async fn read_body(mut incoming: Incoming) -> Result<Bytes, Disconnect> {
    let mut body = BytesMut::new();
    while body.len() < MAX_BODY_BYTES {
        let Some(frame) = incoming.frame().await else { break };
        if let Some(data) = frame.map_err(|error| broken(&error))?.data_ref() {
            body.extend_from_slice(data);
        }
    }
    Ok(body.freeze())
}
