//! The tasks that exist, bounded in number and in age.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_scenarios::wire::code;
use parking_lot::Mutex;

use super::Task;
use crate::server::{MethodCall, Stop};

/// Past this many tasks, the oldest that has ended is forgotten. If none has, no more are created.
const MAX_TASKS: usize = 1_000;

#[derive(Default)]
pub(in crate::server) struct Tasks {
    oldest_first: Mutex<VecDeque<Arc<Task>>>,
}

impl Tasks {
    pub fn create(&self, call: &MethodCall, ttl: Duration) -> Result<Arc<Task>, Stop> {
        let mut tasks = self.oldest_first.lock();
        tasks.retain(|task| !task.has_expired());
        if tasks.len() >= MAX_TASKS {
            let Some(oldest_ended) = tasks.iter().position(|task| task.has_ended()) else {
                return Err(Stop::error(code::INTERNAL_ERROR, format!("{MAX_TASKS} tasks are already running")));
            };
            tasks.remove(oldest_ended);
        }
        let task = Arc::new(Task::new(call, ttl));
        tasks.push_back(task.clone());
        Ok(task)
    }

    /// The tasks that the client of `call` may use and that are `wanted`, oldest first.
    pub fn visible_to(&self, call: &MethodCall, wanted: impl Fn(&Task) -> bool) -> Vec<Arc<Task>> {
        let tasks = self.oldest_first.lock();
        tasks.iter().filter(|task| wanted(task) && task.is_visible_to(call) && !task.has_expired()).cloned().collect()
    }
}
