//! A server that speaks only the modern era refuses our `initialize`. That must not make the rules allow it what only
//! a legacy server may do.

use mcp_proctor::mock::{Config, Mock, faults};
use mcp_proctor::scenarios::{Revision, Transport};
use mcp_proctor::{Options, Target};

#[tokio::test]
async fn faults_that_the_legacy_era_would_excuse_are_found() {
    let requirements = ["logging.only-when-requested", "mrtr.no-server-requests"];
    let mut config = Config::default().with_yaml("mode: { revisions: modern }").unwrap();
    for id in requirements {
        let shows = |fault: &&_| {
            let mcp_proctor::mock::Fault { breaks, heading, .. } = fault;
            breaks.id.as_str() == id && heading.when.applies_to(Revision::V2026_07_28, Transport::Memory)
        };
        config = config.with_fault(faults::all().iter().find(shows).unwrap());
    }
    let report = mcp_proctor::check(Target::mock(Mock::new(config)), Options::default()).await;
    for id in requirements {
        assert!(report.findings.iter().any(|finding| finding.requirement == id), "{id}");
    }
}
