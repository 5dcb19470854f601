//! Plays the plain errand (connect, list the tools, call one) against an ordinary mock. This finds the revisions and the
//! transport in which the client works at all, and how it behaves when nothing goes wrong.

use std::collections::VecDeque;
use std::time::Instant;

use mcp_proctor_mock::Replies;
use mcp_proctor_reports::{Finding, ScenarioStatus};
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::{Era, Revision, Role, Transport};

use super::ending::first_line;
use super::marks::last_message;
use super::play::{Observed, play};
use super::progress::FurthestStep;
use super::setting::{BasicRunResult, ClientSetting};
use super::verdicts::JudgedPlay;
use super::{Case, ClientRun, cases};
use crate::judge::Ledger;

/// How messages name the errand, which the user may not have heard of.
const ERRAND: &str = "the plain errand (connect, list the tools, call one)";
/// Clients that run side by side may take this many times as long to start as one that runs alone.
const START_UP_SLACK: u32 = 4;

struct FailedAttempt {
    furthest_step: FurthestStep,
    shares_era: bool,
    description: String,
}

impl ClientRun {
    /// Returns the settings in which the client completes the plain errand.
    pub(super) async fn find_working_settings(&self) -> Vec<ClientSetting> {
        let mut untried = VecDeque::from(ClientSetting::requested(&self.client, self.options.revisions));
        let mut may_try_sse = self.options.revisions.is_none() && self.client.transport == Transport::Http;
        let mut working = Vec::new();
        let mut failures = Vec::new();
        while let Some(setting) = untried.pop_front() {
            let began = Instant::now();
            let observed = match play(&self.client, cases::errand(), &setting).await {
                Ok(observed) => observed,
                Err(error) => {
                    self.results().report.leave_incomplete(error);
                    return working;
                }
            };
            if observed.completed_errand() {
                working.push(self.keep_success(setting, observed, began));
                continue;
            }
            let furthest_step = observed.traffic.furthest_step;
            let description = format!("in {} {}", setting.revision, describe_failure(&observed));
            failures.push(FailedAttempt { furthest_step, shares_era: observed.shares_era, description });
            // A client that hangs before it connects would only waste the same time in the other settings.
            if furthest_step == FurthestStep::Nothing && observed.ending.was_stopped() {
                break;
            }
            // A client that speaks only HTTP+SSE begins with a GET.
            if may_try_sse && observed.events().first().is_some_and(|first| first.value["http"] == "GET") {
                may_try_sse = false;
                untried.push_back(ClientSetting::new(
                    &self.client,
                    Revision::V2024_11_05,
                    Era::Legacy.revisions().collect(),
                ));
            }
            self.keep_failure(&setting, observed, began).await;
        }
        self.report_failures(failures, !working.is_empty());
        working
    }

    /// Judges a completed errand. Returns the setting with what the errand showed of the client.
    fn keep_success(&self, mut setting: ClientSetting, observed: Observed, began: Instant) -> ClientSetting {
        let Observed { traffic, ending, start_up, .. } = &observed;
        setting.revision = traffic.spoken.last().copied().unwrap_or(setting.revision);
        setting.timeouts.start = setting.timeouts.start.max(*start_up * START_UP_SLACK);
        let basic_run = BasicRunResult {
            furthest_step: traffic.furthest_step,
            ending: ending.clone(),
            broken: traffic.ledger.findings.iter().map(|finding| finding.requirement.clone()).collect(),
        };
        if !ending.is_success() {
            self.results().report.remark(format!(
                "The client's exit status is not judged, because even after a successful tool call {}.",
                first_line(&ending.to_string())
            ));
        }
        let mut judged = self.judge(&cases::errand().scenario, &setting, observed, began);
        if judged.result.status == ScenarioStatus::Skipped {
            judged.result.status = ScenarioStatus::Passed;
            judged.result.reason = None;
        }
        self.keep(judged);
        ClientSetting { basic_run: Some(basic_run), ..setting }
    }

    /// Keeps the findings of an errand that was not completed, and none of its passes.
    async fn keep_failure(&self, setting: &ClientSetting, observed: Observed, began: Instant) {
        let scenario = &cases::errand().scenario;
        let description = describe_failure(&observed);
        let evidence = last_message(observed.events());
        let reads_only_streams = observed.shares_era && self.works_only_with_streamed_replies(setting).await;
        let judged = self.judge(scenario, setting, observed, began);

        let mut kept = JudgedPlay::skipped(scenario, setting, first_line(&description).to_owned());
        kept.result.conversation = judged.result.conversation;
        for finding in judged.rule_verdicts.findings {
            // What the client sent in the other era is judged where the mock speaks that era.
            if finding.revision.era() == setting.revision.era() {
                kept.rule_verdicts.add(finding);
            }
        }
        if reads_only_streams {
            let requirement = ids::HTTP_CLIENT_READS_BOTH_REPLY_FORMS.requirement();
            let message =
                format!("the client works when replies are event streams, but when they are JSON {description}");
            let finding = Ledger::finding(requirement, Role::Client, setting.revision, setting.transport, message);
            kept.rule_verdicts.add(Finding { evidence, ..finding });
        }
        if !kept.rule_verdicts.findings.is_empty() {
            kept.result.status = ScenarioStatus::Failed;
        }
        self.keep(kept);
    }

    /// Whether JSON replies are what stops the client. The plain errand is repeated, in case it failed by chance.
    async fn works_only_with_streamed_replies(&self, setting: &ClientSetting) -> bool {
        if setting.transport != Transport::Http {
            return false;
        }
        let mut streamed = cases::errand().clone();
        streamed.scenario.script.mode.replies = Some(Replies::Sse);
        self.completes(&streamed, setting).await && !self.completes(cases::errand(), setting).await
    }

    async fn completes(&self, case: &Case, setting: &ClientSetting) -> bool {
        play(&self.client, case, setting).await.is_ok_and(|observed| observed.completed_errand())
    }

    /// Leaves the run incomplete if the client works nowhere, or fails in a revision that it does speak.
    fn report_failures(&self, failures: Vec<FailedAttempt>, works_somewhere: bool) {
        let report = &mut self.results().report;
        if works_somewhere {
            // To give up at the handshake is right for a revision that the client does not speak.
            for failure in failures {
                if failure.shares_era && failure.furthest_step >= FurthestStep::SentRequest {
                    report.leave_incomplete(format!("the client did not complete {ERRAND}: {}", failure.description));
                }
            }
            return;
        }
        // Of equal attempts `max_by_key` takes the last, so the order is reversed to describe the first.
        let best = failures.into_iter().rev().max_by_key(|failure| (failure.shares_era, failure.furthest_step));
        if let Some(failure) = best {
            report.leave_incomplete(format!("the client never completed {ERRAND}: {}", failure.description));
        }
    }
}

fn describe_failure(observed: &Observed) -> String {
    let how_far = match observed.traffic.furthest_step {
        FurthestStep::Nothing => "it did not connect",
        _ if !observed.shares_era => "it sent no request of this era",
        FurthestStep::Connected => "it went no further than the handshake",
        FurthestStep::SentRequest => "its requests were refused",
        FurthestStep::GotResult | FurthestStep::CalledTool => "it completed no call of a tool",
    };
    format!("{how_far}, and {}", observed.ending)
}
