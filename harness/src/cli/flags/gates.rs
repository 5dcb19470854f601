//! The flags that hold a benchmark to limits, whether it is being run or was saved.

use std::path::PathBuf;

use mcp_proctor_reports::Report;
use mcp_proctor_reports::bench::{Budget, Measurement};

use crate::cli::Failure;
use crate::cli::file::read_saved;

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Gates for a benchmark")]
pub struct GateArgs {
    /// A limit, such as 'p99<20ms', 'errors<1%' or 'throughput>500'. With none on errors, any failed request fails the run
    #[arg(long, value_name = "LIMIT", value_delimiter = ',')]
    pub budget: Vec<Budget>,

    /// A benchmark saved as JSON. The run fails if it is slower by more than noise and the tolerance
    #[arg(long, value_name = "FILE")]
    pub compare: Option<PathBuf>,

    /// The change that a comparison lets pass
    #[arg(long, value_name = "PERCENT", default_value = "10%", value_parser = parse_percent)]
    pub tolerance: f64,
}

fn parse_percent(text: &str) -> Result<f64, String> {
    let percent = text.trim().strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
    let percent = percent.filter(|percent| percent.is_finite() && *percent >= 0.0);
    percent.map(|percent| percent / 100.0).ok_or_else(|| "expected a percentage, such as 10%".to_owned())
}

/// The gates, once the saved run has been read.
pub struct Gates<'a> {
    args: &'a GateArgs,
    saved: Option<(String, Measurement)>,
}

impl GateArgs {
    pub fn are_given(&self) -> bool {
        self.compare.is_some() || !self.budget.is_empty()
    }

    pub fn prepare(&self) -> Result<Gates<'_>, Failure> {
        let subject = |text: &str| {
            let measurements = Report::from_json(text)?.bench.unwrap_or_default().measurements;
            measurements.into_iter().next().ok_or_else(|| "it holds no measurement of `bench`".to_owned())
        };
        let saved =
            self.compare.as_ref().map(|path| read_saved(path, subject).map(|it| (path.display().to_string(), it)));
        Ok(Gates { args: self, saved: saved.transpose()? })
    }
}

impl Gates<'_> {
    pub fn apply(&self, report: &mut Report) {
        if let Some(bench) = &mut report.bench {
            self.args.budget.iter().for_each(|budget| bench.add_budget(budget.clone()));
        }
        self.saved.iter().for_each(|(name, saved)| report.compare_benchmark(name, saved, self.args.tolerance));
        report.judge_benchmark();
    }
}
