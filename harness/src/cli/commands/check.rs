//! `check`: judge any server against the specification.

use std::process::ExitCode;

use crate::cli::again::Words;
use crate::cli::flags::calls::CallArgs;
use crate::cli::flags::output::OutputArgs;
use crate::cli::flags::selection::SelectionArgs;
use crate::cli::flags::target::TargetArgs;
use crate::cli::play::play;
use crate::cli::{Failure, tested_by};
use crate::options::Options;
use crate::server::suite;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mcp-proctor check -- node server.js
  mcp-proctor check http://localhost:3000/mcp --revision all
  mcp-proctor check --url http://localhost:3000/mcp --report junit=mcp.xml -- npm start")]
pub struct Args {
    /// The server's endpoint, as with --url
    #[arg(value_name = "URL")]
    bare_url: Option<String>,

    /// Restart the server in mid-conversation, to see if sessions and request state survive
    #[arg(long)]
    restart: bool,

    #[command(flatten)]
    calls: CallArgs,

    #[command(flatten)]
    target: TargetArgs,

    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    output: OutputArgs,
}

pub async fn run(args: Args) -> Result<ExitCode, Failure> {
    let fixtures = if args.calls.fixtures { suite::fixtures() } else { &[] };
    let all: Vec<_> = suite::server().iter().chain(fixtures).collect();
    let scenarios = args.selection.choose(&all, |scenario| &scenario.heading)?;
    let servers = args.target.resolve_all(args.bare_url.as_deref())?;
    args.output.show_traffic(&servers[0].secrets);
    let output = args.output.prepare()?;
    output.protect_inputs(servers.iter().flat_map(|server| &server.inputs))?;
    if args.restart && servers.iter().all(|server| server.target.launch().is_none()) {
        return Err(Failure::usage("--restart needs the command that starts the server, after `--`"));
    }
    let mut command = Words::command("check");
    args.calls.write_to(&mut command);
    command.switch("--restart", args.restart);
    let options = Options {
        restart: args.restart,
        revisions: args.selection.revision,
        calls: args.calls.calls(),
        strict: args.output.strict,
        is_partial: args.selection.shard.is_some(),
        keep_conversations: output.wants_conversations(),
        ..Options::default()
    };
    let mut played = play(&servers, &scenarios, &options, &command.to_string()).await?;
    args.selection.note_in(&mut played.report);
    tested_by::note(&mut played.report, all.iter().copied().map(tested_by::of_server_scenario));
    output.repeated_by(args.selection.after(&command.to_string()), args.target.words_for_all(&servers)).deliver(played)
}
