//! The CPU time and memory of the processes that we launched, and of all that they started.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use mcp_proctor_reports::bench::Usage;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

use super::meter::Meter;

const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
/// Samples grow rarer as a run goes on, so that they stay evenly spread when they are thinned out.
const SAMPLES_IN_VIEW: u32 = 128;

/// A process tree as it stood after the warm-up.
pub struct Tree {
    system: System,
    members: Vec<Pid>,
}

/// Samples a tree on a thread of its own, so that no reply waits for it.
pub struct Watch {
    running: mpsc::Sender<()>,
    thread: JoinHandle<()>,
}

impl Tree {
    pub fn of(roots: &[u32]) -> Option<Tree> {
        roots.first()?;
        let mut system = System::new().ok()?;
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().without_tasks());
        let mut members: Vec<Pid> = roots.iter().copied().map(Pid::from_u32).collect();
        let mut visited = 0;
        while let Some(parent) = members.get(visited).copied() {
            let children = system.processes().values().filter(|process| process.parent() == Some(parent));
            members.extend(children.map(Process::pid).filter(|child| !members.contains(child)).collect::<Vec<_>>());
            visited += 1;
        }
        Some(Tree { system, members })
    }

    /// CPU time in milliseconds, and memory in bytes. A member that is gone keeps its last CPU time.
    fn sample(&mut self) -> Option<(u64, u64)> {
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_cpu().with_memory();
        self.system.refresh_processes_specifics(ProcessesToUpdate::Some(&self.members), false, wanted);
        let processes = self.members.iter().filter_map(|member| self.system.process(*member));
        let each = processes.map(|one| (one.accumulated_cpu_time(), if one.exists() { one.memory() } else { 0 }));
        each.reduce(|sum, one| (sum.0 + one.0, sum.1 + one.1))
    }

    pub fn watch(mut self, meter: Arc<Meter>) -> Watch {
        let (running, stopped) = mpsc::channel();
        let thread = std::thread::spawn(move || {
            let (mut before, mut is_last) = (None, false);
            while let Some((cpu_ms, memory_bytes)) = self.sample() {
                let (elapsed, used_ms) = (meter.began.elapsed(), cpu_ms.saturating_sub(*before.get_or_insert(cpu_ms)));
                let usage = Usage { seconds: elapsed.as_secs_f64(), cpu_seconds: used_ms as f64 / 1e3, memory_bytes };
                meter.lock().note_usage(usage);
                if is_last {
                    return;
                }
                let pause = SHORTEST_PAUSE.max(elapsed / SAMPLES_IN_VIEW);
                is_last = stopped.recv_timeout(pause) != Err(RecvTimeoutError::Timeout);
            }
        });
        Watch { running, thread }
    }
}

impl Watch {
    /// Takes a last sample.
    pub fn finish(self) {
        drop(self.running);
        let _ = self.thread.join();
    }
}
