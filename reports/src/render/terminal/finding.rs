//! One finding, whole or in a line. The other formats quote findings as they are laid out here, without the styles.

use std::fmt;

use anstyle::Style;
use similar::ChangeTag;

use super::printer::{
    BOLD, CYAN, DIM, Detail, GREEN, Printer, RED, WIDTH, YELLOW, keep_start, label_prefix, paint, styled_width,
};
use crate::model::{Difference, Finding, Severity, StaleEntry};
use crate::render::diff;
use crate::render::summary::FindingGroup;
use crate::text::visible;

const MAX_OTHER_MESSAGES: usize = 3;

/// Shows a finding in full, as the terminal does but without styles.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        FindingGroup::of(self).fmt(f)
    }
}

impl fmt::Display for FindingGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = Printer::new(Detail::Normal);
        out.finding(self);
        anstream::adapter::strip_str(out.written.trim_end()).fmt(f)
    }
}

impl Printer {
    pub(super) fn finding(&mut self, group: &FindingGroup) {
        let finding = &group.finding;
        let is_whole = self.detail >= Detail::Normal;
        self.line(title_of(finding));
        if is_whole || finding.subject.is_some() || group.unnamed_about().is_some() {
            self.line(format_args!("  {}", paint(DIM, &group.context())));
        }
        self.evidence(finding, style_of(finding));
        if let Some(location) = &finding.location {
            self.source_line(location, style_of(finding), &finding.message);
        } else if finding.evidence.iter().all(|line| line.mark.is_none()) {
            self.labelled("seen", &finding.message);
        }
        if let Some(difference) = &finding.difference {
            self.difference(difference);
        }
        if !finding.stderr.is_empty() && self.detail > Detail::Shortest {
            self.labelled_unbroken("stderr", &format!("\n{}", finding.stderr.join("\n")));
        }
        if is_whole {
            self.other_messages(&finding.also);
        }
        let reason = finding.known.as_ref().and_then(|known| known.reason.clone());
        for (label, text) in [("help", &finding.help), ("sdk", &finding.sdk_hint()), ("reason", &reason)] {
            if let Some(text) = text {
                self.labelled(label, text);
            }
        }
        for (label, text) in [("spec", &finding.spec), ("again", &finding.again)] {
            if let Some(text) = text.as_ref().filter(|_| is_whole) {
                self.labelled_unbroken(label, text);
            }
        }
    }

    /// Writes a finding as one line. In brackets is why it is known, or its SDKs, or else what it is about.
    pub(super) fn folded_finding(&mut self, finding: &Finding) {
        let aside = match &finding.known {
            Some(known) => known.reason.clone(),
            None if finding.sdks.is_empty() => finding.about.name().map(|_| finding.about.to_string()),
            None => Some(finding.sdks_in_short()),
        };
        let parts = [finding.subject.as_deref(), finding.failed_scenario(), aside.as_deref()];
        let parts: Vec<&str> = parts.into_iter().flatten().collect();
        let aside = if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(" · ")) };
        self.line(format_args!("{}{}", title_of(finding), paint(DIM, &aside)));
    }

    fn other_messages(&mut self, messages: &[String]) {
        if self.is_verbose() {
            return messages.iter().for_each(|message| self.labelled("also", message));
        }
        let prefix = label_prefix("also");
        // A count in the place of one message would save nothing.
        let shown = if messages.len() > MAX_OTHER_MESSAGES { MAX_OTHER_MESSAGES - 1 } else { messages.len() };
        for message in &messages[..shown] {
            let first_line = visible(message.lines().next().unwrap_or_default());
            self.line(format_args!("{prefix}{}", keep_start(&first_line, WIDTH - styled_width(&prefix))));
        }
        if shown < messages.len() {
            self.line(format_args!("{prefix}{} more, which -v shows", messages.len() - shown));
        }
    }

    fn difference(&mut self, difference: &Difference) {
        let path = visible(if difference.path.is_empty() { "the top" } else { &difference.path });
        self.line(format_args!("  {BOLD}at{BOLD:#} {path} ({RED}- expected{RED:#}, {GREEN}+ found{GREEN:#})"));
        for line in diff::lines(difference) {
            let style = match line.tag {
                ChangeTag::Delete => RED,
                ChangeTag::Insert => GREEN,
                ChangeTag::Equal => DIM,
            };
            self.line(format_args!("  {DIM}│{DIM:#} {}", paint(style, &line.text)));
        }
    }

    pub(super) fn stale_entry(&mut self, stale: &StaleEntry) {
        self.line(title(RED, "error", StaleEntry::ID, &stale.headline()));
        self.source_line(&stale.location, RED, "");
        self.labelled("help", StaleEntry::HELP);
    }
}

/// Returns text such as `error[id]: headline`.
fn title(style: Style, label: &str, id: &str, headline: &str) -> String {
    format!("{}: {}", paint(style.bold(), &format!("{label}[{id}]")), paint(BOLD, headline))
}

fn title_of(finding: &Finding) -> String {
    title(style_of(finding), &finding.label(), &finding.requirement, &finding.headline)
}

fn style_of(finding: &Finding) -> Style {
    if finding.known.is_some() {
        return DIM;
    }
    match finding.severity {
        Severity::Error => RED,
        Severity::Warning => YELLOW,
        Severity::Note => CYAN,
    }
}
