//! Judges a server: plays scenarios against it in each chosen revision, and gathers the report.
//!
//! From the top down, each part uses only those below it:
//!
//! | Part | Job |
//! |---|---|
//! | `run`, `revision`, `scenario` | Play a whole run, one revision, and one scenario |
//! | `player` | Interprets the steps of a scenario that is written in YAML |
//! | `rust_suite`, `oauth` | The built-in scenarios that are written in Rust |
//! | `steps` | Sends what a step says, waits for the reply, and records the verdict |
//! | `survey` | Reads what the server lists, and plans the requests that scenarios make |
//! | `context` | What all scenarios of one revision share |
//! | `blame` | Decides whether a step passes, fails, is skipped, or leaves the run incomplete |

mod blame;
mod collector;
mod context;
mod facts;
mod fixtures;
pub mod fuzz;
mod history;
mod migration;
mod named_tools;
mod oauth;
mod permissions;
mod player;
mod policy;
mod revision;
mod run;
mod rust_scenario;
mod rust_suite;
mod scenario;
mod spread;
mod steps;
pub mod suite;
mod survey;
mod tidy;

pub use facts::FACTS;
pub use fuzz::Fuzzing;
pub use named_tools::check_exceptions;
pub use run::Run;
