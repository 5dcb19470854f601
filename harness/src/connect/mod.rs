//! Reaching a server: where it is, the transports, the session, detecting what it speaks, and signing in.

mod connector;
pub mod credentials;
pub mod detect;
pub mod interruption;
pub mod live;
pub mod oauth;
pub mod probe;
pub mod random;
pub mod scratch;
pub mod secrets;
pub mod session;
pub mod shell;
pub mod target;
pub mod transport;

pub use connector::Connector;
