//! The `client` key: how a scenario, or a `connect` step, opens its connection.

use super::Template;
use crate::yaml::{Diagnostic, Fields, Node};

#[derive(Clone, Debug)]
pub struct ClientOptions {
    /// Whether we open the session with `initialize` or `server/discover`. If not, the steps do.
    pub handshake: bool,
    /// Whether a legacy HTTP session opens the GET stream, on which the server can send messages unasked.
    pub listen: bool,
    /// The capabilities to declare. By default we declare all that we can answer.
    pub capabilities: Option<Template>,
}

impl Default for ClientOptions {
    fn default() -> Self {
        ClientOptions { handshake: true, listen: true, capabilities: None }
    }
}

impl ClientOptions {
    pub fn parse(node: &Node) -> Result<ClientOptions, Diagnostic> {
        Fields::read(node, |fields| {
            Ok(ClientOptions {
                handshake: fields.flag("handshake", true)?,
                listen: fields.flag("listen", true)?,
                capabilities: fields.optional("capabilities", Template::parse)?,
            })
        })
    }
}
