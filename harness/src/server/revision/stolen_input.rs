//! Tells a slow tool from one whose child process reads the server's stdin. Both keep the server from answering.
//!
//! Such a child takes the requests that were meant for the server, and ends only when stdin does. A server that is merely
//! busy may also drop what is waiting when its stdin closes, so the call must end on that closing twice, at different times.

use std::time::Duration;

use mcp_proctor_reports::Finding;
use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::catalogue::ids;
use serde_json::Value;

use crate::connect::session::Session;
use crate::judge::{Ledger, Spot, evidence};
use crate::server::context::ServerContext;

/// For the tool to start its child.
const STARTING_TIME: Duration = Duration::from_millis(250);
/// How long the call must still be running after that, in each trial.
const WAITS: [Duration; 2] = [Duration::from_millis(250), Duration::from_millis(1000)];
/// How soon after the closing of stdin the call must end.
const ENDING_TIME: Duration = Duration::from_millis(400);
const HELP: &str = "a process that the tool starts is reading the server's stdin; start it with `stdio: ['ignore', …]` in \
                    Node, or `stdin=subprocess.DEVNULL` in Python";

/// Tries the calls that have blocked the server in this revision.
pub async fn judge(context: &ServerContext<'_>) -> Ledger {
    let mut ledger = Ledger::default();
    let calls = context.history().blocking_calls().to_vec();
    for params in calls {
        if try_call(context, &params, WAITS[0]).await.is_some()
            && let Some(finding) = try_call(context, &params, WAITS[1]).await
        {
            context.history().forget_too_slow(params["name"].as_str().unwrap_or_default());
            ledger.add(finding);
        }
    }
    ledger
}

async fn try_call(context: &ServerContext<'_>, params: &Value, wait: Duration) -> Option<Finding> {
    let mut session = context.open_unjudged().await?;
    let finding = lose_request(context, &mut session, params, wait).await;
    context.close_unjudged(&mut session).await;
    finding
}

/// A finding if the call ends just when stdin closes, and a request that was sent while it ran is never answered.
async fn lose_request(
    context: &ServerContext<'_>,
    session: &mut Session,
    params: &Value,
    wait: Duration,
) -> Option<Finding> {
    let request = session.request("tools/call", params.as_object().cloned());
    let call = session.start(request);
    session.pause(context.paced(STARTING_TIME)).await;
    let request = session.request(session.sync_method(), None);
    let later = session.start(request);
    let has_any_ended = |session: &Session| [call, later].iter().any(|id| session.call(*id).end.is_some());
    if session.until(wait, has_any_ended).await {
        return None;
    }
    session.close_input();
    session.until(context.paced(ENDING_TIME), |session| session.call(call).end.is_some()).await;
    session.call(call).result()?;
    session.until(context.short_timeout(), |session| session.call(later).end.is_some()).await;
    let (call, later) = (session.take(call), session.take(later));
    if later.reply().is_some() {
        return None;
    }

    let about = evidence::named_by(call.draft.messages().next()?);
    let message = format!(
        "{about} returned only when stdin was closed, and this {}, sent while it ran, was never answered",
        later.draft.method()
    );
    let mut lines = call.traffic().lines();
    let unanswered = later.traffic().marked(Role::Server, &Spot::Text(later.draft.method())).lines;
    lines.splice(1..1, unanswered);
    let requirement = ids::JSONRPC_REQUEST_ANSWERED.requirement();
    let finding = Ledger::finding(requirement, Role::Server, context.revision(), context.transport(), message);
    Some(Finding { evidence: lines, about, help: Some(HELP.to_owned()), ..finding })
}
