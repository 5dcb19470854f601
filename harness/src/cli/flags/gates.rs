//! The flags that make a benchmark pass or fail: limits on its figures, and a comparison with an earlier run.
//! `bench` and `report` both take them.

use std::path::{Path, PathBuf};

use mcp_proctor_reports::Report;
use mcp_proctor_reports::bench::{Budget, Measurement};

use crate::cli::Failure;
use crate::cli::file::read_saved;

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Gates for a benchmark")]
pub struct GateArgs {
    /// A limit, such as 'p99<20ms', 'errors<1%' or 'throughput>500'. Without a limit on errors, any failed request fails the run
    #[arg(long, value_name = "LIMIT", value_delimiter = ',')]
    pub budget: Vec<Budget>,

    /// A benchmark saved as JSON. The run fails if it is slower by more than noise and the tolerance
    #[arg(long, value_name = "FILE")]
    pub compare: Option<PathBuf>,

    /// How much slower the server may get before a comparison fails
    #[arg(long, value_name = "PERCENT", default_value = "10%", value_parser = parse_percent)]
    pub tolerance: f64,
}

/// Reads `10%` as 0.1.
fn parse_percent(text: &str) -> Result<f64, String> {
    let number = text.trim().strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
    match number {
        Some(percent) if percent.is_finite() && percent >= 0.0 => Ok(percent / 100.0),
        _ => Err("expected a percentage, such as 10%".to_owned()),
    }
}

/// The gates, with the file of `--compare` read.
pub struct Gates<'a> {
    args: &'a GateArgs,
    earlier: Option<EarlierRun>,
}

struct EarlierRun {
    file_name: String,
    measurement: Measurement,
}

impl GateArgs {
    pub fn are_given(&self) -> bool {
        self.compare.is_some() || !self.budget.is_empty()
    }

    pub fn prepare(&self) -> Result<Gates<'_>, Failure> {
        Ok(Gates { args: self, earlier: self.compare.as_deref().map(EarlierRun::read).transpose()? })
    }
}

impl EarlierRun {
    fn read(path: &Path) -> Result<EarlierRun, Failure> {
        let file_name = path.display().to_string();
        let benchmark = read_saved(path, Report::from_json)?.bench.unwrap_or_default();
        let Some(measurement) = benchmark.measurements.into_iter().next() else {
            return Err(Failure::usage(format!("cannot read {file_name}: it holds no measurement of `bench`")));
        };
        Ok(EarlierRun { file_name, measurement })
    }
}

impl Gates<'_> {
    /// Adds a finding to `report` for each gate that its benchmark fails.
    pub fn apply(&self, report: &mut Report) {
        if let Some(bench) = &mut report.bench {
            for budget in &self.args.budget {
                bench.add_budget(budget.clone());
            }
        }
        if let Some(earlier) = &self.earlier {
            report.compare_benchmark(&earlier.file_name, &earlier.measurement, self.args.tolerance);
        }
        report.judge_benchmark();
    }
}

pub fn parse_coverage(text: &str) -> Result<u8, String> {
    let percent = text.trim().trim_end_matches('%').parse().ok().filter(|percent| *percent <= 100);
    percent.ok_or_else(|| "expected a whole number from 0 to 100".to_owned())
}
