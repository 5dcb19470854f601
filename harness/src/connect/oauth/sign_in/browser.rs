//! The loopback port to which a person's browser comes back.

use std::io::Write;
use std::net::Ipv4Addr;
use std::time::Duration;

use http::header::CONTENT_TYPE;
use mcp_proctor_mock::oauth::{Call, Listener, Reply};
use tokio::sync::{Mutex, mpsc};
use url::Url;

const PATH: &str = "/callback";
const PATIENCE: Duration = Duration::from_secs(300);

pub(super) struct Callback {
    pub uri: String,
    arrivals: Mutex<mpsc::Receiver<Call>>,
    _listener: Listener,
}

impl Callback {
    pub async fn listen(port: u16) -> Result<Callback, String> {
        let (sender, arrivals) = mpsc::channel(8);
        let answer = move |call: Call| {
            if call.url.path() != PATH || sender.try_send(call).is_err() {
                return Reply::empty(404);
            }
            let page = "mcp-proctor has the answer. You can go back to the terminal.\n";
            Reply { body: page.into(), ..Reply::empty(200) }.with(CONTENT_TYPE, "text/plain")
        };
        let listener = Listener::start((Ipv4Addr::LOCALHOST, port).into(), answer).await;
        let listener = listener.map_err(|error| format!("cannot listen on port {port} for the redirect: {error}"))?;
        let uri = format!("http://{}{PATH}", listener.address);
        Ok(Callback { uri, arrivals: Mutex::new(arrivals), _listener: listener })
    }

    /// Asks the user to open `url`, and waits for the browser to bring back `state`. Any other page on this machine
    /// could call too, so what lacks the state is ignored.
    pub async fn await_person(&self, url: &Url, state: &str) -> Result<Call, String> {
        let _ = writeln!(std::io::stderr(), "To sign in, open this in a browser:\n\n    {url}\n");
        let mut arrivals = self.arrivals.lock().await;
        let arrival = async {
            loop {
                let call = arrivals.recv().await?;
                if call.field("state").as_deref() == Some(state) {
                    return Some(call);
                }
            }
        };
        let arrival = tokio::time::timeout(PATIENCE, arrival).await.ok().flatten();
        arrival.ok_or_else(|| format!("nobody signed in within {}", humantime::format_duration(PATIENCE)))
    }
}
