//! Judges how a client signs in. The mock runs behind a guard, and the checks here read the guard's log of requests.
//!
//! The URLs that a client should use are worked out with the mock's functions. Our own OAuth client, which the tests use
//! as the correct client, has separate ones, so the two cannot share a mistake.

mod case;
mod discovery;
mod failures;
mod grants;
mod log;
mod progress;
mod registration;
mod scopes;
mod tokens;

use mcp_proctor_mock::oauth::{Endpoint, LoggedRequest};
use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::wire::meta;
use mcp_proctor_scenarios::{Message, Revision, Revisions, Role};
use serde_json::Value;

pub(super) use self::case::{OAuthCase, cases};
use self::log::SignInLog;
use super::ending::Ending;
use crate::judge::Ledger;
use crate::judge::oauth::{OAuthVerdicts, Skipped};

/// The verdicts on one sign-in.
pub struct JudgedSignIn {
    pub ledger: Ledger,
    /// Why the scenario tested nothing, if so. The ledger's findings then still count, but its passes do not.
    pub skipped: Option<Skipped>,
}

impl JudgedSignIn {
    fn skipped(reason: String) -> JudgedSignIn {
        JudgedSignIn { ledger: Ledger::default(), skipped: Some(Skipped(reason)) }
    }

    /// Messages quote what the client printed.
    fn mask(&mut self, secrets: &Secrets) {
        let messages = self.ledger.findings.iter_mut().map(|finding| &mut finding.message);
        for text in messages.chain(self.skipped.as_mut().map(|skipped| &mut skipped.0)) {
            *text = secrets.mask(text).into_owned();
        }
    }
}

/// `told` is the revision that the client was told to speak, and `offered` has those that the mock spoke. `output`
/// is all that the client printed.
pub(super) fn judge(
    case: &OAuthCase,
    entries: &[LoggedRequest],
    told: Revision,
    offered: Revisions,
    ending: &Ending,
    output: Option<&str>,
) -> JudgedSignIn {
    if entries.is_empty() {
        return JudgedSignIn::skipped(format!("the client did not connect: {ending}"));
    }
    let revision = spoken_revision(entries, told);
    if offered.newest_in(revision.era()).is_none() || !case.revisions.contains(revision) {
        return JudgedSignIn::skipped(format!("the client does not speak {told}"));
    }
    let log = SignInLog { case, revision, entries, output: output.unwrap_or_default() };
    // The issuer offers nothing else, so whatever the client tried in its place is no fault.
    if let Some(grant) = &case.grant
        && !log.requests_to(Endpoint::Token).any(|entry| entry.request.field("grant_type").as_ref() == Some(grant))
    {
        return JudgedSignIn::skipped(format!("the client did not use the `{grant}` grant, which is optional"));
    }
    let mut verdicts = OAuthVerdicts::new(Role::Client, revision);
    discovery::check(log, &mut verdicts);
    registration::check(log, &mut verdicts);
    grants::check(log, ending, &mut verdicts);
    tokens::check(log, &mut verdicts);
    // This comes last, because an earlier failure can explain why the client did not get in.
    let mut skipped = progress::check(log, ending, &mut verdicts).err();
    if skipped.is_none() && !verdicts.has_checked(case.proves) {
        skipped = Some(Skipped::because("the client did not get as far as the step under test"));
    }
    let mut judged = JudgedSignIn { ledger: verdicts.ledger, skipped };
    judged.mask(&log.secrets());
    judged
}

/// The revision to which the client is held. It is read from the log, as the guard may have let no request reach the mock.
fn spoken_revision(entries: &[LoggedRequest], told: Revision) -> Revision {
    let to_mcp = entries.iter().filter(|entry| entry.endpoint == Endpoint::Mcp);
    let messages: Vec<Value> = to_mcp.map(|entry| entry.request.json()).collect();
    if told.is_modern() && messages.iter().any(|message| Message(message).meta(meta::PROTOCOL_VERSION).is_some()) {
        return told;
    }
    let requested = messages.iter().find_map(|message| Revision::named(message["params"]["protocolVersion"].as_str()?));
    requested.map_or(told, |requested| requested.min(told))
}
