//! `run`: play the user's own scenarios.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::language::Source;
use serde_json::{Map, Value};

use super::check_client::Plan;
use crate::cli::Failure;
use crate::cli::file::Destination;
use crate::cli::flags::output::OutputArgs;
use crate::cli::flags::selection::SelectionArgs;
use crate::cli::flags::target::TargetArgs;
use crate::cli::play::play;
use crate::client::placeholders;
use crate::connect::target::{Launch, shell_word};
use crate::options::{ObservedValues, Options, Purpose, Repeat};
use crate::own::update::update;
use crate::own::{self, Suite};
use crate::server::FACTS;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mcp-proctor run tests/mcp -- node server.js
  mcp-proctor run tests/client -- node client.js {url}
  mcp-proctor run notes.yaml http://localhost:3000/mcp --var city=Oslo --var API_KEY
  mcp-proctor run tests/mcp --jobs 4 --report junit=mcp.xml --config .vscode/mcp.json --server notes")]
pub struct Args {
    /// Scenario files, and folders of them. A URL among them is the server's endpoint
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// A variable: NAME=TEXT, NAME:=JSON, or NAME alone for that environment variable, which stays out of reports
    #[arg(long, value_name = "NAME[=VALUE]")]
    var: Vec<String>,

    /// How many scenarios are played at once, each on a connection of its own
    #[arg(long, short, value_name = "N", default_value = "1")]
    jobs: NonZero<usize>,

    /// Play the scenarios one after another on one connection, which spares a slow start but lets state carry over
    #[arg(long, conflicts_with = "jobs")]
    share_connection: bool,

    /// Rewrite the literal expectations that fail with what the server said
    #[arg(long, conflicts_with_all = ["baseline", "write_baseline"])]
    update: bool,

    #[command(flatten)]
    target: TargetArgs,

    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    output: OutputArgs,
}

pub async fn run(args: Args) -> Result<ExitCode, Failure> {
    let (paths, bare_url) = split_url(&args.paths)?;
    let suite = Suite::load(&paths)?;
    let command = &args.target.command;
    let has_placeholder = placeholders(&Launch::new(command)).contains(&true);
    if has_placeholder || (suite.scenarios.is_empty() && !command.is_empty()) {
        return run_on_client(&args, suite, words(&paths, &[]), bare_url.is_some()).await;
    }
    let mut all = suite.for_servers()?;
    // What a client can answer is declared as its connection opens.
    for scenario in all.iter_mut().filter(|scenario| scenario.all_answers().next().is_some()) {
        scenario.client.get_or_insert_default();
    }
    let scenarios = args.selection.choose(&all.iter().collect::<Vec<_>>(), |scenario| &scenario.heading)?;
    let servers = if args.update { vec![args.target.resolve(bare_url)?] } else { args.target.resolve_all(bare_url)? };
    let secrets = &servers[0].secrets;
    crate::connect::secrets::in_environment(secrets);
    let variables = parse_variables(&args.var, secrets)?;
    scenarios.iter().try_for_each(|scenario| own::check_variables(scenario, &variables))?;
    let output = args.output.prepare()?;
    let options = Options {
        purpose: Purpose::Own,
        revisions: args.selection.revision,
        strict: args.output.strict,
        isolate: !args.share_connection,
        jobs: args.jobs.get(),
        is_shard: args.selection.shard.is_some(),
        variables,
        keep_conversations: output.wants_conversations(),
        observed_values: args.update.then(ObservedValues::default),
        ..Options::default()
    };
    let start = words(&paths, &args.var);
    let mut report = play(&servers, &scenarios, &options, &start).await;
    if let Some(observed_values) = &options.observed_values {
        update(
            &observed_values.take(),
            secrets,
            &Repeat { start, target: servers[0].words.clone() },
            &mut report,
            save,
        );
    }
    report.shard = args.selection.shard;
    output.deliver(report)
}

async fn run_on_client(args: &Args, suite: Suite, start: String, has_url: bool) -> Result<ExitCode, Failure> {
    let target = &args.target;
    let for_servers = [
        ("a URL", has_url || target.url.is_some() || !target.replica.is_empty()),
        ("--header", !target.header.is_empty()),
        ("signing in", !target.authorization.words().is_empty()),
        ("--var", !args.var.is_empty()),
        ("--update", args.update),
        ("--share-connection", args.share_connection),
    ];
    if let Some((what, _)) = for_servers.iter().find(|(_, given)| *given) {
        return Err(Failure::usage(format!("{what} is for a server, and these scenarios test a client")));
    }
    let (command, env, timeout) = (&target.command, &target.env, target.timeout);
    let plan = Plan { purpose: Purpose::Own, start, command, env, timeout, jobs: args.jobs.get() };
    plan.play(&suite.for_clients()?.iter().collect::<Vec<_>>(), &args.selection, &args.output).await
}

/// Replaces a scenario file, unless someone has edited it since it was read.
fn save(source: &Source, text: &str) -> Result<(), String> {
    let path = Path::new(&source.name);
    if Source::read(path).map_err(|error| error.message)?.text != source.text {
        return Err("the file changed during the run; run again".to_owned());
    }
    let written = Destination::claim(path, "suite", |_| true, false).and_then(|file| file.write(text));
    written.map_err(|failure| failure.text.trim_start_matches("error: ").to_owned())
}

/// The paths, and the URL that stands among them.
fn split_url(words: &[PathBuf]) -> Result<(Vec<&PathBuf>, Option<&str>), Failure> {
    let is_url = |word: &&PathBuf| word.to_str().is_some_and(|word| word.contains("://"));
    match words.iter().partition::<Vec<_>, _>(is_url) {
        (_, paths) if paths.is_empty() => Err(Failure::usage("name a scenario file, or a folder of them")),
        (urls, _) if urls.len() > 1 => Err(Failure::usage("give one URL; other instances go with --replica")),
        (urls, paths) => Ok((paths, urls.first().and_then(|url| url.to_str()))),
    }
}

pub fn parse_variables(given: &[String], secrets: &Secrets) -> Result<Map<String, Value>, Failure> {
    let parse = |word: &String| {
        let (name, text) = word.split_once('=').map_or((word.as_str(), None), |(name, text)| (name, Some(text)));
        let (name, is_json) = name.strip_suffix(':').map_or((name, false), |name| (name, true));
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-')) {
            return Err("--var takes NAME=TEXT, NAME:=JSON or NAME, with letters, digits, _ and - in NAME".to_owned());
        }
        let value = match text {
            _ if FACTS.contains(&name) => Err("mcp-proctor sets this variable itself".to_owned()),
            Some(json) if is_json => serde_json::from_str(json).map_err(|error| format!("invalid JSON: {error}")),
            Some(text) => Ok(text.into()),
            None => std::env::var(name).inspect(|text| secrets.add(text)).map(Value::from).map_err(|e| e.to_string()),
        };
        Ok((name.to_owned(), value.map_err(|why| format!("--var {name}: {why}"))?))
    };
    given.iter().map(parse).collect::<Result<_, String>>().map_err(Failure::usage)
}

/// The start of a command that plays the same files again.
fn words(paths: &[&PathBuf], variables: &[String]) -> String {
    let paths = paths.iter().map(|path| format!(" {}", shell_word(&path.to_string_lossy())));
    let variables = variables.iter().map(|variable| format!(" --var {}", shell_word(variable)));
    std::iter::once("mcp-proctor run".to_owned()).chain(paths).chain(variables).collect()
}
