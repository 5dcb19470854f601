//! Judging whichever clients come to a mock, with no scenario.

use std::time::Duration;

use mcp_proctor_mock::Observer;
use mcp_proctor_reports::{Secrets, Subject};
use mcp_proctor_scenarios::{Role, Transport};

use super::docket::{Docket, Reach};
use super::report::fill;
use crate::judge::{ReportBuilder, UnmaskedReport};

/// A client that has left gets this long to come back, as some connect twice.
const RETURN: Duration = Duration::from_secs(2);

/// Judges the clients of a mock that has [`Watch::observer`] in its configuration.
#[derive(Default)]
pub struct Watch {
    docket: Docket,
    report: ReportBuilder,
}

impl Watch {
    pub fn observer(&self) -> Observer {
        self.docket.observer()
    }

    /// Resolves once a client has done some work, has ended its session or byte stream, and has stayed away.
    pub async fn departure(&self) {
        let has_gone = || {
            let record = self.docket.record();
            record.has_left
                && record.reach > Reach::Contact
                && record.last_event.is_some_and(|at| at.elapsed() > RETURN)
        };
        while !has_gone() {
            tokio::time::sleep(RETURN / 10).await;
        }
    }

    /// Ends the watch. A client that had no result for any work passes nothing.
    pub fn report(self) -> UnmaskedReport {
        let mut record = self.docket.close(None);
        let mut report = self.report;
        if let Some(limit) = record.limit {
            report.leave_incomplete(limit);
        }
        if record.reach < Reach::Result {
            report.leave_incomplete("no client completed a request beyond the opening");
            let findings = std::mem::take(&mut record.ledger).findings;
            findings.into_iter().for_each(|finding| record.ledger.add(finding));
        }
        let transport = record.transport.unwrap_or(Transport::Http);
        let settings: Vec<_> = record.spoken.iter().map(|revision| (*revision, transport)).collect();
        let subject =
            Subject::new(Role::Client, "the mock's client".to_owned(), record.identity, transport, Vec::new());
        fill(&mut report, subject, &settings, &record.ledger);
        report.finish();
        report.build(Secrets::default())
    }
}
