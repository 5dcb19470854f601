//! `report`: merge saved JSON reports, and render them again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::ExitCode;

use mcp_proctor_reports::Report;

use crate::cli::Failure;
use crate::cli::file::read_saved;
use crate::cli::flags::gates::GateArgs;
use crate::cli::flags::output::OutputArgs;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mcp-proctor report shard-*.json --report junit=mcp.xml --report html=mcp.html
  mcp-proctor report mcp.json --report markdown=-
  mcp-proctor report mcp.json --write-baseline mcp-baseline.yaml
  mcp-proctor report load-*.json --budget 'p99<20ms' --compare last-release.json")]
pub struct Args {
    /// Reports saved with --json or --report json=FILE
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    gates: GateArgs,

    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let parts: Vec<Report> =
        args.files.iter().map(|path| read_saved(path, Report::from_json)).collect::<Result<_, _>>()?;
    if args.gates.are_given() && parts.iter().all(|part| part.bench.is_none()) {
        return Err(Failure::usage("--budget and --compare are for the reports of `bench`"));
    }
    let (gates, output) = (args.gates.prepare()?, args.output.prepare()?);
    let (missing, alone) = (missing_shards(&parts), parts.len() == 1);
    let mut report = Report::merge(parts);
    // One file is only rendered again. Several are meant to make a whole.
    if alone { &mut report.remarks } else { &mut report.incomplete }.extend(missing);
    gates.apply(&mut report);
    output.deliver(report)
}

fn missing_shards(parts: &[Report]) -> Vec<String> {
    let mut given = BTreeMap::<usize, BTreeSet<usize>>::new();
    for (shard, of) in parts.iter().filter_map(|part| part.shard) {
        given.entry(of).or_default().insert(shard);
    }
    let first_missing = |(of, shards): (usize, BTreeSet<usize>)| {
        let missing = (1..=of).find(|shard| !shards.contains(shard))?;
        Some(format!("only {} of {of} shards are here: the first that is missing is {missing}/{of}", shards.len()))
    };
    given.into_iter().filter_map(first_missing).collect()
}
