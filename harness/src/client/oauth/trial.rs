//! A scenario for a client's sign-in: how the mock is protected, and which step is under test.

use std::io;
use std::sync::Arc;

use mcp_proctor_mock::oauth::{Client, Endpoint, KeyPair, Setup, random_text};
use mcp_proctor_scenarios::catalogue::Requirement;
use mcp_proctor_scenarios::language::script::ClientScenario;
use mcp_proctor_scenarios::language::{Diagnostic, Fields, Node};
use mcp_proctor_scenarios::{Revisions, data};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::client::Case;

#[derive(Clone, Debug)]
pub struct Trial {
    pub proves: &'static Requirement,
    pub revisions: Revisions,
    /// Whether it counts only for a client that has registered and signed in elsewhere. Both are optional.
    pub known_to_sign_in: bool,
    pub setup: Setup,
    /// The endpoint whose answer is under test.
    pub at: Option<Endpoint>,
    /// What the client must not go on to after that answer. If there is nothing, it must get in.
    pub stops_before: Vec<Endpoint>,
    /// What the client is given beforehand.
    pub credentials: Option<Credentials>,
    /// The grant of an optional extension, without which the trial says nothing.
    pub grant: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Credentials {
    Secret,
    Key,
}

/// The first is the plainest: it shows whether the client signs in at all, and declares the tool for all of them.
pub(crate) fn cases() -> Vec<Case> {
    let mut cases = data::load("suite/authorization/client", parse);
    if let Some((first, rest)) = cases.split_first_mut() {
        rest.iter_mut().for_each(|case| case.scenario.script.declared.clone_from(&first.scenario.script.declared));
    }
    cases
}

fn parse(node: &Node) -> Result<Case, Diagnostic> {
    Fields::read(node, |fields| {
        let mut scenario = ClientScenario::read(fields)?;
        let heading = &scenario.heading;
        let mut setup: Setup = fields.optional("authorization", Node::read)?.unwrap_or_default();
        // Only a scenario about scopes demands any, so that a client that is poor at them still shows the rest.
        setup.resource.scopes = fields.list("scopes", Node::string)?;
        let trial = Trial {
            proves: heading.proves.ok_or_else(|| fields.place().error("the key `proves` is missing"))?,
            revisions: heading.when.revisions,
            known_to_sign_in: !scenario.needs.is_empty(),
            setup,
            at: fields.optional("at", Node::read)?,
            stops_before: fields.list("stops_before", Node::read)?,
            credentials: fields.optional("credentials", Node::read)?,
            grant: fields.optional("grant", Node::string)?,
        };
        scenario.announce.get_or_insert_with(|| scenario.heading.name.clone());
        Ok(Case { scenario, rig: Some(Arc::new(trial)) })
    })
}

impl Trial {
    /// The setup for one play, and the members of `MCP_CONFORMANCE_CONTEXT` that hold the client's fresh credentials.
    pub fn prepare(&self) -> io::Result<(Setup, Map<String, Value>)> {
        let (mut setup, mut context) = (self.setup.clone(), Map::new());
        // A client prefers a metadata document, and would never show how it registers.
        setup.issuer.metadata.entry("client_id_metadata_document_supported").or_insert(Value::Null);
        let Some(credentials) = self.credentials else { return Ok((setup, context)) };
        let mut client = Client { id: "registered-client".into(), ..Client::default() };
        let mut tell = |member: &str, text: &str| context.insert(member.into(), text.into());
        tell("client_id", &client.id);
        if credentials == Credentials::Secret {
            tell("client_secret", client.secret.insert(random_text()));
        } else {
            let key = KeyPair::generate()?;
            tell("private_key_pem", &key.private_pem());
            tell("signing_algorithm", "ES256");
            client.key = Some(key.public);
        }
        setup.issuer.clients.push(client);
        Ok((setup, context))
    }
}
