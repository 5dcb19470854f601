//! `fuzz`: looks for bugs in the code of a server's own tools, by calling them in many ways and in many orders.
//!
//! | Module | Job |
//! |---|---|
//! | `search` | Plays episodes until the time is up |
//! | `schedule`, `episodes`, `experiments`, `seeds` | Decide what to call |
//! | `explorer`, `knowledge` | Call one operation, with what must come before it, and learn from the reply |
//! | `arguments`, `extract` | Make arguments, and read values out of results |
//! | `caller`, `replay` | Send the calls |
//! | `symptom`, `properties` | Say whether a sequence of calls shows a bug |
//! | `suspects`, `guesses`, `shrink` | Confirm each symptom, and shrink it to a `bug` |

mod arguments;
mod bug;
mod caller;
mod days;
mod episodes;
mod experiments;
mod explorer;
mod extract;
pub mod folder;
mod guesses;
mod knowledge;
mod marker;
mod operation;
mod properties;
mod replay;
mod schedule;
mod search;
mod seeds;
mod shrink;
mod step;
mod suspects;
mod symptom;
mod verbs;

use std::time::Duration;

pub use bug::{Bug, BugCall, FoundBugs};
use caller::{Caller, Unreachable};
use explorer::Explorer;
pub use extract::Locator;
use mcp_proctor_reports::{ScenarioResult, ScenarioStatus};
use mcp_proctor_scenarios::language::Scenario;
use mcp_proctor_scenarios::wire::Listing;
use operation::Operation;
pub use properties::Mended;
use search::Allowance;

use super::collector::Collector;
use super::context::ServerContext;
use super::permissions::{ToolPermissions, name_of};
use super::{spread, survey};
use crate::connect::session::Session;

/// How many prompts, how many templates and how many resources are called.
const MAX_OF_A_KIND: usize = 10;
/// The same code serves every revision, so all but one get only a short search: this many episodes, and this share of the time.
const EPISODES_IN_OTHER_REVISIONS: usize = 12;
const TIME_IN_OTHER_REVISIONS: f64 = 0.15;

/// How a server is fuzzed. Which tools may be called is up to [`Options::calls`](crate::Options::calls).
#[derive(Clone, Debug)]
pub struct Fuzzing {
    /// The same seed gives the same calls, as long as the server gives the same replies.
    pub seed: u64,
    /// How long to search. Shrinking what is found comes on top.
    pub duration: Duration,
    /// Their calls are played first, as starting sequences and as sources of values.
    pub scenarios: Vec<Scenario>,
}

impl Default for Fuzzing {
    fn default() -> Fuzzing {
        Fuzzing { seed: u64::from(fastrand::u32(..)), duration: Duration::from_secs(10), scenarios: Vec::new() }
    }
}

/// Fuzzes the server in the revision of `context`. `others` is how many revisions get a short search, and `is_main` says
/// that this is the one which does not.
pub async fn in_revision(
    context: &mut ServerContext<'_>,
    collector: &Collector,
    fuzzing: &Fuzzing,
    found: &FoundBugs,
    others: usize,
    is_main: bool,
) {
    let (mut session, scratch) = match context.interrupt().stops(Box::pin(caller::open_session(context))).await {
        Some(Ok(opened)) => opened,
        Some(Err(Unreachable(why))) => return collector.leave_incomplete(why),
        None => return,
    };
    let listed = context.interrupt().stops(Box::pin(list_operations(context, &mut session, collector))).await;
    let operations = match listed {
        Some(Ok(operations)) => operations,
        stopped => {
            if let Some(Err(Unreachable(why))) = stopped {
                collector.leave_incomplete(why);
            }
            return context.close_unjudged(&mut session).await;
        }
    };
    let context = &*context;
    let short = fuzzing.duration.mul_f64(TIME_IN_OTHER_REVISIONS / others.max(1) as f64);
    let allowance = if is_main {
        Allowance { time: fuzzing.duration - short * others as u32, episodes: usize::MAX }
    } else {
        Allowance { time: short, episodes: EPISODES_IN_OTHER_REVISIONS }
    };
    let seed = fuzzing.seed.wrapping_add(context.revision() as u64);
    let mut explorer = Explorer::new(Caller::new(context, &operations, session, scratch), seed);
    let search = search::run(&mut explorer, found, allowance, &fuzzing.scenarios);
    if let Some(Err(Unreachable(why))) = context.interrupt().stops(Box::pin(search)).await {
        collector.leave_incomplete(why);
    }
    explorer.caller.close().await;
    if is_main {
        let mut tools =
            operations.iter().zip(&explorer.known).filter(|(operation, _)| operation.listing == Listing::Tools);
        if tools.clone().next().is_some() && tools.all(|(_, known)| known.successes == 0) && found.count() == 0 {
            collector
                .leave_incomplete("no call of a tool succeeded; `--from` takes a scenario that shows calls which work");
        }
        for (operation, known) in operations.iter().zip(&explorer.known) {
            collector.announce_and_finish(result_of(operation, known.successes, found, context));
        }
    }
    collector.absorb(explorer.caller.into_ledger(), None);
}

/// Reads the server's lists. It fails if there are tools, and none may be called.
async fn list_operations(
    context: &mut ServerContext<'_>,
    session: &mut Session,
    collector: &Collector,
) -> Result<Vec<Operation>, Unreachable> {
    let revision = context.revision();
    let mut lists = Vec::new();
    for listing in Listing::ALL {
        lists.push(survey::read_list(context, session, listing).await);
    }
    context.learn_from(session);
    // What is wrong with the lists is for `check` to say.
    session.take_unconfirmed();
    collector.absorb(session.take_verdicts().take_names(), None);

    let tools = lists.remove(0);
    if tools.entries.is_empty() && !tools.is_whole {
        return Err(Unreachable("the tools could not be listed; `mcp-proctor check` says why".to_owned()));
    }
    collector.note_tools(&tools.entries);
    let permissions = ToolPermissions::new(&tools.entries, tools.is_whole, &context.options().calls);
    let permitted = tools.entries.iter().filter(|tool| permissions.permits(name_of(tool)));
    let mut operations: Vec<_> = permitted.map(|tool| Operation::new(Listing::Tools, tool.clone(), revision)).collect();
    let is_refused = operations.is_empty() && !tools.entries.is_empty();
    context.adopt_survey(Default::default(), permissions);
    context.assume_tools(tools.entries);
    if is_refused {
        let why = "none of the server's tools may be called, as none is marked both `readOnlyHint: true` and `openWorldHint: false`";
        let how = "give --call-read-only, --call NAME or --call-all; the last two let `fuzz` change or delete whatever those tools can reach";
        return Err(Unreachable(format!("{why}; {how}")));
    }
    for (listing, listed) in Listing::ALL.into_iter().skip(1).zip(lists) {
        let entries = spread::entries(&listed.entries, MAX_OF_A_KIND);
        operations.extend(entries.map(|entry| Operation::new(listing, entry.clone(), revision)));
    }
    if operations.is_empty() {
        return Err(Unreachable("the server lists no tools, prompts or resources".to_owned()));
    }
    Ok(operations)
}

/// Each operation stands in the report as a scenario. One that never succeeded was not really tried.
fn result_of(
    operation: &Operation,
    successes: usize,
    found: &FoundBugs,
    context: &ServerContext<'_>,
) -> ScenarioResult {
    let findings = found.findings();
    let own: Vec<_> = findings.iter().filter(|finding| finding.about == operation.about()).collect();
    let (status, reason) = match own.iter().max_by_key(|finding| finding.severity) {
        Some(worst) if worst.severity > mcp_proctor_reports::Severity::Note => {
            (ScenarioStatus::Failed, Some(format!("{}: {}", worst.requirement, worst.message)))
        }
        _ if successes == 0 => (ScenarioStatus::Skipped, Some("no call of it succeeded".to_owned())),
        _ => (ScenarioStatus::Passed, None),
    };
    ScenarioResult {
        reason,
        broken: own.iter().map(|finding| finding.requirement.clone()).collect(),
        ..ScenarioResult::new(&operation.name, context.revision(), context.transport(), status)
    }
}
