//! The list of scenarios, with as much of their conversations as a page of a few megabytes can hold.

use std::collections::HashMap;
use std::ops::Range;

use indexmap::IndexMap;

use super::{Badge, Sources, anchors, column_list};
use crate::evidence::Line;
use crate::model::{ScenarioResult, ScenarioStatus};

/// About how much of the page the conversations may take. A condensed page needs the room for its findings.
const CONVERSATION_BYTES: usize = 4 << 20;
const CONDENSED_CONVERSATION_BYTES: usize = 1 << 20;
/// What the markup adds to a line, and escaping to each of its quotation marks.
const MARKUP_BYTES: usize = 80;
const ESCAPE_BYTES: usize = 4;
/// If a conversation does not fit, this many lines are shown before its offending message.
const LINES_BEFORE_OFFENCE: usize = 3;

pub struct Scenarios<'a> {
    /// Those with findings come first.
    pub rows: Vec<ScenarioRow<'a>>,
    /// By the anchor of a finding: that of its offending message, or else of its scenario.
    pub links: HashMap<String, String>,
}

pub struct ScenarioRow<'a> {
    pub result: &'a ScenarioResult,
    pub badge: Badge,
    pub anchor: String,
    /// On a condensed page, one row stands for the settings in which a scenario ended alike.
    pub settings: Vec<usize>,
    pub lines: Vec<DrawnLine<'a>>,
    /// Whether lines are missing for the size of the page.
    pub is_cut: bool,
}

pub struct DrawnLine<'a> {
    pub line: &'a Line,
    /// A badge for each finding that this line offends against.
    pub offences: Vec<Offence<'a>>,
}

pub struct Offence<'a> {
    pub badge: Badge,
    pub requirement: &'a str,
    /// The anchor that the finding links to, if this is the line that it leads to.
    pub anchor: Option<String>,
}

/// Where a finding leads: positions in [`crate::Report::scenarios`], and in that scenario's conversation.
#[derive(Clone, Copy, PartialEq)]
struct Destination {
    scenario: usize,
    line: Option<usize>,
}

impl ScenarioRow<'_> {
    pub fn columns(&self) -> String {
        column_list(&self.settings)
    }

    pub fn was_played(&self) -> bool {
        self.result.status != ScenarioStatus::Skipped
    }
}

impl<'a> Scenarios<'a> {
    pub fn new(sources: &Sources<'a>) -> Scenarios<'a> {
        let results = &sources.report.scenarios;
        let badges: Vec<Badge> =
            results.iter().map(|result| sources.badge(sources.outcomes.of_scenario(result), "skipped")).collect();
        let destinations = destinations(sources);
        let shown = choose_lines(sources, &destinations, &badges);

        let mut is_destination = vec![false; results.len()];
        let mut links = HashMap::new();
        for (finding, destination) in &destinations {
            is_destination[destination.scenario] = true;
            let link = match destination.line {
                Some(line) if shown[destination.scenario].contains(&line) => anchors::of_message(finding),
                _ => anchors::of_scenario(&results[destination.scenario]),
            };
            links.insert(finding.clone(), link);
        }

        let mut rows = IndexMap::<_, ScenarioRow<'a>>::new();
        for (index, (result, badge)) in results.iter().zip(badges).enumerate() {
            let stands_alone = !sources.is_condensed || is_destination[index];
            let skip_reason = result.reason.as_deref().filter(|_| result.status == ScenarioStatus::Skipped);
            let key = (stands_alone.then_some(index), &result.name, badge.label.clone(), skip_reason);
            let row = rows.entry(key).or_insert_with(|| ScenarioRow {
                result,
                badge,
                anchor: anchors::of_scenario(result),
                settings: Vec::new(),
                lines: shown[index].clone().map(|line| drawn_line(sources, &destinations, index, line)).collect(),
                is_cut: shown[index].len() < result.conversation.len(),
            });
            row.settings.push(sources.columns[&result.setting()]);
        }
        let mut rows: Vec<_> = rows.into_values().collect();
        rows.sort_by_key(|row| row.badge.finding.is_none() && row.result.status != ScenarioStatus::Failed);
        Scenarios { rows, links }
    }
}

/// Returns where each finding leads, by its anchor. Its first offending message is better than its scenario alone.
fn destinations(sources: &Sources<'_>) -> IndexMap<String, Destination> {
    let findings = &sources.outcomes.findings;
    let mut destinations = IndexMap::<String, Destination>::new();
    for (scenario, result) in sources.report.scenarios.iter().enumerate() {
        for (position, line) in result.conversation.iter().enumerate().filter(|(_, line)| !line.broken.is_empty()) {
            for indexed in findings.of_line(result, line) {
                let anchor = sources.anchors.of(indexed.finding).to_owned();
                destinations.entry(anchor).or_insert(Destination { scenario, line: Some(position) });
            }
        }
    }
    for (scenario, result) in sources.report.scenarios.iter().enumerate() {
        for indexed in findings.of_scenario(result) {
            let anchor = sources.anchors.of(indexed.finding).to_owned();
            destinations.entry(anchor).or_insert(Destination { scenario, line: None });
        }
    }
    destinations
}

/// Returns the lines to draw of each scenario: first the offending ones, and then whole conversations while they fit.
fn choose_lines(
    sources: &Sources<'_>,
    destinations: &IndexMap<String, Destination>,
    badges: &[Badge],
) -> Vec<Range<usize>> {
    let results = &sources.report.scenarios;
    let mut shown = vec![0..0; results.len()];
    let mut room = if sources.is_condensed { CONDENSED_CONVERSATION_BYTES } else { CONVERSATION_BYTES };
    let mut show_if_it_fits = |scenario: usize, mut lines: Range<usize>| {
        let earlier: &mut Range<usize> = &mut shown[scenario];
        if earlier.end > 0 {
            lines = lines.start.min(earlier.start)..lines.end.max(earlier.end);
        }
        let conversation = &results[scenario].conversation;
        let added = bytes_on_page(&conversation[lines.clone()]) - bytes_on_page(&conversation[earlier.clone()]);
        if added <= room {
            room -= added;
            *earlier = lines;
        }
    };
    for lines_before in [0, LINES_BEFORE_OFFENCE] {
        for Destination { scenario, line } in destinations.values() {
            if let Some(line) = line {
                show_if_it_fits(*scenario, line.saturating_sub(lines_before)..line + 1);
            }
        }
    }
    let mut wanted: Vec<usize> = destinations.values().map(|destination| destination.scenario).collect();
    if !sources.is_condensed {
        let mut others: Vec<usize> = (0..results.len()).collect();
        others.sort_by_key(|index| badges[*index].finding.is_none());
        wanted.extend(others);
    }
    for scenario in wanted {
        show_if_it_fits(scenario, 0..results[scenario].conversation.len());
    }
    shown
}

fn bytes_on_page(lines: &[Line]) -> usize {
    lines.iter().map(|line| line.text.len() + line.text.matches('"').count() * ESCAPE_BYTES + MARKUP_BYTES).sum()
}

fn drawn_line<'a>(
    sources: &Sources<'a>,
    destinations: &IndexMap<String, Destination>,
    scenario: usize,
    position: usize,
) -> DrawnLine<'a> {
    let result = &sources.report.scenarios[scenario];
    let line = &result.conversation[position];
    let mut offences = IndexMap::new();
    for finding in sources.outcomes.findings.of_line(result, line).iter().map(|indexed| indexed.finding) {
        let anchor = sources.anchors.of(finding);
        let leads_here = destinations.get(anchor) == Some(&Destination { scenario, line: Some(position) });
        let offence = Offence {
            badge: sources.badge_of(finding),
            requirement: &finding.requirement,
            anchor: leads_here.then(|| anchors::of_message(anchor)),
        };
        offences.insert(anchor, offence);
    }
    DrawnLine { line, offences: offences.into_values().collect() }
}
