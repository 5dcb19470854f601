//! Stands between a real client and a server. Whatever is whole is recorded before its last byte is passed on.

pub mod proxy;
pub mod stdio;

use std::io;

use mcp_proctor_scenarios::{Role, Wire};
use tokio::sync::watch;

use crate::recording::transcript::Writer;

pub struct Recorder {
    writer: Writer,
    /// Why nothing more can be recorded. Nothing more is forwarded then.
    failure: watch::Sender<Option<String>>,
}

impl Recorder {
    pub fn new(writer: Writer) -> Recorder {
        Recorder { writer, failure: watch::Sender::new(None) }
    }

    fn record(&self, sender: Role, exchange: Option<u64>, wire: Wire) -> io::Result<()> {
        if let Some(why) = &*self.failure.borrow() {
            return Err(io::Error::other(why.clone()));
        }
        let written = self.writer.write(sender, exchange, wire);
        written.inspect_err(|error| drop(self.failure.send_replace(Some(error.to_string()))))
    }

    /// Ends the recording, so that no client is taken to have closed what we did. An error is why it ended before.
    pub fn stop(&self) -> Result<(), String> {
        self.failure.send_replace(Some("the recording has ended".to_owned())).map_or(Ok(()), Err)
    }

    async fn failed(&self) {
        let _ = self.failure.subscribe().wait_for(Option::is_some).await;
    }
}
