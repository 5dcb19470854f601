//! `check-client`: judge a client against the specification.

use std::ffi::OsString;
use std::io::Write;
use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use mcp_proctor_mock::{Config, Mock};
use mcp_proctor_reports::{Report, Secrets};
use mcp_proctor_scenarios::Revisions;

use super::output::OutputArgs;
use super::selection::SelectionArgs;
use super::target::{parse_env, parse_time};
use super::{Failure, progress, until_interrupted};
use crate::client::relay::{self, Relay};
use crate::client::{Client, ClientRun, Watch, cases};
use crate::runner::{Options, Repeat};
use crate::target::{Launch, Timeouts, shell_word};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mcp-proctor check-client -- node client.js                    the URL is the last argument
  mcp-proctor check-client -- python client.py --url {url} -v
  mcp-proctor check-client -- node client.js --stdio {server}   the path of a server to launch
  mcp-proctor check-client --listen

The client should connect, list the tools, call add_numbers(a, b) or echo(text), and exit with status 0.")]
pub struct Args {
    /// Also play the official suite's scenarios, which an SDK's fixture client knows by name
    #[arg(long)]
    fixtures: bool,

    /// Launch nothing: wait for a client that a person drives, and report when it leaves or on Ctrl-C
    #[arg(long, value_name = "ADDRESS", num_args = 0..=1, default_missing_value = "127.0.0.1:0")]
    #[arg(conflicts_with_all = ["command", "fixtures", "jobs", "env", "timeout", "only", "skip", "tag", "shard"])]
    listen: Option<SocketAddr>,

    /// How many clients run at once [default: the number of processors, up to 8]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// A variable for the client, which also inherits ours. Its value stays out of reports
    #[arg(long, short, value_name = "NAME=VALUE")]
    env: Vec<String>,

    /// Each wait for the client, after which its process tree is ended [default: 1m to start, then 10s]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    timeout: Option<Duration>,

    /// The command that starts the client
    #[arg(last = true, value_name = "COMMAND", required_unless_present = "listen")]
    command: Vec<OsString>,

    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    output: OutputArgs,
}

const MAX_DEFAULT_JOBS: usize = 8;

fn own_path() -> Result<PathBuf, Failure> {
    std::env::current_exe().map_err(|error| Failure::incomplete(format!("cannot find our own program: {error}")))
}

/// The client that a command starts.
pub fn client(launch: Launch) -> Result<Client, Failure> {
    let has = |word| launch.arguments.iter().any(|argument| argument.to_string_lossy().contains(word));
    if has("{url}") && has("{server}") {
        return Err(Failure::usage("give {url} for a client over HTTP or {server} for one over stdio, not both"));
    }
    Ok(Client::command(launch, own_path()?))
}

pub async fn run(args: Args) -> Result<ExitCode, Failure> {
    let output = args.output.prepare()?;
    if let Some(address) = args.listen {
        return output.deliver(listen(address, args.selection.revision).await?.report());
    }
    let chosen = args.selection.choose(&cases::all(args.fixtures), |case| &case.scenario.heading)?;
    let secrets = Secrets::default();
    let launch = Launch { env: parse_env(&args.env, &secrets)?, ..Launch::new(&args.command) };
    let processors = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let options = Options {
        revisions: args.selection.revision,
        strict: args.output.strict,
        jobs: args.jobs.map_or(processors.min(MAX_DEFAULT_JOBS), NonZeroUsize::get),
        is_shard: args.selection.shard.is_some(),
        keep_conversations: output.wants_conversations(),
        secrets,
        repeat: Some(args.repeat(&launch)),
        progress: Some(progress::listener()),
        ..Options::default()
    };
    let run = ClientRun::new(client(launch)?, args.timeout.map_or_else(Timeouts::default, Timeouts::all), options);
    until_interrupted(run.play(&chosen)).await;
    let report = Report { shard: args.selection.shard, ..run.report() };
    drop(run);
    output.deliver(report)
}

impl Args {
    fn repeat(&self, launch: &Launch) -> Repeat {
        let timeout = self.timeout.map(|time| format!("--timeout {}ms ", time.as_millis().max(1)));
        let variables = launch.env.iter().map(|(name, _)| {
            let variable = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            format!("--env {}=\"${variable}\" ", shell_word(name))
        });
        Repeat {
            start: format!("mcp-proctor check-client{}", if self.fixtures { " --fixtures" } else { "" }),
            target: format!("{}-- {launch}", timeout.into_iter().chain(variables).collect::<String>()),
        }
    }
}

async fn listen(address: SocketAddr, revisions: Option<Revisions>) -> Result<Watch, Failure> {
    let (watch, revisions) = (Watch::default(), revisions.unwrap_or(Revisions::ALL));
    let mock = Mock::new(Config { revisions, observer: Some(watch.observer()), ..Config::default() });
    let failed = |error| Failure::incomplete(format!("cannot listen on {address}: {error}"));
    let listening = mock.listen(address).await.map_err(failed)?;
    let relay = Relay::start(mock, &own_path()?, None).await.map_err(failed)?;
    until_interrupted(async {
        let (url, command) = (listening.url(), relay.executable.display());
        let _ = writeln!(
            std::io::stderr(),
            "url: {url}\ncommand: {command}\nGive your client either. Ctrl-C ends the check."
        );
        watch.departure().await;
    })
    .await;
    Ok(watch)
}

/// The hidden command behind `{server}`.
#[derive(clap::Args)]
pub struct RelayArgs {
    port: u16,
    greeting: PathBuf,
}

pub async fn relay(args: RelayArgs) -> Result<ExitCode, Failure> {
    let ended_well = relay::relay(args.port, &args.greeting).await;
    let ended_well = ended_well.map_err(|error| Failure::incomplete(format!("the check is over: {error}")))?;
    Ok(if ended_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
