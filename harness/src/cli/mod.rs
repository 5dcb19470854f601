//! The command line: a thin shell over the library, with one file for each command.

mod commands;
mod config;
mod file;
mod flags;
mod play;
mod progress;

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use commands::{
    audit, bench, check, check_client, diff, explain, init, list, mock, probe, record, report, run, snapshot,
};
use mcp_proctor_scenarios::language::{self, Diagnostic};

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

/// Why a command ended without a report.
#[derive(Debug)]
pub struct Failure {
    status: u8,
    text: String,
}

impl Failure {
    /// Wrong usage, an invalid input file, or a selection that matches nothing.
    pub fn usage(message: impl Display) -> Failure {
        Failure { status: 2, text: format!("error: {message}") }
    }

    /// The work could not be completed.
    pub fn incomplete(message: impl Display) -> Failure {
        Failure { status: 3, ..Failure::usage(message) }
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Failure {
        Failure { status: 2, text: diagnostic.to_string() }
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

/// Runs `work` until it is done or we are asked to stop. Dropping it ends the processes that it started.
pub async fn until_interrupted<T>(work: impl Future<Output = T>) -> Option<T> {
    let interruption = crate::connect::transport::Process::interruption();
    tokio::select! {
        done = work => Some(done),
        () = interruption => None,
    }
}

pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Failure::incomplete);
    let outcome = runtime.and_then(|runtime| {
        let outcome = runtime.block_on(command.run());
        // A read of stdin cannot be cancelled, and must not hold up the exit.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|failure| {
        let _ = writeln!(std::io::stderr(), "{}", mcp_proctor_reports::text::visible_lines(&failure.text));
        ExitCode::from(failure.status)
    })
}
