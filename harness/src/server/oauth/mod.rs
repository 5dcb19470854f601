//! Plays the authorization scenarios, which are not conversations and so have no steps.

mod examiner;
mod metadata;
mod tokens;

use std::time::Instant;

use mcp_proctor_reports::ScenarioResult;
use mcp_proctor_scenarios::catalogue::Tag;
use mcp_proctor_scenarios::language::Scenario;
use mcp_proctor_scenarios::{Era, Revision, Role, Transport, catalogue};

use self::examiner::{Examiner, PARTS, Protection};
use super::Run;
use crate::connect::oauth::sheet::{Sheet, settle};
use crate::connect::transport::Connector;
use crate::judge::Ledger;

const WAYS_IN: &str = "get in with --token-env, --sign-in or --client-id";

pub fn is_part(scenario: &Scenario) -> bool {
    PARTS.contains(&scenario.heading.name.as_str())
}

impl Run {
    /// `spoken` is empty if we did not get far enough to learn the server's revisions.
    pub(super) async fn judge_authorization(&self, connector: &Connector, spoken: &[Revision], parts: &[&Scenario]) {
        let examiner = Examiner::new(connector, &self.options.secrets);
        let Some(mut examiner) = examiner.filter(|_| connector.transport == Transport::Http) else { return };
        // A server that has refused us nothing is spared the extra requests.
        let suspected = spoken.is_empty() || examiner.has_credentials() || connector.challenge().is_some();
        let applying =
            |revision| parts.iter().filter(move |part| part.heading.when.applies_to(revision, Transport::Http));
        let revisions = if spoken.is_empty() && !parts.is_empty() {
            self.guess_revisions(&examiner).await
        } else {
            spoken.to_vec()
        };
        for revision in revisions.into_iter().filter(|revision| applying(*revision).next().is_some()) {
            let protection = if suspected { examiner.protection(revision).await } else { None };
            match &protection {
                Some(_) if spoken.is_empty() => self.gathered().report.add_revision(revision),
                Some(_) => {}
                None if spoken.is_empty() => continue,
                None => self.absorb(set_aside(revision), None),
            }
            for part in applying(revision) {
                let began = Instant::now();
                let sheet = match &protection {
                    Some(protection) => examiner.play(&part.heading.name, protection).await,
                    None => Sheet::skipped("the server asked for no credentials"),
                };
                self.finish_scenario(ScenarioResult {
                    seconds: began.elapsed().as_secs_f64(),
                    ..self.enter(part, revision, sheet)
                });
            }
            if protection.is_none() && examiner.has_credentials() {
                self.gathered().report.remark("The server lists its tools without the credentials that were given.");
            }
            if protection.is_some() && !examiner.has_credentials() {
                let rest = "Only what the server shows to a stranger was judged, and the rest was not";
                self.gathered().report.remark(if connector.sign_in.is_some() {
                    format!("{rest}.")
                } else {
                    format!("{rest}: {WAYS_IN}.")
                });
                if !spoken.is_empty() {
                    self.gathered().report.leave_incomplete("the server wants credentials for some requests");
                }
            }
        }
    }

    /// The revisions in which to judge a server that would not tell us its own.
    async fn guess_revisions(&self, examiner: &Examiner<'_>) -> Vec<Revision> {
        if let Some(wanted) = self.options.revisions {
            return wanted.iter().collect();
        }
        match examiner.protection(Era::Legacy.newest()).await.as_ref().map(Protection::is_own_issuer) {
            Some(true) => Vec::from_iter(Revision::ALL.into_iter().rfind(|revision| !revision.has_resource_metadata())),
            Some(false) => vec![Era::Legacy.newest(), Era::Modern.newest()],
            None => vec![Era::Modern.newest()],
        }
    }

    fn enter(&self, part: &Scenario, revision: Revision, sheet: Sheet) -> ScenarioResult {
        let (result, ledger) = settle(&part.heading.name, revision, &sheet);
        sheet.remarks.into_iter().for_each(|remark| self.gathered().report.remark(remark));
        self.absorb(ledger, Some(part));
        result
    }
}

/// Authorization is optional, and its requirements do not bind a server that has none.
fn set_aside(revision: Revision) -> Ledger {
    let mut ledger = Ledger::default();
    let entries = catalogue::all().iter().filter(|entry| entry.has_tag(Tag::Authorization));
    entries.for_each(|entry| ledger.set_aside(entry, Role::Server, revision));
    ledger
}
