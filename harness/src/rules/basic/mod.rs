//! The base protocol: framing, JSON-RPC and the shapes of messages.

mod correlation;
mod envelope;
mod framing;
mod shapes;

use crate::judge::Rule;

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![
        Box::<framing::Framing>::default(),
        Box::new(envelope::Envelope),
        Box::<correlation::Correlation>::default(),
        Box::new(shapes::Shapes),
    ]
}
