//! The table of requirements: how each ended in each setting, and why it was not observed.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use mcp_proctor_scenarios::catalogue;

use super::{Badge, Sources, column_list};
use crate::model::{RequirementResult, RequirementStatus};

/// Many servers may each have a reason of their own.
const MAX_REASONS: usize = 12;

pub struct RequirementRow<'a> {
    pub id: &'a str,
    /// The catalogue's statement of the requirement.
    pub says: &'a str,
    pub link: Option<String>,
    /// One for each setting or, on a condensed page, for each kind of result.
    pub results: Vec<Results>,
    pub reasons: Vec<Reason<'a>>,
    pub reasons_left_out: usize,
}

/// The settings in which a requirement ended in one way.
pub struct Results {
    pub badge: Badge,
    pub count: usize,
    pub columns: String,
}

/// Why a requirement was not observed in some settings.
pub struct Reason<'a> {
    /// Names those settings, unless the row has no other reason.
    pub settings: Option<String>,
    pub text: &'a str,
    pub columns: String,
}

pub fn by_area<'a>(sources: &Sources<'a>) -> BTreeMap<&'a str, Vec<RequirementRow<'a>>> {
    let mut by_id = BTreeMap::<&str, BTreeMap<usize, &RequirementResult>>::new();
    for result in sources.report.requirements.iter().filter(|it| it.status != RequirementStatus::NotApplicable) {
        // A recording has a result for each role, and the two share a cell.
        let shown = by_id.entry(&result.id).or_default().entry(sources.columns[&result.setting()]).or_insert(result);
        if result.status > shown.status {
            *shown = result;
        }
    }
    let mut areas = BTreeMap::<_, Vec<_>>::new();
    for (id, by_column) in by_id {
        let requirement = catalogue::get(id);
        let newest_revision = by_column.values().map(|result| result.revision).max();
        let mut reasons = reasons(&by_column);
        let reasons_left_out = reasons.len().saturating_sub(MAX_REASONS);
        reasons.truncate(MAX_REASONS);
        areas.entry(id.split('.').next().unwrap_or(id)).or_default().push(RequirementRow {
            id,
            says: requirement.map_or("", |requirement| &requirement.says),
            link: requirement.and_then(|requirement| requirement.link(newest_revision?)),
            results: results(sources, &by_column),
            reasons,
            reasons_left_out,
        });
    }
    areas
}

fn results<'a>(sources: &Sources<'a>, by_column: &BTreeMap<usize, &'a RequirementResult>) -> Vec<Results> {
    let badge = |column: usize| {
        let outcome = sources.outcomes.of_requirement(by_column.get(&column)?)?;
        Some(sources.badge(outcome, "not observed"))
    };
    let all = 0..sources.columns.len();
    if !sources.is_condensed {
        let or_none = |column| badge(column).unwrap_or_else(|| Badge::new("none", "n/a"));
        return all.map(|column| Results { badge: or_none(column), count: 1, columns: column.to_string() }).collect();
    }
    let mut by_label = BTreeMap::<String, (Badge, Vec<usize>)>::new();
    for (column, badge) in all.filter_map(|column| Some((column, badge(column)?))) {
        let (shared, columns) = by_label.entry(badge.label.clone()).or_insert((badge.clone(), Vec::new()));
        shared.finding.take_if(|finding| Some(&*finding) != badge.finding.as_ref());
        columns.push(column);
    }
    let counted =
        |(badge, columns): (_, Vec<_>)| Results { badge, count: columns.len(), columns: column_list(&columns) };
    by_label.into_values().map(counted).collect()
}

fn reasons<'a>(by_column: &BTreeMap<usize, &'a RequirementResult>) -> Vec<Reason<'a>> {
    let mut by_text = IndexMap::<&str, Vec<usize>>::new();
    for (column, result) in by_column {
        if let Some(text) = &result.reason {
            by_text.entry(text).or_default().push(*column);
        }
    }
    let name_settings = |columns: &[usize]| {
        let first = by_column[&columns[0]].setting();
        if columns.len() == 1 { first.to_string() } else { format!("{first} and {} more", columns.len() - 1) }
    };
    let reason = |(text, columns): (&&'a str, &Vec<usize>)| Reason {
        settings: (by_text.len() > 1).then(|| name_settings(columns)),
        text,
        columns: column_list(columns),
    };
    by_text.iter().map(reason).collect()
}
