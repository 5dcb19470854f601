//! `snapshot`: save what a server offers.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use mcp_proctor_scenarios::{Revision, Revisions};

use crate::cli::file::Destination;
use crate::cli::flags::target::{Resolved, TargetArgs};
use crate::cli::flags::verbose::VerboseArg;
use crate::cli::{Failure, print};
use crate::connect::interruption::interruptible;
use crate::snapshot::Snapshot;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mcp-proctor snapshot -o surface.json -- node server.js
  mcp-proctor snapshot http://localhost:3000/mcp --revision 2025-11-25")]
pub struct Args {
    /// The server's endpoint, as with --url
    #[arg(value_name = "URL")]
    bare_url: Option<String>,

    /// Write the snapshot to this file instead of stdout
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Overwrite a file that is not a snapshot
    #[arg(long)]
    force: bool,

    /// Print the snapshot even with --output
    #[arg(long)]
    json: bool,

    /// Read the server in this revision or era [default: the newest that is spoken]
    #[arg(long, value_name = "R")]
    revision: Option<Revisions>,

    #[command(flatten)]
    verbose: VerboseArg,

    #[command(flatten)]
    target: TargetArgs,
}

pub async fn run(args: Args) -> Result<ExitCode, Failure> {
    let server = args.target.resolve(args.bare_url.as_deref())?;
    args.verbose.apply(&server.secrets);
    let path = args.output.as_deref().filter(|path| *path != Path::new("-"));
    let file = path.map(|path| Destination::claim(path, "snapshot", Snapshot::is_ours, args.force)).transpose()?;
    if let Some(file) = &file {
        file.protect_inputs(&server.inputs)?;
    }
    let snapshot = take(&server, args.revision.unwrap_or_default().iter().rev()).await?;
    let json = snapshot.masked(&server.secrets).to_json();
    if let Some(file) = &file {
        file.write(&json)?;
    }
    if args.json || file.is_none() {
        print(json)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// A snapshot of `server`, not yet masked, in the first of `wanted` that it speaks.
pub async fn take(server: &Resolved, wanted: impl Iterator<Item = Revision>) -> Result<Snapshot, Failure> {
    let wanted: Vec<_> = wanted.collect();
    let taken = interruptible(async |interrupt| Snapshot::take(server.target.clone(), &wanted, interrupt).await).await;
    taken.map_err(|error| Failure::from(error).masked(&server.secrets))
}
