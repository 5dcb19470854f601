//! Plays the steps that open, close and choose connections.

use std::sync::Arc;

use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::language::{ClientOptions, Template};
use serde_json::Value;

use super::Player;
use crate::connect::session::Responder;
use crate::server::blame::StepOutcome;
use crate::server::facts::{RESTART, SESSION_ID};
use crate::server::steps::{ClientSetup, StepSpec, Stop};

impl Player<'_, '_> {
    pub(super) async fn connect(&mut self, name: &str, client: &ClientOptions) -> Result<(), Stop> {
        if !self.driver.is_usable(name) {
            self.disconnect(name).await?;
        }
        let capabilities = client.capabilities.as_ref().map(|template| self.render(template)).transpose()?;
        let responder = Arc::new(Responder::new(self.driver.scenario().answers.clone(), self.variables.clone()));
        let setup = ClientSetup { handshake: client.handshake, listen: client.listen, capabilities, responder };
        self.driver.connect(name, setup).await
    }

    pub(super) async fn disconnect(&mut self, name: &str) -> Result<(), Stop> {
        let dropped = self.background.take_on(name);
        self.driver.disconnect(name).await;
        self.require_nothing_unchecked(&dropped)
    }

    /// Opens the current connection again if a step has closed it, and keeps the variable `session_id` up to date.
    pub(super) async fn ensure_connection(&mut self, spec: &StepSpec<'_>) -> Result<(), Stop> {
        if !self.driver.is_connected() {
            let name = self.driver.connection_name().to_owned();
            self.connect(&name, &ClientOptions::default()).await?;
        }
        self.driver.require_connection(spec)?;
        match self.driver.session().session_id().and_then(|id| id.to_str().ok()) {
            Some(id) => self.variables.set(SESSION_ID, id.into()),
            None if self.variables.get(SESSION_ID).is_none() => self.variables.set(SESSION_ID, Value::Null),
            // The id of a session that has ended stays readable.
            None => {}
        }
        Ok(())
    }

    /// Goes on with another instance of the server: a replica, or the same command started again.
    pub(super) async fn turn_to(&mut self, spec: &StepSpec<'_>, template: &Template) -> Result<(), Stop> {
        let context = self.driver.context();
        let instance = self.render(template)?;
        if instance != 0 && !context.facts().instances.contains(&instance) {
            let mistake = template.place.error(format!("this run has no instance {}", json::brief(Some(&instance))));
            return Err(self.driver.stop_for_mistake(&mistake));
        }
        if instance == RESTART && !context.transport().is_http() {
            // The next step opens a connection, and that starts a new process.
            let name = self.driver.connection_name().to_owned();
            return self.disconnect(&name).await;
        }
        if instance == RESTART
            && let Err(error) = context.connector().restart().await
        {
            return Err(self.driver.stop(StepOutcome::CannotJudge(format!("the restart failed: {error}")), spec));
        }
        self.driver.session().turn_to(instance.as_u64().unwrap_or_default() as usize);
        Ok(())
    }
}
