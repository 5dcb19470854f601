//! Judges whichever clients come to a mock, with the rules alone and no scenario.

use std::time::Duration;

use mcp_proctor_mock::Observer;
use mcp_proctor_reports::{Secrets, Subject};
use mcp_proctor_scenarios::{Role, Transport};

use super::progress::FurthestStep;
use super::report::{JudgedIn, add_verdicts};
use super::traffic::TrafficCollector;
use crate::judge::{ReportBuilder, UnmaskedReport};

/// A client that has left gets this long to come back, as some connect twice.
const RECONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(200);

/// Judges the clients of a mock that has [`Watch::observer`] in its configuration.
#[derive(Default)]
pub struct Watch {
    collector: TrafficCollector,
    report: ReportBuilder,
}

impl Watch {
    pub fn observer(&self) -> Observer {
        self.collector.observer()
    }

    /// Resolves once a client has done some work, has ended its session or byte stream, and has not come back.
    pub async fn departure(&self) {
        while !self.has_departed() {
            tokio::time::sleep(POLL).await;
        }
    }

    fn has_departed(&self) -> bool {
        let traffic = self.collector.traffic();
        let stayed_away = traffic.last_event_at.is_some_and(|at| at.elapsed() > RECONNECT_TIMEOUT);
        traffic.furthest_step >= FurthestStep::SentRequest && traffic.has_left && stayed_away
    }

    /// Stops watching, and makes the report.
    pub fn report(self) -> UnmaskedReport {
        let mut traffic = self.collector.close(None);
        let mut report = self.report;
        if let Some(limit) = traffic.limit {
            report.leave_incomplete(limit);
        }
        if traffic.furthest_step < FurthestStep::GotResult {
            report.leave_incomplete("no client completed a request beyond the handshake");
            // Such a client keeps its findings, and passes nothing.
            for finding in std::mem::take(&mut traffic.ledger).findings {
                traffic.ledger.add(finding);
            }
        }
        if let Some(remark) = traffic.received.remark() {
            report.remark(remark);
        }
        report.set_received_calls(traffic.received.calls);
        let transport = traffic.transport.unwrap_or(Transport::Http);
        let judged_in: Vec<_> = traffic.spoken.iter().map(|&revision| JudgedIn { revision, transport }).collect();
        let subject =
            Subject::new(Role::Client, "the mock's client".to_owned(), traffic.identity, transport, Vec::new());
        add_verdicts(&mut report, subject, &judged_in, &traffic.ledger);
        report.finish();
        report.build(Secrets::default())
    }
}
