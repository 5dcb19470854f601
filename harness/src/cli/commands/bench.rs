//! `bench`: measure latency and throughput.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use mcp_proctor_reports::Secrets;
use mcp_proctor_reports::bench::{Sessions, figure};
use mcp_proctor_scenarios::Revisions;
use serde_json::{Map, Value, json};

use crate::bench::{Bench, Length, Options, Plan, Work};
use crate::cli::flags::gates::GateArgs;
use crate::cli::flags::output::OutputArgs;
use crate::cli::flags::target::{TargetArgs, parse_env, parse_time, parse_url};
use crate::cli::flags::variables::parse_variables;
use crate::cli::{Failure, progress};
use crate::connect::interruption::with_orderly_stop;
use crate::connect::target::{Address, Launch, Target};
use crate::own::Suite;

const LONGEST_WAIT: Duration = Duration::from_secs(24 * 3600);

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mcp-proctor bench --tool echo --args '{\"text\":\"hi\"}' -- node server.js
  mcp-proctor bench http://localhost:3000/mcp --tool search --rate 200 --duration 30s --budget 'p99<50ms'
  mcp-proctor bench http://localhost:3000/mcp --scenario load.yaml --sweep --budget 'p99<20ms'
  mcp-proctor bench --against 'node old/server.js' -- node server.js")]
pub struct Args {
    /// The server's endpoint, as with --url
    #[arg(value_name = "URL")]
    bare_url: Option<String>,

    #[command(flatten)]
    work: WorkArgs,

    #[command(flatten)]
    load: LoadArgs,

    #[command(flatten)]
    gates: GateArgs,

    /// Take turns with this server, a URL or a quoted command. The run fails if that one is faster
    #[arg(long, value_name = "URL|COMMAND", conflicts_with = "sweep")]
    against: Option<String>,

    /// Take turns between the server's two eras
    #[arg(long, conflicts_with_all = ["sweep", "against", "revision"])]
    compare_eras: bool,

    #[command(flatten)]
    target: TargetArgs,

    #[command(flatten)]
    output: OutputArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Work (by default, a list or discovery request)")]
#[command(group = clap::ArgGroup::new("one_request").args(["tool", "request"]))]
struct WorkArgs {
    /// Call this tool
    #[arg(long, value_name = "NAME", visible_alias = "call")]
    tool: Option<String>,

    /// The tool's arguments
    #[arg(long, value_name = "JSON", requires = "tool", conflicts_with = "request", value_parser = parse_object)]
    args: Option<Map<String, Value>>,

    /// Send this request
    #[arg(long, value_name = "METHOD")]
    request: Option<String>,

    /// The request's parameters
    #[arg(long, value_name = "JSON", requires = "request", conflicts_with = "tool", value_parser = parse_object)]
    params: Option<Map<String, Value>>,

    /// A pattern that each result must match, such as 'content: [{ text: hi }]'
    #[arg(long, value_name = "PATTERN", requires = "one_request")]
    expect: Option<String>,

    /// Ask for progress, and time the first notice of it
    #[arg(long, requires = "one_request")]
    progress: bool,

    /// Play the scenarios in this file or folder, mixed by their `weight`
    #[arg(long, value_name = "PATH", conflicts_with = "one_request")]
    scenario: Vec<PathBuf>,

    /// A variable for the scenarios, as with `run`
    #[arg(long, value_name = "NAME[=VALUE]", requires = "scenario")]
    var: Vec<String>,

    /// A revision, or a range or an era of which the newest is used [default: the newest that is spoken]
    #[arg(long, value_name = "R")]
    revision: Option<Revisions>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Load")]
struct LoadArgs {
    /// How many are in flight [default: 1; at a fixed rate, at most 256 in a shared session and else 16]
    #[arg(long, short, value_name = "N")]
    concurrency: Option<usize>,

    /// Start this many each second, whatever the server does, and time each from when it was due
    #[arg(long, value_name = "N")]
    rate: Option<f64>,

    /// Find the highest rate that stays within the budgets, starting at --rate or 100
    #[arg(long, conflicts_with = "requests")]
    sweep: bool,

    /// How long to measure [default: 10s; 2s for each rate of a sweep]
    #[arg(long, short, value_name = "TIME", value_parser = parse_time)]
    duration: Option<Duration>,

    /// Stop after this many starts
    #[arg(long, short = 'n', value_name = "N")]
    requests: Option<u64>,

    /// How many starts come first, judged by the rules and not measured [default: a second's worth, up to 10000]
    #[arg(long, value_name = "N")]
    warmup: Option<u64>,

    /// Who shares a session, which over stdio is a process
    #[arg(long, value_name = "MODE", default_value = "shared")]
    sessions: SessionMode,

    /// Time the server from launch to its first reply, 10 times unless --requests says otherwise
    #[arg(long, conflicts_with_all = ["sessions", "sweep", "rate", "concurrency", "one_request", "scenario"])]
    cold_start: bool,

    /// Begin measuring at this time, in seconds since 1970 or as 2027-01-31T12:00:00Z; `report` merges the results
    #[arg(long, value_name = "TIME", value_parser = parse_moment)]
    start_at: Option<SystemTime>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SessionMode {
    Shared,
    PerWorker,
    PerRequest,
}

fn parse_object(text: &str) -> Result<Map<String, Value>, String> {
    serde_json::from_str(text).map_err(|error| format!("expected a JSON object: {error}"))
}

fn parse_moment(text: &str) -> Result<SystemTime, String> {
    let since_1970 = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let moment = match since_1970 {
        Some(time) => UNIX_EPOCH.checked_add(time),
        None => humantime::parse_rfc3339(text).ok(),
    };
    match moment {
        None => Err("expected seconds since 1970, or a time such as 2027-01-31T12:00:00Z".to_owned()),
        Some(moment) if moment > SystemTime::now() + LONGEST_WAIT => Err("that is more than a day away".to_owned()),
        Some(moment) => Ok(moment),
    }
}

impl WorkArgs {
    fn work(&self, secrets: &Secrets) -> Result<Work, Failure> {
        let (method, mut params) = match (&self.tool, &self.request) {
            (Some(name), _) => {
                ("tools/call", Some(json!({"name": name, "arguments": self.args.clone().unwrap_or_default()})))
            }
            (None, Some(method)) => (method.as_str(), self.params.clone().map(Value::Object)),
            (None, None) if self.scenario.is_empty() => return Ok(Work::default()),
            (None, None) => {
                let variables = parse_variables(&self.var, secrets)?;
                return Ok(Work::scenarios(Suite::load(&self.scenario)?.for_servers()?, variables)?);
            }
        };
        if self.progress {
            let meta = &mut params.get_or_insert_default()["_meta"];
            if !meta.is_object() {
                *meta = json!({});
            }
            meta["progressToken"] = 0.into();
        }
        Ok(Work::request(method, params, self.expect.as_deref())?)
    }
}

impl Args {
    fn plan(&self, target: &Target) -> Result<Plan, Failure> {
        let address = match self.against.as_deref().map(str::trim) {
            None if self.compare_eras => return Ok(Plan::Eras),
            None if self.load.sweep => return Ok(Plan::Sweep),
            None => return Ok(Plan::Single),
            Some(url) if url.starts_with("http://") || url.starts_with("https://") => {
                Target::url(parse_url(url)?).address
            }
            Some(command) => {
                let words = crate::connect::shell::split(command).filter(|words| !words.is_empty());
                let words = words.ok_or_else(|| Failure::usage("--against takes a URL, or a command in quotes"))?;
                Address::Command(Launch { env: parse_env(&self.target.env)?, ..Launch::new(words) })
            }
        };
        let credentials = target.credentials.clone().filter(|_| matches!(address, Address::Http { .. }));
        Ok(Plan::Against(Box::new(Target { address, credentials, ..target.clone() })))
    }
}

pub async fn run(args: Args) -> Result<ExitCode, Failure> {
    let server = args.target.resolve(args.bare_url.as_deref())?;
    args.output.show_traffic(&server.secrets);
    let load = &args.load;
    let options = Options {
        work: args.work.work(&server.secrets)?,
        plan: args.plan(&server.target)?,
        revisions: args.work.revision.unwrap_or(Revisions::ALL),
        concurrency: load.concurrency,
        rate: load.rate,
        sessions: match load.sessions {
            _ if load.cold_start => Sessions::ColdStart,
            SessionMode::Shared => Sessions::Shared,
            SessionMode::PerWorker => Sessions::PerWorker,
            SessionMode::PerRequest => Sessions::PerRequest,
        },
        length: Length { time: load.duration, count: load.requests },
        warmup: load.warmup,
        start_at: load.start_at,
        budgets: args.gates.budget.clone(),
        tolerance: args.gates.tolerance,
        secrets: server.secrets,
    };
    let bench = Bench::new(server.target, options)?;
    let gates = args.gates.prepare()?;
    let output = args.output.prepare()?;
    output.protect_inputs(args.gates.compare.iter().chain(&args.work.scenario).chain(&server.inputs))?;
    progress::show_during(with_orderly_stop(bench.run(), || bench.interrupt()), || describe_progress(&bench)).await;
    let mut measured = bench.unmasked_report();
    gates.apply(&mut measured.report);
    output.deliver(measured)
}

fn describe_progress(bench: &Bench) -> String {
    let Some(now) = bench.progress() else { return "waiting".to_owned() };
    let seconds = now.elapsed.as_secs_f64();
    let rate = figure::number(now.ok as f64 / seconds);
    format!("{}: {seconds:.1} s, {} ok, {} failed, {rate}/s", now.phase, now.ok, now.failed)
}
