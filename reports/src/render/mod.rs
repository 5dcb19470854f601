//! One renderer for each format. Renderers only read the model.

mod bench;
mod github;
mod html;
mod junit;
mod markdown;
mod sarif;
mod terminal;

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::Report;
use crate::bench::{Benchmark, Headline};
use crate::text::visible_json;

/// The name by which reports say what wrote them.
const TOOL: &str = "mcp-proctor";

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
}

impl Format {
    pub const ALL: [Format; 7] =
        [Self::Terminal, Self::Json, Self::Junit, Self::Sarif, Self::Markdown, Self::Html, Self::Github];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Terminal => "terminal",
            Self::Json => "json",
            Self::Junit => "junit",
            Self::Sarif => "sarif",
            Self::Markdown => "markdown",
            Self::Html => "html",
            Self::Github => "github",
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

/// Whether a file that starts with `head` is a report that we wrote. Terminal text and annotations bear no mark.
pub fn is_report(head: &str) -> bool {
    let head: String = head.trim_start_matches('\u{feff}').split_whitespace().collect();
    let marks = [
        (r#"{"format":"#, r#","verdict":"#),
        ("<?xml", r#"<testsuitesname="mcp-proctor""#),
        (r#"{"$schema":"#, r#""driver":{"name":"mcp-proctor""#),
        ("##mcp-proctor:", ""),
        ("<!doctypehtml>", r#"<metaname="generator"content="mcp-proctor">"#),
    ];
    marks.iter().any(|(start, mark)| head.starts_with(start) && head.contains(mark))
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    report: &'a Report,
    #[serde(flatten)]
    headline: Option<Headline>,
}

pub fn render(report: &Report, format: Format) -> String {
    match format {
        Format::Terminal => terminal::render(report),
        Format::Json => visible_json(&Json { report, headline: report.bench.as_ref().map(Benchmark::headline) }),
        Format::Junit => junit::render(report),
        Format::Sarif => sarif::render(report),
        Format::Markdown => markdown::render(report),
        Format::Html => html::render(report),
        Format::Github => github::render(report),
    }
}
