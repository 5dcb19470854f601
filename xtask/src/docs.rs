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
warning. Each judged entry has a seeded fault, and a test that sees it reported. `mcp-proctor explain ID` tells more.

Each cell gives the entries that are judged, of those that bind that side. Notes are not counted.

| Revision | Servers | Clients | Either, outside authorization | Either, authorization |
|---|---|---|---|---|
";

pub fn run(check: bool) -> Result {
    let (path, page) = (root().join(PAGE), page()?);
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
        let count = |roles: &[Role], wanted: fn(&Requirement) -> bool| {
            let counts = |entry: &&Requirement| entry.level(revision).is_some_and(|level| level > Level::Note);
            let entries = catalogue::all().iter().filter(counts).filter(|entry| wanted(entry));
            let bound: Vec<_> = entries.filter(|entry| roles.iter().any(|role| entry.binds(*role))).collect();
            let judged = bound.iter().filter(|entry| roles.iter().any(|role| is_judged(entry, *role)));
            format!("{} of {}", judged.count(), bound.len())
        };
        let cells = [
            count(&[Role::Server], |_| true),
            count(&[Role::Client], |_| true),
            count(&ROLES, |entry| area(entry) != "auth"),
            count(&ROLES, |entry| area(entry) == "auth"),
        ];
        writeln!(page, "| {revision} | {} |", cells.join(" | "))?;
    }
    let mut entries: Vec<_> = catalogue::all().iter().collect();
    entries.sort_by_key(|entry| area(entry));
    for chapter in entries.chunk_by(|a, b| area(a) == area(b)) {
        writeln!(page, "\n## {}\n", area(chapter[0]))?;
        writeln!(page, "| Requirement | Level and revisions | Statement | Judged |\n|---|---|---|---|")?;
        for entry in chapter {
            let link = entry.revisions.iter().next_back().and_then(|newest| entry.link(newest));
            let name = match entry.source.clone().or(link) {
                Some(link) => format!("[`{}`]({link})", entry.id),
                None => format!("`{}`", entry.id),
            };
            let cells = [name, levels(entry), entry.says.clone(), judging(entry)];
            writeln!(page, "| {} |", cells.map(|cell| cell.trim().replace('|', "\\|").replace('\n', " ")).join(" | "))?;
        }
    }
    Ok(page)
}

fn area(entry: &Requirement) -> &str {
    entry.id.as_str().split('.').next().unwrap_or_default()
}

fn is_judged(entry: &Requirement, role: Role) -> bool {
    entry.binds(role) && entry.judging(role) == Judging::Judged
}

fn levels(entry: &Requirement) -> String {
    let names = [(Level::Must, "MUST"), (Level::Unclear, "unclear"), (Level::Should, "SHOULD"), (Level::Note, "note")];
    let each = names.into_iter().filter_map(|(level, name)| {
        let revisions: Revisions = entry.revisions.iter().filter(|one| entry.level(*one) == Some(level)).collect();
        revisions.iter().next().map(|_| format!("{name}: {revisions}"))
    });
    each.collect::<Vec<_>>().join("; ")
}

fn judging(entry: &Requirement) -> String {
    let said = |role: Role| match entry.judging(role) {
        Judging::Judged => "yes.".to_owned(),
        Judging::Pending => "not yet.".to_owned(),
        Judging::Unobservable(reason) => format!("no. {}", reason.trim()),
    };
    match ROLES.map(|role| entry.binds(role).then(|| said(role))) {
        [Some(server), Some(client)] if server == client => format!("Both sides: {server}"),
        [server, client] => {
            let sides = [server.map(|said| format!("Servers: {said}")), client.map(|said| format!("Clients: {said}"))];
            sides.into_iter().flatten().collect::<Vec<_>>().join(" ")
        }
    }
}
