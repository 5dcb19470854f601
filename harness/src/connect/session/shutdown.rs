//! The steps of ending a connection that differ between transports.

use std::time::Duration;

use http::Method;
use mcp_proctor_scenarios::wire::{Closing, Kind};
use mcp_proctor_scenarios::{Role, Wire};
use tokio::time::timeout_at;

use super::budget::TimeBudget;
use super::connection::Connection;
use super::pace::deadline_after;

/// How many DELETE requests are on their way at once.
const DELETES_AT_ONCE: usize = 16;

/// Closes the server's stdin and waits for it to exit. Returns false if it was still running after `timeout`.
pub async fn close_input(connection: &mut Connection, timeout: Duration) -> bool {
    connection.channel.close_input();
    if connection.lost().is_some() {
        return true;
    }
    connection.channel.record(Role::Client, None, false, Wire::Closed(Closing::Clean));
    // A server that asks us something now waits for an answer that we can no longer send, which is not its fault.
    connection.inbox.clear();
    let waits_for_us = |connection: &Connection| {
        connection.inbox.iter().any(|message| message.kind() == Kind::Request && message.method() != "ping")
    };
    connection.until(timeout, |connection| connection.lost().is_some() || waits_for_us(connection)).await
}

/// Ends the server's process, if the connection has one.
pub async fn end_process(connection: &mut Connection) {
    let ignores_sigterm = connection.budget().is_some_and(TimeBudget::ignores_sigterm);
    let Some(process) = connection.channel.process_mut() else { return };
    if ignores_sigterm {
        process.kill().await;
    } else if !process.terminate().await
        && let Some(budget) = connection.budget()
    {
        budget.note_ignored_sigterm();
    }
}

/// Closes every HTTP exchange. A POST whose call is over gets `grace` to end by itself, which the rules want to see.
pub async fn close_exchanges(connection: &mut Connection, grace: Duration) {
    for exchange in connection.channel.open_exchanges() {
        let is_get = connection.channel.recorded_head(exchange).is_some_and(|head| head.method == Method::GET);
        if is_get || connection.calls.of_exchange(exchange).is_some() {
            connection.channel.hang_up(exchange);
        }
    }
    connection.until(grace, |connection| connection.channel.open_exchange_count() == 0).await;
    for exchange in connection.channel.open_exchanges() {
        connection.channel.hang_up(exchange);
    }
}

/// Sends a DELETE for every session that is still open, to each instance of the server, as any may have issued it.
///
/// This is housekeeping and no test, so the judge does not see it. It is tried even on a connection that we gave up.
pub async fn delete_open_sessions(connection: &mut Connection, instances: usize, timeout: Duration) {
    connection.channel.stop_recording();
    for batch in connection.issued_sessions.open().chunks(DELETES_AT_ONCE) {
        for id in batch {
            let draft = connection.composer.deletion_of(id.clone());
            for instance in 0..instances {
                connection.channel.pin_instance(instance);
                connection.send(&draft, Duration::ZERO);
            }
            connection.issued_sessions.note_ended(id);
        }
        if !drain(connection, timeout).await {
            break;
        }
    }
}

/// Discards arrivals until no HTTP exchange is open. Returns false if the time ran out.
async fn drain(connection: &mut Connection, timeout: Duration) -> bool {
    let deadline = deadline_after(timeout);
    while connection.channel.open_exchange_count() > 0 {
        let Ok(arrival) = timeout_at(deadline, connection.channel.next()).await else { return false };
        // The head shows that the DELETE has arrived, and its body might never end.
        if let Some(exchange) = arrival.exchange {
            connection.channel.abort(exchange);
        }
    }
    true
}
