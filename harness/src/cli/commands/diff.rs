//! `diff`: classify what changed since a snapshot.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstyle::AnsiColor;
use mcp_proctor_reports::text::{counted, visible, visible_json};
use mcp_proctor_reports::{FORMAT, Format, Subject, Verdict, render};
use mcp_proctor_scenarios::{Revision, Role, Transport};
use serde_json::json;

use super::snapshot;
use crate::cli::file::read_saved;
use crate::cli::flags::output::{Output, OutputArgs, ReportArg, parse_report};
use crate::cli::flags::target::TargetArgs;
use crate::cli::flags::verbose::VerboseArg;
use crate::cli::{Failure, print};
use crate::snapshot::{Change, Snapshot};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mcp-proctor diff surface.json -- node server.js
  mcp-proctor diff surface.json http://localhost:3000/mcp
  mcp-proctor diff v1.json v2.json --json

Exit status 1 means a breaking change: something was removed, an input became narrower or got another default,
or an output became wider.")]
pub struct Args {
    /// The earlier snapshot
    old: PathBuf,

    /// The later snapshot, or a server's URL. Leave it out to name a server with the flags below
    new: Option<PathBuf>,

    /// Fail on compatible changes too
    #[arg(long)]
    strict: bool,

    /// Print the changes as JSON
    #[arg(long)]
    json: bool,

    /// Also write a report: json, junit, sarif, markdown or html. The file `-` is stdout
    #[arg(long, value_name = "FORMAT=FILE", value_parser = parse_report)]
    report: Vec<ReportArg>,

    /// Overwrite files that mcp-proctor did not write
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    verbose: VerboseArg,

    #[command(flatten)]
    target: TargetArgs,
}

pub async fn run(args: Args) -> Result<ExitCode, Failure> {
    let old = read_saved(&args.old, Snapshot::from_json)?;
    let flags = OutputArgs { json: args.json, report: args.report.clone(), force: args.force, ..OutputArgs::default() };
    let output = flags.prepare()?;
    output.protect_inputs([&args.old].into_iter().chain(&args.new))?;
    let (changes, subject) = compare(&args, &old, &output).await?;

    let report = crate::snapshot::report(&changes, subject, old.revision, args.strict);
    let text_in = |format| match format {
        Format::Json => visible_json(&json!({ "format": FORMAT, "verdict": report.verdict, "changes": changes })),
        Format::Terminal => changes.iter().map(line).chain([summary(&changes, report.verdict)]).collect(),
        other => render(&report, other),
    };
    print(text_in(output.write_files(text_in)?))?;
    Ok(ExitCode::from(report.verdict.exit_status()))
}

/// Returns the changes, and what they were found in. Neither holds a secret.
async fn compare(args: &Args, old: &Snapshot, output: &Output) -> Result<(Vec<Change>, Subject), Failure> {
    let subject =
        |target: &str, transport| Subject::new(Role::Server, target.to_owned(), None, transport, vec![old.revision]);
    let url = args.new.as_deref().and_then(Path::to_str).filter(|new| new.contains("://"));
    if let Some(file) = args.new.as_ref().filter(|_| url.is_none()) {
        if args.target.names_a_server() {
            return Err(Failure::usage("give a second snapshot or a server, not both"));
        }
        let changes = old.changes_to(&read_saved(file, Snapshot::from_json)?);
        return Ok((changes, subject(&file.to_string_lossy(), Transport::Memory)));
    }
    let server = args.target.resolve(url)?;
    output.protect_inputs(&server.inputs)?;
    args.verbose.apply(&server.secrets);
    let wanted = [old.revision].into_iter().chain(Revision::ALL.into_iter().rev());
    let mut changes = old.changes_to(&snapshot::take(&server, wanted).await?);
    Change::mask_all(&mut changes, &server.secrets);
    let target = server.name.clone().unwrap_or_else(|| server.target.to_string());
    Ok((changes, subject(&server.secrets.mask_command(&target), server.target.likely_transport())))
}

fn line(change: &Change) -> String {
    let (colour, label) = if change.breaking { (AnsiColor::Red, "breaking") } else { (AnsiColor::Green, "compatible") };
    let style = colour.on_default().bold();
    format!("{style}{label:10}{style:#} {}\n", visible(&change.to_string()))
}

fn summary(changes: &[Change], verdict: Verdict) -> String {
    let breaking = changes.iter().filter(|change| change.breaking).count();
    let found = match changes.len() {
        0 => "no changes".to_owned(),
        all => format!("{}, {} compatible", counted(breaking, "breaking change"), all - breaking),
    };
    format!("{} {found}\n", verdict.to_string().to_uppercase())
}
