//! Moving a conversation to another instance of the server: a replica, or the same command started again.

use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::language::Template;
use serde_json::Value;

use super::player::{Player, Stop};
use crate::connect::target::{Address, Target};
use crate::options::Options;

const RESTART: &str = "restart";

/// What a step can turn to besides the first instance: each replica's number, and a restart if that is allowed.
pub fn others(target: &Target, options: &Options) -> Vec<Value> {
    let replicas = if let Address::Http { replicas, .. } = &target.address { replicas.len() } else { 0 };
    let restart = (options.restart && target.launch().is_some()).then(|| RESTART.into());
    (1..=replicas).map(Value::from).chain(restart).collect()
}

impl Player<'_> {
    pub async fn turn_to(&mut self, template: &Template) -> Result<(), Stop> {
        let instance = template.render(&self.variables).map_err(|error| self.unresolved(&error))?;
        let connector = self.stage.connector;
        if instance != 0 && !others(&connector.target, &self.stage.options).contains(&instance) {
            let error = template.place.error(format!("this run has no instance {}", brief(Some(&instance))));
            return Err(self.unresolved(&error));
        }
        if instance == RESTART && !connector.transport.is_http() {
            // The next step opens a connection, and that is a new process.
            self.disconnect(&self.current.clone()).await;
            return Ok(());
        }
        if instance == RESTART {
            connector.restart().await.map_err(|why| self.incomplete(format!("the restart failed: {why}")))?;
        }
        self.session().turn_to(instance.as_u64().unwrap_or_default() as usize);
        Ok(())
    }
}
