//! Plays single steps, for scenarios in YAML and in Rust alike.
//!
//! A [`Driver`] holds one scenario's connections and its verdicts so far. The functions of [`exchange`] send a step's
//! request through it and wait as long as is fair. What that comes to is always left to [`super::blame`].

mod causes;
mod connections;
mod driver;
mod evidence;
pub mod exchange;
mod requests;
mod rounds;
mod scorecard;
mod spec;

pub use connections::MAIN;
pub use driver::{Driver, Played, latest_fault_in_answering};
pub use evidence::Evidence;
pub use rounds::{Rounds, pick_evenly};
pub use scorecard::Stop;
pub use spec::{ClientSetup, Expects, StepSpec};
