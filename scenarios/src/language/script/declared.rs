//! The tools, prompts, resources and templates that a script declares.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::json_schema::Schema;
use crate::language::{Diagnostic, Fields, Node, Template, Variables};
use crate::wire::Listing;

const MAX_COPIES: usize = 1_000_000;

#[derive(Clone, Debug)]
pub struct Declared {
    pub listing: Listing,
    /// The entry as it is listed.
    pub definition: Value,
    /// The result of using it, where no step answers first.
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

    /// One entry, or as many as its `count` says.
    fn parse(listing: Listing, node: &Node) -> Result<Vec<Declared>, Diagnostic> {
        Fields::read(node, |fields| {
            fields.required(listing.key(), Node::as_str)?;
            let members = members(listing).filter_map(|key| Some((key, fields.take(key)?)));
            let template = Template::parse(&Node::map(&node.place, members))?;
            let reply = fields.optional("reply", parse_reply)?.map(Arc::new);
            let count = fields.optional("count", |node| match node.read()? {
                count @ ..=MAX_COPIES => Ok(count),
                _ => Err(node.expected(&format!("at most {MAX_COPIES}"))),
            })?;
            let copy = |index: usize| {
                let mut variables = Variables::default();
                variables.set("index", index.into());
                Ok(Declared {
                    listing,
                    definition: completed(listing, template.render(&variables)?),
                    reply: reply.clone(),
                })
            };
            let copies = (1..=count.unwrap_or(1)).map(copy).collect::<Result<Vec<_>, Diagnostic>>()?;
            if let [first, second, ..] = &copies[..]
                && first.definition[listing.key()] == second.definition[listing.key()]
            {
                let error = fields.place().error(format!("every copy has the same `{}`", listing.key()));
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
    match node.entries().is_ok() || node.as_str().is_ok() {
        true => Template::parse(node),
        false => Err(node.expected("a result, or text in quotes")),
    }
}

fn members(listing: Listing) -> impl Iterator<Item = &'static str> {
    let own: &[&str] = match listing {
        Listing::Tools => &["inputSchema", "outputSchema", "annotations", "execution"],
        Listing::Prompts => &["arguments"],
        Listing::Resources => &["uri", "mimeType", "size", "annotations"],
        Listing::Templates => &["uriTemplate", "mimeType", "annotations"],
    };
    ["name", "title", "description", "icons", "_meta"].into_iter().chain(own.iter().copied())
}

/// Fills in the members that the protocol requires and a script need not give.
fn completed(listing: Listing, mut definition: Value) -> Value {
    if definition["name"].is_null() {
        definition["name"] = definition[listing.key()].clone();
    }
    if listing == Listing::Tools && definition["inputSchema"].is_null() {
        definition["inputSchema"] = json!({"type": "object", "properties": {}});
    }
    definition
}
