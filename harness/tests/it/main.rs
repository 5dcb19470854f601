//! Tests of the product as users run it. They share one binary, so that they are linked once.

#[cfg(unix)]
mod action;
mod audit;
mod authorization;
mod bad_targets;
mod bench;
mod call;
#[cfg(unix)]
mod clients;
#[cfg(unix)]
mod daily_loop;
#[path = "../evidence/mod.rs"]
mod evidence;
mod examples;
mod features;
mod fixtures;
mod fuzzing;
mod host_configs;
mod http_verdicts;
mod instances;
mod layers;
mod leftovers;
mod library;
mod migration;
mod outputs;
mod own_suites;
mod processes;
mod properties;
mod recording;
mod released;
mod run;
mod secrets;
mod sharing;
mod single_era;
mod snapshots;
mod stress;
mod support;
mod tls;
#[cfg(unix)]
mod tool_bugs;
mod tool_flags;
mod update;
mod upkeep;
