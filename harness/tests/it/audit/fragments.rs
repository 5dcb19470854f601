//! No part of a correct conversation is blamed for what lies outside it.

use serde_json::Value;

use super::{found, lines};
use crate::recording::{Desk, TOUR};

#[test]
fn no_stretch_or_side_of_a_correct_conversation_has_a_finding() {
    let desk = Desk::new();
    let tour = desk.write("tour.yaml", TOUR);
    desk.over_stdio("stdio.jsonl", &["run", &tour], &["--page-size", "20"]);
    desk.over_http("http.jsonl", &["run", &tour], &["--page-size", "20"]);
    for name in ["stdio.jsonl", "http.jsonl"] {
        let ours: Vec<Value> = desk.read(name).lines().map(|line| line.parse().unwrap()).collect();
        let bare = |keep: fn(&Value) -> bool| -> Vec<Value> {
            ours.iter().filter(|line| keep(line)).filter_map(|line| line.get("message").cloned()).collect()
        };
        let mut rng = fastrand::Rng::with_seed(1);
        for all in [&ours, &bare(|_| true), &bare(|it| it["from"] == "client"), &bare(|it| it["from"] == "server")] {
            let stretches =
                (0..25).map(|_| rng.usize(..all.len())).map(|start| start..all.len().min(start + 1 + start * 7 % 40));
            for stretch in stretches.chain(std::iter::once(0..all.len())) {
                let Ok(report) = mcp_proctor::audit(name, lines(&all[stretch.clone()]).as_bytes(), None) else {
                    assert!(all[stretch].iter().all(|line| line.get("jsonrpc").is_none()));
                    continue;
                };
                assert_eq!(found(&report), [""; 0], "{name} {stretch:?}: {:?}", report.findings.first());
            }
        }
    }
}
