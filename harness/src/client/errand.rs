//! The plain errand, which finds the settings in which a client works at all.

use std::time::Instant;

use mcp_proctor_mock::Replies;
use mcp_proctor_reports::{Finding, ScenarioStatus};
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::{Era, Revision, Revisions, Role, Transport};

use super::docket::Reach;
use super::play::{Conduct, Play, Stage, Usual, play};
use super::verdicts::{Played, evidence};
use super::{Case, ClientRun, Ending, cases};
use crate::judge::Ledger;

/// Clients that run side by side may take this many times as long to start as one alone.
const START_UP_SLACK: u32 = 4;

/// An attempt at the plain errand that came to nothing.
struct Failure {
    reach: Reach,
    shares_era: bool,
    words: String,
}

impl ClientRun {
    /// Each era, or each revision that was asked for.
    pub(super) fn stages(&self) -> Vec<Stage> {
        match self.options.revisions {
            Some(wanted) => wanted.iter().map(|revision| self.stage(revision, revision.into())).collect(),
            None => [Era::Legacy, Era::Modern].map(|era| self.stage(era.newest(), era.revisions().collect())).into(),
        }
    }

    fn stage(&self, revision: Revision, offered: Revisions) -> Stage {
        let over_sse = self.client.transport == Transport::Http && !revision.has_streamable_http();
        let transport = if over_sse { Transport::Sse } else { self.client.transport };
        Stage { announced: revision, revision, offered, transport, timeouts: self.client.timeouts, usual: None }
    }

    /// The stages on which the client completes the plain errand.
    pub(super) async fn try_errand(&self) -> Vec<Stage> {
        let (mut waiting, mut working, mut failures) = (self.stages(), Vec::new(), Vec::new());
        let mut may_try_sse = self.options.revisions.is_none() && self.client.transport == Transport::Http;
        while !waiting.is_empty() {
            let (mut stage, began) = (waiting.remove(0), Instant::now());
            let play = match play(&self.client, cases::errand(), &stage).await {
                Ok(play) => play,
                Err(reason) => {
                    self.gathered().report.leave_incomplete(reason);
                    return working;
                }
            };
            let Conduct { record, ending, shares_era, .. } = &play.conduct;
            if play.conduct.completed() {
                working.push(self.accept(&mut stage, play, began));
                continue;
            }
            let words = format!("in {} {}", stage.revision, describe(&play.conduct));
            failures.push(Failure { reach: record.reach, shares_era: *shares_era, words });
            if record.reach == Reach::Nothing && matches!(ending, Ending::Stopped(_)) {
                break;
            }
            // A client of HTTP+SSE alone opens with a GET.
            if may_try_sse && play.conduct.moments().first().is_some_and(|first| first.value["http"] == "GET") {
                may_try_sse = false;
                waiting.push(Stage {
                    offered: Era::Legacy.revisions().collect(),
                    ..self.stage(Revision::ALL[0], Revisions::NONE)
                });
            }
            self.reject(&stage, play, began).await;
        }
        self.explain(failures, !working.is_empty());
        working
    }

    fn accept(&self, stage: &mut Stage, mut play: Play, began: Instant) -> Stage {
        let Conduct { record, ending, start_up, revision, .. } = &mut play.conduct;
        stage.revision = record.spoken.last().copied().unwrap_or(stage.revision);
        *revision = stage.revision;
        stage.timeouts.start = stage.timeouts.start.max(*start_up * START_UP_SLACK);
        let broken = record.ledger.findings.iter().map(|finding| finding.requirement.clone()).collect();
        let usual = Usual { reach: record.reach, ending: ending.clone(), broken };
        if *ending != Ending::Success {
            let how = ending.to_string().lines().next().unwrap_or_default().to_owned();
            let remark = format!("the client's exit status says nothing, as after the plain errand {how}");
            self.gathered().report.remark(remark);
        }
        let mut played = self.judge(&cases::errand().scenario, stage, play, began);
        if played.result.status == ScenarioStatus::Skipped {
            (played.result.status, played.result.reason) = (ScenarioStatus::Passed, None);
        }
        self.keep(played);
        Stage { usual: Some(usual), ..stage.clone() }
    }

    /// Keeps the findings of a failed attempt, and none of its passes.
    async fn reject(&self, stage: &Stage, play: Play, began: Instant) {
        let (scenario, conduct) = (&cases::errand().scenario, &play.conduct);
        let (reason, lines) = (describe(conduct), evidence(conduct.moments()));
        let reads_only_streams = conduct.shares_era && self.completes_on_streams(stage).await;
        let judged = self.judge(scenario, stage, play, began);
        let mut played = Played::skipped(scenario, stage, reason.lines().next().unwrap_or_default().to_owned());
        played.result.conversation = judged.result.conversation;
        // What it sent in the other era is judged where the mock speaks that era.
        let own = judged.watched.findings.into_iter().filter(|finding| finding.revision.era() == stage.revision.era());
        own.for_each(|finding| played.watched.add(finding));
        if reads_only_streams {
            let both = ids::HTTP_CLIENT_READS_BOTH_REPLY_FORMS.requirement();
            let message = format!("the client reads replies that are streams, but with JSON {reason}");
            let finding = Ledger::finding(both, Role::Client, stage.revision, stage.transport, message);
            played.watched.add(Finding { evidence: lines, ..finding });
        }
        if !played.watched.findings.is_empty() {
            played.result.status = ScenarioStatus::Failed;
        }
        self.keep(played);
    }

    /// Whether the form of the replies is what stops the client. The plain errand is tried again, in case it was chance.
    async fn completes_on_streams(&self, stage: &Stage) -> bool {
        let completes = async |case: &Case| play(&self.client, case, stage).await.is_ok_and(|p| p.conduct.completed());
        let mut streamed = cases::errand().clone();
        streamed.scenario.script.mode.replies = Some(Replies::Sse);
        stage.transport == Transport::Http && completes(&streamed).await && !completes(cases::errand()).await
    }

    fn explain(&self, failures: Vec<Failure>, works_somewhere: bool) {
        let mut gathered = self.gathered();
        if !works_somewhere {
            let furthest = failures.into_iter().rev().max_by_key(|failure| (failure.shares_era, failure.reach));
            let errand = "the client never completed the plain errand (connect, list the tools, call one)";
            if let Some(failure) = furthest {
                gathered.report.leave_incomplete(format!("{errand}: {}", failure.words));
            }
            return;
        }
        // Giving up on a revision at the opening is right. Failing later leaves that revision untested.
        let late = failures.into_iter().filter(|failure| failure.shares_era && failure.reach >= Reach::Request);
        for failure in late {
            gathered.report.leave_incomplete(format!("the plain errand was not completed: {}", failure.words));
        }
    }
}

fn describe(conduct: &Conduct) -> String {
    let how_far = match conduct.record.reach {
        Reach::Nothing => "it did not connect",
        _ if !conduct.shares_era => "it made no request of this era",
        Reach::Contact => "it went no further than the opening",
        Reach::Request => "its requests were refused",
        Reach::Result | Reach::Call => "it completed no call of a tool",
    };
    format!("{how_far}, and {}", conduct.ending)
}
