//! Learns what the scenarios of a revision need to know about the server, before any of them is played.

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::language::Scenario;
use mcp_proctor_scenarios::wire::{Listing, declares};

use super::RevisionRun;
use super::replays::Replays;
use crate::connect::scratch::Scratch;
use crate::connect::session::{FailedList, RequestKind, Session};
use crate::server::blame::repeats::Attempt;
use crate::server::context::failed_opening;
use crate::server::facts::{ListedNames, Survey};
use crate::server::permissions::ToolPermissions;
use crate::server::steps::latest_fault_in_answering;
use crate::server::{migration, rust_suite, survey};

/// One attempt at the survey. Its session is still open.
struct Surveyed {
    session: Session,
    /// `None` if the run was interrupted.
    found: Option<(Survey, ToolPermissions)>,
    /// The method of each list that was refused from its first page on, with the error's code.
    list_errors: Vec<(&'static str, i64)>,
}

impl RevisionRun<'_> {
    /// Reads the server's lists into the context. Returns the session that it used, which is still open.
    pub(super) async fn survey(
        &mut self,
        scenarios: &[&Scenario],
        listed_earlier: Option<ListedNames>,
    ) -> Option<Session> {
        let context = &self.context;
        let try_calls = context.policy().always_surveys && scenarios.iter().copied().any(reads_calls);
        let mut replays = Replays::new(context);
        let surveyed = loop {
            let mut attempt = Attempt::default();
            let surveyed = Box::pin(self.survey_once(try_calls, &mut attempt)).await;
            if !replays.need_another_after(attempt) {
                break surveyed;
            }
            self.close(surveyed.map(|surveyed| surveyed.session)).await;
        };
        self.collector.absorb(replays.conclude().ledger, None);
        let Surveyed { mut session, found, list_errors } = surveyed?;
        let Some((mut survey, permissions)) = found else {
            session.cancel_all();
            return Some(session);
        };
        for (method, code) in list_errors {
            context.history().note_list_error(method, code);
        }
        if context.policy().judges_whole_server && !context.speaks_modern() {
            self.collector.remark(migration::remark());
        }
        // The built-in suite lists the tools in the scenarios that are about them.
        if !context.policy().always_surveys {
            self.context.assume_tools(survey.tools.clone());
        }
        self.collector.note_tools(&survey.tools);
        for listing in [Listing::Prompts, Listing::Resources, Listing::Templates] {
            self.collector.note_listed(listing, survey.entries(listing));
        }
        survey.listed_earlier = listed_earlier;
        self.context.adopt_survey(survey, permissions);
        self.context.learn_from(&session);
        Some(session)
    }

    async fn survey_once(&self, try_calls: bool, attempt: &mut Attempt) -> Option<Surveyed> {
        let context = &self.context;
        let session = context.new_session(Session::full_capabilities(context.revision()), Scratch::default());
        let mut session = session.map_err(|error| attempt.incomplete.push(error.to_string())).ok()?;
        let surveying = async {
            if let Err(why) = context.open(&mut session, true, attempt).await {
                attempt.opening = failed_opening(&session);
                attempt.incomplete.push(why.message);
            }
            survey::take(context, &mut session, try_calls).await
        };
        let found = context.interrupt().stops(surveying).await;
        let failed_lists = session.take_failed_lists();
        let list_errors = failed_lists.iter().filter(|(_, failure)| failure.is_first_page);
        let list_errors = list_errors.filter_map(|(method, failure)| Some((*method, failure.error_code?))).collect();
        if context.policy().judges_whole_server {
            let has_any_list = found.as_ref().is_some_and(|(survey, _)| !survey.lists.is_empty());
            for (method, failure) in failed_lists {
                self.note_failed_list(method, failure, has_any_list, &session, attempt);
            }
        }
        attempt.absorb(context.take_verdicts(&mut session).await);
        Some(Surveyed { session, found, list_errors })
    }

    /// A run that could not learn what the server offers has tried too little to pass.
    fn note_failed_list(
        &self,
        method: &'static str,
        failure: FailedList,
        has_any_list: bool,
        session: &Session,
        attempt: &mut Attempt,
    ) {
        attempt.has_lost_session |= failure.has_session_expired;
        let Some(listing) = Listing::of_method(method) else { return };
        let has_error = session.findings().any(|finding| finding.severity == Severity::Error);
        if let Some(requirement) = latest_fault_in_answering(session).filter(|_| has_error && !failure.has_reply) {
            let kind = RequestKind::of(&Session::notification(method, None));
            return self.context.history().note_never_answered(kind, requirement);
        }
        let is_needed = listing == Listing::Tools || !has_any_list || failure.may_pass || failure.has_session_expired;
        if is_needed && listing != Listing::Templates {
            let revision = self.context.revision();
            attempt.incomplete.push(format!(
                "the {} could not be listed in {revision}: {}",
                listing.name(),
                failure.text
            ));
        }
    }

    /// Reads the tools' definitions, so that results can be held against `outputSchema` and arguments be repeated in
    /// headers, and for coverage the other lists too. It uses a connection of its own, which is not judged, so that no
    /// scenario sees anything of it.
    pub(super) async fn learn_lists(&mut self) {
        let context = &self.context;
        let wanted = if context.options().measures_coverage { &Listing::ALL[..] } else { &[Listing::Tools] };
        if !wanted.iter().any(|listing| declares(context.capabilities(), listing.capability())) {
            return;
        }
        // If no connection can be made, the first scenario finds that out and says so.
        let Ok(mut session) = context.new_session(Session::full_capabilities(context.revision()), Scratch::default())
        else {
            return;
        };
        session.stop_judging();
        let listing = async {
            session.open(false).await.ok()?;
            let tools = survey::read_list(context, &mut session, Listing::Tools).await;
            for listing in wanted.iter().copied().filter(|listing| *listing != Listing::Tools) {
                self.collector.note_listed(listing, &survey::read_list(context, &mut session, listing).await.entries);
            }
            Some(tools)
        };
        let listed = context.interrupt().stops(listing).await.flatten();
        session.cancel_all();
        context.close_unjudged(&mut session).await;
        let Some(listed) = listed else { return };
        if !listed.is_whole {
            self.collector
                .caveat("the tools could not all be listed, so some results were not held against `outputSchema`");
        }
        self.collector.note_tools(&listed.entries);
        self.context.assume_tools(listed.entries);
        self.context.learn_from(&session);
    }
}

/// Whether a scenario uses the survey's `calls`, which are worth trying out first.
fn reads_calls(scenario: &Scenario) -> bool {
    scenario.reads("calls") || rust_suite::find(scenario).is_some_and(|in_rust| in_rust.code.reads_calls)
}
