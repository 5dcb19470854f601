//! Measures what mcp-proctor costs, compared with other programs that do the same work. Each round runs the two one
//! after the other, and the medians of the rounds are printed as a Markdown table.

mod comparisons;
mod cost;
mod sdks;

use std::process::Command;

use mcp_proctor_reports::bench::figure;
use serde::{Deserialize, Serialize};

use crate::shell::Profile;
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

/// The words that start each program.
#[derive(Serialize, Deserialize)]
struct Programs {
    proctor: Vec<String>,
    typescript: Vec<String>,
    python: Vec<String>,
    rust: Vec<String>,
    official: Vec<String>,
}

/// One quantity, as measured for mcp-proctor and for the program that it is compared with.
struct Reading {
    label: &'static str,
    show: fn(f64) -> String,
    ours: f64,
    peer: f64,
    goal: Goal,
}

#[derive(Clone, Copy)]
enum Goal {
    /// The peer costs at least this many times what we do.
    TimesLess(f64),
    /// We cost at most this many times what the peer does.
    AtMost(f64),
}

pub fn run(args: Args) -> Result {
    match &args.programs {
        Some(programs) => measure(&serde_json::from_str(programs)?, &args),
        None => install_and_isolate(&args),
    }
}

/// Installs the programs, and runs this task again in a network namespace that has only loopback, because the official
/// suite listens on every interface.
fn install_and_isolate(args: &Args) -> Result {
    let [typescript, python, rust] = peers::install_all(Profile::Release)?.map(|peer| peer.words(&[]));
    let proctor = vec![shell::build_proctor(Profile::Release)?];
    let official = peers::official_suite()?.words(&[]);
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
    let chosen: Vec<_> = comparisons::ALL.iter().filter(|(name, _)| name.contains(&args.filter)).collect();
    let has_sdks = "sdks".contains(&args.filter);
    if chosen.is_empty() && !has_sdks {
        return Err(format!("no work has `{}` in its name", args.filter).into());
    }
    if !chosen.is_empty() {
        println!("| Work | Measure | Ours | Peer | Ratio | Target | |\n|---|---|--:|--:|--:|--:|---|");
    }
    for (name, measure_once) in chosen {
        let rounds: Vec<Vec<Reading>> =
            (0..args.rounds.get()).map(|_| measure_once(programs)).collect::<Result<_>>()?;
        for index in 0..rounds[0].len() {
            println!("| {name} | {} |", cells(&rounds.iter().map(|round| &round[index]).collect::<Vec<_>>()));
        }
    }
    if has_sdks { sdks::print(programs) } else { Ok(()) }
}

/// Returns the table's cells for one quantity, from its reading in each round.
fn cells(rounds: &[&Reading]) -> String {
    let median = |value: fn(&Reading) -> f64| {
        let mut values: Vec<f64> = rounds.iter().map(|reading| value(reading)).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    let Reading { label, show, goal, .. } = rounds[0];
    let ours = show(median(|reading| reading.ours));
    let peer = show(median(|reading| reading.peer));
    let ratio = median(|reading| reading.ours / reading.peer);
    let verdict = |is_met: bool| if is_met { "met" } else { "missed" };
    let against_goal = match *goal {
        Goal::TimesLess(limit) => {
            let saving = 1.0 / ratio;
            format!("{}× less | {}× less | {}", figure::number(saving), figure::number(limit), verdict(saving >= limit))
        }
        Goal::AtMost(limit) => {
            format!("{}× | {}× | {}", figure::number(ratio), figure::number(limit), verdict(ratio <= limit))
        }
    };
    format!("{label} | {ours} | {peer} | {against_goal}")
}

/// Returns the words that start `program`, followed by `more`.
fn words(program: &[String], more: &[&str]) -> Vec<String> {
    program.iter().cloned().chain(more.iter().map(|word| (*word).to_owned())).collect()
}

fn command(program: &[String], more: &[&str]) -> Command {
    let mut command = shell::command(&words(program, more));
    command.env_remove("GITHUB_ACTIONS");
    command
}

impl Programs {
    /// Returns a `bench` command that calls the `echo` tool and checks every reply.
    fn echo(&self, flags: &str) -> Command {
        let work = ["--tool", "echo", "--args", r#"{"text":"hello"}"#, "--expect", "content: [{ text: hello }]"];
        let mut command = command(&self.proctor, &["bench", "--json"]);
        command.args(work).args(flags.split_whitespace());
        command
    }
}
