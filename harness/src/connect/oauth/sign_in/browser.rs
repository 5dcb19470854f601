//! Listens on a loopback port for the redirect by which a person's browser brings back the authorization code.

use std::convert::Infallible;
use std::io::Write;
use std::net::Ipv4Addr;
use std::time::Duration;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use mcp_proctor_scenarios::wire::{BufferedRequest, BufferedResponse, RequestHead};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use url::Url;

use super::error::{SignInError, SignInStep};

const PATH: &str = "/callback";
/// How long a person has to sign in.
const TIMEOUT: Duration = Duration::from_secs(300);
/// How many redirects may wait to be read.
const BACKLOG: usize = 8;

/// Listens until it is dropped.
pub(super) struct RedirectListener {
    /// The `redirect_uri` that leads here.
    pub uri: String,
    redirects: mpsc::Receiver<BufferedRequest>,
    _task: JoinSet<()>,
}

impl RedirectListener {
    /// With port 0, any free port is used.
    pub async fn start(port: u16) -> Result<RedirectListener, SignInError> {
        let failed =
            |error| SignInStep::Authorization.failed(format!("cannot listen on port {port} for the redirect: {error}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
        let address = listener.local_addr().map_err(failed)?;
        let (sender, redirects) = mpsc::channel(BACKLOG);
        let mut task = JoinSet::new();
        task.spawn(serve(listener, sender));
        Ok(RedirectListener { uri: format!("http://{address}{PATH}"), redirects, _task: task })
    }

    /// Asks the user to open `url`, and waits for the browser to come back with our `state`. Redirects without it are
    /// ignored, because any page that is open on this machine could send one.
    pub async fn wait_for_person(&mut self, url: &Url, state: &str) -> Result<BufferedRequest, SignInError> {
        let _ = writeln!(std::io::stderr(), "To sign in, open this in a browser:\n\n    {url}\n");
        let deadline = tokio::time::Instant::now() + TIMEOUT;
        while let Ok(Some(redirect)) = tokio::time::timeout_at(deadline, self.redirects.recv()).await {
            if redirect.field("state").as_deref() == Some(state) {
                return Ok(redirect);
            }
        }
        Err(SignInStep::Authorization
            .failed(format!("nobody signed in within {}", humantime::format_duration(TIMEOUT))))
    }
}

async fn serve(listener: TcpListener, redirects: mpsc::Sender<BufferedRequest>) {
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        // Free the connections that have ended.
        while connections.try_join_next().is_some() {}
        let redirects = redirects.clone();
        let service = service_fn(move |request| {
            let response = answer(request, &redirects).into_http().map(Full::new);
            std::future::ready(Ok::<_, Infallible>(response))
        });
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

/// Passes a redirect on, and returns the page for the browser. A redirect is a GET, so no body is read.
fn answer(request: http::Request<Incoming>, redirects: &mpsc::Sender<BufferedRequest>) -> BufferedResponse {
    let (parts, _) = request.into_parts();
    let head = RequestHead { method: parts.method, target: parts.uri.to_string(), headers: parts.headers };
    let Some(request) = BufferedRequest::received(&head, Bytes::new()) else { return BufferedResponse::empty(400) };
    if request.url.path() != PATH || redirects.try_send(request).is_err() {
        return BufferedResponse::empty(404);
    }
    let page = "mcp-proctor has the answer. You can go back to the terminal.\n";
    BufferedResponse { body: page.into(), ..BufferedResponse::empty(200) }.with_header(CONTENT_TYPE, "text/plain")
}
