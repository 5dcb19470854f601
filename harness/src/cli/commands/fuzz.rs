//! `fuzz`: look for bugs in the code of a server's own tools.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use mcp_proctor_reports::text::visible;
use mcp_proctor_scenarios::Revisions;
use parking_lot::Mutex;

use crate::cli::Failure;
use crate::cli::again::Words;
use crate::cli::file::Destination;
use crate::cli::flags::calls::CallArgs;
use crate::cli::flags::output::OutputArgs;
use crate::cli::flags::target::{TargetArgs, parse_time};
use crate::cli::flags::variables::parse_variables;
use crate::cli::play::with_each_server;
use crate::options::Options;
use crate::own::{self, Suite};
use crate::server::Fuzzing;

#[derive(clap::Args)]
#[command(mut_arg("fixtures", |flag| flag.hide(true)), mut_arg("no_calls", |flag| flag.hide(true)))]
#[command(after_help = "\
With --call or --call-all, it may change or delete whatever those tools can reach. Give the server data that can be lost.

Examples:
  mcp-proctor fuzz -- node server.js
  mcp-proctor fuzz --call-all --no-call 'send_*' --save mcp-tests/bugs.yaml -- python server.py")]
pub struct Args {
    /// The server's endpoint, as with --url
    #[arg(value_name = "URL")]
    bare_url: Option<String>,

    /// Make the same calls as an earlier run [default: a new seed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// How long to search; shrinking what is found comes on top
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = parse_time)]
    duration: Duration,

    /// Write each bug as a scenario
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,

    /// Start from the calls in these scenarios, a file or a folder, and use their values
    #[arg(long, value_name = "PATH")]
    from: Vec<PathBuf>,

    /// A variable for those scenarios
    #[arg(long, value_name = "NAME=VALUE", requires = "from")]
    var: Vec<String>,

    /// The revisions to call in [default: the newest of each era that is spoken]
    #[arg(long, value_name = "R|all")]
    revision: Option<Revisions>,

    #[command(flatten)]
    calls: CallArgs,

    #[command(flatten)]
    target: TargetArgs,

    #[command(flatten)]
    output: OutputArgs,
}

pub async fn run(args: Args) -> Result<ExitCode, Failure> {
    let server = args.target.resolve(args.bare_url.as_deref())?;
    args.output.show_traffic(&server.secrets);
    let suite = if args.from.is_empty() { None } else { Some(Suite::load(&args.from)?) };
    let mut inputs = suite.as_ref().map(Suite::files).unwrap_or_default();
    inputs.extend(server.inputs.iter().cloned());
    let scenarios = suite.map(Suite::for_servers).transpose()?.unwrap_or_default();
    let variables = parse_variables(&args.var, &server.secrets)?;
    for scenario in &scenarios {
        own::check_variables(scenario, &variables)?;
    }
    let output = args.output.prepare()?;
    output.protect_inputs(&inputs)?;
    let saved = args.save.as_deref().map(|path| claim(path, args.output.force)).transpose()?;
    if let Some(file) = &saved {
        file.protect_inputs(&inputs)?;
    }

    let defaults = Fuzzing::default();
    let fuzzing = Fuzzing { seed: args.seed.unwrap_or(defaults.seed), duration: args.duration, scenarios };
    let options = Options {
        revisions: args.revision,
        calls: args.calls.calls(),
        strict: args.output.strict,
        variables,
        ..Options::default()
    };
    if options.calls.may_change_things() {
        let _ = writeln!(std::io::stderr(), "fuzz may change or delete whatever the permitted tools can reach");
    }
    let command = repeating_command(&args, fuzzing.seed).to_string();
    let suite_of_bugs = Mutex::new(None);
    let servers = std::slice::from_ref(&server);
    let mut played = with_each_server(servers, &options, &command, async |run| {
        run.fuzz(&fuzzing).await;
        *suite_of_bugs.lock() = own::suite_of_bugs(run);
    })
    .await?;

    if let (Some(file), Some(path), Some(text)) = (&saved, &args.save, suite_of_bugs.into_inner()) {
        file.write(&played.secrets.mask_except_words(&text))?;
        let path = path.to_string_lossy();
        played.report.remarks.push(format!("wrote a scenario for each bug to {}", visible(&path)));
    }
    output.repeated_by(command, server.words.clone()).deliver(played)
}

/// The scenarios of an earlier run may be all that is left of bugs that were mended since.
fn claim(path: &std::path::Path, force: bool) -> Result<Destination, Failure> {
    if !force && path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
        return Err(Failure::usage(format!("{} exists; name another file, or give --force", path.display())));
    }
    Destination::claim(path, "suite", |_| false, force)
}

fn repeating_command(args: &Args, seed: u64) -> Words {
    let mut command = Words::command("fuzz");
    args.calls.write_to(&mut command);
    command.value("--seed", &seed.to_string());
    if args.duration != Fuzzing::default().duration {
        command.time("--duration", args.duration);
    }
    for path in &args.from {
        command.value("--from", &path.to_string_lossy());
    }
    if let Some(revisions) = args.revision {
        command.value("--revision", &revisions.to_string());
    }
    command
}
