//! `audit`: judge recorded traffic.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use mcp_proctor_reports::Report;
use mcp_proctor_scenarios::Revision;

use crate::cli::Failure;
use crate::cli::flags::output::OutputArgs;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mcp-proctor audit session.jsonl
  zcat traffic.jsonl.gz | mcp-proctor audit --json")]
pub struct Args {
    /// Transcripts from `record`, JSON Lines of messages, or mcp-compat's JSON [default: stdin, which is also `-`]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The revision of traffic that does not show its own
    #[arg(long, value_name = "R")]
    revision: Option<Revision>,

    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(mut args: Args) -> Result<ExitCode, Failure> {
    if args.files.is_empty() {
        if io::stdin().is_terminal() {
            return Err(Failure::usage("name a file, or pipe one in"));
        }
        args.files.push("-".into());
    }
    let output = args.output.prepare()?;
    let audit = |path: &PathBuf| {
        let name = if path == Path::new("-") { "stdin".to_owned() } else { path.display().to_string() };
        let mut report = read_input(path, |input| crate::audit(&name, input, args.revision))?;
        if args.files.len() > 1 {
            report.name_subject(&name);
        }
        Ok(report)
    };
    let mut reports = args.files.iter().map(audit).collect::<Result<Vec<_>, Failure>>()?;
    output.deliver(if reports.len() == 1 { reports.remove(0) } else { Report::merge(reports) })
}

/// Reads a file, or stdin for `-`.
pub fn read_input<T>(path: &Path, read: impl FnOnce(Box<dyn Read>) -> Result<T, String>) -> Result<T, Failure> {
    let (name, input) = match path == Path::new("-") {
        true => (Path::new("stdin"), Ok(Box::new(io::stdin().lock()) as Box<dyn Read>)),
        false => (path, File::open(path).map(|file| Box::new(file) as _).map_err(|error| error.to_string())),
    };
    input.and_then(read).map_err(|why| Failure::usage(format!("cannot read {}: {why}", name.display())))
}
