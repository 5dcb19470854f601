//! Judges a server that asks for OAuth tokens.
//!
//! These scenarios are not MCP conversations, so they are written in Rust. They send only handshakes and `tools/list`
//! to the server, and call no tool.

mod bad_tokens;
mod document;
mod issuer;
mod issuer_metadata;
mod metadata;
mod protection;
mod published;
mod sessions;
mod tester;
mod tokens;

use std::time::Instant;

use mcp_proctor_reports::{ScenarioResult, ScenarioStatus};
use mcp_proctor_scenarios::catalogue::Tag;
use mcp_proctor_scenarios::language::Scenario;
use mcp_proctor_scenarios::{Era, Revision, Role, Transport, catalogue};

use self::issuer::IssuerObservations;
use self::protection::{NoProtection, Protection, Subject};
use super::collector::Collector;
use super::rust_scenario::RustScenario;
use crate::connect::Connector;
use crate::judge::Ledger;
use crate::judge::oauth::{OAuthVerdicts, Skipped};

#[derive(Clone, Copy)]
enum OAuthScenario {
    Metadata,
    Tokens,
    Issuer,
}

const SCENARIOS: &[RustScenario<OAuthScenario>] = &[
    RustScenario { name: "authorization/metadata", proves: metadata::PROVES, code: OAuthScenario::Metadata },
    RustScenario { name: "authorization/tokens", proves: tokens::PROVES, code: OAuthScenario::Tokens },
    RustScenario { name: "authorization/issuer", proves: issuer::PROVES, code: OAuthScenario::Issuer },
];

/// Whether a scenario is one of those that [`judge`] plays.
pub fn is_part(scenario: &Scenario) -> bool {
    RustScenario::find(SCENARIOS, scenario).is_some()
}

/// The requirements that a scenario tests, if it is one of those that [`judge`] plays.
pub fn proves(scenario: &Scenario) -> Option<&'static [catalogue::RequirementId]> {
    Some(RustScenario::find(SCENARIOS, scenario)?.proves)
}

/// Plays `scenarios` in each of the `spoken` revisions. There are none if the server refused us before it named any.
pub async fn judge(collector: &Collector, connector: &Connector, spoken: &[Revision], scenarios: &[&Scenario]) {
    if connector.transport != Transport::Http || scenarios.is_empty() {
        return;
    }
    let Some(subject) = Subject::new(connector, &collector.options().secrets) else { return };
    let mut run = OAuthRun { collector, subject, scenarios, issuer: None };
    if spoken.is_empty() {
        for revision in run.guess_revisions().await {
            run.judge_guessed_revision(revision).await;
        }
    }
    for revision in spoken {
        run.judge_spoken_revision(*revision).await;
    }
}

struct OAuthRun<'a> {
    collector: &'a Collector,
    subject: Subject<'a>,
    scenarios: &'a [&'a Scenario],
    /// The authorization server is the same in every revision, so it is tested only once.
    issuer: Option<IssuerObservations>,
}

impl<'a> OAuthRun<'a> {
    /// The revisions in which to judge a server that would not tell us its own.
    async fn guess_revisions(&self) -> Vec<Revision> {
        if let Some(wanted) = self.collector.options().revisions {
            return wanted.iter().collect();
        }
        match self.subject.find_protection(Era::Legacy.newest()).await {
            Ok(protection) if protection.published.is_own_issuer() => vec![Revision::V2025_03_26],
            Ok(_) => vec![Era::Legacy.newest(), Era::Modern.newest()],
            Err(_) => vec![Era::Modern.newest()],
        }
    }

    async fn judge_guessed_revision(&mut self, revision: Revision) {
        if self.scenarios_in(revision).is_empty() {
            return;
        }
        if let Ok(protection) = self.subject.find_protection(revision).await {
            self.collector.add_revision(revision);
            self.judge_protected(&protection).await;
        }
    }

    async fn judge_spoken_revision(&mut self, revision: Revision) {
        if self.scenarios_in(revision).is_empty() {
            return;
        }
        // A server that has served every request without credentials is spared the extra requests.
        let may_be_protected = self.subject.has_credentials() || self.subject.connector.challenge().is_some();
        if !may_be_protected {
            return self.skip_unprotected(revision);
        }
        let protection = match self.subject.find_protection(revision).await {
            Ok(protection) => protection,
            Err(NoProtection::Open) => return self.skip_unprotected(revision),
            Err(NoProtection::Unanswered) => {
                let reason = "authorization was not judged, as a request without a token got no clear answer";
                self.collector.leave_incomplete(reason);
                return self.skip_all(revision, reason);
            }
        };
        self.judge_protected(&protection).await;
        if !self.subject.has_credentials() {
            self.collector.leave_incomplete("the server wants credentials for some requests");
        }
    }

    fn scenarios_in(&self, revision: Revision) -> Vec<&'a Scenario> {
        let applies = |scenario: &&Scenario| scenario.heading.when.applies_to(revision, Transport::Http);
        self.scenarios.iter().copied().filter(applies).collect()
    }

    /// Authorization is optional, so its requirements do not apply to a server that has none.
    fn skip_unprotected(&self, revision: Revision) {
        let mut ledger = Ledger::default();
        for requirement in catalogue::all().iter().filter(|entry| entry.has_tag(Tag::Authorization)) {
            ledger.mark_not_applicable(requirement, Role::Server, revision);
        }
        self.collector.absorb(ledger, None);
        self.skip_all(revision, "the server asked for no credentials");
        if self.subject.has_credentials() {
            self.collector.caveat("The server lists its tools without the credentials that were given.");
        }
    }

    fn skip_all(&self, revision: Revision, reason: &str) {
        for scenario in self.scenarios_in(revision) {
            let mut result =
                ScenarioResult::new(&scenario.heading.name, revision, Transport::Http, ScenarioStatus::Skipped);
            result.reason = Some(reason.to_owned());
            self.collector.announce_and_finish(result);
        }
    }

    async fn judge_protected(&mut self, protection: &Protection) {
        for scenario in self.scenarios_in(protection.revision) {
            self.play(scenario, protection).await;
        }
        if !self.subject.has_credentials() {
            let mut remark =
                "Only what the server shows without credentials was judged, and the rest was not".to_owned();
            if self.subject.connector.failed_sign_in().is_none() {
                remark += ": give credentials with --token-env, --sign-in or --client-id";
            }
            self.collector.caveat(remark + ".");
        }
    }

    async fn play(&mut self, scenario: &Scenario, protection: &Protection) {
        let Some(entry) = RustScenario::find(SCENARIOS, scenario) else { return };
        let began = Instant::now();
        let mut verdicts = OAuthVerdicts::new(Role::Server, protection.revision);
        let played = match entry.code {
            OAuthScenario::Metadata => metadata::judge(&self.subject, protection, &mut verdicts).await,
            OAuthScenario::Tokens => tokens::judge(&self.subject, protection, &mut verdicts).await,
            OAuthScenario::Issuer => self.issuer_observations(protection.revision).await.judge(&mut verdicts),
        };
        let mut result = scenario_result(scenario, protection.revision, &verdicts, played);
        result.seconds = began.elapsed().as_secs_f64();
        for remark in verdicts.remarks {
            self.collector.caveat(remark);
        }
        self.collector.absorb(verdicts.ledger, Some(scenario));
        self.collector.announce_and_finish(result);
    }

    async fn issuer_observations(&mut self, revision: Revision) -> &IssuerObservations {
        let observations = match self.issuer.take() {
            Some(known) => known,
            None => IssuerObservations::collect(&self.subject, revision).await,
        };
        self.issuer.insert(observations)
    }
}

fn scenario_result(
    scenario: &Scenario,
    revision: Revision,
    verdicts: &OAuthVerdicts,
    played: Result<(), Skipped>,
) -> ScenarioResult {
    let findings = &verdicts.ledger.findings;
    let mut result = ScenarioResult::new(&scenario.heading.name, revision, Transport::Http, ScenarioStatus::Skipped);
    result.broken = findings.iter().map(|finding| finding.requirement.clone()).collect();
    if let Some(first) = findings.first() {
        result.status = ScenarioStatus::Failed;
        result.reason = Some(format!("{}: {}", first.requirement, first.message));
    } else if let Err(skipped) = played {
        result.reason = Some(skipped.to_string());
    } else if verdicts.is_empty() {
        result.reason = Some("no answer showed whether these requirements are kept".to_owned());
    } else {
        result.status = ScenarioStatus::Passed;
    }
    result
}
