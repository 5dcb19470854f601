//! The report as one HTML page that loads nothing. This prepares the data for the files in `templates/`, which escape
//! all text.

mod anchors;
mod requirements;
mod scenarios;

use std::collections::{BTreeMap, HashMap};

use anchors::FindingAnchors;
use askama::Template;
use requirements::RequirementRow;
use scenarios::{ScenarioRow, Scenarios};
use similar::ChangeTag;

use super::bench::{self, Section, plot};
use super::coverage::{Outcome, Outcomes, Tally};
use super::diff::{self, DiffLine};
use super::summary::{BASELINE_OFFER, FindingGroup, SubjectVerdict};
use crate::lookup::Setting;
use crate::model::{Finding, Report, StaleEntry};
use crate::text::visible_lines;

/// With more settings than this, the page counts equal results instead of listing each.
const MAX_COLUMNS: usize = 12;

#[derive(Template)]
#[template(path = "report.html")]
struct ReportPage<'a> {
    report: &'a Report,
    totals: String,
    verdicts: Vec<SubjectVerdict<'a>>,
    cards: Vec<Card<'a>>,
    tallies: BTreeMap<Setting<'a>, Tally>,
    is_condensed: bool,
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

/// A finding on the page.
struct Card<'a> {
    group: &'a FindingGroup,
    anchor: &'a str,
    columns: String,
    /// The anchor of its message in a conversation, or else of its scenario.
    conversation: Option<String>,
}

/// The coloured word that says how a requirement or a scenario ended.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Badge {
    /// Its CSS class, which is also its value for the filter by result.
    kind: String,
    label: String,
    /// The anchor of the finding that it links to.
    finding: Option<String>,
}

/// What the rows of requirements and of scenarios are built from.
struct Sources<'a> {
    report: &'a Report,
    outcomes: Outcomes<'a>,
    anchors: FindingAnchors,
    /// The number of each setting, for the filter by revision and transport.
    columns: HashMap<Setting<'a>, usize>,
    is_condensed: bool,
}

impl Badge {
    fn new(kind: &str, label: &str) -> Badge {
        Badge { kind: kind.into(), label: label.into(), finding: None }
    }
}

impl Sources<'_> {
    fn badge_of(&self, finding: &Finding) -> Badge {
        Badge { kind: finding.label(), label: finding.label(), finding: Some(self.anchors.of(finding).to_owned()) }
    }

    /// `untested` is the label for that outcome.
    fn badge(&self, (outcome, finding): (Outcome, Option<&Finding>), untested: &str) -> Badge {
        if let Some(finding) = finding {
            return self.badge_of(finding);
        }
        match outcome {
            Outcome::Passed => Badge::new("passed", "passed"),
            Outcome::Untested => Badge::new("unseen", untested),
            Outcome::Failed => Badge::new("error", "failed"),
            Outcome::Warned | Outcome::Known => Badge::new("warning", "warned"),
        }
    }

    fn columns_of_group(&self, group: &FindingGroup) -> String {
        let subject = group.finding.subject.as_deref();
        let settings = group.revisions.iter().flat_map(|&revision| {
            group.transports.iter().map(move |&transport| Setting { subject, revision, transport })
        });
        column_list(&settings.filter_map(|setting| self.columns.get(&setting).copied()).collect::<Vec<_>>())
    }
}

/// Returns the value of a `data-columns` attribute.
fn column_list(columns: &[usize]) -> String {
    columns.iter().map(usize::to_string).collect::<Vec<_>>().join(" ")
}

pub fn render(report: &Report) -> String {
    let groups = report.finding_groups();
    let totals = report.totals(&groups);
    let page = match &report.bench {
        Some(benchmark) => BenchPage { report, totals, groups, sections: bench::sections(benchmark) }.render(),
        None => render_results(report, &groups, totals),
    };
    // The templates hold nothing that this would escape, so one pass over the page makes all the report's text safe.
    visible_lines(&page.expect("writing to memory cannot fail")) + "\n"
}

fn render_results(report: &Report, groups: &[FindingGroup], totals: String) -> askama::Result<String> {
    let tallies = report.tallies();
    let is_condensed = tallies.len() > MAX_COLUMNS;
    let sources = Sources {
        report,
        outcomes: Outcomes::new(report),
        anchors: FindingAnchors::new(groups),
        columns: tallies.keys().copied().zip(0..).collect(),
        is_condensed,
    };
    let Scenarios { rows, mut links } = Scenarios::new(&sources);
    let mut cards = Vec::new();
    for group in groups {
        let anchor = sources.anchors.of(&group.finding);
        cards.push(Card {
            group,
            anchor,
            columns: sources.columns_of_group(group),
            conversation: links.remove(anchor),
        });
    }
    let verdicts = report.subject_verdicts(groups);
    let areas = requirements::by_area(&sources);
    ReportPage { report, totals, verdicts, cards, tallies, is_condensed, areas, scenarios: rows }.render()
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
