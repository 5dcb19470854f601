//! `run`: play the user's own scenarios.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use mcp_proctor_reports::FORMAT;
use mcp_proctor_reports::text::{visible, visible_json};
use mcp_proctor_scenarios::language::{Heading, Source};
use serde_json::json;

use super::check_client::ClientPlay;
use crate::Error;
use crate::cli::again::Words;
use crate::cli::file::Destination;
use crate::cli::flags::gates::parse_coverage;
use crate::cli::flags::output::OutputArgs;
use crate::cli::flags::selection::SelectionArgs;
use crate::cli::flags::target::{Resolved, TargetArgs};
use crate::cli::flags::variables::parse_variables;
use crate::cli::play::play;
use crate::cli::rerun::{RerunArgs, repeat_on_changes};
use crate::cli::{Failure, print};
use crate::client::placeholders;
use crate::connect::target::Launch;
use crate::options::{ObservedValues, Options, Purpose, Repeat};
use crate::own::update::update;
use crate::own::{self, Suite};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mcp-proctor run tests/mcp -- node server.js
  mcp-proctor run tests/mcp --watch --env 'DB={temp_dir}/test.db' -- python server.py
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

    /// Start an HTTP server afresh for each scenario. {temp_dir} or {unique} in its command or --env implies this
    #[arg(long, conflicts_with = "share_connection")]
    fresh_server: bool,

    /// Fail if the scenarios touch less than this share of the server's tools, prompts and resources
    #[arg(long, value_name = "PERCENT", value_parser = parse_coverage)]
    #[arg(conflicts_with_all = ["only", "skip", "tag", "shard", "last_failed"])]
    min_coverage: Option<u8>,

    /// Print the names of the chosen scenarios for servers, and play nothing. --json adds their files and lines
    #[arg(long)]
    list: bool,

    /// Rewrite the literal expectations that fail with what the server said
    #[arg(long, conflicts_with_all = ["baseline", "write_baseline"])]
    update: bool,

    #[command(flatten)]
    rerun: RerunArgs,

    #[command(flatten)]
    target: TargetArgs,

    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    output: OutputArgs,
}

pub async fn run(args: Args) -> Result<ExitCode, Failure> {
    if args.list {
        return list(&args);
    }
    if args.rerun.watch.is_empty() {
        return run_once(&args).await;
    }
    if let Some(missing) = args.rerun.watch.iter().find(|path| !path.exists()) {
        return Err(Failure::usage(format!("--watch: there is no {}", missing.display())));
    }
    let mut watched = args.rerun.watch.clone();
    watched.extend(split_url(&args.paths)?.0.into_iter().cloned());
    // The program may be the server itself, built into a folder that is not watched.
    watched.extend(args.target.command.first().map(PathBuf::from).filter(|program| program.is_file()));
    repeat_on_changes(&watched, async || run_once(&args).await).await
}

fn list(args: &Args) -> Result<ExitCode, Failure> {
    let all = Suite::load(&split_url(&args.paths)?.0)?.scenarios;
    let mut headings: Vec<&Heading> = all.iter().map(|scenario| &scenario.heading).collect();
    if !headings.is_empty() {
        headings = args.selection.choose(&headings, |heading| heading)?;
    }
    let as_json = |Heading { name, place, .. }: &Heading| json!({ "name": name, "file": place.source.name, "line": place.line() });
    print(if args.output.json {
        visible_json(&json!({ "format": FORMAT, "scenarios": headings.into_iter().map(as_json).collect::<Vec<_>>() }))
    } else {
        headings.iter().map(|heading| format!("{}\n", visible(&heading.name))).collect()
    })?;
    Ok(ExitCode::SUCCESS)
}

async fn run_once(args: &Args) -> Result<ExitCode, Failure> {
    let (paths, bare_url) = split_url(&args.paths)?;
    let suite = Suite::load(&paths)?;
    let files = suite.files();
    let command = &args.target.command;
    let placeholders = placeholders(&Launch::new(command));
    if placeholders.has_url || placeholders.has_server || (suite.scenarios.is_empty() && !command.is_empty()) {
        return run_on_client(args, suite, command_start(&paths, &[]), bare_url.is_some()).await;
    }
    let mut all = suite.for_servers()?;
    // A scenario with `answers` needs a connection of its own, as capabilities are declared when one opens.
    for scenario in all.iter_mut().filter(|scenario| scenario.all_answers().next().is_some()) {
        scenario.client.get_or_insert_default();
    }
    let mut scenarios = args.selection.choose(&all.iter().collect::<Vec<_>>(), |scenario| &scenario.heading)?;
    let servers = if args.update { vec![args.target.resolve(bare_url)?] } else { args.target.resolve_all(bare_url)? };
    let secrets = &servers[0].secrets;
    let variables = parse_variables(&args.var, secrets)?;
    own::typos::check_given_variables(&all, &variables)?;
    for scenario in &scenarios {
        own::check_variables(scenario, &variables)?;
    }
    let output = args.output.prepare()?;
    output.protect_inputs(files.iter().chain(servers.iter().flat_map(|server| &server.inputs)))?;
    args.output.show_traffic(secrets);
    let follower = args.rerun.follow(&mut scenarios, |scenario| &scenario.heading, &output, secrets);
    let options = Options {
        purpose: Purpose::Own,
        fresh_server: args.fresh_server,
        measures_coverage: !args.selection.leaves_out_scenarios() && !follower.is_narrowed,
        halt: follower.halt(),
        progress: Some(follower.listener()),
        revisions: args.selection.revision,
        strict: args.output.strict,
        isolate: !args.share_connection,
        jobs: args.jobs.get(),
        is_partial: args.selection.shard.is_some(),
        variables,
        keep_conversations: output.wants_conversations(),
        observed_values: args.update.then(ObservedValues::default),
        ..Options::default()
    };
    check_fresh_server(&servers, &options)?;
    let mut start = command_start(&paths, &args.var);
    if args.fresh_server {
        start += " --fresh-server";
    }
    let mut played = play(&servers, &scenarios, &options, &start).await?;
    if let Some(observed_values) = &options.observed_values {
        let repeat = Repeat { start: start.clone(), target: servers[0].words.clone() };
        update(&observed_values.take(), &played.secrets, &repeat, &mut played.report, save);
    }
    args.selection.note_in(&mut played.report);
    follower.finish(&mut played.report);
    if let Some(percent) = args.min_coverage {
        played.report.require_coverage(percent);
    }
    output.repeated_by(args.selection.after(&start), args.target.words_for_all(&servers)).deliver(played)
}

fn check_fresh_server(servers: &[Resolved], options: &Options) -> Result<(), Failure> {
    for Resolved { target, .. } in servers {
        if options.fresh_server && target.http_url().is_some() && target.launch().is_none() {
            return Err(Failure::usage("--fresh-server needs the command that starts the server, after `--`"));
        }
        if options.starts_afresh(target) && options.jobs > 1 {
            return Err(Failure::usage(
                "--jobs cannot be used: each scenario gets a server of its own, at the same URL",
            ));
        }
    }
    Ok(())
}

async fn run_on_client(args: &Args, suite: Suite, start: String, has_url: bool) -> Result<ExitCode, Failure> {
    let target = &args.target;
    let for_servers = [
        ("a URL", has_url || target.url.is_some() || !target.replica.is_empty()),
        ("--header", !target.header.is_empty()),
        ("signing in", target.has_authorization()),
        ("--var", !args.var.is_empty()),
        ("--update", args.update),
        ("--fresh-server", args.fresh_server),
        ("--min-coverage", args.min_coverage.is_some()),
        ("--share-connection", args.share_connection),
    ];
    if let Some((what, _)) = for_servers.iter().find(|(_, given)| *given) {
        return Err(Failure::usage(format!("{what} is for a server, and these scenarios test a client")));
    }
    let play = ClientPlay {
        purpose: Purpose::Own,
        start,
        files: &Vec::from_iter(suite.files()),
        rerun: Some(&args.rerun),
        command: &target.command,
        env: &target.env,
        timeout: target.timeout,
        jobs: args.jobs.get(),
    };
    play.run(&suite.for_clients()?.iter().collect::<Vec<_>>(), &args.selection, &args.output).await
}

/// Replaces a scenario file, unless someone has edited it since it was read.
fn save(source: &Source, text: &str) -> Result<(), Error> {
    let path = Path::new(&source.name);
    if Source::read(path).map_err(|error| Error::Input(error.message))?.text != source.text {
        return Err(Error::Input("the file changed during the run; run again".to_owned()));
    }
    let written =
        Destination::claim(path, "suite", |_| true, false).and_then(|file| file.write_bytes(&source.encode(text)));
    written.map_err(|failure| Error::System(failure.to_string()))
}

/// The paths, and the URL that stands among them.
fn split_url(words: &[PathBuf]) -> Result<(Vec<&PathBuf>, Option<&str>), Failure> {
    let is_url = |word: &&PathBuf| word.to_str().is_some_and(|word| word.contains("://"));
    let (urls, paths): (Vec<_>, Vec<_>) = words.iter().partition(is_url);
    if paths.is_empty() {
        return Err(Failure::usage("name a scenario file, or a folder of them"));
    }
    if urls.len() > 1 {
        return Err(Failure::usage("give one URL; other instances go with --replica"));
    }
    Ok((paths, urls.first().and_then(|url| url.to_str())))
}

/// The start of a command that plays the same files again.
fn command_start(paths: &[&PathBuf], variables: &[String]) -> String {
    let mut words = Words::command("run");
    words.paths(paths);
    for variable in variables {
        words.value("--var", variable);
    }
    words.to_string()
}
