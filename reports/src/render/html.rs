//! One self-contained page. The template escapes all text; this prepares what it shows.

use std::collections::{BTreeMap, HashMap};

use askama::Template;
use mcp_proctor_scenarios::{Revision, catalogue};

use super::bench::{self, Section, plot};
use crate::digest::{Blame, Cause, Setting, Tally};
use crate::text::visible_lines;
use crate::{Finding, Report, RequirementStatus, ScenarioResult, ScenarioStatus, StaleEntry};

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    totals: String,
    causes: &'a [Cause],
    tallies: BTreeMap<Setting<'a>, Tally>,
    /// The rows of the matrix, by the first part of their ids.
    areas: BTreeMap<&'a str, Vec<Row<'a>>>,
    scenarios: Vec<Played<'a>>,
}

#[derive(Template)]
#[template(path = "bench.html")]
struct BenchPage<'a> {
    report: &'a Report,
    totals: String,
    causes: Vec<Cause>,
    sections: Vec<Section<'a>>,
}

struct Row<'a> {
    id: &'a str,
    says: &'a str,
    link: Option<String>,
    /// One for each setting.
    marks: Vec<Mark>,
}

struct Played<'a> {
    result: &'a ScenarioResult,
    mark: Mark,
}

/// How a requirement or a scenario fared.
struct Mark {
    /// Names a style and a filter.
    kind: String,
    label: String,
    /// The index of the cause that explains it.
    cause: Option<usize>,
}

pub fn render(report: &Report) -> String {
    let page = match &report.bench {
        Some(benchmark) => {
            let causes = report.causes();
            BenchPage { report, totals: report.totals(&causes), causes, sections: bench::sections(benchmark) }.render()
        }
        None => conformance_page(report),
    };
    // No markup of ours holds a hidden character, so one pass serves all the text.
    visible_lines(&page.expect("writing to memory cannot fail")) + "\n"
}

fn conformance_page(report: &Report) -> askama::Result<String> {
    let (causes, tallies, blame) = (report.causes(), report.tallies(), Blame::new(report));
    let anchors: HashMap<_, _> =
        causes.iter().enumerate().map(|(index, cause)| (cause.finding.group(), index)).collect();
    let failed = |findings: Vec<&Finding>| {
        let gravest = findings.into_iter().max_by_key(|finding| (finding.known.is_none(), finding.severity));
        gravest.map_or(Mark::new("error", "failed"), |finding| Mark {
            kind: finding.label(),
            label: finding.label(),
            cause: anchors.get(&finding.group()).copied(),
        })
    };

    let mut statuses = BTreeMap::<&str, BTreeMap<Setting, RequirementStatus>>::new();
    for result in report.requirements.iter().filter(|result| result.status != RequirementStatus::NotApplicable) {
        // A recording is judged for both roles.
        let status = statuses.entry(&result.id).or_default().entry(result.setting()).or_insert(result.status);
        *status = result.status.max(*status);
    }
    let mut areas = BTreeMap::<_, Vec<_>>::new();
    for (id, statuses) in statuses {
        let marks = tallies.keys().map(|setting| match statuses.get(setting) {
            Some(RequirementStatus::Failed) => {
                failed(blame.of_requirement(*setting, id).iter().map(|(_, finding)| *finding).collect())
            }
            Some(RequirementStatus::Passed) => Mark::new("passed", "passed"),
            Some(RequirementStatus::NotObserved) => Mark::new("unseen", "not observed"),
            Some(RequirementStatus::NotApplicable) | None => Mark::new("none", "n/a"),
        });
        let newest = statuses.keys().map(|setting| setting.revision).max();
        areas.entry(id.split('.').next().unwrap_or(id)).or_default().push(Row::new(id, newest, marks.collect()));
    }

    let scenarios = report.scenarios.iter().map(|result| {
        let mark = match result.status {
            ScenarioStatus::Passed => Mark::new("passed", "passed"),
            ScenarioStatus::Failed => failed(blame.of_scenario(result).into_values().collect()),
            ScenarioStatus::Skipped => Mark::new("unseen", "skipped"),
        };
        Played { result, mark }
    });
    let mut scenarios: Vec<Played> = scenarios.collect();
    scenarios.sort_by_key(|played| played.result.status != ScenarioStatus::Failed);

    Page { report, totals: report.totals(&causes), causes: &causes, tallies, areas, scenarios }.render()
}

impl Page<'_> {
    /// The columns that `belongs` picks, for the filter by revision and transport.
    fn columns(&self, belongs: impl Fn(&Setting) -> bool) -> String {
        let picked = self.tallies.keys().enumerate().filter(|(_, setting)| belongs(setting));
        picked.map(|(index, _)| index.to_string()).collect::<Vec<_>>().join(" ")
    }

    fn columns_of_cause(&self, cause: &Cause) -> String {
        self.columns(|setting| {
            setting.subject == cause.finding.subject.as_deref()
                && cause.revisions.contains(&setting.revision)
                && cause.transports.contains(&setting.transport)
        })
    }

    fn columns_of_scenario(&self, scenario: &ScenarioResult) -> String {
        self.columns(|setting| *setting == scenario.setting())
    }
}

impl<'a> Row<'a> {
    fn new(id: &'a str, revision: Option<Revision>, marks: Vec<Mark>) -> Row<'a> {
        let requirement = catalogue::get(id);
        let link = requirement.zip(revision).and_then(|(requirement, revision)| requirement.link(revision));
        Row { id, says: requirement.map_or("", |requirement| &requirement.says), link, marks }
    }
}

impl Mark {
    fn new(kind: &str, label: &str) -> Mark {
        Mark { kind: kind.into(), label: label.into(), cause: None }
    }
}

/// The style of a line of a diff.
fn change(line: &str) -> &'static str {
    match line.chars().next() {
        Some('-') => "removed",
        Some('+') => "added",
        _ => "same",
    }
}
