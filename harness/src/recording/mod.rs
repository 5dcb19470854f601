//! Recorded traffic: writing it, reading it back, judging it offline, and replaying it.

pub mod audit;
pub mod record;
pub mod replay;
pub mod transcript;
