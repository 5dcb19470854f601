//! `record`: stand between a client and a server, or turn what was recorded into scenarios.

use std::fmt::Display;
use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use mcp_proctor_mock::Config;
use mcp_proctor_reports::text::{counted, visible};
use mcp_proctor_reports::{MASK, Secrets};
use tokio::net::TcpListener;

use super::audit::read_input;
use crate::cli::file::{Destination, read_head, read_saved};
use crate::cli::flags::target::{Resolved, TargetArgs};
use crate::cli::flags::verbose::VerboseArg;
use crate::cli::{Failure, print, until_interrupted};
use crate::connect::Connector;
use crate::connect::scratch::Scratch;
use crate::connect::target::{Address, Launch, Target};
use crate::connect::transport::{Link, Process};
use crate::own::authoring;
use crate::recording::record::{Recorder, proxy, stdio};
use crate::recording::replay::{Recording, StandIn};
use crate::recording::transcript::{self, Writer};
use crate::snapshot::Snapshot;

/// The comment at the top of a scenario file.
const COMMENT: &str = "\
Scenarios for mcp-proctor, written from a recording. They call the tools that were called in it.
Values that looked volatile are loosened with $type and $regex. Loosen any others that change from run to run.";

#[derive(clap::Args)]
#[command(mut_arg("replica", |flag| flag.hide(true)))]
#[command(after_help = "\
Examples:
  mcp-proctor record -o session.jsonl -- node server.js       the command for a client to launch
  mcp-proctor record -o session.jsonl http://localhost:3000/mcp   prints the URL for a client to use
  mcp-proctor record --from session.jsonl -o session.yaml     writes scenarios for `run`")]
pub struct Args {
    /// The server's endpoint, as with --url
    #[arg(value_name = "URL")]
    bare_url: Option<String>,

    /// The transcript, which is added to if it exists. With --from, the scenario file
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,

    /// Record nothing, but turn this transcript into scenarios
    #[arg(long, value_name = "FILE", conflicts_with_all = ["bare_url", "url", "command", "mock", "config", "listen"])]
    from: Option<PathBuf>,

    /// Where the proxy for a URL listens [default: 127.0.0.1:0]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<SocketAddr>,

    /// Overwrite a file that is not a transcript
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    verbose: VerboseArg,

    #[command(flatten)]
    target: TargetArgs,
}

pub async fn run(args: Args) -> Result<ExitCode, Failure> {
    if let Some(transcript) = &args.from {
        return write_scenarios(transcript, &args.output, args.force);
    }
    let Resolved { target, secrets, inputs, .. } = args.target.resolve(args.bare_url.as_deref())?;
    if target.http_url().is_none() && args.listen.is_some() {
        return Err(Failure::usage("--listen is for a URL; a command is recorded over stdio"));
    }
    if !args.target.replica.is_empty() {
        return Err(Failure::usage("`record` takes one server, so --replica cannot be used"));
    }
    args.verbose.apply(&secrets);
    let file = TranscriptFile::claim(&args, &inputs, secrets)?;
    match &target.address {
        Address::Command(launch) => record_command(&file, launch).await,
        Address::Stream(connect) => {
            let recorder = file.open()?;
            until_interrupted(stdio::wrap_stream(&recorder, connect())).await;
            file.close(&recorder)?;
            Ok(ExitCode::SUCCESS)
        }
        Address::Http { .. } => {
            let address = args.listen.unwrap_or((Ipv4Addr::LOCALHOST, 0).into());
            record_url(&file, target, address).await
        }
    }
}

/// The file to record into. It is not touched until [`TranscriptFile::open`], which is called once the server runs.
struct TranscriptFile<'a> {
    path: &'a Path,
    force: bool,
    secrets: Secrets,
}

impl<'a> TranscriptFile<'a> {
    fn claim(args: &'a Args, inputs: &[PathBuf], secrets: Secrets) -> Result<TranscriptFile<'a>, Failure> {
        let path = &args.output;
        if ["-", "/dev/stdout", "/dev/fd/1"].iter().any(|name| path == Path::new(name)) {
            return Err(Failure::usage("stdout is for the client; name a file for the transcript"));
        }
        let destination = Destination::claim(path, "transcript", transcript::is_ours, args.force)?;
        // The command may name a transcript that it reads, as adding to one loses nothing.
        let would_lose_content = !destination.holds_ours && path.metadata().is_ok_and(|file| file.len() > 0);
        if would_lose_content {
            destination.protect_inputs(inputs)?;
        }
        Ok(TranscriptFile { path, force: args.force, secrets })
    }

    fn open(&self) -> Result<Arc<Recorder>, Failure> {
        match Writer::open(self.path, self.force, self.secrets.clone()) {
            Ok(writer) => Ok(Arc::new(Recorder::new(writer))),
            Err(error) => Err(Failure::usage(self.cannot_write(&error))),
        }
    }

    /// Stops recording. It fails if part of the transcript could not be written.
    fn close(&self, recorder: &Recorder) -> Result<(), Failure> {
        recorder.stop().map_err(|error| self.failure(self.cannot_write(&error)))
    }

    fn cannot_write(&self, error: &io::Error) -> String {
        format!("cannot write {}: {error}", self.path.display())
    }

    /// Ends the command as incomplete, with a message that shows no secret.
    fn failure(&self, why: impl Display) -> Failure {
        Failure::incomplete(why).masked(&self.secrets)
    }
}

async fn record_command(file: &TranscriptFile<'_>, launch: &Launch) -> Result<ExitCode, Failure> {
    // We listen for signals before the server starts, so that each one reaches it.
    let interruption = Process::interruption();
    let process = stdio::start(launch).map_err(|error| file.failure(error))?;
    let recorder = file.open()?;
    let status = stdio::wrap_process(&recorder, process, interruption).await;
    file.close(&recorder)?;
    Ok(status.into())
}

async fn record_url(file: &TranscriptFile<'_>, target: Target, address: SocketAddr) -> Result<ExitCode, Failure> {
    let mut interruption = std::pin::pin!(Process::interruption());
    let cannot_listen = |error: io::Error| file.failure(format_args!("cannot listen on {address}: {error}"));
    let listener = TcpListener::bind(address).await.map_err(cannot_listen)?;
    let own_address = listener.local_addr().map_err(cannot_listen)?;
    let connector = tokio::select! {
        connector = Connector::start(target, true) => connector.map_err(|error| file.failure(error))?,
        () = &mut interruption => return Ok(ExitCode::SUCCESS),
    };
    let Link::Http(link) = connector.link(Scratch::default()).map_err(|error| file.failure(error))? else {
        unreachable!("a URL is reached over HTTP")
    };
    let pool = link.next_pool().clone();

    let recorder = file.open()?;
    writeln!(io::stdout(), "http://{own_address}{}", pool.url.path())
        .map_err(|error| file.failure(format_args!("cannot write to stdout: {error}")))?;
    tokio::select! {
        () = proxy::serve(listener, recorder.clone(), pool, connector.target.headers.clone()) => {}
        () = interruption => {}
    }
    let closed = file.close(&recorder);
    connector.stop().await;
    closed.map(|()| ExitCode::SUCCESS)
}

fn write_scenarios(transcript: &Path, path: &Path, force: bool) -> Result<ExitCode, Failure> {
    if !force && path.is_file() {
        return Err(Failure::usage(format!("{} exists; name another file with -o, or give --force", path.display())));
    }
    let name = match transcript.file_stem() {
        Some(stem) if stem != "-" => stem.to_string_lossy(),
        _ => "recording".into(),
    };
    let scenarios = read_input(transcript, Recording::read)?.scenarios(&name);
    let text = authoring::file(COMMENT, &scenarios);
    if path == Path::new("-") {
        print(text)?;
        return Ok(ExitCode::SUCCESS);
    }
    let destination = Destination::claim(path, "scenario file", |_| false, force)?;
    destination.protect_inputs([transcript])?;
    destination.write(&text)?;
    let mut summary = format!("wrote {} to {}", counted(scenarios.len(), "scenario"), path.display());
    if text.contains(MASK) {
        summary += &format!("; replace each {MASK} with a variable");
    }
    print(format_args!("{}\n", visible(&summary)))?;
    Ok(ExitCode::SUCCESS)
}

/// Makes a mock stand in for the server of a recording or a snapshot. This is `mock --replay`.
pub fn stand_in(config: Config, path: &Path) -> Result<Config, Failure> {
    if path == Path::new("-") {
        return Err(Failure::usage("stdin is for the client; name a file to replay"));
    }
    // If the file cannot be read, `read_input` says why.
    let is_snapshot = read_head(path).is_ok_and(|head| Snapshot::is_ours(&head));
    let stand_in = if is_snapshot {
        StandIn::of_snapshot(&read_saved(path, Snapshot::from_json)?)
    } else {
        StandIn::of_recording(&read_input(path, Recording::read)?)
    };
    Ok(stand_in.added_to(config, &path.display().to_string())?)
}
