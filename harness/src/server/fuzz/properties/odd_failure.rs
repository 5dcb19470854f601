//! A failure that some servers give on purpose: an internal error with a message, or the file system's "no such file".
//!
//! The control is that this tool refuses in another way when it means to, as it does for a name that nothing has.

use foldhash::HashSet;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::clip;
use mcp_proctor_scenarios::wire::code::INTERNAL_ERROR;

use super::{Mended, Violation};
use crate::server::fuzz::operation::Operation;
use crate::server::fuzz::step::{Ending, Played};
use crate::tools::{outcome, words};

const MISSING_FILE: [&str; 2] = ["ENOENT: no such file", "[Errno 2] No such file"];
const PATH_NAMES: &str = "path file filepath filename dir directory folder";

/// `refusing` has the tools that were seen to refuse in their own way.
pub fn find(played: &[Played], operations: &[Operation], refusing: &mut HashSet<usize>) -> Vec<Violation> {
    let mut found = Vec::new();
    for one in played {
        let Ending::Refused(refusal) = &one.ending else { continue };
        let (index, operation) = (one.step.operation, &operations[one.step.operation]);
        let is_internal = one.call.as_ref().is_some_and(|call| call.error_code() == Some(INTERNAL_ERROR));
        let (requirement, offending, mended) = match MISSING_FILE.into_iter().find(|start| refusal.starts_with(start)) {
            Some(_) if operation.is_named(PATH_NAMES) || words::any_in(&operation.parameter_words, PATH_NAMES) => {
                continue;
            }
            Some(start) => (ids::BUGS_UNHANDLED_EXCEPTION, start, Mended::Lacks(start.to_owned())),
            None if is_internal => {
                let has_reason = outcome::reads_as_refusal(refusal) || outcome::is_about_surroundings(refusal);
                if has_reason || operation.is_marked_open_world() {
                    continue;
                }
                (ids::BUGS_HIDDEN_EXCEPTION, "", Mended::NoInternalError)
            }
            None => {
                let names_unknown =
                    one.step.links.is_empty() && one.step.markers().iter().any(|it| refusal.contains(it));
                refusing.extend(names_unknown.then_some(index));
                continue;
            }
        };
        if refusing.contains(&index) && !one.step.links.is_empty() {
            found.push(Violation {
                requirement,
                operation: index,
                message: clip(refusal, 200),
                steps: vec![one.step.id],
                controls: Vec::new(),
                shown_by: one.step.id,
                offending: if offending.is_empty() { refusal.clone() } else { offending.to_owned() },
                mended,
            });
        }
    }
    found
}
