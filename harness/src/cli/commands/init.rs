//! `init`: write a starter suite from a live server.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indexmap::IndexMap;
use mcp_proctor_reports::Report;
use mcp_proctor_reports::text::{counted, visible};
use mcp_proctor_scenarios::language::{Node, Scenario, Source};
use mcp_proctor_scenarios::{Revisions, json};

use crate::cli::again::Words;
use crate::cli::file::Destination;
use crate::cli::flags::calls::CallArgs;
use crate::cli::flags::target::{Resolved, TargetArgs};
use crate::cli::flags::verbose::VerboseArg;
use crate::cli::play::play;
use crate::cli::{Failure, print};
use crate::connect::interruption::interruptible;
use crate::connect::shell::shell_word;
use crate::options::{Options, Purpose};
use crate::own::authoring::{
    self,
    starter::{LeftOut, Starter},
};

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
    verbose: VerboseArg,

    #[command(flatten)]
    target: TargetArgs,
}

pub async fn run(args: Args) -> Result<ExitCode, Failure> {
    let server = args.target.resolve(args.bare_url.as_deref())?;
    args.verbose.apply(&server.secrets);
    let path = if args.output.is_dir() { args.output.join("starter.yaml") } else { args.output.clone() };
    if !args.force && path.is_file() {
        return Err(Failure::usage(format!("{} exists; name another file with -o, or give --force", path.display())));
    }
    let file = Destination::claim(&path, "suite", |_| false, args.force)?;
    file.protect_inputs(&server.inputs)?;
    let (starter, report) = write_and_try(&args, &server).await.map_err(|failure| failure.masked(&server.secrets))?;
    let mut text = authoring::file(COMMENT, &starter.scenarios);
    for LeftOut { skeleton, why } in &starter.left_out {
        text += &format!("\n{}", server.secrets.mask_except_words(&skeleton.as_comment(why)));
    }
    file.write(&text)?;
    for line in summary(&args, &server, &path, &starter, &report) {
        print(format_args!("{}\n", visible(&server.secrets.mask_command(&line))))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Writes the scenarios, plays them as `run` would, and keeps those whose expectations held.
async fn write_and_try(args: &Args, server: &Resolved) -> Result<(Starter, Report), Failure> {
    let calls = args.calls.calls();
    let mut starter = interruptible(async |interrupt| {
        Starter::from_server(server.target.clone(), args.revision, &calls, &server.secrets, interrupt).await
    })
    .await?;

    let documents = Node::documents(&Source::new("starter.yaml", authoring::file("", &starter.scenarios)));
    let scenarios = documents
        .and_then(|all| all.iter().map(Scenario::parse).collect::<Result<Vec<_>, _>>())
        .map_err(|error| Failure::incomplete(format!("the suite cannot be written: {}", error.message)))?;
    if scenarios.is_empty() {
        return Err(Failure::incomplete("the server lists no tools, prompts or resources to write scenarios from"));
    }
    let options = Options { purpose: Purpose::Own, revisions: args.revision, isolate: true, ..Options::default() };
    let scenarios: Vec<_> = scenarios.iter().collect();
    let report = play(std::slice::from_ref(server), &scenarios, &options, "").await?.report;
    if let Some(reason) = report.incomplete.first() {
        return Err(Failure::incomplete(reason));
    }

    for finding in &report.findings {
        if let Some(name) = finding.failed_scenario() {
            let message = finding.message.lines().next().unwrap_or_default();
            starter.leave_out(name, format!("answers differently each time: {message}"));
        }
    }
    if starter.scenarios.is_empty() {
        return Err(Failure::incomplete("the server answers differently each time, so no scenario could be written"));
    }
    Ok((starter, report))
}

/// The lines that say what was written, what was not, and what to do next.
fn summary(args: &Args, server: &Resolved, path: &Path, starter: &Starter, report: &Report) -> Vec<String> {
    let violations = report.findings.iter().filter(|finding| report.fails_on(finding) && !finding.is_scenarios_own());
    let broken: BTreeSet<_> = violations.map(|finding| finding.requirement.clone()).collect();

    let mut lines = vec![format!("wrote {} to {}", counted(starter.scenarios.len(), "scenario"), path.display())];
    if !starter.left_out.is_empty() {
        lines.push(format!("wrote {} in comments, for you to finish:", counted(starter.left_out.len(), "skeleton")));
    }
    let mut names_by_reason = IndexMap::<&str, Vec<String>>::new();
    for LeftOut { skeleton, why } in &starter.left_out {
        names_by_reason.entry(why).or_default().push(server.secrets.mask_except_words(&skeleton.name()).into_owned());
    }
    for (why, names) in names_by_reason {
        let each = if names.len() > 1 { ": each" } else { "" };
        lines.push(format!("  {}{each} {}", json::clip(&names.join(", "), 1000), server.secrets.mask(why)));
    }
    if !broken.is_empty() {
        let advice = "`run` fails on these until they are fixed, or listed by --write-baseline";
        lines.push(format!("broken requirements: {}; {advice}", Vec::from_iter(broken).join(", ")));
    }

    let mut next = Words::command("run");
    next.push(shell_word(&path.to_string_lossy()));
    if let Some(revisions) = args.revision {
        next.value("--revision", &revisions.to_string());
    }
    next.push(&server.words);
    lines.push(format!("next: {next}"));
    lines
}
