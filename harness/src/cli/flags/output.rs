//! The flags that say where a report goes, and what fails a run.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use mcp_proctor_reports::text::counted;
use mcp_proctor_reports::{Baseline, Format, Report, Verdict, is_report, render};
use mcp_proctor_scenarios::language::Source;

use crate::cli::file::Destination;
use crate::cli::{Failure, print};

#[derive(clap::Args, Clone, Debug, Default, PartialEq)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,

    /// Known failures, which do not fail the run. An entry that passes does
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,

    /// Write this run's failures as a baseline, or bring one up to date
    #[arg(long, value_name = "FILE")]
    pub write_baseline: Option<PathBuf>,

    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,

    /// Also write a report: json, junit, sarif, markdown or html. The file `-` is stdout
    #[arg(long, value_name = "FORMAT=FILE", value_parser = parse_report)]
    pub report: Vec<(Format, PathBuf)>,

    /// Overwrite files that mcp-proctor did not write
    #[arg(long)]
    pub force: bool,
}

fn parse_report(text: &str) -> Result<(Format, PathBuf), String> {
    let parts = text.split_once('=').filter(|(_, file)| !file.is_empty());
    let (format, file) = parts.ok_or("expected FORMAT=FILE, such as junit=results.xml")?;
    match format.parse()? {
        format @ (Format::Terminal | Format::Github) if file != "-" => {
            Err(format!("this format is only printed: write {format}=-"))
        }
        format => Ok((format, file.into())),
    }
}

/// The output flags, once all that can be checked before a run has been.
pub struct Output {
    strict: bool,
    printed: Format,
    on_stderr: bool,
    files: Vec<(Format, Destination)>,
    baseline: Option<Baseline>,
    /// Where to write a baseline, and the one to start from.
    new_baseline: Option<(Destination, Baseline)>,
}

impl OutputArgs {
    pub fn prepare(&self) -> Result<Output, Failure> {
        let (printed, files): (Vec<_>, Vec<_>) = self.report.iter().partition(|(_, path)| path == Path::new("-"));
        let mut printed = printed.into_iter().map(|(format, _)| *format).chain(self.json.then_some(Format::Json));
        let (printed, None) = (printed.next().unwrap_or(Format::Terminal), printed.next()) else {
            return Err(Failure::usage("only one report can go to stdout"));
        };
        let baseline = self.baseline.as_deref().map(read_baseline).transpose()?;
        let new_baseline = self.write_baseline.as_deref().map(|path| {
            let destination = Destination::claim(path, "baseline", Baseline::is_ours, self.force)?;
            let old = if destination.holds_ours { read_baseline(path)? } else { baseline.clone().unwrap_or_default() };
            Ok::<_, Failure>((destination, old))
        });
        let new_baseline = new_baseline.transpose()?;
        let claim = |(format, path): &(Format, PathBuf)| {
            Ok((*format, Destination::claim(path, "report", is_report, self.force)?))
        };
        let files: Vec<_> = files.into_iter().map(claim).collect::<Result<_, Failure>>()?;

        let mut taken = HashSet::new();
        let mut all = files.iter().map(|(_, file)| file).chain(new_baseline.iter().map(|(file, _)| file));
        if let Some(twice) = all.find(|one| one.file.as_ref().is_some_and(|file| !taken.insert(file))) {
            return Err(Failure::usage(format!("{} is named for two outputs", twice.path.display())));
        }
        Ok(Output { strict: self.strict, printed, on_stderr: false, files, baseline, new_baseline })
    }
}

fn read_baseline(path: &Path) -> Result<Baseline, Failure> {
    Ok(Baseline::parse(&Source::read(path)?)?)
}

impl Output {
    /// For a command whose stdout is taken.
    pub fn on_stderr(self) -> Output {
        Output { on_stderr: true, ..self }
    }

    /// Whether a report will draw the conversations.
    pub fn wants_conversations(&self) -> bool {
        self.printed == Format::Html || self.files.iter().any(|(format, _)| *format == Format::Html)
    }

    /// Settles the verdict, and writes every report. One that cannot be written does not hold up the others.
    pub fn deliver(&self, mut report: Report) -> Result<ExitCode, Failure> {
        report.strict |= self.strict;
        report.conclude();
        self.baseline.iter().for_each(|baseline| report.apply(baseline));
        let mut outcomes = vec![self.write_baseline(&mut report)];
        outcomes.extend(self.files.iter().map(|(format, file)| file.write(&render(&report, *format))));
        let printed = render(&report, self.printed);
        match self.on_stderr {
            true => drop(write!(anstream::stderr(), "{printed}")),
            false => outcomes.push(print(printed)),
        }
        if self.printed != Format::Github && std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value != "false") {
            // The runner reads commands on both streams, and stdout may be wanted for JSON.
            let _ = std::io::stderr().write_all(render(&report, Format::Github).as_bytes());
        }
        let troubles: Vec<String> = outcomes.into_iter().filter_map(|outcome| Some(outcome.err()?.text)).collect();
        if troubles.is_empty() {
            return Ok(ExitCode::from(report.verdict.exit_status()));
        }
        let verdict = if report.verdict == Verdict::Fail { Verdict::Fail } else { Verdict::Incomplete };
        Err(Failure { status: verdict.exit_status(), text: troubles.join("\n") })
    }

    /// Writes the baseline, and judges the report by it.
    fn write_baseline(&self, report: &mut Report) -> Result<(), Failure> {
        let Some((destination, old)) = &self.new_baseline else { return Ok(()) };
        let path = destination.path.display();
        if !report.incomplete.is_empty() {
            return Err(Failure::incomplete(format!("{path} was not written, as the run is incomplete")));
        }
        let new = old.updated(report);
        destination.write(&new.to_yaml())?;
        report.apply(&new);
        report.remarks.push(format!("{path} now lists {}", counted(new.len(), "known failure")));
        Ok(())
    }
}
