//! The tools, prompts, resources and templates that a script adds to the mock's lists.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::json_schema::Schema;
use crate::language::{Template, Variables};
use crate::wire::Listing;
use crate::yaml::{Diagnostic, Fields, Node};

/// The largest `count` of one entry.
const MAX_COPIES: usize = 1_000_000;

/// One entry of a list.
#[derive(Clone, Debug)]
pub struct Declared {
    pub listing: Listing,
    /// The entry as it is listed.
    pub definition: Value,
    /// The result of calling, getting or reading it, unless a step answers first.
    pub reply: Option<Arc<Template>>,
}

impl Declared {
    pub(super) fn read_all(fields: &mut Fields<'_>) -> Result<Vec<Declared>, Diagnostic> {
        let mut all = Vec::new();
        for listing in Listing::ALL {
            all.extend(fields.list(listing.name(), |node| Declared::parse(listing, node))?.into_iter().flatten());
        }
        Ok(all)
    }

    /// Reads an entry, and returns as many copies as its `count` asks for. Each copy has its own `${index}`.
    fn parse(listing: Listing, node: &Node) -> Result<Vec<Declared>, Diagnostic> {
        Fields::read(node, |fields| {
            let key = listing.key();
            fields.required(key, Node::as_str)?;
            let members = listed_members(listing).filter_map(|name| Some((name, fields.take(name)?)));
            let template = Template::parse(&Node::map(&node.place, members))?;
            let reply = fields.optional("reply", parse_reply)?.map(Arc::new);
            let count = fields.optional("count", |node| node.number_in(0..=MAX_COPIES))?.unwrap_or(1);

            let mut copies = Vec::new();
            let mut variables = Variables::default();
            for index in 1..=count {
                variables.set("index", index.into());
                let definition = with_defaults(listing, template.render(&variables)?);
                copies.push(Declared { listing, definition, reply: reply.clone() });
            }
            if let [first, second, ..] = &copies[..]
                && first.definition[key] == second.definition[key]
            {
                let error = fields.place().error(format!("every copy has the same `{key}`"));
                return Err(error.with_help("put `${index}` in it"));
            }
            if let (Some(schema), Some(first)) = (node.get("inputSchema"), copies.first()) {
                Schema::compile(&first.definition["inputSchema"])
                    .map_err(|why| schema.error(format!("invalid JSON Schema: {why}")))?;
            }
            Ok(copies)
        })
    }
}

fn parse_reply(node: &Node) -> Result<Template, Diagnostic> {
    let is_map_or_text = node.entries().is_ok() || node.as_str().is_ok();
    if is_map_or_text { Template::parse(node) } else { Err(node.expected("a result, or text in quotes")) }
}

/// Returns the members that the protocol defines for an entry of this list.
fn listed_members(listing: Listing) -> impl Iterator<Item = &'static str> {
    let own: &[&str] = match listing {
        Listing::Tools => &["inputSchema", "outputSchema", "annotations", "execution"],
        Listing::Prompts => &["arguments"],
        Listing::Resources => &["uri", "mimeType", "size", "annotations"],
        Listing::Templates => &["uriTemplate", "mimeType", "annotations"],
    };
    ["name", "title", "description", "icons", "_meta"].into_iter().chain(own.iter().copied())
}

/// Fills in the members that the protocol requires and a script need not give.
fn with_defaults(listing: Listing, mut definition: Value) -> Value {
    if definition["name"].is_null() {
        definition["name"] = definition[listing.key()].clone();
    }
    if listing == Listing::Tools && definition["inputSchema"].is_null() {
        definition["inputSchema"] = json!({"type": "object", "properties": {}});
    }
    definition
}
