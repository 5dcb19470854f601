//! The flags that say where a report goes and what fails a run, and the delivery of the finished report.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use mcp_proctor_reports::text::counted;
use mcp_proctor_reports::{
    Baseline, Finding, Format, Report, ScenarioResult, Secrets, Severity, Subject, Verdict, is_report, render,
    render_verbose,
};
use mcp_proctor_scenarios::language::Source;

use super::verbose::VerboseArg;
use crate::cli::again::Words;
use crate::cli::file::Destination;
use crate::cli::{Failure, print, repository};
use crate::judge::UnmaskedReport;
use crate::options::Repeat;

/// The file name that stands for stdout.
const STDOUT: &str = "-";
/// The file that an offered command writes, unless the run has a baseline.
const OFFERED_BASELINE: &str = "mcp-baseline.yaml";

#[derive(clap::Args, Clone, Debug, Default, PartialEq)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// Show every message and the subject's stderr as they come, on stderr; and in the report, every detail
    #[arg(long, short)]
    pub verbose: bool,

    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,

    /// A list of known failures, which do not fail the run. The run fails if one of them is fixed but still listed
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,

    /// Write this run's failures as a baseline, or bring one up to date
    #[arg(long, value_name = "FILE")]
    pub write_baseline: Option<PathBuf>,

    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,

    /// Also write a report: json, junit, sarif, markdown, html or tests. The file `-` is stdout
    #[arg(long, value_name = "FORMAT=FILE", value_parser = parse_report)]
    pub report: Vec<ReportArg>,

    /// Overwrite files that mcp-proctor did not write
    #[arg(long)]
    pub force: bool,
}

/// One `--report FORMAT=FILE`.
#[derive(Clone, Debug, PartialEq)]
pub struct ReportArg {
    format: Format,
    path: PathBuf,
}

pub fn parse_report(text: &str) -> Result<ReportArg, String> {
    let parts = text.split_once('=').filter(|(_, file)| !file.is_empty());
    let (format, file) = parts.ok_or("expected FORMAT=FILE, such as junit=results.xml")?;
    let format: Format = format.parse()?;
    if matches!(format, Format::Terminal | Format::Github) && file != STDOUT {
        return Err(format!("this format can only be printed: write {format}=-"));
    }
    Ok(ReportArg { format, path: file.into() })
}

/// Where a report will go. Everything that can be checked before the run has been checked.
pub struct Output {
    strict: bool,
    is_verbose: bool,
    printed_format: Format,
    prints_to_stderr: bool,
    files: Vec<ReportFile>,
    /// The file given with `--baseline`.
    baseline: Option<BaselineFile>,
    baseline_writer: Option<BaselineWriter>,
    /// The command line that makes the same report again.
    repeat: Option<Repeat>,
}

struct ReportFile {
    format: Format,
    destination: Destination,
}

/// A baseline, with the text that it was read from.
#[derive(Clone)]
struct BaselineFile {
    source: Arc<Source>,
    baseline: Baseline,
}

/// Carries out `--write-baseline`.
struct BaselineWriter {
    destination: Destination,
    force: bool,
    /// What the destination held when the run began, or else the file given with `--baseline`.
    initial: Option<BaselineFile>,
}

impl OutputArgs {
    /// With `-v`, shows the traffic from now on, without `secrets`.
    pub fn show_traffic(&self, secrets: &Secrets) {
        VerboseArg { verbose: self.verbose }.apply(secrets);
    }

    /// Reads the baseline and claims the files to be written.
    pub fn prepare(&self) -> Result<Output, Failure> {
        let printed_format = self.printed_format()?;
        let baseline = self.baseline.as_deref().map(BaselineFile::read).transpose()?;
        let mut baseline_writer = None;
        if let Some(path) = &self.write_baseline {
            let writer = BaselineWriter::claim(path, self.force, baseline.as_ref())?;
            // Our own format is edited, which loses nothing. The official suite's would be replaced.
            if !writer.destination.holds_ours {
                writer.destination.protect_inputs(&self.baseline)?;
            }
            baseline_writer = Some(writer);
        }
        let mut files = Vec::new();
        for report in self.report.iter().filter(|report| report.path != Path::new(STDOUT)) {
            let destination = Destination::claim(&report.path, "report", is_report, self.force)?;
            destination.protect_inputs(&self.baseline)?;
            files.push(ReportFile { format: report.format, destination: destination.replacing_newer_of_ours() });
        }
        let output = Output {
            strict: self.strict,
            is_verbose: self.verbose,
            printed_format,
            prints_to_stderr: false,
            files,
            baseline,
            baseline_writer,
            repeat: None,
        };
        output.check_destinations_differ()?;
        Ok(output)
    }

    fn printed_format(&self) -> Result<Format, Failure> {
        let to_stdout = self.report.iter().filter(|report| report.path == Path::new(STDOUT));
        let mut formats: Vec<Format> = to_stdout.map(|report| report.format).collect();
        if self.json {
            formats.push(Format::Json);
        }
        match formats[..] {
            [] => Ok(Format::Terminal),
            [format] => Ok(format),
            _ => Err(Failure::usage("only one report can go to stdout")),
        }
    }
}

impl Output {
    /// Prints the report to stderr, for a command whose stdout carries the protocol.
    pub fn on_stderr(self) -> Output {
        Output { prints_to_stderr: true, ..self }
    }

    /// Gives the command line that makes the same report again, so that a baseline can be offered.
    pub fn repeated_by(self, start: String, target: String) -> Output {
        Output { repeat: Some(Repeat { start, target }), ..self }
    }

    /// Returns a function that says whether the baseline excuses a scenario that has just failed with these findings.
    pub fn excuser(&self, secrets: &Secrets) -> impl Fn(&ScenarioResult, &[Finding]) -> bool + use<> {
        let baseline = self.baseline.as_ref().map(|file| file.baseline.clone());
        let (secrets, strict) = (secrets.clone(), self.strict);
        move |result, findings| {
            let Some(baseline) = &baseline else { return false };
            let in_scenario = |finding: &Finding| Finding { scenario: Some(result.name.clone()), ..finding.clone() };
            let subject =
                |finding: &Finding| Subject::new(finding.role, String::new(), None, result.transport, Vec::new());
            let mut report = Report {
                strict,
                subjects: findings.first().map(subject).into_iter().collect(),
                findings: findings.iter().map(in_scenario).collect(),
                scenarios: vec![result.clone()],
                ..Report::default()
            };
            report.apply_unmasked(baseline, &secrets);
            !report.findings.iter().any(|finding| report.fails_on(finding))
        }
    }

    /// Writes the files, with `text_in` each one's format. Returns the format for stdout.
    pub fn write_files(&self, text_in: impl Fn(Format) -> String) -> Result<Format, Failure> {
        for file in &self.files {
            file.destination.write(&text_in(file.format))?;
        }
        Ok(self.printed_format)
    }

    /// Whether one of the reports shows each scenario's conversation, so that the run must keep them.
    pub fn wants_conversations(&self) -> bool {
        self.printed_format == Format::Html || self.files.iter().any(|file| file.format == Format::Html)
    }

    /// Fails if a report or the baseline would be written over one of the files that the command reads.
    pub fn protect_inputs(&self, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Result<(), Failure> {
        let inputs: Vec<_> = inputs.into_iter().collect();
        self.destinations().try_for_each(|destination| destination.protect_inputs(&inputs))
    }

    /// Whether the JSON report will be written to the existing file `path`.
    pub fn writes_json_to(&self, path: &Path) -> bool {
        self.files.iter().any(|file| file.format == Format::Json && file.destination.would_replace(path))
    }

    fn destinations(&self) -> impl Iterator<Item = &Destination> {
        let reports = self.files.iter().map(|file| &file.destination);
        reports.chain(self.baseline_writer.as_ref().map(|writer| &writer.destination))
    }

    fn check_destinations_differ(&self) -> Result<(), Failure> {
        let mut seen = HashSet::new();
        for destination in self.destinations() {
            if let Some(file) = destination.real_path()
                && !seen.insert(file)
            {
                return Err(Failure::usage(format!("{} is named for two outputs", destination.path.display())));
            }
        }
        Ok(())
    }

    /// Applies the baseline, masks the secrets, writes every report, and returns the exit status.
    ///
    /// Masking comes after the baseline, so that it cannot change what an entry matches. If one file cannot be
    /// written, the others still are.
    pub fn deliver(&self, unmasked: impl Into<UnmaskedReport>) -> Result<ExitCode, Failure> {
        let UnmaskedReport { mut report, secrets } = unmasked.into();
        let mut failures = Vec::new();
        report.strict |= self.strict;
        report.conclude();
        if let Some(file) = &self.baseline {
            report.apply_unmasked(&file.baseline, &secrets);
        }
        if let Some(writer) = &self.baseline_writer {
            failures.extend(writer.write(&mut report, &secrets).err());
        }
        report.baseline_command = self.baseline_command(&report);
        repository::add_paths(&mut report);

        report.redact(&secrets);
        for file in &self.files {
            failures.extend(file.destination.write(&render(&report, file.format)).err());
        }
        failures.extend(self.print(&report).err());

        if failures.is_empty() {
            return Ok(ExitCode::from(report.verdict.exit_status()));
        }
        let verdict = if report.verdict == Verdict::Fail { Verdict::Fail } else { Verdict::Incomplete };
        Err(Failure::joined(verdict.exit_status(), &failures).masked(&secrets.only_credentials()))
    }

    /// The command that accepts the findings as known, if some may be an SDK's and a baseline could list those.
    fn baseline_command(&self, report: &Report) -> Option<String> {
        let repeat = self.repeat.as_ref().filter(|_| report.incomplete.is_empty())?;
        // The command would accept a user's failing tests too.
        if report.findings.iter().any(|finding| finding.is_scenarios_own() && report.fails_on(finding)) {
            return None;
        }
        let of_sdks = report.findings.iter().filter(|finding| finding.known.is_none() && !finding.sdks.is_empty());
        let worst = of_sdks.map(|finding| finding.severity).max().filter(|severity| *severity > Severity::Note)?;
        let given = self.baseline.as_ref().map(|file| &file.source).filter(|source| Baseline::is_ours(&source.text));
        let written = self.baseline_writer.as_ref().map(|writer| writer.destination.path.to_string_lossy());

        let mut words = Words::default();
        words.push(&repeat.start);
        // A baseline takes in warnings only when they fail the run.
        words.switch("--strict", report.strict || worst == Severity::Warning);
        let file = written.as_deref().or(given.map(|source| source.name.as_str())).unwrap_or(OFFERED_BASELINE);
        words.value("--write-baseline", file);
        words.push(&repeat.target);
        Some(words.to_string())
    }

    fn print(&self, report: &Report) -> Result<(), Failure> {
        let text = match self.printed_format {
            Format::Terminal if self.is_verbose => render_verbose(report),
            format => render(report, format),
        };
        let printed = if self.prints_to_stderr {
            let _ = write!(anstream::stderr(), "{text}");
            Ok(())
        } else {
            print(text)
        };
        let in_github_actions = std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value != "false");
        if in_github_actions && self.printed_format != Format::Github {
            // GitHub reads annotations from both streams, and stdout may be wanted for JSON.
            let _ = std::io::stderr().write_all(render(report, Format::Github).as_bytes());
        }
        printed
    }
}

/// A report that was read from a file has been masked already, so it has no secrets.
impl From<Report> for UnmaskedReport {
    fn from(report: Report) -> UnmaskedReport {
        UnmaskedReport { report, secrets: Secrets::default() }
    }
}

impl BaselineFile {
    fn read(path: &Path) -> Result<BaselineFile, Failure> {
        let source = Source::read(path)?;
        Ok(BaselineFile { baseline: Baseline::parse(&source)?, source })
    }
}

impl BaselineWriter {
    /// Claims `path` and reads it. If it holds no baseline of ours yet, the new one starts from `fallback`.
    fn claim(path: &Path, force: bool, fallback: Option<&BaselineFile>) -> Result<BaselineWriter, Failure> {
        let destination = Destination::claim(path, "baseline", Baseline::is_ours, force)?;
        let initial = if destination.holds_ours {
            Some(BaselineFile::read(path)?)
        } else {
            fallback.filter(|file| Baseline::is_ours(&file.source.text)).cloned()
        };
        Ok(BaselineWriter { destination, force, initial })
    }

    /// Brings the file up to date with `report`, and marks the report's failures as known.
    fn write(&self, report: &mut Report, secrets: &Secrets) -> Result<(), Failure> {
        let path = &self.destination.path;
        if !report.incomplete.is_empty() {
            return Err(Failure::incomplete(format!("{} was not written, as the run is incomplete", path.display())));
        }
        // Another shard or the user may have changed the file during the run, so read it again.
        let _lock = self.destination.lock();
        let latest = BaselineWriter::claim(path, self.force, self.initial.as_ref())?;
        let mut updated = latest.initial_baseline().updated(report, secrets);
        updated.keep_entries_added(&self.initial_baseline(), &latest.initial_baseline());
        latest.save(&updated)?;

        report.apply_unmasked(&updated, secrets);
        // The only entries that can still be stale were added by someone else during this run.
        report.stale.clear();
        report.conclude();
        report.remarks.push(format!("{} now lists {}", path.display(), counted(updated.len(), "known failure")));
        Ok(())
    }

    fn save(&self, updated: &Baseline) -> Result<(), Failure> {
        let Some(BaselineFile { source, .. }) = &self.initial else {
            return self.destination.write(&updated.to_yaml());
        };
        let text = updated.edit_yaml(source)?;
        if self.destination.holds_ours && text == source.text {
            return Ok(());
        }
        self.destination.write_bytes(&source.encode(&text))
    }

    fn initial_baseline(&self) -> Baseline {
        self.initial.as_ref().map(|file| file.baseline.clone()).unwrap_or_default()
    }
}
