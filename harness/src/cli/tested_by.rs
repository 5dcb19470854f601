//! Which scenarios are meant to test a requirement, so that a report can say why it was not observed.

use mcp_proctor_reports::{Report, RequirementStatus};
use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::language::{Heading, Scenario};

use crate::client::Case;
use crate::server::suite;

/// A scenario, with the requirements that its own steps test.
pub struct Test<'a> {
    pub heading: &'a Heading,
    pub proves: Vec<RequirementId>,
}

pub fn of_server_scenario(scenario: &Scenario) -> Test<'_> {
    Test { heading: &scenario.heading, proves: suite::proves(scenario) }
}

pub fn of_client_case(Case { scenario, .. }: &Case) -> Test<'_> {
    let of_expectations = scenario.expect.iter().filter_map(|expectation| expectation.proves);
    let proves = of_expectations.chain(scenario.heading.proves).map(|requirement| requirement.id).collect();
    Test { heading: &scenario.heading, proves }
}

/// Gives each requirement that was not observed the names of its `tests`, whether they were selected or not.
pub fn note<'a>(report: &mut Report, tests: impl Iterator<Item = Test<'a>>) {
    let tests: Vec<Test<'a>> = tests.collect();
    for result in report.requirements.iter_mut().filter(|result| result.status == RequirementStatus::NotObserved) {
        let is_for_it = |test: &&Test<'a>| {
            test.proves.iter().any(|id| id.as_str() == result.id)
                && test.heading.when.applies_to(result.revision, result.transport)
        };
        result.tested_by = tests.iter().filter(is_for_it).map(|test| test.heading.name.clone()).collect();
    }
}
