//! The base protocol: framing, JSON-RPC and the shapes of messages.

mod correlation;
mod envelope;
mod error_codes;
mod framing;
mod lifecycle;
mod metadata;
mod shapes;

use crate::judge::Rule;

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![
        Box::<framing::Framing>::default(),
        Box::new(envelope::Envelope),
        Box::<correlation::Correlation>::default(),
        Box::new(shapes::Shapes),
        Box::new(error_codes::ErrorCodes),
        Box::<lifecycle::Lifecycle>::default(),
        Box::new(metadata::Metadata),
    ]
}
