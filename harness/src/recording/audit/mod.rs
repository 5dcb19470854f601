//! Judges both sides of recorded traffic, offline and in bounded memory.
//!
//! Each conversation of the input is judged on its own (`conversation`). This file adds up their verdicts, and says in
//! remarks which revision was assumed and what could not be judged.

mod conversation;
mod invalid_inputs;
mod revision_signs;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use conversation::JudgedConversation;
use mcp_proctor_reports::text::counted;
use mcp_proctor_reports::{Report, Subject};
use mcp_proctor_scenarios::catalogue::Tag;
use mcp_proctor_scenarios::{Era, Revision, Role, Transport, Wire};
use revision_signs::Sign;

use crate::Error;
use crate::judge::{Ledger, ReportBuilder, UnmaskedReport};
use crate::recording::transcript::{self, ConversationSink, ConversationStart, Masking, RecordedEvent, TornLines};

const MAX_LIMITS_SHOWN: usize = 10;

/// Judges a transcript, JSON Lines of messages, or mcp-compat's JSON. `name` is what the report calls the input, and
/// `assumed` is the revision of traffic that does not show its own. An error says why the input cannot be read.
pub fn audit(name: &str, input: impl Read, assumed: Option<Revision>) -> Result<Report, Error> {
    audit_unmasked(name, input, assumed).map(UnmaskedReport::masked)
}

pub(crate) fn audit_unmasked(name: &str, input: impl Read, assumed: Option<Revision>) -> Result<UnmaskedReport, Error> {
    let mut report = ReportBuilder::default();
    let mut audit = Audit { name: name.to_owned(), assumed, ..Audit::default() };
    let summary = transcript::read(input, &mut audit)?;
    let has_message = !audit.revisions.is_empty();
    if !has_message && !summary.has_launch {
        return Err(Error::Input("it holds no MCP message".to_owned()));
    }
    audit.add_to(&mut report);
    if !has_message {
        report.leave_incomplete("no message was recorded");
    }
    if let Some(TornLines { first, count }) = summary.torn_lines {
        report.remark(format!("left out {}, from line {first} on", counted(count, "unfinished line")));
    }
    report.finish();
    Ok(report.build(summary.secrets))
}

/// The totals of all conversations of one input.
#[derive(Default)]
struct Audit {
    name: String,
    assumed: Option<Revision>,
    /// `None` stands for bare messages without headers, which show no transport.
    by_transport: BTreeMap<Option<Transport>, TransportTotals>,
    /// Findings of unknown or conflicting revisions. They belong to no requirement.
    revision_findings: Ledger,
    /// Each revision that was seen, with the first of its strongest signs.
    revisions: BTreeMap<SeenRevision, Option<Sign>>,
    /// Where the recorder reached one of its limits.
    limits: Vec<String>,
    with_masked_secret: usize,
    with_masked_content: usize,
    unanswered: usize,
    has_fragment: bool,
    has_bare: bool,
    has_whole: bool,
    /// Whether the server sent a message in any whole conversation.
    server_spoke: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SeenRevision {
    revision: Revision,
    /// The client tried it, and the server did not go along.
    was_refused: bool,
}

#[derive(Default)]
struct TransportTotals {
    ledger: Ledger,
    peers: BTreeMap<Role, Peer>,
}

#[derive(Default)]
struct Peer {
    revisions: BTreeSet<Revision>,
    identity: Option<String>,
}

impl ConversationSink for Audit {
    type Conversation = JudgedConversation;

    fn open(&mut self, start: ConversationStart) -> JudgedConversation {
        JudgedConversation::new(start, self.assumed)
    }

    fn follow(&mut self, conversation: &mut JudgedConversation, seen: RecordedEvent) {
        match seen.masking {
            Masking::None => {}
            Masking::Content => self.with_masked_content += 1,
            Masking::Anywhere => self.with_masked_secret += 1,
        }
        if let Wire::Limit(why) = &seen.event.wire
            && self.limits.len() < MAX_LIMITS_SHOWN
        {
            self.limits.push(format!("line {}: part of the traffic was not recorded: {why}", seen.line));
        }
        conversation.observe(seen, &self.name, &mut self.revision_findings);
    }

    fn close(&mut self, mut conversation: JudgedConversation) {
        let (mut ledger, unanswered) = conversation.close(&self.name);
        let ConversationStart { transport, is_whole, is_bare } = conversation.start;
        let shows_transport = !is_bare || conversation.has_headers;
        let transport = shows_transport.then_some(transport);
        if is_bare {
            self.has_bare = true;
            forget_made_up_transport(&mut ledger, conversation.has_headers);
        } else if is_whole {
            self.has_whole = true;
            self.server_spoke |= conversation.has_spoken(Role::Server);
            self.unanswered += unanswered;
        } else if !conversation.was_negotiated() {
            self.has_fragment = true;
        }
        self.by_transport.entry(transport).or_default().ledger.absorb(ledger);

        let judged_as = conversation.revision();
        for sign in conversation.signs.strongest.values() {
            let in_its_era = if judged_as.era() == sign.era { judged_as } else { sign.era.newest() };
            self.add_revision(&conversation, transport, sign.revision.unwrap_or(in_its_era), Some(*sign));
        }
        let has_message = conversation.has_spoken(Role::Client) || conversation.has_spoken(Role::Server);
        if conversation.signs.strongest.is_empty() && has_message {
            self.add_revision(&conversation, transport, judged_as, None);
        }
    }
}

/// Bare messages are judged as if over HTTP. This takes back the verdicts on what was made up for that.
fn forget_made_up_transport(ledger: &mut Ledger, has_headers: bool) {
    ledger.forget(|requirement, role, _| {
        let is_about_transport = !requirement.transports.is_empty();
        // A server's statuses and streams are always made up. Of its headers, only the session id can be judged alone.
        let is_in_input = has_headers && (role == Role::Client || requirement.has_tag(Tag::SessionHeader));
        is_about_transport && !is_in_input
    });
}

impl Audit {
    /// Notes that a conversation showed `revision`, and which of its sides spoke it.
    fn add_revision(
        &mut self,
        conversation: &JudgedConversation,
        transport: Option<Transport>,
        revision: Revision,
        sign: Option<Sign>,
    ) {
        let shows_server = conversation.has_spoken(Role::Server) || conversation.start.is_whole;
        let was_refused = shows_server && conversation.was_refused(revision.era());
        let strongest = self.revisions.entry(SeenRevision { revision, was_refused }).or_insert(sign);
        if sign.map(|sign| sign.source) > strongest.map(|sign| sign.source) {
            *strongest = sign;
        }
        for role in [Role::Client, Role::Server] {
            let refused_it = was_refused && role == Role::Server;
            if conversation.has_spoken(role) && !refused_it {
                let peer = self.by_transport.entry(transport).or_default().peers.entry(role).or_default();
                peer.revisions.insert(revision);
                if peer.identity.is_none() {
                    peer.identity = conversation.identity(role);
                }
            }
        }
    }

    fn add_to(mut self, report: &mut ReportBuilder) {
        self.add_remarks(report);
        for limit in &self.limits {
            report.leave_incomplete(limit);
        }
        if self.has_whole && !self.server_spoke && !self.revisions.is_empty() {
            report.leave_incomplete("the server sent no message");
        }
        // A report must name a transport, and stdio stands in where the input shows none.
        if self.by_transport.keys().all(Option::is_none) {
            for finding in &mut self.revision_findings.findings {
                finding.transport = Transport::Stdio;
            }
        }
        for (transport, totals) in self.by_transport {
            totals.add_to(report, &self.name, transport.unwrap_or(Transport::Stdio));
        }
        report.add_findings(&self.revision_findings);
    }

    fn add_remarks(&self, report: &mut ReportBuilder) {
        for (seen, sign) in &self.revisions {
            report.remark(self.revision_remark(seen, *sign));
        }
        if self.has_bare {
            report.remark("the input names no senders, so they were inferred from methods and ids");
        }
        if self.by_transport.contains_key(&None) {
            report.remark(
                "the input shows no transport: it is listed as stdio, and no transport's requirements are judged",
            );
        }
        if self.has_fragment {
            report.remark("the input lacks the start of a conversation, so checks that need it were skipped");
        }
        if self.with_masked_secret > 0 {
            let messages = counted(self.with_masked_secret, "message");
            report.remark(format!("a secret was masked in {messages}, so only the JSON-RPC envelope was judged there"));
        }
        if self.with_masked_content > 0 {
            let messages = counted(self.with_masked_content, "message");
            report
                .remark(format!("a value was masked in {messages}, so arguments and output were not validated there"));
        }
        if self.unanswered > 0 {
            report.remark(format!("the recording ends before the response to {}", counted(self.unanswered, "request")));
        }
    }

    /// Says why the traffic was judged in a revision.
    fn revision_remark(&self, seen: &SeenRevision, sign: Option<Sign>) -> String {
        let revision = seen.revision;
        match sign {
            Some(sign) if seen.was_refused => format!("the client tried {sign}; the server did not accept it"),
            Some(sign) if sign.revision.is_some() => format!("judged as {sign}"),
            _ if self.assumed == Some(revision) => format!("judged as {revision}, as --revision says"),
            Some(sign) if sign.era == Era::Modern => format!("judged as {revision}, the newest of {sign}"),
            Some(sign) => format!("judged as {revision}, the newest of {sign}; use --revision to choose another"),
            None => format!("judged as {revision}, as nothing shows a revision; use --revision to choose another"),
        }
    }
}

impl TransportTotals {
    fn add_to(mut self, report: &mut ReportBuilder, name: &str, transport: Transport) {
        for finding in &mut self.ledger.findings {
            finding.transport = transport;
            self.peers.entry(finding.role).or_default().revisions.insert(finding.revision);
        }
        for (role, Peer { revisions, identity }) in self.peers {
            for revision in &revisions {
                report.add_requirements(&self.ledger, role, *revision, transport);
            }
            report.add_subject(Subject::new(role, name.to_owned(), identity, transport, Vec::from_iter(revisions)));
        }
        report.add_findings(&self.ledger);
    }
}
