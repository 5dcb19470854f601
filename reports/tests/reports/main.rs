//! The reports crate, used as the harness uses it.

mod baselines;
mod benchmarks;
mod bugs;
mod evidence;
mod formats;
mod merging;
mod page;
mod sample;
mod secrets;
mod summary;

use mcp_proctor_reports::{Format, Report, render, render_verbose};
use sample::{SAMPLE, sample, sample_with};

/// The terminal format without its styles.
fn plain(report: &Report) -> String {
    anstream::adapter::strip_str(&render(report, Format::Terminal)).to_string()
}

fn verbose(report: &Report) -> String {
    anstream::adapter::strip_str(&render_verbose(report)).to_string()
}
