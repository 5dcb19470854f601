//! What is shown beside the finding of a step.

use mcp_proctor_reports::{About, Difference, Line};
use mcp_proctor_scenarios::language::{Mismatch, Place};
use mcp_proctor_scenarios::{Role, json};
use serde_json::Value;

use crate::connect::session::Call;
use crate::judge::{Spot, Traffic, evidence};
use crate::tools::outcome::{self, Outcome, Reading};

#[derive(Default)]
pub struct Evidence {
    pub lines: Vec<Line>,
    pub about: About,
    /// The part of the scenario that failed, if it is more exact than the step.
    pub place: Option<Place>,
    pub difference: Option<Difference>,
    /// The cure for this cause, in place of the catalogue's help.
    pub help: Option<String>,
    /// The reply reads like a crash of the tool, which the rules may confirm.
    pub shows_crash: bool,
}

impl From<Traffic> for Evidence {
    fn from(traffic: Traffic) -> Evidence {
        Evidence::marking(&traffic, &Spot::Whole)
    }
}

impl Evidence {
    pub fn marking(traffic: &Traffic, spot: &Spot<'_>) -> Evidence {
        let marked = traffic.marked(Role::Server, spot);
        Evidence { lines: marked.lines, about: marked.listed, ..Evidence::default() }
    }

    /// A call with `spot` marked. It is about what the call names, unless the call was wrong on purpose.
    pub fn of_call(call: &Call, spot: &Spot<'_>) -> Evidence {
        let mut shown = Evidence::marking(&call.traffic(), spot);
        if shown.about.name().is_none()
            && !call.draft.deliberate
            && let Some(request) = call.draft.messages().next()
        {
            shown.about = evidence::named_by(request);
        }
        shown
    }

    /// A call, with the part of its reply marked that does not match.
    pub fn of_mismatch(call: &Call, mismatch: &Mismatch) -> Evidence {
        let may_be_crash = |reply| match outcome::read(reply, &Value::Null) {
            Outcome { reading: Reading::Refusal, text } => outcome::may_be_logged_exception(text, &Value::Null),
            other => matches!(other.reading, Reading::Exception | Reading::HiddenException | Reading::InvalidOutput),
        };
        Evidence {
            shows_crash: call.reply().is_some_and(may_be_crash),
            ..Evidence::of_call(call, &mismatched_spot(call, mismatch))
        }
    }
}

fn mismatched_spot<'a>(call: &'a Call, mismatch: &'a Mismatch) -> Spot<'a> {
    if mismatch.path == "status" {
        return Spot::Status;
    }
    if let Some(name) = mismatch.path.strip_prefix("response_headers.") {
        return Spot::Header(name);
    }
    let Some(reply) = call.reply() else { return Spot::Status };
    for (name, part) in [("result", reply.result()), ("error", reply.error()), ("response", Some(reply.0))] {
        if let Some(value) = part.and_then(|part| mismatch.follow(name, part)) {
            return Spot::Value(mismatch.wanted.as_ref().map_or(value, |wanted| json::first_difference(wanted, value)));
        }
    }
    // The reply is of the wrong kind altogether.
    Spot::Below(reply.0, if reply.error().is_some() { "/error" } else { "/result" })
}
