//! `diff`: classify what changed since a snapshot.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstyle::AnsiColor;
use mcp_proctor_reports::text::{counted, visible, visible_json};
use mcp_proctor_reports::{FORMAT, Verdict};
use mcp_proctor_scenarios::Revision;
use serde_json::json;

use super::snapshot;
use crate::cli::file::read_saved;
use crate::cli::flags::target::TargetArgs;
use crate::cli::{Failure, print};
use crate::snapshot::{Change, Snapshot};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mcp-proctor diff surface.json -- node server.js
  mcp-proctor diff surface.json http://localhost:3000/mcp
  mcp-proctor diff v1.json v2.json --json

Exit status 1 means a breaking change: something was removed, an input became narrower, or an output wider.")]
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

    #[command(flatten)]
    target: TargetArgs,
}

pub async fn run(args: Args) -> Result<ExitCode, Failure> {
    let old = read_saved(&args.old, Snapshot::from_json)?;
    let url = args.new.as_deref().and_then(Path::to_str).filter(|new| new.contains("://"));
    let changes = match &args.new {
        Some(file) if url.is_none() => {
            if args.target.names_a_server() {
                return Err(Failure::usage("give a second snapshot or a server, not both"));
            }
            old.changes_to(&read_saved(file, Snapshot::from_json)?)
        }
        _ => {
            let server = args.target.resolve(url)?;
            let wanted = [old.revision].into_iter().chain(Revision::ALL.into_iter().rev());
            let mut changes = old.changes_to(&snapshot::take(&server, wanted).await?);
            Change::mask_all(&mut changes, &server.secrets);
            changes
        }
    };
    let verdict =
        if changes.iter().any(|change| change.breaking || args.strict) { Verdict::Fail } else { Verdict::Pass };
    if args.json {
        print(visible_json(&json!({ "format": FORMAT, "verdict": verdict, "changes": changes })))?;
    } else {
        print(changes.iter().map(line).chain([summary(&changes, verdict)]).collect::<String>())?;
    }
    Ok(ExitCode::from(verdict.exit_status()))
}

fn line(change: &Change) -> String {
    let (colour, label) = if change.breaking { (AnsiColor::Red, "breaking") } else { (AnsiColor::Green, "compatible") };
    let style = colour.on_default().bold();
    let name = if change.name.is_empty() { String::new() } else { format!(" {}", change.name) };
    let path = if change.path.is_empty() { String::new() } else { format!(": {}", change.path) };
    format!("{style}{label:10}{style:#} {}\n", visible(&format!("{}{name}{path} {}", change.kind, change.message)))
}

fn summary(changes: &[Change], verdict: Verdict) -> String {
    let breaking = changes.iter().filter(|change| change.breaking).count();
    let found = match changes.len() {
        0 => "no changes".to_owned(),
        all => format!("{}, {} compatible", counted(breaking, "breaking change"), all - breaking),
    };
    format!("{} {found}\n", verdict.to_string().to_uppercase())
}
