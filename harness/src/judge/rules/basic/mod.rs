//! Rules for the base protocol: framing, JSON-RPC, the handshake and the shapes of messages. They bind both sides.

mod correlation;
mod envelope;
mod error_codes;
mod framing;
mod lifecycle;
mod metadata;
mod ping;
mod request_ids;
mod shapes;
mod stateless;

use crate::judge::Rule;

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![
        Box::<framing::FramingRule>::default(),
        Box::new(envelope::Envelope),
        Box::<request_ids::RequestIds>::default(),
        Box::<correlation::Correlation>::default(),
        Box::new(shapes::Shapes),
        Box::new(error_codes::ErrorCodes),
        Box::<lifecycle::Lifecycle>::default(),
        Box::<ping::Pings>::default(),
        Box::new(metadata::Metadata),
        Box::<stateless::Stateless>::default(),
    ]
}
