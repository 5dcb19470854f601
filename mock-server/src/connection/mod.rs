//! Connections.

pub mod accept;
pub mod channel;
pub mod exchange;
pub mod input;
pub mod observer;
pub mod peer;
