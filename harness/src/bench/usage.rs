//! Samples the CPU time and memory of the processes that we launched, and of all that they started.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use mcp_proctor_reports::bench::Usage;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use super::meter::Meter;

const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
/// The pause grows to this fraction of the time so far, so that samples stay evenly spread when a report thins them.
const SAMPLES_IN_VIEW: u32 = 128;

/// The processes of a server, as they stood at the start of a phase.
pub struct ServerProcesses {
    system: System,
    ids: Vec<Pid>,
}

/// Takes samples on a thread of its own, so that no reply waits for one.
pub struct Sampler {
    /// Dropping it makes the thread take a last sample and end.
    running: mpsc::Sender<()>,
    thread: JoinHandle<()>,
}

#[derive(Default)]
struct Sample {
    cpu_ms: u64,
    memory_bytes: u64,
}

impl ServerProcesses {
    /// Finds `roots` and their descendants. `None` if there are no roots, or processes cannot be listed.
    pub fn of(roots: &[u32]) -> Option<ServerProcesses> {
        if roots.is_empty() {
            return None;
        }
        let mut system = System::new().ok()?;
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().without_tasks());
        let mut ids: Vec<Pid> = roots.iter().copied().map(Pid::from_u32).collect();
        let mut unvisited = ids.clone();
        while let Some(parent) = unvisited.pop() {
            for process in system.processes().values() {
                if process.parent() == Some(parent) && !ids.contains(&process.pid()) {
                    ids.push(process.pid());
                    unvisited.push(process.pid());
                }
            }
        }
        Some(ServerProcesses { system, ids })
    }

    /// The sums over all processes, or `None` if none of them was ever seen. One that has exited keeps its CPU time.
    fn sample(&mut self) -> Option<Sample> {
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_cpu().with_memory();
        self.system.refresh_processes_specifics(ProcessesToUpdate::Some(&self.ids), false, wanted);
        let mut sum = None;
        for process in self.ids.iter().filter_map(|id| self.system.process(*id)) {
            let sum = sum.get_or_insert_with(Sample::default);
            sum.cpu_ms += process.accumulated_cpu_time();
            if process.exists() {
                sum.memory_bytes += process.memory();
            }
        }
        sum
    }

    pub fn start_sampling(mut self, meter: Arc<Meter>) -> Sampler {
        let (running, stopped) = mpsc::channel();
        let thread = std::thread::spawn(move || {
            let mut first_cpu_ms = None;
            let mut is_last = false;
            while let Some(Sample { cpu_ms, memory_bytes }) = self.sample() {
                let elapsed = meter.began.elapsed();
                let used_ms = cpu_ms.saturating_sub(*first_cpu_ms.get_or_insert(cpu_ms));
                let usage = Usage { seconds: elapsed.as_secs_f64(), cpu_seconds: used_ms as f64 / 1e3, memory_bytes };
                meter.lock().note_usage(usage);
                if is_last {
                    return;
                }
                let pause = SHORTEST_PAUSE.max(elapsed / SAMPLES_IN_VIEW);
                is_last = stopped.recv_timeout(pause) != Err(RecvTimeoutError::Timeout);
            }
        });
        Sampler { running, thread }
    }
}

impl Sampler {
    /// Takes a last sample.
    pub fn finish(self) {
        drop(self.running);
        let _ = self.thread.join();
    }
}
