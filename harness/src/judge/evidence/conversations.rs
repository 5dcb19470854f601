//! The conversations that a report draws. Each keeps its start, its end, and the messages that findings are about.

use mcp_proctor_reports::{Finding, Line, Report, ScenarioResult};
use mcp_proctor_scenarios::wire::Closing;
use mcp_proctor_scenarios::{Event, Wire};

/// How many lines are recorded of one connection. Evidence from beyond that is added at the end.
pub const RECORDED_LINES: usize = 1000;
/// How many lines a report keeps at the start of a long conversation, at its end, and on each side of a marked line.
const FIRST_LINES: usize = 120;
const LAST_LINES: usize = 40;
const LINES_AROUND_MARK: usize = 10;

/// Adds an event to a conversation, up to a limit.
pub fn transcribe(conversation: &mut Vec<Line>, event: &Event) {
    let is_ordinary_end_of_exchange = event.exchange.is_some() && matches!(event.wire, Wire::Closed(Closing::Clean));
    if conversation.len() == RECORDED_LINES {
        conversation.push(Line::new(event.sender, "(and more)".to_owned()));
    } else if conversation.len() < RECORDED_LINES && !is_ordinary_end_of_exchange {
        conversation.extend(super::line(event));
    }
}

/// Marks the offending message of each finding in the conversation where it was seen, and then shortens long ones.
pub fn mark_and_shorten(report: &mut Report) {
    for finding in &report.findings {
        // A finding from outside any scenario, such as from reading the lists, is in the next scenario's conversation.
        let is_where_seen = |scenario: &&mut ScenarioResult| {
            scenario.revision == finding.revision
                && !scenario.conversation.is_empty()
                && match &finding.scenario {
                    Some(name) => scenario.name == *name,
                    None => position_of_offence(&scenario.conversation, finding).is_some(),
                }
        };
        if let Some(scenario) = report.scenarios.iter_mut().find(is_where_seen) {
            mark(&mut scenario.conversation, finding);
        }
    }
    for scenario in &mut report.scenarios {
        shorten(&mut scenario.conversation);
    }
}

/// Many HTTP heads look alike, so the search follows the lines of the evidence that lead up to the marked one.
fn position_of_offence(conversation: &[Line], finding: &Finding) -> Option<usize> {
    let mut searched = 0;
    for line in &finding.evidence {
        let offset = conversation[searched..].iter().position(|drawn| drawn.digest == line.digest);
        if line.mark.is_some() {
            return Some(searched + offset?);
        }
        searched += offset.map_or(0, |offset| offset + 1);
    }
    None
}

fn mark(conversation: &mut Vec<Line>, finding: &Finding) {
    let Some(offset) = finding.evidence.iter().position(|line| line.mark.is_some()) else { return };
    let position = position_of_offence(conversation, finding).unwrap_or_else(|| {
        conversation.extend(finding.evidence.iter().cloned());
        conversation.len() - finding.evidence.len() + offset
    });
    let line = &mut conversation[position];
    if line.mark.is_none() {
        line.clone_from(&finding.evidence[offset]);
    }
    line.broken.push(finding.requirement.clone());
}

fn shorten(conversation: &mut Vec<Line>) {
    let marked: Vec<usize> = (0..conversation.len()).filter(|index| conversation[*index].mark.is_some()).collect();
    let start_of_end = conversation.len().saturating_sub(LAST_LINES);
    let is_kept = |index: usize| {
        let is_near_mark = marked.iter().any(|mark| mark.abs_diff(index) <= LINES_AROUND_MARK);
        index < FIRST_LINES || index >= start_of_end || is_near_mark
    };
    let mut left_out = 0;
    for (index, line) in std::mem::take(conversation).into_iter().enumerate() {
        if !is_kept(index) {
            left_out += 1;
            continue;
        }
        if left_out > 0 {
            conversation.push(Line::new(line.sender, format!("({left_out} more, left out here)")));
            left_out = 0;
        }
        conversation.push(line);
    }
}
