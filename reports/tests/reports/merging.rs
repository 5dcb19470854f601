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
