//! Generates `docs/requirements.md` from the catalogue.

use std::fmt::Write;

use mcp_proctor_scenarios::catalogue::{self, Judging, Level, Requirement};
use mcp_proctor_scenarios::{Revision, Revisions, Role};

use crate::Result;
use crate::shell::root;

const PAGE: &str = "docs/requirements.md";
const ROLES: [Role; 2] = [Role::Server, Role::Client];

const OPENING: &str = "\
# Requirements

<!-- Generated from scenarios/data/catalogue by `cargo xtask docs`. -->

The catalogue has one entry for each normative statement of the specification, and a few notes on what is legal but
breaks real hosts. A broken MUST is an error. A broken SHOULD, or a MUST whose text bears two readings (*unclear*), is a
warning. Judged entries have seeded faults, and tests that see them reported. `mcp-proctor explain ID` tells more.

Each cell gives the entries that are judged, of those that bind that side. Notes are not counted.

| Revision | Servers | Clients | Either, outside authorization | Either, authorization |
|---|---|---|---|---|
";

pub fn run(check: bool) -> Result {
    let path = root().join(PAGE);
    let page = page()?;
    if !check {
        return Ok(std::fs::write(path, page)?);
    }
    if std::fs::read_to_string(path)? != page {
        return Err(format!("{PAGE} is out of date: run `cargo xtask docs`").into());
    }
    println!("{PAGE} is up to date");
    Ok(())
}

fn page() -> Result<String> {
    let mut page = OPENING.to_owned();
    for revision in Revision::ALL {
        let cells = [
            coverage(revision, &[Role::Server], |_| true),
            coverage(revision, &[Role::Client], |_| true),
            coverage(revision, &ROLES, |entry| area(entry) != "auth"),
            coverage(revision, &ROLES, |entry| area(entry) == "auth"),
        ];
        writeln!(page, "| {revision} | {} |", cells.join(" | "))?;
    }
    let mut entries: Vec<_> = catalogue::all().iter().collect();
    entries.sort_by_key(|entry| area(entry));
    for chapter in entries.chunk_by(|a, b| area(a) == area(b)) {
        writeln!(page, "\n## {}\n", area(chapter[0]))?;
        writeln!(page, "| Requirement | Level and revisions | Statement | Judged |\n|---|---|---|---|")?;
        for entry in chapter {
            let cells = [linked_id(entry), levels(entry), entry.says.clone(), judging(entry)];
            writeln!(page, "| {} |", cells.map(|cell| cell.trim().replace('|', "\\|").replace('\n', " ")).join(" | "))?;
        }
    }
    Ok(page)
}

/// Returns text such as `40 of 45`: how many of the `wanted` requirements on `roles` are judged. Notes do not count.
fn coverage(revision: Revision, roles: &[Role], wanted: fn(&Requirement) -> bool) -> String {
    let mut applicable = 0;
    let mut judged = 0;
    for entry in catalogue::all().iter().filter(|entry| wanted(entry)) {
        let is_normative = entry.level(revision).is_some_and(|level| level >= Level::Should);
        if is_normative && roles.iter().any(|role| entry.binds(*role)) {
            applicable += 1;
            if roles.iter().any(|role| is_judged(entry, *role)) {
                judged += 1;
            }
        }
    }
    format!("{judged} of {applicable}")
}

fn linked_id(entry: &Requirement) -> String {
    let newest = entry.revisions.iter().next_back();
    match entry.source.clone().or_else(|| entry.link(newest?)) {
        Some(link) => format!("[`{}`]({link})", entry.id),
        None => format!("`{}`", entry.id),
    }
}

/// Returns the first part of an entry's id, such as `stdio`.
fn area(entry: &Requirement) -> &str {
    entry.id.as_str().split('.').next().unwrap_or_default()
}

fn is_judged(entry: &Requirement, role: Role) -> bool {
    entry.binds(role) && entry.judging(role) == Judging::Judged
}

fn levels(entry: &Requirement) -> String {
    let names = [
        (Level::Must, "MUST"),
        (Level::Unclear, "unclear"),
        (Level::Should, "SHOULD"),
        (Level::Bug, "bug"),
        (Level::Note, "note"),
    ];
    let mut parts = Vec::new();
    for (level, name) in names {
        let revisions: Revisions = entry.revisions.iter().filter(|one| entry.level(*one) == Some(level)).collect();
        if revisions.iter().next().is_some() {
            parts.push(format!("{name}: {revisions}"));
        }
    }
    parts.join("; ")
}

/// Says whether an entry is judged, for each side that it applies to.
fn judging(entry: &Requirement) -> String {
    let answer_for = |role: Role| {
        entry.binds(role).then(|| match entry.judging(role) {
            Judging::Judged => "yes.".to_owned(),
            Judging::Pending => "not yet.".to_owned(),
            Judging::Unobservable(reason) => format!("no. {}", reason.trim()),
        })
    };
    match (answer_for(Role::Server), answer_for(Role::Client)) {
        (Some(server), Some(client)) if server == client => format!("Both sides: {server}"),
        (Some(server), Some(client)) => format!("Servers: {server} Clients: {client}"),
        (Some(server), None) => format!("Servers: {server}"),
        (None, Some(client)) => format!("Clients: {client}"),
        (None, None) => String::new(),
    }
}
