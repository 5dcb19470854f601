//! Puts a guard and its authorization servers around the mock of one play.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use mcp_proctor_mock::oauth::{Endpoint, Guard, Visit};
use mcp_proctor_mock::{Config, Listening, Mock};
use mcp_proctor_scenarios::wire::meta;
use mcp_proctor_scenarios::{Message, Revision, Revisions, Role};
use serde_json::{Map, Value};

use super::{Record, Trial};
use crate::client::cases::{Rig, Site};
use crate::client::play::Conduct;
use crate::judge::Ledger;

struct Guarded {
    trial: Trial,
    guard: Arc<Guard>,
    listening: Listening,
    offered: Revisions,
    context: Map<String, Value>,
}

impl Rig for Trial {
    fn set_up(&self, config: Config, _: Revision) -> BoxFuture<'_, io::Result<Box<dyn Site>>> {
        Box::pin(async move {
            let ((setup, context), address) = (self.prepare()?, (Ipv4Addr::LOCALHOST, 0).into());
            let (guard, offered) = (Arc::new(Guard::start(setup, address).await?), config.revisions);
            let listening = Mock::new(Config { guard: Some(guard.clone()), ..config }).listen(address).await?;
            Ok(Box::new(Guarded { trial: self.clone(), guard, listening, offered, context }) as Box<dyn Site>)
        })
    }
}

impl Site for Guarded {
    fn url(&self) -> String {
        self.listening.url()
    }

    fn context(&self) -> Map<String, Value> {
        self.context.clone()
    }

    fn visits(&self) -> usize {
        self.guard.visits().len()
    }

    fn judge(&self, conduct: &Conduct, ledger: &mut Ledger) -> Result<(), String> {
        let visits = self.guard.visits();
        if visits.is_empty() {
            return Err(format!("the client did not connect: {}", conduct.ending));
        }
        let revision = spoken(&visits, conduct.revision);
        if self.offered.newest_in(revision.era()).is_none() || !self.trial.revisions.contains(revision) {
            return Err(format!("the client does not speak {}", conduct.revision));
        }
        let sheet = super::judge(Record { trial: &self.trial, revision, visits: &visits }, &conduct.ending);
        *ledger = sheet.ledger(Role::Client, revision);
        sheet.skipped.map_or(Ok(()), Err)
    }
}

/// The revision that binds a client that was told to speak `told`. The guard may have kept its requests from the mock.
fn spoken(visits: &[Visit], told: Revision) -> Revision {
    let requests: Vec<Value> =
        visits.iter().filter(|visit| visit.endpoint == Endpoint::Mcp).map(|visit| visit.call.json()).collect();
    if told.is_modern() && requests.iter().any(|request| Message(request).meta(meta::PROTOCOL_VERSION).is_some()) {
        return told;
    }
    let asked = requests.iter().find_map(|request| Revision::named(request["params"]["protocolVersion"].as_str()?));
    asked.map_or(told, |asked| asked.min(told))
}
