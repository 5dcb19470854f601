//! `mock`: runs the reference server, with any scripts, replay or seeded faults.

use std::io::Write;
use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use mcp_proctor_mock::{Config, Fault, Feature, Mock, Replies, faults};
use mcp_proctor_scenarios::Revisions;
use mcp_proctor_scenarios::language::{Source, nearest};
use serde::de::{DeserializeOwned, IntoDeserializer, value};

use crate::cli::failure::secrets_of_our_command_line;
use crate::cli::flags::output::OutputArgs;
use crate::cli::flags::protection::ProtectionArgs;
use crate::cli::flags::target::parse_time;
use crate::cli::{Failure, until_interrupted};
use crate::client::Watch;
use crate::client::received::call_logger;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mcp-proctor mock --http 127.0.0.1:0
  mcp-proctor mock --script weather.yaml --judge
  mcp-proctor mock --replay session.jsonl
  mcp-proctor mock --fault banner-on-stdout")]
pub struct Args {
    /// Serve HTTP at this address, such as 127.0.0.1:0, and print the URL. Without it, serve stdio
    #[arg(long, value_name = "ADDRESS")]
    http: Option<SocketAddr>,
    /// Play this script
    #[arg(long, value_name = "FILE")]
    script: Vec<PathBuf>,
    /// Stand in for the server of this recording or snapshot
    #[arg(long, value_name = "FILE")]
    replay: Option<PathBuf>,
    /// Break one requirement, with the seeded fault of this name
    #[arg(long, value_name = "NAME", value_parser = parse_fault)]
    fault: Vec<&'static Fault>,
    /// Judge the clients, and report on stderr when the mock ends. Any flag under Output implies it
    #[arg(long)]
    judge: bool,
    /// For the fixtures of pytest and vitest: write each call to this new file at once, and end when stdin does
    #[arg(long, hide = true, requires = "http", conflicts_with_all = ["judge", "OutputArgs"])]
    call_log: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Modes")]
    modes: Modes,
    #[command(flatten, next_help_heading = "Authorization")]
    protection: ProtectionArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(clap::Args)]
struct Modes {
    /// Speak only these revisions, such as 2025-06-18 or 2025-03-26..2025-11-25
    #[arg(long, value_name = "R", conflicts_with = "era")]
    revision: Vec<Revisions>,
    /// Speak one era, or both
    #[arg(long, value_parser = ["legacy", "modern", "dual"])]
    era: Option<String>,
    /// Keep no sessions over legacy HTTP
    #[arg(long)]
    stateless: bool,
    /// Answer a POST with json, with sse, or (auto) with a stream only where one is needed
    #[arg(long, value_name = "FORM", value_parser = parse_keyword::<Replies>)]
    replies: Option<Replies>,
    /// Answer GET with 405
    #[arg(long)]
    no_get_stream: bool,
    /// Keep no events to replay after Last-Event-ID
    #[arg(long)]
    no_event_store: bool,
    /// List this many entries on a page
    #[arg(long, value_name = "N")]
    page_size: Option<NonZeroUsize>,
    /// Ping a listening client this often, such as 15s
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    keep_alive: Option<Duration>,
    /// End a session that has been idle for this long [default: 30m]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    session_timeout: Option<Duration>,
    /// Add or remove an entry whenever a change to a list is announced
    #[arg(long)]
    lists_change: bool,
    /// Leave out tools, prompts, resources, completions, logging, subscribe, list-changed or tasks
    #[arg(long, value_name = "CAPABILITY", value_delimiter = ',', value_parser = parse_keyword::<Feature>)]
    without: Vec<Feature>,
}

fn parse_fault(name: &str) -> Result<&'static Fault, String> {
    if let Some(fault) = faults::get(name) {
        return Ok(fault);
    }
    let names = faults::of_every_kind().map(|fault| fault.heading.name.as_str());
    match nearest(name, names) {
        Some(nearest) => Err(format!("no such fault; did you mean `{nearest}`?")),
        None => Err("no such fault; `mcp-proctor list` shows them".to_owned()),
    }
}

/// Parses a value that is spelt as it is under `mode:` in a script.
fn parse_keyword<T: DeserializeOwned>(text: &str) -> Result<T, value::Error> {
    T::deserialize(text.into_deserializer())
}

impl Modes {
    /// The revisions that `--revision` or `--era` names.
    fn revisions(&self) -> Option<Revisions> {
        if !self.revision.is_empty() {
            return Some(self.revision.iter().copied().flat_map(Revisions::iter).collect());
        }
        match self.era.as_deref()? {
            "dual" => Some(Revisions::ALL),
            era => era.parse().ok(),
        }
    }

    /// Overrides what `config` and its scripts say with the flags that were given.
    fn apply_to(self, config: Config) -> Config {
        Config {
            revisions: self.revisions().unwrap_or(config.revisions),
            sessions: config.sessions && !self.stateless,
            replies: self.replies.unwrap_or(config.replies),
            get_stream: config.get_stream && !self.no_get_stream,
            event_store: config.event_store && !self.no_event_store,
            page_size: self.page_size.map(NonZeroUsize::get).or(config.page_size),
            keep_alive: self.keep_alive.or(config.keep_alive),
            session_timeout: self.session_timeout.unwrap_or(config.session_timeout),
            lists_change: config.lists_change || self.lists_change,
            without: [self.without, config.without].concat(),
            ..config
        }
    }
}

pub async fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut config = Config::for_command_line();
    if !args.fault.is_empty() {
        // A check gives notes on this fixture, which would distract from the fault.
        config.schema_fixture = false;
    }
    for path in &args.script {
        config = config.with_source(&Source::read(path)?)?;
    }
    if let Some(path) = &args.replay {
        config = super::record::stand_in(config, path)?;
    }
    for fault in &args.fault {
        config = config.with_fault(fault);
    }
    config.guard = args.protection.guard(&args.fault, args.http.is_some()).await?;
    let is_judging = args.judge || args.output != OutputArgs::default();
    let output = if is_judging { Some(args.output.prepare()?) } else { None };
    args.output.show_traffic(&secrets_of_our_command_line());
    let watch = Watch::default();
    if let Some(output) = &output {
        output.protect_inputs(args.script.iter().chain(&args.replay).chain(&args.protection.protect_with))?;
        config.observer = Some(watch.observer());
    }
    if let Some(path) = &args.call_log {
        let file = std::fs::File::create_new(path).map_err(|error| Failure::usage(format!("--call-log: {error}")))?;
        config.observer = Some(call_logger(file));
    }
    let mock = Mock::new(args.modes.apply_to(config));
    let serving = async {
        match args.http {
            Some(address) if args.call_log.is_some() => tokio::select! {
                biased;
                status = serve_http(&mock, address) => status,
                () = end_of_stdin() => Ok(0),
            },
            Some(address) => serve_http(&mock, address).await,
            None => serve_stdio(&mock).await,
        }
    };
    let Some(output) = output else { return Ok(serving.await?.into()) };
    until_interrupted(serving).await.transpose()?;
    output.on_stderr().deliver(watch.report())
}

/// Prints the URL, and that of the authorization server if there is one. Returns only if a script exits.
async fn serve_http(mock: &Mock, address: SocketAddr) -> Result<u8, Failure> {
    let listening = mock.listen(address).await;
    let listening = listening.map_err(|error| Failure::incomplete(format!("cannot listen on {address}: {error}")))?;
    let mut urls = vec![listening.url()];
    if let Some(guard) = &mock.config().guard {
        urls.push(guard.issuer_url(&format!("http://{}", listening.address())));
    }
    writeln!(std::io::stdout(), "{}", urls.join("\n")).map_err(Failure::incomplete)?;
    Ok(listening.exited().await)
}

async fn end_of_stdin() {
    let _ = tokio::io::copy(&mut tokio::io::stdin(), &mut tokio::io::sink()).await;
}

async fn serve_stdio(mock: &Mock) -> Result<u8, Failure> {
    let (stdin, stdout) = mcp_proctor_mock::stdio();
    match mock.serve(stdin, stdout).await {
        // A client that closes our stdout has simply finished.
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(0),
        outcome => outcome.map_err(Failure::incomplete),
    }
}
