//! `report`: merge saved JSON reports, and render them again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::ExitCode;

use mcp_proctor_reports::Report;

use crate::cli::Failure;
use crate::cli::again::Words;
use crate::cli::file::read_saved;
use crate::cli::flags::gates::{GateArgs, parse_coverage};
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

    /// For reports of `run`: fail if the scenarios touch less than this share of the tools, prompts and resources
    #[arg(long, value_name = "PERCENT", value_parser = parse_coverage)]
    min_coverage: Option<u8>,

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
    let gates = args.gates.prepare()?;
    let output = args.output.prepare()?;
    let is_single_file = parts.len() == 1;

    // Writing one whole report back as JSON loses nothing. A shard is kept as its run wrote it, for the merge.
    let is_written_back = is_single_file && parts[0].shard.is_none() && output.writes_json_to(&args.files[0]);
    if !is_written_back {
        output.protect_inputs(&args.files)?;
    }
    output.protect_inputs(&args.gates.compare)?;

    let missing = describe_missing_shards(&parts);
    let first_shard = parts[0].shard;
    let mut report = Report::merge(parts);
    // One file is only being rendered again, but several are meant to make up a whole run.
    if is_single_file {
        report.shard = first_shard;
    } else {
        missing.into_iter().for_each(|reason| report.leave_incomplete(reason));
    }
    gates.apply(&mut report);
    if let Some(percent) = args.min_coverage {
        if !report.has_coverage || report.shard.is_some() {
            return Err(Failure::usage("--min-coverage needs the report of a whole `run`, or those of all its shards"));
        }
        report.require_coverage(percent);
    }
    let mut command = Words::command("report");
    command.paths(&args.files);
    output.repeated_by(command.to_string(), String::new()).deliver(report)
}

/// Returns a sentence for each sharded run of which some shards are not among `parts`.
fn describe_missing_shards(parts: &[Report]) -> Vec<String> {
    let mut given_by_total = BTreeMap::<usize, BTreeSet<usize>>::new();
    for (number, total) in parts.iter().filter_map(|part| part.shard) {
        given_by_total.entry(total).or_default().insert(number);
    }
    let mut sentences = Vec::new();
    for (total, given) in given_by_total {
        if let Some(missing) = (1..=total).find(|number| !given.contains(number)) {
            let count = given.len();
            sentences.push(format!(
                "only {count} of {total} shards are here: the first that is missing is {missing}/{total}"
            ));
        }
    }
    sentences
}
