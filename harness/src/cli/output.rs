//! The flags that say where a report goes, and what fails a run.

use std::path::PathBuf;
use std::process::ExitCode;

use mcp_proctor_reports::{Format, Report, render};

use super::{Failure, print};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,

    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,

    /// Also write a report: json, junit, sarif, markdown or html
    #[arg(long, value_name = "FORMAT=FILE", value_parser = parse_report)]
    pub report: Vec<(Format, PathBuf)>,
}

fn parse_report(text: &str) -> Result<(Format, PathBuf), String> {
    let (format, file) = text.split_once('=').ok_or("expected FORMAT=FILE, such as junit=results.xml")?;
    Ok((format.parse().map_err(|error| format!("{error}"))?, file.into()))
}

/// The output flags, once all that can be checked before a run has been.
pub struct Output(OutputArgs);

impl OutputArgs {
    pub fn prepare(&self) -> Result<Output, Failure> {
        Ok(Output(self.clone()))
    }
}

impl Output {
    /// Whether a report will draw the conversations.
    pub fn wants_conversations(&self) -> bool {
        self.0.report.iter().any(|(format, _)| *format == Format::Html)
    }

    /// Settles the verdict, and writes every report.
    pub fn deliver(&self, mut report: Report) -> Result<ExitCode, Failure> {
        report.strict |= self.0.strict;
        report.conclude();
        print(render(&report, if self.0.json { Format::Json } else { Format::Terminal }))?;
        for (format, path) in &self.0.report {
            let failed = |error| Failure::incomplete(format!("cannot write {}: {error}", path.display()));
            std::fs::write(path, render(&report, *format)).map_err(failed)?;
        }
        Ok(ExitCode::from(report.verdict.exit_status()))
    }
}
