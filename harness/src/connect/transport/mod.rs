//! Transports move bytes and report what arrives. They parse no message and judge nothing.

mod bearer;
mod dialer;
mod http;
mod lines;
mod pool;
mod process;

pub use bearer::Bearer;
pub use dialer::Dialer;
pub use lines::LineLink;
use mcp_proctor_scenarios::Wire;
pub use pool::{Body, Connection, Pool, broken};
pub use process::OutputLog;
pub use process::{Process, adopt_orphans, exit_code, owner_only, write_launcher};

pub use self::http::{HttpLink, HttpRequest};

/// Something that the server did.
#[derive(Debug)]
pub struct Arrival {
    pub exchange: Option<u64>,
    pub wire: Wire,
}

/// One connection to a server.
pub enum Link {
    Lines(LineLink),
    Http(HttpLink),
}

impl Link {
    /// Sends what is waiting, and returns the next arrival. It can be cancelled without loss.
    pub async fn next(&mut self) -> Arrival {
        match self {
            Link::Lines(link) => Arrival { exchange: None, wire: link.next().await },
            Link::Http(link) => link.next().await,
        }
    }
}

/// Where to cut `bytes` so that a reader must join them: near both ends, and inside a character if there is one.
fn cuts(bytes: &[u8]) -> Vec<usize> {
    let inside_character = bytes.iter().position(|byte| byte & 0xC0 == 0x80);
    let mut cuts = vec![1, inside_character.unwrap_or(bytes.len() / 2), bytes.len().saturating_sub(1)];
    cuts.retain(|cut| (1..bytes.len()).contains(cut));
    cuts.dedup();
    cuts
}

/// The pause between pieces, long enough for the reader to see each on its own.
const PIECE_PAUSE: std::time::Duration = std::time::Duration::from_millis(8);
