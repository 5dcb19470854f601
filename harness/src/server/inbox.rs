//! Plays the steps that wait for a message from the server, or for none.

use mcp_proctor_reports::Line;
use mcp_proctor_scenarios::language::{Mismatch, Pattern, Step};
use mcp_proctor_scenarios::{Role, json};

use super::player::{Player, Stop};
use crate::connect::session::Session;

impl<'a> Player<'a> {
    pub async fn receive(&mut self, step: &'a Step, pattern: &Pattern) -> Result<bool, Stop> {
        let (patience, variables) = (self.patience(step), self.variables.clone());
        let find =
            |session: &Session| session.inbox.iter().position(|message| pattern.matches(Some(message.0), &variables));
        // Nothing more can come from a subscription that was refused or has ended.
        let subscription = self.latest_subscription().filter(|_| !self.is_own());
        let ended = |session: &Session| subscription.filter(|id| session.call(*id).end.is_some());
        let session = self.session();
        // Searching the whole inbox at each arrival would let a flood use up the server's time.
        let mut searched = 0;
        let is_over = |session: &Session| {
            let fresh = session.inbox.arrived - std::mem::replace(&mut searched, session.inbox.arrived);
            let mut latest = session.inbox.iter().rev().take(fresh);
            latest.any(|message| pattern.matches(Some(message.0), &variables)) || ended(session).is_some()
        };
        session.until(patience, is_over).await;
        if let Some(why) = session.cut_by.clone().filter(|_| find(session).is_none()) {
            return Err(self.incomplete(why));
        }
        if let Some(id) = ended(session).filter(|_| find(session).is_none()) {
            return Err(Stop::Skipped(format!("subscriptions/listen got {}", session.call(id).trouble())));
        }
        let taken = find(session).and_then(|position| session.inbox.remove(position));
        // The latest message of the same method shows best what was different.
        let nearest = session
            .inbox
            .iter()
            .rev()
            .filter_map(|message| pattern.check(Some(message.0), &mut variables.clone()).err());
        let nearest = nearest.into_iter().find(|mismatch| mismatch.path != ".method");
        let outcome = match taken {
            Some(message) => pattern.check(Some(message.get().0), &mut self.variables),
            None => {
                self.timed_out = true;
                Err(nearest.unwrap_or_else(|| {
                    Mismatch::new(&pattern.place, format!("such a message within {patience:?}"), None)
                }))
            }
        };
        let evidence = self.recent();
        self.judge(step, outcome, evidence)
    }

    pub async fn silence(&mut self, step: &'a Step, pattern: &Pattern) -> Result<bool, Stop> {
        let variables = self.variables.clone();
        let session = self.session();
        if !session.synchronize().await {
            return Err(self.lost());
        }
        let heard = session
            .inbox
            .iter()
            .find(|message| pattern.matches(Some(message.0), &variables))
            .map(|message| message.0.clone());
        let evidence = heard
            .iter()
            .map(|message| Line { sender: Role::Server, text: json::clip(&message.to_string(), 600) })
            .collect();
        let outcome =
            heard.map_or(Ok(()), |message| Err(Mismatch::new(&pattern.place, "no such message", Some(&message))));
        self.judge(step, outcome, evidence)
    }
}
