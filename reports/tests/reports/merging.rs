//! Merging the reports of shards and of different servers.

use mcp_proctor_reports::{Report, RequirementStatus, Verdict};

use crate::{plain, sample};

#[test]
fn shards_join_into_the_whole() {
    let mut first = Report { shard: Some((1, 2)), seconds: 1.0, ..sample() };
    let mut second = Report { shard: Some((2, 2)), seconds: 0.25, ..sample() };
    first.findings.truncate(1);
    first.scenarios.truncate(3);
    second.scenarios.drain(..3);
    second.subjects[0].target = "node ./server.js".into();
    for requirement in &mut second.requirements {
        requirement.status = RequirementStatus::NotObserved;
    }
    first.tools[0].calls = 0;
    first.tools[0].succeeded = 0;
    first.tools[0].withheld = first.tools[1].withheld;
    first.findings[0].count = 1;
    second.findings[0].count = 1;
    assert_eq!(plain(&Report::merge([first, second])), plain(&sample()));
}

#[test]
fn findings_say_which_server() {
    let named = |name: &str| {
        let mut report = sample();
        report.name_subject(name);
        report
    };
    let mut other = sample();
    other.subjects[0].identity = Some("files 2.0".into());
    let mut namesake = sample();
    namesake.subjects[0].target = "./other".into();
    for (parts, names) in [
        ([sample(), namesake], ["node server.js", "./other"]),
        ([named("a"), named("b")], ["a", "b"]),
        ([sample(), other], ["notes 1.4.0", "files 2.0"]),
    ] {
        let merged = Report::merge(parts);
        assert_eq!((merged.findings.len(), merged.subjects.len(), merged.scenarios.len()), (8, 2, 14));
        assert!(
            names.iter().all(|name| plain(&merged).contains(&format!("\n  {name} · 2025-11-25, 2026-07-28 · stdio")))
        );
    }
}

#[test]
fn one_incomplete_part_leaves_the_whole_incomplete() {
    let clean = Report { findings: Vec::new(), ..sample() };
    let cut = Report { incomplete: vec!["interrupted".into()], ..Report::default() };
    assert_eq!(Report::merge([clean.clone()]).verdict, Verdict::Pass);
    assert_eq!(Report::merge([clean, cut]).verdict, Verdict::Incomplete);
    assert_eq!(Report::merge([]).verdict, Verdict::Incomplete);
}

#[test]
fn each_server_gets_a_verdict_and_a_count_of_its_tools() {
    let mut dead = Report { incomplete: vec!["it exited".into()], subjects: sample().subjects, ..Report::default() };
    dead.subjects[0].revisions.clear();
    let mut parts = [sample(), Report { findings: Vec::new(), ..sample() }, dead];
    for (part, name) in parts.iter_mut().zip(["faulty", "sound", "dead"]) {
        part.name_subject(name);
    }
    let merged = Report::merge(parts);
    let verdicts: Vec<_> = merged.subjects.iter().filter_map(|subject| subject.verdict).collect();
    assert_eq!(verdicts, [Verdict::Fail, Verdict::Pass, Verdict::Incomplete]);
    let shown = plain(&merged);
    for line in [
        "server faulty · notes 1.4.0 · node server.js: FAIL 2 errors, 1 warning · 1 of 2 tools called\n",
        "server sound · notes 1.4.0 · node server.js: PASS no findings · 1 of 2 tools called\n",
        "server dead · notes 1.4.0 · node server.js: INCOMPLETE nothing was judged\n",
        "· 2 of 4 tools called",
    ] {
        assert!(shown.contains(line), "{line}{shown}");
    }
}

#[test]
fn a_merge_is_partial_only_if_every_part_is() {
    let with = |flags: &[&str]| {
        let mut report = sample();
        report.subjects[0].selection = flags.iter().map(ToString::to_string).collect();
        report
    };
    assert!(plain(&Report::merge([with(&["--only a"]), with(&["--only b"])])).contains("run: --only a; --only b\n"));
    assert!(!plain(&Report::merge([with(&["--only a"]), with(&[])])).contains("partial"));
}

#[test]
fn no_sdk_is_named_if_the_finding_is_the_authors_own_in_one_revision() {
    let shown = |first: &[&str], second: &[&str]| {
        let mut report = sample();
        for (finding, sdks) in report.findings.iter_mut().zip([first, second]) {
            finding.sdks = sdks.iter().map(ToString::to_string).collect();
        }
        plain(&report)
    };
    assert!(shown(&["Python 2"], &["Rust 3", "Python 2"]).contains("official SDKs Python 2, Rust 3 gets"));
    assert!(!shown(&["Python 2"], &[]).contains("SDK") && !shown(&[], &["Python 2"]).contains("SDK"));
}
