//! `record`: stand between a client and a server, or turn what was recorded into scenarios.

use std::io::{Read, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use mcp_proctor_mock::Config;
use mcp_proctor_reports::text::{counted, visible};
use mcp_proctor_reports::{MASK, Secrets};
use tokio::net::TcpListener;

use super::audit::read_input;
use crate::cli::file::{Destination, read_saved};
use crate::cli::flags::target::{Resolved, TargetArgs};
use crate::cli::{Failure, print, until_interrupted};
use crate::connect::target::{Address, Target};
use crate::connect::transport::{Connector, Link};
use crate::own::authoring;
use crate::recording::record::proxy::Proxy;
use crate::recording::record::{Recorder, stdio};
use crate::recording::replay::{Recording, StandIn};
use crate::recording::transcript::{self, Writer};
use crate::snapshot::Snapshot;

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
    target: TargetArgs,
}

pub async fn run(args: Args) -> Result<ExitCode, Failure> {
    if let Some(transcript) = &args.from {
        return write_scenarios(transcript, &args.output, args.force);
    }
    let Resolved { target, secrets, .. } = args.target.resolve(args.bare_url.as_deref())?;
    if target.http_url().is_none() && args.listen.is_some() {
        return Err(Failure::usage("--listen is for a URL; a command is recorded over stdio"));
    } else if !args.target.replica.is_empty() {
        return Err(Failure::usage("a recording has one server, and no --replica"));
    } else if ["-", "/dev/stdout", "/dev/fd/1"].iter().any(|name| args.output == Path::new(name)) {
        return Err(Failure::usage("stdout is for the client; name a file for the transcript"));
    }
    Destination::claim(&args.output, "transcript", transcript::is_ours, args.force)?;
    add_unmarked_secrets(&target, &secrets);
    let cannot_write = |why: String| format!("cannot write {}: {why}", args.output.display());
    let writer =
        Writer::open(&args.output, secrets.clone()).map_err(|why| Failure::usage(cannot_write(why.to_string())))?;
    let recorder = Arc::new(Recorder::new(writer));
    let status = match &target.address {
        Address::Command(launch) => stdio::wrap(&recorder, launch).await,
        Address::Stream(connect) => {
            until_interrupted(stdio::join(&recorder, connect())).await;
            Ok(0)
        }
        Address::Http { .. } => {
            let address = args.listen.unwrap_or(([127, 0, 0, 1], 0).into());
            until_interrupted(serve(&recorder, target, address)).await.unwrap_or(Ok(())).map(|()| 0)
        }
    };
    let status = recorder.stop().map_err(cannot_write).and(status);
    status.map(ExitCode::from).map_err(|why| Failure::incomplete(secrets.mask(&why)))
}

/// A host gives a server its keys through our environment or the command's flags, and not through `--env`.
fn add_unmarked_secrets(target: &Target, secrets: &Secrets) {
    target.http_url().inspect(|url| crate::connect::secrets::in_url(url, secrets));
    if let Address::Command(launch) | Address::Http { launch: Some(launch), .. } = &target.address {
        let words = std::iter::once(&launch.program).chain(&launch.arguments);
        crate::connect::secrets::in_arguments(
            &words.map(|word| word.to_string_lossy().into()).collect::<Vec<_>>(),
            secrets,
        );
        crate::connect::secrets::in_environment(secrets);
    }
}

async fn serve(recorder: &Arc<Recorder>, target: Target, address: SocketAddr) -> Result<(), String> {
    let cannot_listen = |error: std::io::Error| format!("cannot listen on {address}: {error}");
    let listener = TcpListener::bind(address).await.map_err(cannot_listen)?;
    let connector = Connector::start(target, true).await?;
    let Link::Http(link) = connector.link()? else { return Err("the target is not a URL".to_owned()) };
    let pool = link.next_pool().clone();
    let url = format!("http://{}{}", listener.local_addr().map_err(cannot_listen)?, pool.url.path());
    writeln!(std::io::stdout(), "{url}").map_err(|error| format!("cannot write to stdout: {error}"))?;
    Proxy::serve(listener, recorder.clone(), pool, connector.target.headers.clone()).await;
    Ok(())
}

fn write_scenarios(transcript: &Path, path: &Path, force: bool) -> Result<ExitCode, Failure> {
    if !force && path.is_file() {
        return Err(Failure::usage(format!("{} exists; name another file with -o, or give --force", path.display())));
    }
    let name =
        transcript.file_stem().filter(|stem| *stem != "-").map_or("recording".into(), |stem| stem.to_string_lossy());
    let scenarios = read_input(transcript, Recording::read)?.scenarios(&name);
    let text = authoring::file(COMMENT, &scenarios);
    if path == Path::new("-") {
        return print(text).map(|()| ExitCode::SUCCESS);
    }
    Destination::claim(path, "scenario file", |_| false, force)?.write(&text)?;
    let advice =
        if text.contains(MASK) { format!("; put a variable in the place of each {MASK}") } else { String::new() };
    let path = path.display().to_string();
    print(format_args!("wrote {} to {}{advice}\n", counted(scenarios.len(), "scenario"), visible(&path)))?;
    Ok(ExitCode::SUCCESS)
}

/// Makes a mock stand in for the server of a recording or a snapshot.
pub fn stand_in(config: Config, path: &Path) -> Result<Config, Failure> {
    if path == Path::new("-") {
        return Err(Failure::usage("stdin is for the client; name a file to replay"));
    }
    let mut head = Vec::new();
    read_input(path, |input| input.take(256).read_to_end(&mut head).map_err(|error| error.to_string()))?;
    let stand_in = match Snapshot::is_ours(&String::from_utf8_lossy(&head)) {
        true => StandIn::of_snapshot(&read_saved(path, Snapshot::from_json)?),
        false => StandIn::of_recording(&read_input(path, Recording::read)?),
    };
    Ok(stand_in.added_to(config, &path.display().to_string())?)
}
