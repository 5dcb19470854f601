//! Scenarios as Rust tests: what is listed, and what fails.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use mcp_proctor::mock::{Config, Mock};
use mcp_proctor::scenarios::{Era, Revisions};
use mcp_proctor::trials::Trials;
use mcp_proctor::trials::libtest_mimic::{self, Arguments};
use mcp_proctor::{Fuzzing, Target};

use crate::support::Folder;

const SCENARIOS: &str = "
name: good
steps: [{ tool: echo, arguments: { text: a } }]
---
name: bad
steps: [{ tool: echo, arguments: { text: a }, result: { content: [] } }]
---
name: needs more
when: { capabilities: [acme] }
steps: [{ request: acme/more }]
---
name: over http
when: { transports: [http] }
steps: [{ tool: count }]";

fn mock(script: &str) -> Target {
    let mock = Mock::new(Config::default().with_yaml(script).unwrap());
    Target::in_memory(move |pipe| {
        let (mock, (reader, writer)) = (mock.clone(), tokio::io::split(pipe));
        async move { mock.serve(reader, writer).await }
    })
}

/// How many tests passed, failed and were ignored, and the output.
fn run(trials: Trials, flags: &[&str]) -> ([u64; 3], String) {
    let folder = Folder::with(&[]);
    let mut arguments = Arguments::from_iter([&["test"], flags].concat());
    arguments.logfile = Some(folder.path("log").to_string_lossy().into_owned());
    let ended = libtest_mimic::run(&arguments, trials.list(&arguments));
    ([ended.num_passed, ended.num_failed, ended.num_ignored], folder.read("log"))
}

#[test]
fn each_scenario_is_a_test_together_or_alone() {
    let folder = Folder::with(&[
        ("a.yaml", SCENARIOS),
        ("known.yaml", "format: 1\nknown: [{ scenario: bad }, { scenario: good }]"),
    ]);
    let trials = Trials::files(folder.path("a.yaml"), mock("name: plain"));
    let (counts, output) = run(trials.clone(), &[]);
    assert!(counts == [2, 1, 1] && output.contains("a.yaml:6:"), "{output}");
    assert_eq!(run(trials.clone(), &["--exact", "scenarios::good"]).0, [1, 0, 0]);
    assert_eq!(run(trials.clone(), &["--exact", "scenarios::bad"]).0, [0, 1, 0]);
    assert_eq!(run(trials.clone().skip("bad"), &[]).0, [2, 0, 2]);
    let (counts, output) = run(trials.baseline(folder.path("known.yaml")), &[]);
    assert!(counts == [2, 1, 1] && output.contains("passes now"), "{output}");
}

#[test]
fn listing_starts_no_server() {
    let connections = Arc::new(AtomicUsize::new(0));
    let counted = connections.clone();
    let target = Target::in_memory(move |_| std::future::ready(counted.fetch_add(1, Ordering::Relaxed)));
    let folder = Folder::with(&[("a.yaml", SCENARIOS)]);
    let (_, output) = run(Trials::files(folder.path("a.yaml"), target).revisions(Revisions::ALL), &["--list"]);
    assert!(output.contains("scenarios::good::2024-11-05: test") && !output.contains("over http"), "{output}");
    assert_eq!(connections.load(Ordering::Relaxed), 0);
}

#[test]
fn jobs_play_scenarios_at_once() {
    let scenarios: String = (0..6).map(|n| format!("---\nname: s{n}\nsteps: [{{ tool: count }}]\n")).collect();
    let folder = Folder::with(&[("a.yaml", &scenarios)]);
    let (open, most) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let noted = most.clone();
    let target = Target::in_memory(move |pipe| {
        noted.fetch_max(open.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
        let (open, (reader, mut writer)) = (open.clone(), tokio::io::split(pipe));
        async move {
            let _ = Mock::default().serve(reader, &mut writer).await;
            open.fetch_sub(1, Ordering::SeqCst)
        }
    });
    assert_eq!(run(Trials::files(folder.path("a.yaml"), target).jobs(6), &[]).0, [7, 0, 0]);
    assert!(most.load(Ordering::SeqCst) >= 4);
}

#[test]
fn nothing_passes_unseen() {
    let folder = Folder::with(&[("a.yaml", SCENARIOS), ("broken.yaml", "name: a\nstpes: []")]);
    let files = |name: &str, target: Target| Trials::files(folder.path(name), target);
    let modern = Era::Modern.newest();
    for (trials, why) in [
        (files("a.yaml", Target::in_memory(|_| async {})), "incomplete"),
        (files("a.yaml", mock("mode: { revisions: legacy }")).revisions(modern), "does not speak"),
        (files("a.yaml", mock("steps: [{ on: start, send: hello }]")), "hello"),
    ] {
        for flags in [&["good"][..], &["whole-run"]] {
            let (counts, output) = run(trials.clone(), flags);
            assert!(counts == [0, 1, 0] && output.contains(why), "{output}");
        }
    }
    let (counts, output) = run(files("broken.yaml", mock("name: plain")), &["good"]);
    assert!(counts == [0, 1, 0] && output.contains("broken.yaml:2:"), "{output}");
}

#[test]
fn fuzzing_is_a_test_with_a_baseline_and_strictness() {
    let fuzz = |reply: &str| {
        let script = format!(
            "tools: [{{ name: total, annotations: {{ readOnlyHint: true, openWorldHint: false }}, reply: {reply} }}]"
        );
        Trials::fuzz(mock(&script), Fuzzing { seed: 7, duration: Duration::from_millis(500), scenarios: Vec::new() })
    };
    assert_eq!(run(fuzz("twelve"), &[]).0, [1, 0, 0]);

    let crashing = fuzz("{ isError: true, content: [{ type: text, text: list index out of range }] }");
    let (counts, output) = run(crashing.clone(), &[]);
    assert!(counts == [0, 1, 0] && output.contains("out of range") && output.contains("`seed: 7`"), "{output}");
    let folder =
        Folder::with(&[("known.yaml", "format: 1\nknown: [{ requirement: bugs.unhandled-exception, tool: total }]")]);
    assert_eq!(run(crashing.baseline(folder.path("known.yaml")), &[]).0, [1, 0, 0]);

    let garbling = fuzz("'Total: [object Object]'");
    assert_eq!(run(garbling.clone(), &[]).0, [1, 0, 0]);
    assert_eq!(run(garbling.strict(), &[]).0, [0, 1, 0]);
}
