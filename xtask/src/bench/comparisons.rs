//! The work that is measured. Each function runs mcp-proctor and another program once, and returns the readings.

use std::time::Duration;

use mcp_proctor_reports::bench::figure;

use super::Goal::{AtMost, TimesLess};
use super::cost::{self, Cost};
use super::{Goal, Programs, Reading, command, words};
use crate::Result;
use crate::shell::{Listening, root};

type Comparison = fn(&Programs) -> Result<Vec<Reading>>;

pub const ALL: [(&str, Comparison); 9] = [
    ("`check --fixtures` over HTTP", check_fixtures),
    ("`check` over stdio", check_stdio),
    ("`bench` over HTTP", bench_http),
    ("`bench` over stdio", bench_stdio),
    ("`mock` over HTTP", mock_http),
    ("`mock` over stdio", mock_stdio),
    ("A call in memory", in_memory),
    ("`mock` from launch", mock_launch),
    ("`audit`", audit),
];

/// Enough calls that start-up and the clock's resolution change the result by only a few percent.
const LOAD: &str = "--warmup 0 --requests 150000";
const PEER_CALLS: &str = "40000";

fn time(label: &'static str, ours: f64, peer: f64, goal: Goal) -> Reading {
    Reading { label, show: |seconds| figure::time(Duration::from_secs_f64(seconds)), ours, peer, goal }
}

fn memory(label: &'static str, ours: &Cost, peer: &Cost, goal: Goal) -> Reading {
    Reading { label, show: figure::mebibytes, ours: ours.peak_bytes, peer: peer.peak_bytes, goal }
}

fn http_mock(programs: &Programs) -> Result<Listening> {
    Listening::start(&mut command(&programs.proctor, &["mock", "--http", "127.0.0.1:0"]))
}

/// Returns the median time from launch to the first reply.
fn start_up(programs: &Programs, server: &[String], launches: &str) -> Result<f64> {
    let cost =
        Cost::of(command(&programs.proctor, &["bench", "--json", "--cold-start", "-n", launches, "--"]).args(server))?;
    Ok(cost.json()?["latency_us"]["p50"].as_f64().ok_or("no cold start succeeded")? / 1e6)
}

fn check_fixtures(programs: &Programs) -> Result<Vec<Reading>> {
    let mock = http_mock(programs)?;
    let revision = "2026-07-28";
    let ours = Cost::of(&mut command(&programs.proctor, &["check", "--fixtures", "--revision", revision, &mock.url]))?;
    let peer = Cost::of(&mut command(&programs.official, &["server", "--url", &mock.url, "--requirements", revision]))?;
    Ok(vec![
        time("CPU, beside the official suite", ours.cpu_seconds, peer.cpu_seconds, TimesLess(20.0)),
        time("wall time", ours.seconds, peer.seconds, TimesLess(10.0)),
        memory("memory", &ours, &peer, TimesLess(5.0)),
    ])
}

fn check_stdio(programs: &Programs) -> Result<Vec<Reading>> {
    let measure = |label, sdk| -> Result<Reading> {
        let server = words(sdk, &["server", "stdio"]);
        // A check that finds a fault is complete too.
        let check = Cost::ending_with(&[0, 1], command(&programs.proctor, &["check", "--"]).args(&server))?;
        Ok(time(label, check.seconds, start_up(programs, &server, "3")?, AtMost(10.0)))
    };
    Ok(vec![
        measure("wall time, beside a TypeScript server's start-up", &programs.typescript)?,
        measure("the same, Python", &programs.python)?,
    ])
}

fn bench_http(programs: &Programs) -> Result<Vec<Reading>> {
    let mock = http_mock(programs)?;
    let script = root().join("xtask/src/bench/echo.lua").display().to_string();
    let wrk = Cost::of(&mut command(&["wrk".to_owned()], &["-t1", "-c16", "-d2s", "-s", &script, &mock.url]))?;
    let ours = Cost::of(programs.echo(LOAD).args(["-c", "16", &mock.url]))?.cpu_for_each_call()?;
    let rmcp =
        Cost::of(&mut command(&programs.rust, &["load", "--calls", PEER_CALLS, "--concurrency", "16", &mock.url]))?;
    Ok(vec![
        time("CPU a call, beside wrk", ours, wrk.cpu_for_each_call()?, AtMost(1.25)),
        time("beside rmcp", ours, rmcp.cpu_for_each_call()?, TimesLess(4.0)),
    ])
}

fn bench_stdio(programs: &Programs) -> Result<Vec<Reading>> {
    let mock = words(&programs.proctor, &["mock"]);
    let ours = Cost::of(programs.echo(LOAD).arg("--").args(&mock))?;
    let rmcp = Cost::of(command(&programs.rust, &["load", "--calls", PEER_CALLS, "--"]).args(&mock))?;
    Ok(vec![time("CPU a call, beside rmcp", ours.cpu_for_each_call()?, rmcp.cpu_for_each_call()?, TimesLess(3.0))])
}

fn mock_http(programs: &Programs) -> Result<Vec<Reading>> {
    let cost = |server: Listening| -> Result<f64> {
        let calls = Cost::of(programs.echo("--warmup 0 -d 2s -c 16").arg(&server.url))?.calls()?;
        Ok(cost::cpu_seconds(server.process.id())? / calls)
    };
    let ours = cost(http_mock(programs)?)?;
    let rmcp = cost(Listening::start(&mut command(&programs.rust, &["server", "http", "--json"]))?)?;
    Ok(vec![time("CPU a call, beside rmcp", ours, rmcp, TimesLess(3.0))])
}

fn mock_stdio(programs: &Programs) -> Result<Vec<Reading>> {
    let cost = |server: Vec<String>| -> Result<f64> {
        let run = Cost::of(programs.echo("--warmup 0 -d 2s --").args(server))?;
        Ok((run.cpu_seconds - run.own_cpu_seconds) / run.calls()?)
    };
    let ours = cost(words(&programs.proctor, &["mock"]))?;
    let rmcp = cost(words(&programs.rust, &["server", "stdio"]))?;
    Ok(vec![time("CPU a call, beside rmcp", ours, rmcp, TimesLess(6.0))])
}

fn in_memory(programs: &Programs) -> Result<Vec<Reading>> {
    let ours = Cost::of(programs.echo(LOAD).arg("--mock"))?;
    let rmcp = Cost::of(&mut command(&programs.rust, &["load", "--calls", PEER_CALLS, "--memory"]))?;
    Ok(vec![time(
        "CPU of both sides, beside rmcp",
        ours.cpu_for_each_call()?,
        rmcp.cpu_for_each_call()?,
        TimesLess(5.0),
    )])
}

fn mock_launch(programs: &Programs) -> Result<Vec<Reading>> {
    let ours = start_up(programs, &words(&programs.proctor, &["mock"]), "50")?;
    let rmcp = start_up(programs, &words(&programs.rust, &["server", "stdio"]), "50")?;
    Ok(vec![time("wall time to the first reply, beside rmcp", ours, rmcp, AtMost(1.0))])
}

fn audit(programs: &Programs) -> Result<Vec<Reading>> {
    let folder = tempfile::tempdir()?;
    let record = |calls: &str| -> Result<String> {
        let file = folder.path().join(calls).display().to_string();
        let recorder = words(&programs.proctor, &["record", "-o", &file, "--mock"]);
        Cost::of(programs.echo("--warmup 0 -c 4 -n").args([calls, "--"]).args(recorder))?;
        Ok(file)
    };
    let small = record("10000")?;
    let large = record("100000")?;
    let audit = |file: &str| Cost::of(&mut command(&programs.proctor, &["audit", file]));
    let ours = audit(&large)?;
    let parsing = Cost::of(&mut command(&programs.rust, &["parse", &large]))?;
    Ok(vec![
        time("CPU for 100,000 calls, beside parsing them", ours.cpu_seconds, parsing.cpu_seconds, AtMost(3.0)),
        memory("memory, beside a tenth of the calls", &ours, &audit(&small)?, AtMost(1.1)),
    ])
}
