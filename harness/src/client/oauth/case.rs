//! The scenarios for a client's sign-in. Each says how the mock is protected, and which step is under test.

use std::io;

use mcp_proctor_mock::oauth::{Endpoint, KeyPair, RegisteredClient, Setup};
use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::language::script::ClientScenario;
use mcp_proctor_scenarios::language::{Diagnostic, Fields, Node};
use mcp_proctor_scenarios::{Revisions, data};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::connect::random::random_text;

/// What a sign-in scenario has besides the keys of any client scenario.
#[derive(Clone, Debug)]
pub struct OAuthCase {
    pub proves: RequirementId,
    pub revisions: Revisions,
    /// The scenario's description as a clause, which says what is unusual in it.
    pub situation: String,
    /// Whether the scenario counts only for a client that has registered and signed in elsewhere. If so, not doing those
    /// here is a failure, although both are optional.
    pub known_to_sign_in: bool,
    pub setup: Setup,
    /// The endpoint whose answer is under test.
    pub at: Option<Endpoint>,
    /// The endpoints that the client must not go on to after that answer. If there are none, it must get in.
    pub stops_before: Vec<Endpoint>,
    /// What the client is given beforehand, if it is registered already.
    pub credentials: Option<GivenCredentials>,
    /// The optional grant that is under test. A client that does not use it is skipped.
    pub grant: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GivenCredentials {
    Secret,
    Key,
}

/// Loads the scenarios. The first is the simplest: it shows whether the client signs in at all.
pub fn cases() -> Vec<(ClientScenario, OAuthCase)> {
    let mut cases = data::load("suite/authorization/client", parse);
    // The first declares the tool that the client calls in all of them.
    if let Some(((first, _), rest)) = cases.split_first_mut() {
        for (scenario, _) in rest {
            scenario.script.declared.clone_from(&first.script.declared);
        }
    }
    cases
}

fn parse(node: &Node) -> Result<(ClientScenario, OAuthCase), Diagnostic> {
    Fields::read(node, |fields| {
        let mut scenario = ClientScenario::read(fields)?;
        let heading = &scenario.heading;
        let mut setup: Setup = fields.optional("authorization", Node::read)?.unwrap_or_default();
        // Only a scenario about scopes demands any, so that a client that handles them badly can still pass the others.
        setup.resource.scopes = fields.list("scopes", Node::string)?;
        let oauth = OAuthCase {
            proves: heading.proves.ok_or_else(|| fields.place().error("the key `proves` is missing"))?.id,
            revisions: heading.when.revisions,
            situation: as_clause(heading.description.as_deref().unwrap_or_default()),
            known_to_sign_in: !scenario.needs.is_empty(),
            setup,
            at: fields.optional("at", Node::read)?,
            stops_before: fields.list("stops_before", Node::read)?,
            credentials: fields.optional("credentials", Node::read)?,
            grant: fields.optional("grant", Node::string)?,
        };
        scenario.announce.get_or_insert_with(|| scenario.heading.name.clone());
        Ok((scenario, oauth))
    })
}

fn as_clause(sentence: &str) -> String {
    let mut characters = sentence.trim_end_matches('.').chars();
    characters.next().map(|first| first.to_ascii_lowercase()).into_iter().chain(characters).collect()
}

impl OAuthCase {
    /// Returns the guard's setup for one play. If the client is given credentials, new ones are made, and are added to
    /// `context`, which becomes its `MCP_CONFORMANCE_CONTEXT`.
    pub fn prepare(&self, context: &mut Map<String, Value>) -> io::Result<Setup> {
        let mut setup = self.setup.clone();
        // A client would prefer a metadata document, and never show how it registers. So they are off by default.
        setup.issuer.metadata.entry("client_id_metadata_document_supported").or_insert(Value::Null);
        let Some(credentials) = self.credentials else { return Ok(setup) };

        let mut client = RegisteredClient { id: "registered-client".into(), ..RegisteredClient::default() };
        context.insert("client_id".into(), client.id.as_str().into());
        match credentials {
            GivenCredentials::Secret => {
                let secret = random_text();
                context.insert("client_secret".into(), secret.as_str().into());
                client.secret = Some(secret);
            }
            GivenCredentials::Key => {
                let key = KeyPair::generate()?;
                context.insert("private_key_pem".into(), key.private_pem().into());
                context.insert("signing_algorithm".into(), "ES256".into());
                client.key = Some(key.public);
            }
        }
        setup.issuer.clients.push(client);
        Ok(setup)
    }
}
