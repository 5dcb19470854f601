//! The recorder, which stands between a real client and a server: `stdio` wraps a command, and `proxy` serves HTTP.
//!
//! A message is recorded before its last byte is passed on, so the transcript has all that a peer has acted on.

pub mod proxy;
pub mod stdio;

use std::io;

use mcp_proctor_scenarios::{Role, Wire};
use tokio::sync::watch;

use crate::recording::transcript::Writer;

/// Writes the transcript. Once it has stopped, recording is an error, so that no traffic passes unrecorded.
pub struct Recorder {
    writer: Writer,
    state: watch::Sender<State>,
}

enum State {
    Recording,
    Stopped,
    Failed(io::Error),
}

impl State {
    fn is_recording(&self) -> bool {
        matches!(self, State::Recording)
    }
}

impl Recorder {
    pub fn new(writer: Writer) -> Recorder {
        Recorder { writer, state: watch::Sender::new(State::Recording) }
    }

    fn record(&self, sender: Role, exchange: Option<u64>, wire: Wire) -> io::Result<()> {
        let has_ended = || io::Error::other("the recording has ended");
        if !self.state.borrow().is_recording() {
            return Err(has_ended());
        }
        if let Err(error) = self.writer.write(sender, exchange, wire) {
            self.state.send_replace(State::Failed(error));
            return Err(has_ended());
        }
        Ok(())
    }

    /// Ends the recording, so that the connections which we then close are not recorded as closed by the client.
    /// Returns the error, if the transcript could not be written.
    pub fn stop(&self) -> io::Result<()> {
        match self.state.send_replace(State::Stopped) {
            State::Failed(error) => Err(error),
            State::Recording | State::Stopped => Ok(()),
        }
    }

    /// Resolves when nothing more can be recorded.
    async fn ended(&self) {
        let _ = self.state.subscribe().wait_for(|state| !state.is_recording()).await;
    }
}
