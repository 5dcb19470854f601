//! Before a server is blamed for the code with which it refused a request, shows that the refusal is about that request.

use std::sync::LazyLock;

use mcp_proctor_scenarios::Message;
use regex::Regex;

use crate::connect::session::Call;
use crate::server::facts::Request;
use crate::server::rust_suite::probe::{Expected, Probe, require};
use crate::server::spread;
use crate::server::steps::{Driver, Stop};

const MAX_CONTROLS: usize = 3;
/// With two in a row, a backend that fails every other request is not taken for one that always does.
const REPETITIONS: usize = 2;

static NOT_FOUND: LazyLock<Regex> = LazyLock::new(|| {
    words("not found|unknown|no such|(not|n't) exist|(invalid|unsupported) (resource|uri|scheme|prompt)")
});
static OTHER_REASON: LazyLock<Regex> = LazyLock::new(|| {
    words("denied|forbidden|not (allowed|permitted)|unauthori[sz]ed|permission|policy|unavailable|timed? ?out|overload")
});

pub fn words(expression: &str) -> Regex {
    Regex::new(&format!("(?i){expression}")).expect("the expression is valid")
}

/// The message of a call's error, without the name or URI that it was asked for.
pub fn reason(call: &Call) -> String {
    let message = call.reply().and_then(Message::error).and_then(|error| error["message"].as_str()).unwrap_or_default();
    let params = call.draft.params();
    match params["uri"].as_str().or(params["name"].as_str()) {
        Some(asked_for) => message.replace(asked_for, ""),
        None => message.to_owned(),
    }
}

pub fn says_not_found(call: &Call) -> bool {
    NOT_FOUND.is_match(&reason(call))
}

/// Whether a call got a final result that is not a tool's failure.
pub fn has_succeeded(call: &Call) -> bool {
    call.reply().is_some_and(|reply| reply.result_type() == Some("complete") && !reply.is_tool_error())
        && call.result().is_some()
}

/// Skips unless `probe`, which got `refusal`, is refused alike each time, while the `controls`, which should work, are
/// not. Returns whether one of them did work.
pub async fn confirm(
    driver: &mut Driver<'_>,
    probe: &Probe,
    refusal: &Call,
    controls: &[Request],
) -> Result<bool, Stop> {
    let has_other_reason = OTHER_REASON.is_match(&reason(refusal)) && !says_not_found(refusal);
    require(driver, !has_other_reason, "the request was refused for lack of rights, or because a backend is down")?;
    let mut is_served = false;
    let mut fails_alike = false;
    for request in spread::entries(controls, MAX_CONTROLS) {
        let control = Probe::work(request).send(driver, Expected::ANYTHING).await?;
        fails_alike |= control.error_code() == refusal.error_code() && reason(&control) == reason(refusal);
        is_served = control.result().is_some();
        if is_served {
            break;
        }
    }
    require(driver, is_served || !fails_alike, "a correct request gets the same error, so a wrong one shows nothing")?;
    for _ in 0..REPETITIONS {
        let again = probe.clone().send(driver, Expected::ANYTHING).await?;
        require(driver, again.error_code() == refusal.error_code(), "the error did not repeat")?;
    }
    Ok(is_served)
}
