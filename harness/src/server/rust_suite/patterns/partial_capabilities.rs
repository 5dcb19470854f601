//! `capabilities/partly-declared`: finds what a legacy server asks of a client that declares everything, and then makes
//! the same requests as clients that declare less. The rules check that the server then does without.

use std::time::Duration;

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::{Revision, Role};
use serde_json::{Value, json};

use crate::server::facts::Request;
use crate::server::rust_suite::probe::{Expected, Probe, group};
use crate::server::steps::{ClientSetup, Driver, Rounds, Stop};

const MAX_OPERATIONS: usize = 30;
const CONNECTION: &str = "partial";
/// Some servers ask for the roots on a timer that the handshake starts.
const WAIT_AFTER_HANDSHAKE: Duration = Duration::from_millis(500);

/// What the server has asked the client for.
#[derive(Default)]
struct Asked<'a> {
    /// The requests during which it asked.
    during: Vec<&'a Request>,
    form: bool,
    /// Something that a bare `elicitation` or `sampling` does not cover: a URL, tools, or context from servers.
    optional_part: bool,
}

pub async fn play(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let mut asked = Asked::default();
    let mut operations = Rounds::at_most(driver, MAX_OPERATIONS, &driver.context().survey().operations);
    while let Some(operation) = operations.next(driver) {
        group!(driver, note_what_is_asked(driver, &operation.request, &mut asked));
    }
    let judge = driver.session().judge();
    let has_ever_asked = judge.is_some_and(|judge| !judge.conversation.side(Role::Server).answered.is_empty());
    if !has_ever_asked {
        return Ok(());
    }
    let asks_regardless = declare_nothing(driver, &asked.during).await?;
    // A server that does not look at the capabilities at all has that one fault, and not one more for each part.
    if asks_regardless || driver.context().revision() < Revision::V2025_11_25 {
        return Ok(());
    }
    let bare = json!({"elicitation": {}, "sampling": {}, "roots": {}});
    let without_forms = json!({"elicitation": {"url": {}}, "roots": {}});
    for (is_needed, capabilities) in [(asked.optional_part, bare), (asked.form, without_forms)] {
        if is_needed {
            group!(driver, repeat_declaring(driver, capabilities, &asked.during));
            driver.disconnect(CONNECTION).await;
        }
    }
    Ok(())
}

async fn note_what_is_asked<'a>(
    driver: &mut Driver<'_>,
    request: &'a Request,
    asked: &mut Asked<'a>,
) -> Result<(), Stop> {
    let call = Probe::work(request).send(driver, Expected::ANYTHING).await?;
    if !call.asked.is_empty() {
        asked.during.push(request);
    }
    for question in &call.asked {
        let params = &question["params"];
        asked.form |= params["requestedSchema"].is_object();
        asked.optional_part |= params["mode"] == "url"
            || params.get("tools").is_some()
            || params.get("toolChoice").is_some()
            || matches!(params["includeContext"].as_str(), Some("thisServer" | "allServers"));
    }
    Ok(())
}

/// Returns whether the server still asked for input during the requests.
async fn declare_nothing(driver: &mut Driver<'_>, requests: &[&Request]) -> Result<bool, Stop> {
    let has_asked = repeat_declaring(driver, json!({}), requests).await?;
    let wait = driver.session().paced(WAIT_AFTER_HANDSHAKE);
    driver.session().pause(wait).await;
    if !requests.is_empty() {
        // If the server has asked after all, the rule's failure outweighs this.
        driver.scorecard().prove(ids::LIFECYCLE_NEGOTIATED_CAPABILITIES_ONLY);
    }
    driver.disconnect(CONNECTION).await;
    Ok(has_asked)
}

/// Returns whether the server asked for input during the requests.
async fn repeat_declaring(driver: &mut Driver<'_>, capabilities: Value, requests: &[&Request]) -> Result<bool, Stop> {
    driver.connect(CONNECTION, ClientSetup { capabilities: Some(capabilities), ..ClientSetup::default() }).await?;
    let mut has_asked = false;
    for request in requests {
        has_asked |= !Probe::work(request).send(driver, Expected::ANYTHING).await?.asked.is_empty();
    }
    Ok(has_asked)
}
