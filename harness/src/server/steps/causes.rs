//! Makes the finding on a user's step say what went wrong in the server, and not only what the step then missed.

use mcp_proctor_reports::Finding;
use mcp_proctor_scenarios::catalogue::{Tag, ids};
use mcp_proctor_scenarios::wire::Disconnect;

use crate::judge::Ledger;

const SERVER_CRASHED: &str = "the server crashed";

/// Shows `stderr` with a finding, in the place of the last few lines that its message may end with.
pub fn show_stderr(finding: &mut Finding, stderr: &[String]) {
    if !stderr.is_empty() {
        finding.message = Disconnect::split_stderr(&finding.message).0.to_owned();
        finding.stderr = stderr.to_vec();
    }
}

/// The last lines of stderr are left out, as they may be from before the step.
pub fn blame_exit(finding: &mut Finding, exit: &str) {
    SERVER_CRASHED.clone_into(&mut finding.headline);
    Disconnect::split_stderr(exit).0.clone_into(&mut finding.message);
    let help = "look for what ends the process, in this call or in a timer or task that an earlier one started";
    finding.help = Some(help.to_owned());
}

/// One death is one finding, though it also breaks off a stream, and the rules have noticed it.
pub fn drop_effects_of_exit(ledger: &mut Ledger) {
    if ledger.findings.iter().any(|finding| finding.headline == SERVER_CRASHED) {
        let effects = [ids::HTTP_STREAM_CARRIES_RESPONSE, ids::JSONRPC_REQUEST_ANSWERED, ids::BUGS_PROCESS_DIED];
        let is_effect = |finding: &Finding| effects.iter().any(|effect| finding.requirement == *effect);
        ledger.retain(|finding| finding.headline == SERVER_CRASHED || !is_effect(finding));
    }
}

/// Joins the finding of a step, whose reply reads like a crash, with the rules' finding on that crash.
/// Returns the step's finding as it then is.
pub fn blame_crash(ledger: &mut Ledger, is_of_step: impl Fn(&Finding) -> bool) -> Option<&Finding> {
    let about = ledger.findings.iter().find(|finding| is_of_step(finding))?.about.clone();
    let is_crash = |finding: &Finding| {
        finding.about == about && (finding.has_tag(Tag::Crash) || finding.requirement == ids::BUGS_INVALID_OUTPUT)
    };
    let crash = ledger.findings.iter().rfind(|finding| is_crash(finding))?.clone();
    ledger.retain(|finding| finding.cause() != crash.cause());

    let step = ledger.findings.iter_mut().find(|finding| is_of_step(finding))?;
    step.headline = match (&about.tool, &about.prompt) {
        _ if crash.requirement == ids::BUGS_INVALID_OUTPUT => crash.headline,
        (Some(_), _) => "the tool crashed".to_owned(),
        (_, Some(_)) => "the prompt crashed".to_owned(),
        _ => "the resource crashed".to_owned(),
    };
    step.message = crash.message;
    step.help = crash.help;
    step.difference = None;
    if step.stderr.is_empty() {
        step.stderr = crash.stderr;
    }
    Some(step)
}
