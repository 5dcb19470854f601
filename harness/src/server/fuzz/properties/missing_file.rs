//! A tool that passes on the file system's "no such file" for a thing that the server has made.
//!
//! That is an ordinary way to say "not found". The control is that this tool refuses an unknown name in words of its own.

use foldhash::HashSet;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::clip;

use super::{Mended, Violation};
use crate::server::fuzz::operation::Operation;
use crate::server::fuzz::step::{Ending, Played};
use crate::tools::words;

const STARTS: [&str; 2] = ["ENOENT: no such file", "[Errno 2] No such file"];

pub fn find(played: &[Played], operations: &[Operation], checks_names: &mut HashSet<usize>) -> Vec<Violation> {
    let mut found = Vec::new();
    for one in played {
        let Ending::Refused(refusal) = &one.ending else { continue };
        let operation = one.step.operation;
        let Some(start) = STARTS.into_iter().find(|start| refusal.starts_with(start)) else {
            let is_of_unknown_name =
                one.step.links.is_empty() && one.step.markers().iter().any(|it| refusal.contains(it));
            checks_names.extend(is_of_unknown_name.then_some(operation));
            continue;
        };
        let takes_paths =
            words::any_in(&operations[operation].parameter_words, "path file filename dir directory folder");
        if checks_names.contains(&operation) && !one.step.links.is_empty() && !takes_paths {
            found.push(Violation {
                requirement: ids::BUGS_UNHANDLED_EXCEPTION,
                operation,
                message: clip(refusal, 200),
                steps: vec![one.step.id],
                controls: Vec::new(),
                shown_by: one.step.id,
                offending: start.to_owned(),
                mended: Mended::Lacks(start.to_owned()),
            });
        }
    }
    found
}
