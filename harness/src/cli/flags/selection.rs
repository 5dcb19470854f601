//! The flags that choose which scenarios are played, and in which revisions.

use mcp_proctor_scenarios::Revisions;
use mcp_proctor_scenarios::language::{Heading, nearest};

use crate::cli::Failure;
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
    let parts = text.split_once('/').and_then(|(part, parts)| part.trim().parse().ok().zip(parts.trim().parse().ok()));
    parts
        .filter(|(part, parts)| (1..=*parts).contains(part))
        .ok_or_else(|| "expected K/N, with K from 1 to N".to_owned())
}

impl SelectionArgs {
    /// The chosen ones of `all`. A filter that matches nothing is an error, so that a typo cannot pass.
    pub fn choose<'a, T>(&self, all: &[&'a T], heading: impl Fn(&T) -> &Heading) -> Result<Vec<&'a T>, Failure> {
        let names = || all.iter().map(|one| heading(one).name.as_str());
        if let Some(filter) = self.only.iter().find(|filter| !names().any(|name| is_named(name, filter))) {
            let hint = nearest(filter, names()).map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
            return Err(Failure::usage(format!("no scenario matches `{filter}`{hint}")));
        }
        let is_chosen = |heading: &Heading| {
            let named = |filters: &[String]| filters.iter().any(|filter| is_named(&heading.name, filter));
            (self.only.is_empty() || named(&self.only))
                && !named(&self.skip)
                && (self.tag.is_empty() || self.tag.iter().any(|tag| heading.tags.contains(tag)))
                && self
                    .revision
                    .is_none_or(|wanted| wanted.iter().any(|revision| heading.when.revisions.contains(revision)))
        };
        let chosen: Vec<_> = all.iter().copied().filter(|one| is_chosen(heading(one))).collect();
        if chosen.is_empty() {
            return Err(Failure::usage("the selection matches no scenario"));
        }
        let (part, parts) = self.shard.unwrap_or((1, 1));
        Ok(chosen.into_iter().skip(part - 1).step_by(parts).collect())
    }
}
