//! `check`: judge any server against the specification.

use std::process::ExitCode;

use mcp_proctor_mock::{Config, Mock};
use mcp_proctor_reports::Report;

use crate::cli::Failure;
use crate::cli::flags::output::OutputArgs;
use crate::cli::flags::selection::SelectionArgs;
use crate::cli::flags::target::TargetArgs;
use crate::cli::play::play;
use crate::connect::target::{Target, shell_word};
use crate::options::{Calls, Options};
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

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Tools (by default, only those marked read-only and closed-world are called)")]
pub struct CallArgs {
    /// Call every tool that is marked read-only
    #[arg(long)]
    call_read_only: bool,

    /// Call this tool, whatever it is marked as
    #[arg(long, value_name = "NAME")]
    call: Vec<String>,

    /// Call no tool
    #[arg(long, conflicts_with_all = ["call_read_only", "call"])]
    no_calls: bool,

    /// Also play the official suite's scenarios, which call its fixtures
    #[arg(long)]
    fixtures: bool,
}

impl CallArgs {
    pub fn calls(&self) -> Calls {
        Calls { none: self.no_calls, read_only: self.call_read_only, named: self.call.clone(), fixtures: self.fixtures }
    }

    fn words(&self) -> String {
        let flags = [
            (self.call_read_only, " --call-read-only"),
            (self.no_calls, " --no-calls"),
            (self.fixtures, " --fixtures"),
        ];
        let flags = flags.into_iter().filter(|(given, _)| *given).map(|(_, flag)| flag.to_owned());
        flags.chain(self.call.iter().map(|name| format!(" --call {}", shell_word(name)))).collect()
    }
}

pub async fn run(args: Args) -> Result<ExitCode, Failure> {
    let fixtures = if args.calls.fixtures { suite::fixtures() } else { &[] };
    let all: Vec<_> = suite::server().iter().chain(fixtures).collect();
    let scenarios = args.selection.choose(&all, |scenario| &scenario.heading)?;
    let (mut servers, output) = (args.target.resolve_all(args.bare_url.as_deref())?, args.output.prepare()?);
    if args.target.mock && args.calls.fixtures {
        servers[0].target.address =
            Target::mock(Mock::new(Config { schema_fixture: true, ..Config::default() })).address;
    }
    if args.restart && servers.iter().all(|server| server.target.launch().is_none()) {
        return Err(Failure::usage("--restart needs the command that starts the server, after `--`"));
    }
    let flags = args.calls.words() + if args.restart { " --restart" } else { "" };
    let options = Options {
        restart: args.restart,
        revisions: args.selection.revision,
        calls: args.calls.calls(),
        strict: args.output.strict,
        is_shard: args.selection.shard.is_some(),
        keep_conversations: output.wants_conversations(),
        ..Options::default()
    };
    let report = play(&servers, &scenarios, &options, &format!("mcp-proctor check{flags}")).await;
    output.deliver(Report { shard: args.selection.shard, ..report })
}
