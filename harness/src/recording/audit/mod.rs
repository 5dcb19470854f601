//! Judges both sides of recorded traffic, offline and in bounded memory.

mod conversation;
mod invalid_inputs;
mod revision_signs;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use conversation::Hearing;
use mcp_proctor_reports::text::counted;
use mcp_proctor_reports::{Report, Subject};
use mcp_proctor_scenarios::catalogue::Tag;
use mcp_proctor_scenarios::{Era, Revision, Role, Transport, Wire};
use revision_signs::Sign;

use crate::judge::{Ledger, ReportBuilder};
use crate::recording::transcript::{self, Follower, Seen, Start};

const MAX_LIMITS_SHOWN: usize = 10;

/// Judges a transcript, JSON Lines of messages, or mcp-compat's JSON. `name` is what the report calls the input, and
/// `assumed` is the revision of a fragment that shows none. An error says why the input cannot be read.
pub fn audit(name: &str, input: impl Read, assumed: Option<Revision>) -> Result<Report, String> {
    let mut report = ReportBuilder::default();
    let mut audit = Audit { name: name.to_owned(), assumed, ..Audit::default() };
    let summary = transcript::read(input, &mut audit)?;
    let has_message = !audit.evidence.is_empty();
    if !(has_message || summary.has_launch) {
        return Err("it holds no MCP message".to_owned());
    }
    audit.fill(&mut report);
    if !has_message {
        report.leave_incomplete("no message was recorded");
    }
    if let Some((count, first)) = summary.torn {
        report.remark(format!("left out {}, from line {first} on", counted(count, "unfinished line")));
    }
    report.finish();
    Ok(report.build(summary.secrets).masked())
}

#[derive(Default)]
struct Audit {
    name: String,
    assumed: Option<Revision>,
    /// By transport, which bare messages without headers do not show.
    parts: BTreeMap<Option<Transport>, Part>,
    doubts: Ledger,
    /// The first of the strongest signs of each revision, by whether the server turned it away.
    evidence: BTreeMap<(Revision, bool), Option<Sign>>,
    limits: Vec<String>,
    masked: usize,
    unanswered: usize,
    has_fragment: bool,
    has_bare: bool,
    /// No whole conversation has a server's message, if there is any whole one.
    lacks_server: Option<bool>,
}

#[derive(Default)]
struct Part {
    ledger: Ledger,
    /// Each side's revisions and identity.
    sides: BTreeMap<Role, (BTreeSet<Revision>, Option<String>)>,
}

impl Follower for Audit {
    type Thread = Hearing;

    fn open(&mut self, start: Start) -> Hearing {
        Hearing::new(start, self.assumed)
    }

    fn follow(&mut self, hearing: &mut Hearing, seen: Seen) {
        self.masked += usize::from(seen.is_masked);
        if let Wire::Limit(why) = &seen.event.wire
            && self.limits.len() < MAX_LIMITS_SHOWN
        {
            self.limits.push(format!("line {}: part of the traffic was not recorded: {why}", seen.line));
        }
        hearing.hear(seen, &self.name, &mut self.doubts);
    }

    fn close(&mut self, mut hearing: Hearing) {
        let (mut ledger, unanswered) = hearing.close(&self.name);
        let Start { transport, is_whole, is_bare } = hearing.start;
        let transport = Some(transport).filter(|_| hearing.has_headers || !is_bare);
        if is_bare {
            set_aside_unseen(&mut ledger, transport.is_some());
        } else if is_whole {
            self.unanswered += unanswered;
            self.lacks_server = Some(!hearing.has_server() && self.lacks_server.unwrap_or(true));
        }
        self.has_bare |= is_bare;
        self.has_fragment |= !(is_whole || is_bare || hearing.was_negotiated());
        self.parts.entry(transport).or_default().ledger.absorb(ledger);

        let named = |sign: &Sign| {
            let own = Some(hearing.revision()).filter(|revision| revision.era() == sign.era);
            (sign.revision.or(own).unwrap_or(sign.era.newest()), Some(*sign))
        };
        let mut shown: Vec<_> = hearing.signs.shown.values().map(named).collect();
        if shown.is_empty() && hearing.sides.iter().any(|side| side.messages > 0) {
            shown.push((hearing.revision(), None));
        }
        shown.into_iter().for_each(|(revision, sign)| self.add_revision(&hearing, transport, revision, sign));
    }
}

/// Takes back the verdicts on a transport that bare messages do not show. Of a server they show no status or stream.
fn set_aside_unseen(ledger: &mut Ledger, has_headers: bool) {
    ledger.forget(|requirement, role, _| {
        let is_seen = has_headers && (role == Role::Client || requirement.has_tag(Tag::SessionHeader));
        !(requirement.transports.is_empty() || is_seen)
    });
}

impl Audit {
    fn add_revision(
        &mut self,
        hearing: &Hearing,
        transport: Option<Transport>,
        revision: Revision,
        sign: Option<Sign>,
    ) {
        let was_turned_away =
            hearing.was_turned_away(revision.era()) && (hearing.has_server() || hearing.start.is_whole);
        let known = self.evidence.entry((revision, was_turned_away)).or_insert(sign);
        if sign.map(|sign| sign.source) > known.map(|sign| sign.source) {
            *known = sign;
        }
        for (role, side) in [Role::Client, Role::Server].into_iter().zip(&hearing.sides) {
            if side.messages > 0 && !(was_turned_away && role == Role::Server) {
                let (revisions, identity) = self.parts.entry(transport).or_default().sides.entry(role).or_default();
                revisions.insert(revision);
                *identity = identity.take().or(side.identity.clone());
            }
        }
    }

    fn fill(mut self, report: &mut ReportBuilder) {
        for remark in self.remarks() {
            report.remark(remark);
        }
        for limit in &self.limits {
            report.leave_incomplete(limit);
        }
        if self.lacks_server == Some(true) && !self.evidence.is_empty() {
            report.leave_incomplete("the server sent no message");
        }
        let has_transport = self.parts.keys().any(Option::is_some);
        for (known, mut part) in self.parts {
            let transport = known.unwrap_or(Transport::Stdio);
            for finding in &mut part.ledger.findings {
                finding.transport = transport;
                part.sides.entry(finding.role).or_default().0.insert(finding.revision);
            }
            for (role, (revisions, identity)) in part.sides {
                for revision in &revisions {
                    report.add_requirements(&part.ledger, role, *revision, transport);
                }
                let revisions = revisions.into_iter().collect();
                report.add_subject(Subject::new(role, self.name.clone(), identity, transport, revisions));
            }
            report.add_findings(&part.ledger);
        }
        for doubt in self.doubts.findings.iter_mut().filter(|_| !has_transport) {
            doubt.transport = Transport::Stdio;
        }
        report.add_findings(&self.doubts);
    }

    fn remarks(&self) -> Vec<String> {
        let revision = |((revision, was_turned_away), sign): (&(Revision, bool), &Option<Sign>)| match sign {
            Some(sign) if *was_turned_away => format!("the client tried {sign}; the server did not take it up"),
            Some(sign) if sign.revision.is_some() => format!("judged as {sign}"),
            _ if self.assumed == Some(*revision) => format!("judged as {revision}, as --revision says"),
            Some(sign) if sign.era == Era::Modern => format!("judged as {revision}, the newest of {sign}"),
            Some(sign) => format!("judged as {revision}, the newest of {sign}; --revision names another"),
            None => format!("judged as {revision}, although nothing shows a revision; --revision names another"),
        };
        let (masked, unanswered) = (counted(self.masked, "message"), counted(self.unanswered, "request"));
        let others = [
            (self.has_bare, "the input names no senders, so they were inferred from methods and ids"),
            (
                self.parts.contains_key(&None),
                "the input shows no transport: it is listed as stdio, and no transport's requirements are judged",
            ),
            (self.has_fragment, "a conversation began before the input does, and is judged as a fragment"),
            (self.masked > 0, &format!("a secret was masked in {masked}, of which only the envelope was judged")),
            (self.unanswered > 0, &format!("the recording ends before the response to {unanswered}")),
        ];
        let others = others.into_iter().filter(|(holds, _)| *holds).map(|(_, remark)| remark.to_owned());
        self.evidence.iter().map(revision).chain(others).collect()
    }
}
