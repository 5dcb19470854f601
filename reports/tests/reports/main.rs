//! The reports crate, used as the harness uses it.

mod baselines;
mod benchmarks;
mod formats;
mod merging;
mod sample;
mod secrets;

use mcp_proctor_reports::{Format, Report, render};
use sample::{SAMPLE, sample, sample_with};

/// The terminal format without its styles.
fn plain(report: &Report) -> String {
    anstream::adapter::strip_str(&render(report, Format::Terminal)).to_string()
}
