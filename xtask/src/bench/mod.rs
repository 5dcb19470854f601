//! Measures mcp-proctor beside its peers. Each round runs both sides back to back, and the medians are printed.

mod cost;
mod rows;
mod sdks;

use std::process::Command;

use mcp_proctor_reports::bench::figure;
use serde::{Deserialize, Serialize};

use crate::{Result, peers, shell};

#[derive(clap::Args)]
pub struct Args {
    /// Measure only the work with this in its name; `sdks` is the table of the official SDKs
    #[arg(default_value = "")]
    filter: String,

    /// How often each side is measured
    #[arg(long, default_value = "5")]
    rounds: std::num::NonZero<usize>,

    /// The installed programs, which the task hands to itself inside its network namespace
    #[arg(long, hide = true)]
    programs: Option<String>,
}

/// How each program is started.
#[derive(Serialize, Deserialize)]
struct Programs {
    proctor: Vec<String>,
    typescript: Vec<String>,
    python: Vec<String>,
    rust: Vec<String>,
    official: Vec<String>,
}

/// One quantity of ours, beside the peer's.
struct Pair {
    label: &'static str,
    show: fn(f64) -> String,
    ours: f64,
    peer: f64,
    target: Target,
}

#[derive(Clone, Copy)]
enum Target {
    /// The peer costs at least this many times what we do.
    Less(f64),
    /// We cost at most this many times what the peer does.
    AtMost(f64),
}

pub fn run(args: Args) -> Result {
    match &args.programs {
        Some(programs) => measure(&serde_json::from_str(programs)?, &args),
        None => install_and_isolate(&args),
    }
}

/// The official suite listens on every interface, so all is measured where only loopback exists.
fn install_and_isolate(args: &Args) -> Result {
    let [typescript, python, rust] = peers::all()?.map(|peer| peer.words(&[]));
    let (proctor, official) = (vec![shell::build_proctor("release")?], peers::official_suite()?.words(&[]));
    let programs = serde_json::to_string(&Programs { proctor, typescript, python, rust, official })?;
    let mut isolated = Command::new("unshare");
    isolated.args(["--map-root-user", "--net", "sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"]);
    isolated.arg(std::env::current_exe()?).args([
        "bench",
        "--rounds",
        &args.rounds.to_string(),
        "--programs",
        &programs,
    ]);
    let status =
        isolated.args(["--", &args.filter]).status().map_err(|error| format!("cannot run unshare: {error}"))?;
    if status.success() { Ok(()) } else { Err("the benchmarks did not complete".into()) }
}

fn measure(programs: &Programs, args: &Args) -> Result {
    let chosen: Vec<_> = rows::ALL.iter().filter(|(name, _)| name.contains(&args.filter)).collect();
    let has_sdks = "sdks".contains(&args.filter);
    if chosen.is_empty() && !has_sdks {
        return Err(format!("no work has `{}` in its name", args.filter).into());
    }
    if !chosen.is_empty() {
        println!("| Work | Measure | Ours | Peer | Ratio | Target | |\n|---|---|--:|--:|--:|--:|---|");
    }
    for (name, row) in chosen {
        let rounds: Vec<Vec<Pair>> = (0..args.rounds.get()).map(|_| row(programs)).collect::<Result<_>>()?;
        for index in 0..rounds[0].len() {
            println!("| {name} | {} |", cells(&rounds.iter().map(|round| &round[index]).collect::<Vec<_>>()));
        }
    }
    if has_sdks { sdks::print(programs) } else { Ok(()) }
}

fn cells(rounds: &[&Pair]) -> String {
    let median = |value: fn(&Pair) -> f64| {
        let mut values: Vec<f64> = rounds.iter().map(|pair| value(pair)).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    let (Pair { label, show, target, .. }, share) = (rounds[0], median(|pair| pair.ours / pair.peer));
    let (ratio, limit, words, is_met) = match *target {
        Target::Less(limit) => (1.0 / share, limit, " less", 1.0 / share >= limit),
        Target::AtMost(limit) => (share, limit, "", share <= limit),
    };
    let [ours, peer] = [median(|pair| pair.ours), median(|pair| pair.peer)].map(show);
    let [ratio, limit] = [ratio, limit].map(|times| format!("{}×{words}", figure::number(times)));
    format!("{label} | {ours} | {peer} | {ratio} | {limit} | {}", if is_met { "met" } else { "missed" })
}

/// A program's words, followed by more.
fn words(program: &[String], more: &[&str]) -> Vec<String> {
    program.iter().cloned().chain(more.iter().map(|word| (*word).to_owned())).collect()
}

fn start(program: &[String], more: &[&str]) -> Command {
    let mut command = shell::command(&words(program, more));
    command.env_remove("GITHUB_ACTIONS");
    command
}

impl Programs {
    /// `bench` on `echo`, with the text of every reply checked.
    fn echo(&self, flags: &str) -> Command {
        let work = ["--tool", "echo", "--args", r#"{"text":"hello"}"#, "--expect", "content: [{ text: hello }]"];
        let mut command = start(&self.proctor, &["bench", "--json"]);
        command.args(work).args(flags.split_whitespace());
        command
    }
}
