//! One file for each command.

pub mod audit;
pub mod bench;
pub mod call;
pub mod check;
pub mod check_client;
pub mod diff;
pub mod explain;
pub mod fuzz;
pub mod init;
pub mod list;
pub mod mock;
pub mod probe;
pub mod record;
pub mod report;
pub mod run;
pub mod snapshot;
