//! `check-client`: judge a client against the specification.

use std::ffi::OsString;
use std::io::Write;
use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use mcp_proctor_mock::{Config, Mock};
use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::Revisions;

use crate::cli::again::Words;
use crate::cli::failure::secrets_of_our_command_line;
use crate::cli::flags::output::OutputArgs;
use crate::cli::flags::selection::SelectionArgs;
use crate::cli::flags::target::{parse_env, parse_time};
use crate::cli::progress::RunProgress;
use crate::cli::rerun::{Follower, RerunArgs};
use crate::cli::{Failure, tested_by, until_interrupted};
use crate::client::relay::{self, Relay};
use crate::client::{Case, Client, ClientRun, Watch, cases, placeholders};
use crate::connect::target::{Launch, Timeouts};
use crate::options::{Options, Purpose, Repeat};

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

pub async fn run(args: Args) -> Result<ExitCode, Failure> {
    if let Some(address) = args.listen {
        let output = args.output.prepare()?;
        args.output.show_traffic(&secrets_of_our_command_line());
        return output.deliver(listen(address, args.selection.revision).await?.report());
    }
    let processors = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let mut start = Words::command("check-client");
    start.switch("--fixtures", args.fixtures);
    let play = ClientPlay {
        purpose: Purpose::Conformance,
        start: start.to_string(),
        files: &[],
        rerun: None,
        command: &args.command,
        env: &args.env,
        timeout: args.timeout,
        jobs: args.jobs.map_or(processors.min(MAX_DEFAULT_JOBS), NonZeroUsize::get),
    };
    play.run(&cases::all(args.fixtures), &args.selection, &args.output).await
}

/// How `check-client` and `run` launch a client.
pub struct ClientPlay<'a> {
    pub purpose: Purpose,
    /// The start of a command that plays the same scenarios again.
    pub start: String,
    /// The user's scenario files, which no report may replace.
    pub files: &'a [PathBuf],
    /// Only `run` has these flags.
    pub rerun: Option<&'a RerunArgs>,
    pub command: &'a [OsString],
    pub env: &'a [String],
    pub timeout: Option<Duration>,
    pub jobs: usize,
}

impl ClientPlay<'_> {
    pub async fn run(self, all: &[&Case], selection: &SelectionArgs, flags: &OutputArgs) -> Result<ExitCode, Failure> {
        let mut chosen = selection.choose(all, |case| &case.scenario.heading)?;
        let launch = Launch { env: parse_env(self.env)?, ..Launch::new(self.command) };
        let placeholders = placeholders(&launch);
        if placeholders.has_url && placeholders.has_server {
            return Err(Failure::usage("give {url} for a client over HTTP or {server} for one over stdio, not both"));
        }
        let output = flags.prepare()?;
        output.protect_inputs(self.files)?;
        let secrets = launch.secrets(&Secrets::default());
        flags.show_traffic(&secrets);
        let follower =
            self.rerun.map(|rerun| rerun.follow(&mut chosen, |case| &case.scenario.heading, &output, &secrets));
        let progress = RunProgress::new(None, follower.as_ref().map(Follower::listener));
        let options = Options {
            halt: follower.as_ref().map(Follower::halt).unwrap_or_default(),
            purpose: self.purpose,
            revisions: selection.revision,
            strict: flags.strict,
            jobs: self.jobs,
            is_partial: selection.shard.is_some(),
            keep_conversations: output.wants_conversations(),
            repeat: Some(Repeat { target: self.words(&launch), start: self.start }),
            progress: Some(progress.listener()),
            ..Options::default()
        };
        let mut client = Client::command(launch, own_path()?);
        client.timeouts = self.timeout.map_or(client.timeouts, Timeouts::all);
        let run = ClientRun::new(client, options);
        progress.shown_during(until_interrupted(run.play(&chosen))).await;
        let mut played = run.unmasked_report();
        selection.note_in(&mut played.report);
        if let Some(follower) = follower {
            follower.finish(&mut played.report);
        }
        tested_by::note(&mut played.report, all.iter().copied().map(tested_by::of_client_case));
        output.deliver(played)
    }

    /// The end of a command that launches the same client again.
    fn words(&self, launch: &Launch) -> String {
        let mut words = Words::default();
        words.timeout(self.timeout);
        for (name, value) in &launch.env {
            words.env(name, value);
        }
        words.push(format_args!("-- {launch}"));
        words.to_string()
    }
}

async fn listen(address: SocketAddr, revisions: Option<Revisions>) -> Result<Watch, Failure> {
    let watch = Watch::default();
    let revisions = revisions.unwrap_or(Revisions::ALL);
    let mock = Mock::new(Config { revisions, observer: Some(watch.observer()), ..Config::default() });
    let failed = |error| Failure::incomplete(format!("cannot listen on {address}: {error}"));
    let listening = mock.listen(address).await.map_err(failed)?;
    let relay = Relay::start(mock, &own_path()?, None).await.map_err(failed)?;
    until_interrupted(async {
        let url = listening.url();
        let command = relay.executable.display();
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
    handshake: PathBuf,
}

pub async fn relay(args: RelayArgs) -> Result<ExitCode, Failure> {
    let ended_well = relay::relay(args.port, &args.handshake).await;
    let ended_well = ended_well.map_err(|error| Failure::incomplete(format!("the check is over: {error}")))?;
    Ok(if ended_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
