//! The report as one HTML page that loads nothing. This prepares the data for the files in `templates/`, which escape
//! all text.

use std::collections::{BTreeMap, HashMap};

use askama::Template;
use mcp_proctor_scenarios::catalogue;
use similar::ChangeTag;

use super::bench::{self, Section, plot};
use super::diff::{self, DiffLine};
use super::summary::{FindingGroup, Tally};
use crate::cause::GroupKey;
use crate::lookup::{FindingIndex, IndexedFinding, Setting};
use crate::model::{Report, RequirementStatus, ScenarioResult, ScenarioStatus, StaleEntry};
use crate::text::visible_lines;

#[derive(Template)]
#[template(path = "report.html")]
struct ReportPage<'a> {
    report: &'a Report,
    totals: String,
    groups: Vec<FindingGroup>,
    /// The settings are also the columns of the table of requirements.
    tallies: BTreeMap<Setting<'a>, Tally>,
    /// The rows of the table of requirements, by the first part of their ids, such as `stdio`.
    areas: BTreeMap<&'a str, Vec<RequirementRow<'a>>>,
    scenarios: Vec<ScenarioRow<'a>>,
}

#[derive(Template)]
#[template(path = "bench.html")]
struct BenchPage<'a> {
    report: &'a Report,
    totals: String,
    groups: Vec<FindingGroup>,
    sections: Vec<Section<'a>>,
}

struct RequirementRow<'a> {
    id: &'a str,
    /// The catalogue's statement of the requirement.
    says: &'a str,
    link: Option<String>,
    /// One for each setting.
    badges: Vec<Badge>,
}

struct ScenarioRow<'a> {
    result: &'a ScenarioResult,
    badge: Badge,
}

/// The coloured word that says how a requirement or a scenario ended.
struct Badge {
    /// Its CSS class, which is also its value for the filter by result.
    kind: String,
    label: String,
    /// The index of the finding on the page that it links to.
    finding: Option<usize>,
}

impl Badge {
    fn new(kind: &str, label: &str) -> Badge {
        Badge { kind: kind.into(), label: label.into(), finding: None }
    }
}

pub fn render(report: &Report) -> String {
    let groups = report.finding_groups();
    let totals = report.totals(&groups);
    let page = match &report.bench {
        Some(benchmark) => BenchPage { report, totals, groups, sections: bench::sections(benchmark) }.render(),
        None => {
            let tallies = report.tallies(None);
            let rows = RowBuilder::new(report, &groups);
            let areas = rows.requirements_by_area(&tallies.keys().copied().collect::<Vec<_>>());
            ReportPage { report, totals, groups, tallies, areas, scenarios: rows.scenarios() }.render()
        }
    };
    // The templates hold nothing that this would escape, so one pass over the page makes all the report's text safe.
    visible_lines(&page.expect("writing to memory cannot fail")) + "\n"
}

/// Builds the rows of requirements and scenarios, and links each failure to its finding.
struct RowBuilder<'a> {
    report: &'a Report,
    findings: FindingIndex<'a>,
    /// The position on the page of each group of findings.
    positions: HashMap<GroupKey, usize>,
}

impl<'a> RowBuilder<'a> {
    fn new(report: &'a Report, groups: &[FindingGroup]) -> RowBuilder<'a> {
        let positions = groups.iter().enumerate().map(|(index, group)| (group.finding.group_key(), index)).collect();
        RowBuilder { report, findings: FindingIndex::new(report), positions }
    }

    fn requirements_by_area(&self, columns: &[Setting<'a>]) -> BTreeMap<&'a str, Vec<RequirementRow<'a>>> {
        let mut statuses_by_id = BTreeMap::<&str, BTreeMap<Setting, RequirementStatus>>::new();
        for result in self.report.requirements.iter().filter(|it| it.status != RequirementStatus::NotApplicable) {
            // A recording has a result for each role, and the two share a cell.
            let status = statuses_by_id.entry(&result.id).or_default().entry(result.setting()).or_insert(result.status);
            *status = result.status.max(*status);
        }
        let mut areas = BTreeMap::<_, Vec<_>>::new();
        for (id, statuses) in statuses_by_id {
            let badge = |setting: &Setting<'a>| match statuses.get(setting) {
                Some(RequirementStatus::Failed) => self.failure_badge(self.findings.of_requirement(*setting, id)),
                Some(RequirementStatus::Passed) => Badge::new("passed", "passed"),
                Some(RequirementStatus::NotObserved) => Badge::new("unseen", "not observed"),
                Some(RequirementStatus::NotApplicable) | None => Badge::new("none", "n/a"),
            };
            let requirement = catalogue::get(id);
            let newest_revision = statuses.keys().map(|setting| setting.revision).max();
            let area = id.split('.').next().unwrap_or(id);
            areas.entry(area).or_default().push(RequirementRow {
                id,
                says: requirement.map_or("", |requirement| &requirement.says),
                link: requirement.and_then(|requirement| requirement.link(newest_revision?)),
                badges: columns.iter().map(badge).collect(),
            });
        }
        areas
    }

    /// Returns a row for each scenario, the failed ones first.
    fn scenarios(&self) -> Vec<ScenarioRow<'a>> {
        let mut rows = Vec::new();
        for result in &self.report.scenarios {
            let badge = match result.status {
                ScenarioStatus::Passed => Badge::new("passed", "passed"),
                ScenarioStatus::Failed => self.failure_badge(&self.findings.of_scenario(result)),
                ScenarioStatus::Skipped => Badge::new("unseen", "skipped"),
            };
            rows.push(ScenarioRow { result, badge });
        }
        rows.sort_by_key(|row| row.result.status != ScenarioStatus::Failed);
        rows
    }

    /// Returns a badge for the most severe of `findings`, preferring one that is not known.
    fn failure_badge(&self, findings: &[IndexedFinding<'_>]) -> Badge {
        let findings = findings.iter().map(|indexed| indexed.finding);
        let Some(worst) = findings.max_by_key(|finding| (finding.known.is_none(), finding.severity)) else {
            return Badge::new("error", "failed");
        };
        Badge { kind: worst.label(), label: worst.label(), finding: self.positions.get(&worst.group_key()).copied() }
    }
}

impl ReportPage<'_> {
    /// Returns the numbers of the columns whose setting is `wanted`, for the filter by revision and transport.
    fn column_numbers(&self, wanted: impl Fn(&Setting) -> bool) -> String {
        let columns = self.tallies.keys().enumerate().filter(|(_, setting)| wanted(setting));
        columns.map(|(index, _)| index.to_string()).collect::<Vec<_>>().join(" ")
    }

    fn columns_of_group(&self, group: &FindingGroup) -> String {
        self.column_numbers(|setting| {
            setting.subject == group.finding.subject.as_deref()
                && group.revisions.contains(&setting.revision)
                && group.transports.contains(&setting.transport)
        })
    }

    fn columns_of_scenario(&self, scenario: &ScenarioResult) -> String {
        self.column_numbers(|setting| *setting == scenario.setting())
    }
}

impl DiffLine {
    fn css_class(&self) -> &'static str {
        match self.tag {
            ChangeTag::Delete => "removed",
            ChangeTag::Insert => "added",
            ChangeTag::Equal => "same",
        }
    }
}
