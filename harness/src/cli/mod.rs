//! The command line: a thin shell over the library, with one file for each command.

mod again;
mod commands;
mod config;
mod failure;
mod file;
mod flags;
mod play;
mod progress;
mod repository;
mod rerun;
mod tested_by;

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use commands::{
    audit, bench, call, check, check_client, diff, explain, fuzz, init, list, mock, probe, record, report, run,
    snapshot,
};
pub use failure::Failure;
use mcp_proctor_scenarios::language;

pub use crate::connect::interruption::until_interrupted;

/// A test harness and conformance suite for the Model Context Protocol.
#[derive(Parser)]
#[command(name = "mcp-proctor", version, after_help = AFTER_HELP, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Examples:
  mcp-proctor check -- node server.js
  mcp-proctor check https://example.com/mcp --header \"Authorization: Bearer $TOKEN\"
  mcp-proctor explain stdio.only-messages-on-stdout

Exit status: 0 nothing failed; 1 something failed; 2 wrong usage or an invalid file; 3 the run could not be completed";

// Only the chosen command's flags are built, as the mock is launched often.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Judge any server against the specification
    Check(check::Args),

    /// Look for bugs in a server's own tools
    Fuzz(fuzz::Args),

    /// Call one tool, send any request, or list the tools
    Call(call::Args),

    /// Play your own scenarios
    Run(run::Args),

    /// Write a first suite of scenarios from a live server
    Init(init::Args),

    /// Judge a client against the specification
    CheckClient(check_client::Args),

    #[command(hide = true)]
    Relay(check_client::RelayArgs),

    /// Say which eras, revisions and capabilities a server has
    Probe(probe::Args),

    /// Stand between a real client and a server, and write the transcript
    Record(record::Args),

    /// Judge both sides of recorded traffic, offline
    Audit(audit::Args),

    /// Be a correct server, or a scripted or faulty one, for testing a client
    Mock(mock::Args),

    /// Save a server's capabilities, tools, prompts and resources
    Snapshot(snapshot::Args),

    /// Say what changed since a snapshot, and whether it breaks clients
    Diff(diff::Args),

    /// Measure latency and throughput, checking every reply
    Bench(Box<bench::Args>),

    /// Merge saved JSON reports, and render them again
    Report(report::Args),

    /// Browse scenarios, faults and requirements
    List(list::Args),

    /// Explain a requirement, a scenario or a fault
    Explain(explain::Args),

    /// Print the JSON Schema of scenario files, for an editor
    #[command(after_help = "Examples:\n  mcp-proctor schema > mcp-tests/schema.json")]
    Schema,

    /// Print completions for a shell
    #[command(after_help = "\
Examples:
  source <(mcp-proctor completions bash)
  mcp-proctor completions fish > ~/.config/fish/completions/mcp-proctor.fish")]
    Completions { shell: clap_complete::Shell },
}

impl Command {
    async fn run(self) -> Result<ExitCode, Failure> {
        match self {
            Command::Check(args) => check::run(args).await,
            Command::Fuzz(args) => fuzz::run(args).await,
            Command::Call(args) => call::run(args).await,
            Command::Run(args) => run::run(args).await,
            Command::Init(args) => init::run(args).await,
            Command::CheckClient(args) => check_client::run(args).await,
            Command::Relay(args) => check_client::relay(args).await,
            Command::Probe(args) => probe::run(args).await,
            Command::Record(args) => record::run(args).await,
            Command::Audit(args) => audit::run(args),
            Command::Mock(args) => mock::run(args).await,
            Command::Snapshot(args) => snapshot::run(args).await,
            Command::Diff(args) => diff::run(args).await,
            Command::Bench(args) => bench::run(*args).await,
            Command::Report(args) => report::run(&args),
            Command::List(args) => list::run(&args),
            Command::Explain(args) => explain::run(&args),
            Command::Schema => print(format_args!("{:#}\n", language::schema())).map(|()| ExitCode::SUCCESS),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "mcp-proctor", &mut script);
                print(String::from_utf8_lossy(&script)).map(|()| ExitCode::SUCCESS)
            }
        }
    }
}

/// Writes to stdout, in colour only where that suits it. A reader that has gone away is no error.
pub fn print(text: impl Display) -> Result<(), Failure> {
    let mut stdout = anstream::stdout().lock();
    match write!(stdout, "{text}").and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Failure::incomplete(format_args!("cannot write to stdout: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn main() -> ExitCode {
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(error) => return refuse_arguments(&error),
    };
    // `record` may run for days, and adopted processes are reaped only when their launch ends.
    if !matches!(command, Command::Record(_)) {
        crate::connect::transport::adopt_orphans();
    }
    let runtime = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => runtime,
        Err(error) => return Failure::incomplete(error).exit(),
    };
    let outcome = runtime.block_on(command.run());
    // A read of stdin cannot be cancelled, and must not hold up the exit.
    runtime.shutdown_background();
    outcome.unwrap_or_else(Failure::exit)
}

/// Prints the help, or what is wrong with the arguments. The latter may quote an argument that holds a secret.
fn refuse_arguments(error: &clap::Error) -> ExitCode {
    let text = error.to_string();
    if error.use_stderr() && failure::secrets_of_our_command_line().is_in(&text) {
        return Failure::labelled_usage(text.trim_end()).exit();
    }
    error.exit()
}
