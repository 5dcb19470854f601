//! Turning a report into text, with one module for each format. `summary`, `coverage`, `tools`, `lists`, `table`,
//! `diff` and `bench` hold what they share.

mod bench;
mod coverage;
mod diff;
mod github;
mod html;
mod junit;
mod lists;
mod markdown;
mod sarif;
mod summary;
mod table;
mod terminal;
mod test_runners;
mod tools;

use std::fmt;
use std::str::FromStr;

use serde::Serialize;
pub use test_runners::TestResults;

use crate::bench::{Benchmark, KeyFigures};
use crate::model::Report;
use crate::text::visible_json;

/// The name that reports give for the tool that wrote them.
const TOOL: &str = "mcp-proctor";

/// A format in which a report can be rendered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Text with ANSI styles, to be written through `anstream`.
    Terminal,
    Json,
    Junit,
    Sarif,
    Markdown,
    Html,
    /// Workflow commands, which GitHub Actions shows as annotations.
    Github,
    /// JSON with an outcome for each scenario, for test runners.
    Tests,
}

impl Format {
    pub const ALL: [Format; 8] =
        [Self::Terminal, Self::Json, Self::Junit, Self::Sarif, Self::Markdown, Self::Html, Self::Github, Self::Tests];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Terminal => "terminal",
            Self::Json => "json",
            Self::Junit => "junit",
            Self::Sarif => "sarif",
            Self::Markdown => "markdown",
            Self::Html => "html",
            Self::Github => "github",
            Self::Tests => "tests",
        }
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Format, String> {
        let named = Self::ALL.into_iter().find(|format| format.name().eq_ignore_ascii_case(name.trim()));
        named.ok_or_else(|| format!("unknown format `{name}`; known: {}", Self::ALL.map(Self::name).join(", ")))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Whether a file that starts with `head` is a report that we wrote. The terminal and GitHub formats are never files.
pub fn is_report(head: &str) -> bool {
    let head: String = head.trim_start_matches('\u{feff}').split_whitespace().collect();
    // For each format: how it starts, and text that only ours has. White space is left out.
    let signatures = [
        (r#"{"format":"#, r#","verdict":"#),
        ("<?xml", r#"<testsuitesname="mcp-proctor""#),
        (r#"{"$schema":"#, r#""driver":{"name":"mcp-proctor""#),
        ("##mcp-proctor:", ""),
        ("<!doctypehtml>", r#"<metaname="generator"content="mcp-proctor">"#),
    ];
    signatures.iter().any(|(start, ours)| head.starts_with(start) && head.contains(ours))
}

#[derive(Serialize)]
struct JsonReport<'a> {
    #[serde(flatten)]
    report: &'a Report,
    #[serde(flatten)]
    key_figures: Option<KeyFigures>,
}

/// Like [`render`] for [`Format::Terminal`], with every finding whole, and with all skips and remarks.
pub fn render_verbose(report: &Report) -> String {
    terminal::render_verbose(report)
}

/// Returns the text of `report` in `format`.
pub fn render(report: &Report, format: Format) -> String {
    match format {
        Format::Terminal => terminal::render(report),
        Format::Json => {
            visible_json(&JsonReport { report, key_figures: report.bench.as_ref().map(Benchmark::key_figures) })
        }
        Format::Junit => junit::render(report),
        Format::Sarif => sarif::render(report),
        Format::Markdown => markdown::render(report),
        Format::Html => html::render(report),
        Format::Github => github::render(report),
        Format::Tests => test_runners::render(report),
    }
}
