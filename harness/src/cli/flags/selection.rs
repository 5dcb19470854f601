//! The flags that choose which scenarios are played, and in which revisions.

use mcp_proctor_reports::Report;
use mcp_proctor_scenarios::Revisions;
use mcp_proctor_scenarios::language::{Heading, nearest};

use crate::cli::Failure;
use crate::cli::again::Words;
use crate::server::suite::is_named;

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Selection")]
pub struct SelectionArgs {
    /// A revision, a range such as 2025-06-18.., an era, or `all` [default: the newest of each era that is spoken]
    #[arg(long, value_name = "R|all")]
    pub revision: Option<Revisions>,

    /// Only scenarios with this name, in this folder of names, or matching this pattern with `*`
    #[arg(long, value_name = "NAME")]
    pub only: Vec<String>,

    /// Leave out scenarios, named as for --only
    #[arg(long, value_name = "NAME")]
    pub skip: Vec<String>,

    /// Only scenarios with this tag
    #[arg(long)]
    pub tag: Vec<String>,

    /// Play the Kth of N equal parts, such as 2/4; `report` merges them
    #[arg(long, value_name = "K/N", value_parser = parse_shard)]
    pub shard: Option<(usize, usize)>,
}

fn parse_shard(text: &str) -> Result<(usize, usize), String> {
    if let Some((part, parts)) = text.split_once('/')
        && let (Ok(part), Ok(parts)) = (part.trim().parse(), parts.trim().parse())
        && (1..=parts).contains(&part)
    {
        return Ok((part, parts));
    }
    Err("expected K/N, with K from 1 to N".to_owned())
}

impl SelectionArgs {
    /// The chosen ones of `all`. A filter that matches nothing is an error, so that a typo cannot pass.
    pub fn choose<'a, T>(&self, all: &[&'a T], heading: impl Fn(&T) -> &Heading) -> Result<Vec<&'a T>, Failure> {
        self.check_filters(&all.iter().map(|one| heading(one)).collect::<Vec<_>>())?;
        let chosen: Vec<_> = all.iter().copied().filter(|one| self.includes(heading(one))).collect();
        if chosen.is_empty() {
            return Err(Failure::usage("the selection matches no scenario"));
        }
        let (part, parts) = self.shard.unwrap_or((1, 1));
        Ok(chosen.into_iter().skip(part - 1).step_by(parts).collect())
    }

    pub fn leaves_out_scenarios(&self) -> bool {
        !(self.only.is_empty() && self.skip.is_empty() && self.tag.is_empty())
    }

    /// The flags that leave out scenarios or revisions. `--shard` is not among them, as shards are merged again.
    fn limiting_words(&self) -> Words {
        let mut words = Words::default();
        for (flag, values) in [("--only", &self.only), ("--skip", &self.skip), ("--tag", &self.tag)] {
            for value in values {
                words.value(flag, value);
            }
        }
        if let Some(revisions) = self.revision.filter(|revisions| *revisions != Revisions::ALL) {
            words.value("--revision", &revisions.to_string().replace(' ', ""));
        }
        words
    }

    /// `start`, followed by the flags that make this selection again, for all shards.
    pub fn after(&self, start: &str) -> String {
        let mut words = Words::default();
        words.push(start);
        words.push(self.limiting_words());
        words.switch("--revision all", self.revision == Some(Revisions::ALL));
        words.to_string()
    }

    /// Notes in the report what made the run a partial one.
    pub fn note_in(&self, report: &mut Report) {
        report.shard = self.shard;
        let flags = Some(self.limiting_words().to_string()).filter(|flags| !flags.is_empty());
        for subject in &mut report.subjects {
            subject.selection.extend(flags.clone());
        }
    }

    fn check_filters(&self, headings: &[&Heading]) -> Result<(), Failure> {
        let names: Vec<&str> = headings.iter().map(|heading| heading.name.as_str()).collect();
        for (flag, filters) in [("--only", &self.only), ("--skip", &self.skip)] {
            if let Some(filter) = filters.iter().find(|filter| !names.iter().any(|name| is_named(name, filter))) {
                let hint = did_you_mean(filter, &names);
                return Err(Failure::usage(format!("{flag}: no scenario matches `{filter}`{hint}")));
            }
        }
        let tags: Vec<&str> = headings.iter().flat_map(|heading| &heading.tags).map(String::as_str).collect();
        if let Some(tag) = self.tag.iter().find(|tag| !tags.contains(&tag.as_str())) {
            return Err(Failure::usage(format!("--tag: no scenario has the tag `{tag}`{}", did_you_mean(tag, &tags))));
        }
        Ok(())
    }

    fn includes(&self, heading: &Heading) -> bool {
        let is_named_by = |filters: &[String]| filters.iter().any(|filter| is_named(&heading.name, filter));
        let has_name = self.only.is_empty() || is_named_by(&self.only);
        let has_tag = self.tag.is_empty() || self.tag.iter().any(|tag| heading.tags.contains(tag));
        let has_revision =
            self.revision.is_none_or(|wanted| wanted.iter().any(|revision| heading.when.revisions.contains(revision)));
        has_name && has_tag && has_revision && !is_named_by(&self.skip)
    }
}

fn did_you_mean(typed: &str, known: &[&str]) -> String {
    nearest(typed, known.iter().copied()).map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}
