//! `audit`: judge recorded traffic.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use mcp_proctor_reports::{Report, Secrets};
use mcp_proctor_scenarios::Revision;

use crate::cli::Failure;
use crate::cli::again::Words;
use crate::cli::flags::output::OutputArgs;
use crate::judge::UnmaskedReport;
use crate::recording::audit::audit_unmasked;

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
    output.protect_inputs(&args.files)?;
    let mut reports = Vec::new();
    let secrets = Secrets::default();
    for path in &args.files {
        let name = input_name(path);
        let mut audited = read_input(path, |input| audit_unmasked(&name, input, args.revision))?;
        if args.files.len() > 1 {
            audited.report.name_subject(&name);
        }
        secrets.include(&audited.secrets);
        reports.push(audited.report);
    }
    let report = if reports.len() == 1 { reports.remove(0) } else { Report::merge(reports) };
    let mut command = Words::command("audit");
    command.paths(&args.files);
    if let Some(revision) = args.revision {
        command.value("--revision", revision.as_str());
    }
    output.repeated_by(command.to_string(), String::new()).deliver(UnmaskedReport { report, secrets })
}

/// Opens a file, or stdin for `-`, and gives it to `read`. An error names the input.
pub fn read_input<T, E: Display>(path: &Path, read: impl FnOnce(Box<dyn Read>) -> Result<T, E>) -> Result<T, Failure> {
    let cannot_read = |why: &dyn Display| Failure::usage(format!("cannot read {}: {why}", input_name(path)));
    let input: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin().lock())
    } else {
        Box::new(File::open(path).map_err(|error| cannot_read(&error))?)
    };
    read(input).map_err(|error| cannot_read(&error))
}

fn input_name(path: &Path) -> String {
    if path == Path::new("-") { "stdin".to_owned() } else { path.display().to_string() }
}
