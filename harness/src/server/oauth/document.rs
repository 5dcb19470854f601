//! Checks that both kinds of metadata document share.

use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::{BufferedExchange, headers};
use serde_json::Value;

use crate::connect::oauth::discovery::MetadataSearch;
use crate::judge::oauth::{Evidence, OAuthVerdicts, Place, Shown};

/// A metadata document, with the exchange in which it came.
#[derive(Clone, Copy)]
pub struct Document<'a> {
    pub members: &'a Value,
    exchange: &'a BufferedExchange,
}

/// What is wrong with a document, and where.
pub type Defect<'a> = (String, Evidence<'a>);

impl<'a> Document<'a> {
    pub fn found_by(search: &'a MetadataSearch) -> Option<Document<'a>> {
        Some(Document { members: search.document()?, exchange: search.exchanges.last()? })
    }

    pub fn at(self, member: &'a str) -> Evidence<'a> {
        self.exchange.in_response(Place::Member(member))
    }

    pub fn describe(self, member: &str) -> String {
        match self.members.get(member) {
            Some(value) => format!("`{member}` is {}", brief(Some(value))),
            None => format!("the metadata has no `{member}`"),
        }
    }

    /// The first of these required members that is not a string.
    pub fn missing_string(self, members: &[&'a str]) -> Option<Defect<'a>> {
        let member = members.iter().find(|member| !self.members[member].is_string())?;
        Some((format!("{}, and it must be a URL", self.describe(member)), self.at(member)))
    }

    /// The first of these optional members that is there and is not a list of strings.
    pub fn malformed_list(self, members: &[&'a str]) -> Option<Defect<'a>> {
        let is_valid = |value: &Value| match value {
            Value::Null => true,
            Value::Array(items) => items.iter().all(Value::is_string),
            _ => false,
        };
        let member = members.iter().find(|member| !is_valid(&self.members[member]))?;
        Some((format!("{}, and it must be a list of strings", self.describe(member)), self.at(member)))
    }

    /// Fails the requirement for a `defect` of the members, or else for a wrong content type. Returns whether it did.
    pub fn report_defect(self, id: RequirementId, defect: Option<Defect<'_>>, verdicts: &mut OAuthVerdicts) -> bool {
        let found = &self.exchange.response.headers;
        if let Some((message, evidence)) = defect {
            verdicts.fail_with_help(id, &message, "add or correct that member of the metadata", evidence);
        } else if !headers::has_content_type(found, headers::JSON) {
            let content_type = headers::text(found, "content-type").unwrap_or("missing");
            let message = format!("the metadata's Content-Type is {content_type}");
            let help = "serve the metadata with `Content-Type: application/json`";
            verdicts.fail_with_help(id, &message, help, self.exchange.in_response(Place::Header("content-type")));
        } else {
            return false;
        }
        true
    }
}

/// Reports that a document is not at the first URL of a search. That is a fault only if every URL gave a clear answer.
pub fn report_not_found(requirement: RequirementId, name: &str, search: &MetadataSearch, verdicts: &mut OAuthVerdicts) {
    match search.exchanges.split_first() {
        Some((first, later)) if !search.inconclusive => {
            verdicts.fail(requirement, search.describe_misses(), first.in_response(Place::Status).before(later));
        }
        _ => verdicts.remarks.push(format!("The {name} was not judged: {}.", search.describe_misses())),
    }
}
