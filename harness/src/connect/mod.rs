//! Reaching a server: where it is, the transports, the session, detecting what it speaks, and signing in.

pub mod detect;
pub mod oauth;
pub mod probe;
pub mod secrets;
pub mod session;
pub mod target;
pub mod transport;
