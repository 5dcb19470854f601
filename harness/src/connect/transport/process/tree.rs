//! Finds and ends all the processes that come from one launch, on Unix.
//!
//! A process group is not enough, as `timeout`, `setsid` and some launchers leave it. A process belongs to a launch if:
//!
//! - its environment has the launch's marker, which descendants inherit even when their parent has exited;
//! - it is in the process group of the launched process, which is called the leader here;
//! - its parent belongs to the launch; or
//! - it was found to belong earlier.
//!
//! The system reuses ids. So the group counts only until the leader is reaped, and a process is remembered by its id
//! together with its start time.

use std::ffi::OsString;
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use mcp_proctor_reports::text::visible;
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{WaitPidFlag, waitpid};
use nix::unistd::getpgid;
use parking_lot::Mutex;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};
use tokio::process::Command;

use super::watchdog::{Notice, Watchdog};

/// How long a process may take to disappear after SIGKILL.
const KILL_WAIT: Duration = Duration::from_secs(2);
const SHORTEST_POLL: Duration = Duration::from_millis(1);
const LONGEST_POLL: Duration = Duration::from_millis(25);

/// The variable that marks our descendants. Its value numbers the launch. Its name is random, so that a harness which
/// another one launched passes on both markers.
static MARKER: LazyLock<String> = LazyLock::new(|| format!("MCP_PROCTOR_LAUNCH_{:016X}", fastrand::u64(..)));
static WATCHDOG: LazyLock<Watchdog> = LazyLock::new(|| Watchdog::start(&MARKER));

/// The processes of one launch. Clones share them.
#[derive(Clone)]
pub struct ProcessTree(Arc<Mutex<Members>>);

struct Members {
    /// The marker as it stands in an environment: `NAME=number`.
    marker: OsString,
    /// The leader's id, which is also its group's, for as long as no other process can get it.
    leader: Option<Pid>,
    /// The start time of each member that the latest search found.
    known: HashMap<Pid, u64>,
    has_ended: bool,
}

/// How ending a tree went.
#[derive(Default)]
struct Ending {
    needed_sigkill: bool,
    /// The id and name of each process that is still running.
    survivors: Vec<String>,
}

impl ProcessTree {
    /// Marks a command that is about to be started as the leader of a new process group.
    pub fn prepare(command: &mut Command) -> ProcessTree {
        static LAUNCHES: AtomicU64 = AtomicU64::new(1);
        let number = LAUNCHES.fetch_add(1, Ordering::Relaxed);
        command.env(&*MARKER, number.to_string());
        WATCHDOG.tell(Notice::Launching);
        let marker = format!("{}={number}", *MARKER).into();
        ProcessTree(Arc::new(Mutex::new(Members { marker, leader: None, known: HashMap::default(), has_ended: false })))
    }

    pub fn set_leader(&self, id: u32) {
        self.0.lock().leader = Some(Pid::from_u32(id));
        WATCHDOG.tell(Notice::AddGroup(id));
    }

    /// Stops relying on the leader's id, because the leader has just been reaped or is about to be.
    pub fn release_leader(&self) {
        let mut members = self.0.lock();
        let group_has_members = members.leader.is_some_and(|leader| killpg(unix_id(leader), None).is_ok());
        if group_has_members && let Ok(mut system) = System::new() {
            members.search(&mut system);
        }
        members.forget_leader();
    }

    /// Ends every member, and reports on stderr those that survive. It blocks. Returns whether SIGTERM was enough.
    pub fn end(&self, grace: Duration) -> bool {
        let ending = self.0.lock().end(grace, |id, signal| {
            // The next search shows whether it worked.
            let _ = kill(unix_id(id), signal);
        });
        for survivor in &ending.survivors {
            let _ = writeln!(
                std::io::stderr(),
                "warning: mcp-proctor could not end {survivor}, which it started; end it yourself"
            );
        }
        !ending.needed_sigkill
    }

    /// Like [`ProcessTree::end`], but when many trees that ignore SIGTERM are dropped in a row, it waits only for the
    /// first. Threads end the others, and the watchdog takes over if we exit before they are done.
    pub fn end_on_drop(&self, grace: Duration) {
        static LAST_SIGKILL: Mutex<Option<Instant>> = Mutex::new(None);
        if self.0.lock().has_ended {
            return;
        }
        let follows_sigkill = LAST_SIGKILL.lock().is_some_and(|at| at.elapsed() < grace);
        if follows_sigkill {
            self.release_leader();
            let tree = self.clone();
            if std::thread::Builder::new().spawn(move || tree.end(grace)).is_ok() {
                return;
            }
        }
        if !self.end(grace) {
            *LAST_SIGKILL.lock() = Some(Instant::now());
        }
    }
}

impl Members {
    fn end(&mut self, grace: Duration, send: impl Fn(Pid, Signal)) -> Ending {
        if self.has_ended {
            return Ending::default();
        }
        let ending = match System::new() {
            Ok(system) if can_list_processes() => self.end_each(system, grace, send),
            _ => self.end_group(grace),
        };
        self.forget_leader();
        self.has_ended = true;
        WATCHDOG.tell(Notice::Ended);
        ending
    }

    fn end_each(&mut self, mut system: System, grace: Duration, send: impl Fn(Pid, Signal)) -> Ending {
        if self.signal_all(&mut system, grace, |id| send(id, Signal::SIGTERM)) {
            self.reap_orphans(&system);
            return Ending::default();
        }
        self.signal_all(&mut system, KILL_WAIT, |id| send(id, Signal::SIGKILL));
        self.reap_orphans(&system);
        let describe =
            |process: &Process| format!("process {} ({})", process.pid(), visible(&process.name().to_string_lossy()));
        Ending { needed_sigkill: true, survivors: self.running(&system).map(describe).collect() }
    }

    /// Removes the zombies that [`adopt_orphans`](super::adopt_orphans) has made our children. Tokio reaps the leader.
    fn reap_orphans(&self, system: &System) {
        for process in self.known.keys().filter_map(|id| system.process(*id)) {
            if self.is_known(process) && Some(process.pid()) != self.leader {
                // This fails, harmlessly, for a process that is not our child.
                let _ = waitpid(unix_id(process.pid()), Some(WaitPidFlag::WNOHANG));
            }
        }
    }

    /// All that can be done without a list of processes.
    fn end_group(&self, grace: Duration) -> Ending {
        if let Some(group) = self.leader.map(unix_id) {
            let _ = killpg(group, Signal::SIGTERM);
            std::thread::sleep(grace);
            let _ = killpg(group, Signal::SIGKILL);
        }
        Ending::default()
    }

    /// Signals every member, and waits for them to exit. Returns whether none is left within `limit`.
    fn signal_all(&mut self, system: &mut System, limit: Duration, send: impl Fn(Pid)) -> bool {
        let deadline = Instant::now() + limit;
        // A member may start another process as it exits, so the search is repeated until it finds none.
        loop {
            self.search(system);
            // Zombies get the signal too, as a process looks like one when only its first thread has exited.
            for id in self.parents_first(system) {
                send(id);
            }
            if self.running(system).next().is_none() {
                return true;
            }
            if !self.wait_for_known(system, deadline) {
                return false;
            }
        }
    }

    /// The known members, each after its parent. A script whose child got the signal first would go on to its next line.
    fn parents_first(&self, system: &System) -> Vec<Pid> {
        let parent = |id: &Pid| system.process(*id)?.parent().filter(|parent| self.known.contains_key(parent));
        let depth = |id: &Pid| std::iter::successors(parent(id), parent).take(self.known.len()).count();
        let mut ids: Vec<_> = self.known.keys().copied().collect();
        ids.sort_by_cached_key(depth);
        ids
    }

    /// Returns whether all known members exited by the deadline.
    fn wait_for_known(&self, system: &mut System, deadline: Instant) -> bool {
        let ids: Vec<_> = self.known.keys().copied().collect();
        let mut pause = SHORTEST_POLL;
        while Instant::now() < deadline {
            std::thread::sleep(pause);
            pause = LONGEST_POLL.min(pause * 2);
            system.refresh_processes_specifics(ProcessesToUpdate::Some(&ids), true, basics());
            if self.running(system).next().is_none() {
                return true;
            }
        }
        false
    }

    /// The known members that had not exited when `system` was last refreshed.
    fn running<'a>(&'a self, system: &'a System) -> impl Iterator<Item = &'a Process> {
        let members = self.known.keys().filter_map(|id| system.process(*id)).filter(|process| self.is_known(process));
        members.filter(|process| !matches!(process.status(), ProcessStatus::Zombie | ProcessStatus::Dead))
    }

    fn is_known(&self, process: &Process) -> bool {
        self.known.get(&process.pid()) == Some(&process.start_time())
    }

    /// Looks through the machine's processes, and replaces `known` with the members among them.
    fn search(&mut self, system: &mut System) {
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, basics());
        // A process that is older than ours cannot be our descendant, so its environment is not read.
        let our_start = system.process(Pid::from_u32(std::process::id())).map_or(0, Process::start_time);
        let younger = system.processes().values().filter(|process| process.start_time() >= our_start);
        let younger: Vec<_> = younger.map(Process::pid).collect();
        let with_environment = basics().with_environ(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&younger), true, with_environment);

        let candidates = younger.iter().filter_map(|id| system.process(*id));
        let (mut unvisited, mut others): (Vec<_>, Vec<_>) = candidates.partition(|process| {
            self.is_known(process) || process.environ().contains(&self.marker) || self.is_in_group(process.pid())
        });
        self.known.clear();
        while let Some(member) = unvisited.pop() {
            self.known.insert(member.pid(), member.start_time());
            unvisited.extend(others.extract_if(.., |other| other.parent() == Some(member.pid())));
        }
    }

    fn is_in_group(&self, id: Pid) -> bool {
        self.leader.is_some_and(|leader| id == leader || getpgid(Some(unix_id(id))) == Ok(unix_id(leader)))
    }

    fn forget_leader(&mut self) {
        if let Some(leader) = self.leader.take() {
            WATCHDOG.tell(Notice::RemoveGroup(leader.as_u32()));
        }
    }
}

impl Drop for Members {
    /// A tree is dropped without being ended if its command could not be started.
    fn drop(&mut self) {
        if !self.has_ended {
            WATCHDOG.tell(Notice::Ended);
        }
    }
}

/// Whether this machine lets us list processes. It may not in a sandbox, or with no `/proc`.
fn can_list_processes() -> bool {
    static CAN_LIST: LazyLock<bool> = LazyLock::new(|| {
        let ourselves = [Pid::from_u32(std::process::id())];
        let ourselves = ProcessesToUpdate::Some(&ourselves);
        System::new().is_ok_and(|mut system| system.refresh_processes_specifics(ourselves, true, basics()) > 0)
    });
    *CAN_LIST
}

/// Only a process's parent, status and start time.
fn basics() -> ProcessRefreshKind {
    ProcessRefreshKind::nothing().without_tasks()
}

fn unix_id(id: Pid) -> nix::unistd::Pid {
    nix::unistd::Pid::from_raw(id.as_u32().cast_signed())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sleeper() -> Command {
        let mut command = Command::new("sleep");
        command.arg("60").kill_on_drop(true);
        command
    }

    #[tokio::test]
    async fn a_process_that_no_signal_ends_is_named() {
        let mut command = sleeper();
        let tree = ProcessTree::prepare(command.process_group(0));
        let child = command.spawn().unwrap();
        tree.set_leader(child.id().unwrap());
        let ending = tree.0.lock().end(Duration::ZERO, |_, _| {});
        assert_eq!(ending.survivors, [format!("process {} (sleep)", child.id().unwrap())]);
    }

    #[tokio::test]
    async fn a_process_with_a_reused_id_or_of_another_launch_gets_no_signal() {
        let mut command = sleeper();
        let _other_tree = ProcessTree::prepare(&mut command);
        let other = command.spawn().unwrap();
        let tree = ProcessTree::prepare(&mut sleeper());
        let earlier_start = 1;
        tree.0.lock().known.insert(Pid::from_u32(other.id().unwrap()), earlier_start);
        tree.0.lock().end(Duration::ZERO, |id, _| panic!("{id} got a signal"));
    }
}
