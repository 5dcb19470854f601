//! Tests of the product as users run it. They share one binary, so that they are linked once.

mod authorization;
mod bad_targets;
mod outputs;
mod snapshots;
mod support;
