//! `fuzz` on a small application with one bug at a time. The clock is virtual, so a busy machine changes nothing.

mod tracker;

use std::time::Duration;

use mcp_proctor::own::{self, Suite};
use mcp_proctor::reports::{Report, ScenarioStatus, Verdict};
use mcp_proctor::scenarios::Role;
use mcp_proctor::scenarios::language::Scenario;
use mcp_proctor::{Calls, Fuzzing, Options, Purpose, Run};
use tracker::{Bug, CallLog, VAULT_CODE, target};

use crate::support::Folder;

/// About 4,000 calls, which a slow Python server answers in the default time.
const DURATION: Duration = Duration::from_secs(4);

async fn fuzz(bug: Option<Bug>, fuzzing: Fuzzing, log: &CallLog) -> Run {
    let options = Options { calls: Calls { all: true, ..Calls::default() }, ..Options::default() };
    let run = Run::new(target(bug, log), options);
    run.fuzz(&fuzzing).await;
    run
}

fn with_seed(seed: u64) -> Fuzzing {
    Fuzzing { seed, duration: DURATION, scenarios: Vec::new() }
}

fn scenarios(text: &str) -> Vec<Scenario> {
    Suite::load(&[Folder::with(&[("suite.yaml", text)]).path("suite.yaml")]).unwrap().for_servers().unwrap()
}

async fn run_strictly(bug: Option<Bug>, suite: &str) -> Report {
    let options = Options { purpose: Purpose::Own, strict: true, ..Options::default() };
    let run = Run::new(target(bug, &CallLog::default()), options);
    run.play(&scenarios(suite).iter().collect::<Vec<_>>()).await;
    run.report()
}

/// The bug is one finding of so many calls, and its saved scenario fails until it is mended.
async fn expect_handed_over(bug: Bug, fuzzing: Fuzzing, requirement: &str, tool: &str, calls: usize) {
    let run = fuzz(Some(bug), fuzzing, &CallLog::default()).await;
    let findings = run.report().findings;
    let shown: Vec<_> =
        findings.iter().map(|it| (&it.message, Vec::from_iter(it.evidence.iter().map(|line| &line.text)))).collect();
    let [finding] = &findings[..] else { panic!("{shown:#?}") };
    let sent = finding.evidence.iter().filter(|line| line.sender == Role::Client).count();
    let found = (finding.requirement.as_str(), finding.about.tool.as_deref(), sent);
    assert_eq!(found, (requirement, Some(tool), calls), "{shown:#?}");

    let suite = own::suite_of_bugs(&run).unwrap();
    assert_eq!(run_strictly(Some(bug), &suite).await.scenarios[0].status, ScenarioStatus::Failed, "{suite}");
    let mended = run_strictly(None, &suite).await;
    assert_eq!(mended.verdict, Verdict::Pass, "{suite}\n{:#?}", mended.findings);
}

macro_rules! bugs {
    ($($name:ident: $bug:ident, $requirement:literal, $tool:literal, $calls:literal;)*) => {$(
        #[tokio::test(start_paused = true)]
        async fn $name() {
            expect_handed_over(Bug::$bug, with_seed(1), $requirement, $tool, $calls).await;
        }
    )*};
}

bugs! {
    null_that_breaks_a_list: NullDueBreaksList, "bugs.unhandled-exception", "list_tasks", 4;
    reference_to_a_deleted_thing: DeletedProjectBreaksTask, "bugs.unhandled-exception", "get_task", 4;
    refusal_that_keeps_a_lock: RefusalKeepsLock, "bugs.call-hangs", "claim_task", 5;
    escaped_text: TitleIsEscaped, "bugs.text-damaged", "update_task", 4;
    cut_text: CommentIsCut, "bugs.text-damaged", "add_comment", 4;
    list_that_sorts_in_place: ListSortsInPlace, "bugs.not-read-only", "list_tasks", 6;
    list_that_is_turned_round: CommentsTurnRound, "bugs.not-read-only", "get_task", 6;
    tag_that_is_added_again: TagIsAddedAgain, "bugs.not-idempotent", "tag_task", 6;
    index_that_keeps_a_deleted_thing: SearchKeepsDeleted, "bugs.deleted-still-there", "delete_task", 4;
    parts_that_outlive_their_whole: TasksOutliveProject, "bugs.deleted-still-there", "delete_project", 4;
    lost_comment: CommentsRace, "bugs.calls-interfere", "add_comment", 5;
    lost_amount: MinutesRace, "bugs.calls-interfere", "log_time", 7;
    double_claim: ClaimsRace, "bugs.calls-interfere", "claim_task", 4;
    one_id_for_two_things: IdsRace, "bugs.calls-interfere", "create_task", 3;
    reads_that_share_a_variable: ReadsShareVariable, "bugs.calls-interfere", "get_task", 5;
}

#[tokio::test(start_paused = true)]
async fn the_correct_application_draws_no_finding() {
    for seed in 1..=3 {
        let report = fuzz(None, with_seed(seed), &CallLog::default()).await.report();
        assert!(report.findings.is_empty(), "seed {seed}: {:#?}", report.findings);
        let without_success: Vec<_> = report.tools.iter().filter(|tool| tool.succeeded == 0).collect();
        assert!(matches!(without_success[..], [tool] if tool.name == "unseal_vault"), "{without_success:#?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_users_scenario_leads_where_the_search_cannot_get() {
    let alone = fuzz(Some(Bug::OpenVaultBreaksList), with_seed(1), &CallLog::default()).await;
    assert!(alone.report().findings.is_empty());
    let help = format!("name: open\nsteps: [{{ tool: unseal_vault, arguments: {{ phrase: {VAULT_CODE} }} }}]");
    let fuzzing = Fuzzing { scenarios: scenarios(&help), ..with_seed(1) };
    expect_handed_over(Bug::OpenVaultBreaksList, fuzzing, "bugs.unhandled-exception", "list_tasks", 2).await;
}

#[tokio::test(start_paused = true)]
async fn the_seed_decides_the_calls() {
    let mut logs = Vec::new();
    for seed in [7, 7, 8] {
        let log = CallLog::default();
        fuzz(Some(Bug::NullDueBreaksList), with_seed(seed), &log).await;
        logs.push(log.lock().clone());
    }
    assert!(logs[0].len() > 1000 && logs[0] == logs[1] && logs[0] != logs[2]);
}

#[tokio::test(start_paused = true)]
async fn a_run_in_which_no_tool_succeeds_is_no_pass() {
    let calls = Calls { named: vec!["unseal_vault".to_owned()], ..Calls::default() };
    let shut = Options { calls, ..Options::default() };
    let report = mcp_proctor::fuzz(target(None, &CallLog::default()), shut, &with_seed(1)).await;
    assert_eq!(report.verdict, Verdict::Incomplete);
}
