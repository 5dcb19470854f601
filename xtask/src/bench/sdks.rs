//! Runs `bench` on a server built on each official SDK, and prints the results as a table.

use mcp_proctor_reports::Report;
use mcp_proctor_reports::bench::figure;

use super::cost::Cost;
use super::{Programs, command, words};
use crate::Result;
use crate::shell::Listening;

/// Node needs about 8,000 calls to settle.
const LOAD: &str = "--warmup 10000 --duration 3s";

pub fn print(programs: &Programs) -> Result {
    println!("\n| SDK | Load | Calls a second | p50 | p99 |\n|---|---|--:|--:|--:|");
    for (name, sdk) in [("TypeScript", &programs.typescript), ("Python", &programs.python), ("Rust", &programs.rust)] {
        let stdio = Cost::of(programs.echo(LOAD).arg("--").args(words(sdk, &["server", "stdio"])))?;
        println!("| {name} | stdio, 1 in flight | {} |", cells(&stdio)?);
        let server = Listening::start(&mut command(sdk, &["server", "http", "--json"]))?;
        let http = Cost::of(programs.echo(LOAD).args(["-c", "16", &server.url]))?;
        println!("| {name} | HTTP, 16 in flight | {} |", cells(&http)?);
    }
    Ok(())
}

fn cells(run: &Cost) -> Result<String> {
    let report: Report = serde_json::from_value(run.json()?)?;
    let measured = report.bench.unwrap_or_default().measurements.pop().ok_or("nothing was measured")?;
    let [p50, p99] = [50.0, 99.0].map(|percent| figure::optional_time(measured.total().latency.percentile(percent)));
    Ok(format!("{} | {p50} | {p99}", figure::number(measured.per_second())))
}
