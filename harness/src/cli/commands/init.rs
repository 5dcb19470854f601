//! `init`: write a starter suite from a live server.

use std::path::PathBuf;
use std::process::ExitCode;

use mcp_proctor_reports::text::{counted, visible};
use mcp_proctor_reports::{Finding, Report};
use mcp_proctor_scenarios::language::{Node, Scenario, Source};
use mcp_proctor_scenarios::{Revisions, json};

use super::check::CallArgs;
use crate::cli::file::Destination;
use crate::cli::flags::target::{Resolved, TargetArgs};
use crate::cli::{Failure, print, progress, until_interrupted};
use crate::connect::target::shell_word;
use crate::options::{Options, Purpose};
use crate::own::authoring::{self, starter::Starter};
use crate::server::Run;

const COMMENT: &str = "\
Scenarios for mcp-proctor, begun by `mcp-proctor init`. Edit them, and add your own.
Objects match as subsets, and arrays exactly. Operators such as $type, $regex and $contains loosen a value.";

#[derive(clap::Args)]
#[command(mut_arg("fixtures", |flag| flag.hide(true)))]
#[command(after_help = "\
Examples:
  mcp-proctor init -- node server.js
  mcp-proctor init -o tests/mcp/notes.yaml --call-read-only http://localhost:3000/mcp")]
pub struct Args {
    /// The server's endpoint, as with --url
    #[arg(value_name = "URL")]
    bare_url: Option<String>,

    /// The file to write
    #[arg(long, short, value_name = "FILE", default_value = "mcp-tests/starter.yaml")]
    output: PathBuf,

    /// Overwrite the file if it exists
    #[arg(long)]
    force: bool,

    /// The revisions in which the suite must pass [default: the newest of each era that is spoken]
    #[arg(long, value_name = "R|all")]
    revision: Option<Revisions>,

    #[command(flatten)]
    calls: CallArgs,

    #[command(flatten)]
    target: TargetArgs,
}

pub async fn run(args: Args) -> Result<ExitCode, Failure> {
    let server = args.target.resolve(args.bare_url.as_deref())?;
    crate::connect::secrets::in_environment(&server.secrets);
    let path = if args.output.is_dir() { args.output.join("starter.yaml") } else { args.output.clone() };
    if !args.force && path.is_file() {
        return Err(Failure::usage(format!("{} exists; name another file with -o, or give --force", path.display())));
    }
    let file = Destination::claim(&path, "suite", |_| false, args.force)?;
    let drawn = until_interrupted(draw(&args, &server)).await.unwrap_or_else(|| Err("interrupted".to_owned()));
    let (starter, report) = drawn.map_err(|why| Failure::incomplete(server.secrets.mask(&why)))?;
    file.write(&authoring::file(COMMENT, &starter.scenarios))?;

    let mut broken: Vec<_> = report
        .findings
        .iter()
        .filter(|finding| is_violation(&report, finding))
        .map(|finding| finding.requirement.clone())
        .collect();
    broken.sort();
    broken.dedup();
    let mut lines = vec![format!("wrote {} to {}", counted(starter.scenarios.len(), "scenario"), path.display())];
    for (what, names, advice) in [
        ("tools left alone", &starter.left_alone, "--call-read-only adds the read-only ones, and --call NAME any one"),
        ("left out", &starter.unanswered, "they need real arguments or `answers`, or are slow or unsteady"),
        ("broken requirements", &broken, "`run` fails on these until they are fixed, or listed by --write-baseline"),
    ] {
        let listed = json::clip(&names.join(", "), 400);
        lines.extend((!names.is_empty()).then(|| format!("{what} ({}): {listed}; {advice}", names.len())));
    }
    let revision = args.revision.iter().map(|wanted| format!(" --revision {}", shell_word(&wanted.to_string())));
    let (path, revision) = (shell_word(&path.to_string_lossy()), revision.collect::<String>());
    lines.push(format!("next: mcp-proctor run {path}{revision} {}", server.words));
    print(lines.iter().map(|line| format!("{}\n", visible(&server.secrets.mask(line)))).collect::<String>())?;
    Ok(ExitCode::SUCCESS)
}

fn is_violation(report: &Report, finding: &Finding) -> bool {
    report.fails_on(finding) && finding.failed_scenario().is_none()
}

/// Draws the suite, plays it as `run` would, and keeps the scenarios whose expectations held.
async fn draw(args: &Args, server: &Resolved) -> Result<(Starter, Report), String> {
    let mut starter = Starter::draw(server.target.clone(), args.revision, &args.calls.calls(), &server.secrets).await?;
    let documents = Node::documents(&Source::new("starter.yaml", authoring::file("", &starter.scenarios)));
    let scenarios = documents.and_then(|all| all.iter().map(Scenario::parse).collect::<Result<Vec<_>, _>>());
    let scenarios = scenarios.map_err(|error| format!("the suite cannot be written: {}", error.message))?;
    let options = Options {
        purpose: Purpose::Own,
        revisions: args.revision,
        isolate: true,
        is_shard: true,
        progress: Some(progress::listener()),
        ..Options::default()
    };
    let run = Run::new(server.target.clone(), options);
    run.play(&scenarios.iter().collect::<Vec<_>>()).await;
    let report = run.report();
    report.incomplete.first().cloned().map_or(Ok(()), Err)?;
    let failed: Vec<_> = report.findings.iter().filter_map(Finding::failed_scenario).collect();
    let unsteady = starter.scenarios.extract_if(.., |scenario| failed.iter().any(|name| scenario["name"] == *name));
    starter.unanswered.extend(unsteady.map(|scenario| json::text(&scenario["name"])));
    if starter.scenarios.is_empty() {
        return Err("the server lists no tools, prompts or resources to write scenarios from".to_owned());
    }
    Ok((starter, report))
}
