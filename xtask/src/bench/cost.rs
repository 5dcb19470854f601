//! Runs a program, and reads from Linux how much time and memory it used.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use wait4::Wait4;

use crate::Result;

/// The unit of the times in `/proc`, which is the same on every Linux.
const TICK_SECONDS: f64 = 0.01;
// Indexes into the result of `status_fields`.
const STATE_FIELD: usize = 0;
const USER_TIME_FIELD: usize = 11;
const SYSTEM_TIME_FIELD: usize = 12;

pub struct Cost {
    stdout: String,
    pub seconds: f64,
    /// CPU time, including that of the processes that it launched and waited for.
    pub cpu_seconds: f64,
    /// CPU time of the process alone, to the nearest tick.
    pub own_cpu_seconds: f64,
    pub peak_bytes: f64,
}

impl Cost {
    /// Runs a command, which must succeed, to its end.
    pub fn of(command: &mut Command) -> Result<Cost> {
        Cost::ending_with(&[0], command)
    }

    /// Runs a command, which must exit with one of `statuses`.
    pub fn ending_with(statuses: &[i32], command: &mut Command) -> Result<Cost> {
        let began = Instant::now();
        let spawned = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut child = spawned.map_err(|error| format!("cannot run {command:?}: {error}"))?;
        let stdout = std::io::read_to_string(child.stdout.take().ok_or("no stdout")?)?;
        // A process that has ended stays in `/proc`, in state Z, until it is waited for.
        while status_fields(child.id())?[STATE_FIELD] != "Z" {
            std::thread::sleep(Duration::from_micros(100));
        }
        let seconds = began.elapsed().as_secs_f64();
        let own_cpu_seconds = cpu_seconds(child.id())?;
        let wait4::ResUse { status, rusage } = child.wait4()?;
        if !status.code().is_some_and(|code| statuses.contains(&code)) {
            return Err(format!(
                "{command:?} ended with {status}:\n{}",
                mcp_proctor_scenarios::json::clip(&stdout, 2000)
            )
            .into());
        }
        let cpu_seconds = (rusage.utime + rusage.stime).as_secs_f64();
        Ok(Cost { stdout, seconds, cpu_seconds, own_cpu_seconds, peak_bytes: rusage.maxrss as f64 })
    }

    /// Returns the JSON object with which its output ends.
    pub fn json(&self) -> Result<Value> {
        let start = self.stdout.rfind("\n{").unwrap_or_default();
        Ok(serde_json::from_str(&self.stdout[start..])?)
    }

    /// Returns how many calls a load generator made, all of which must have succeeded.
    pub fn calls(&self) -> Result<f64> {
        let counts = self.json()?;
        let calls = counts["ok"].as_f64().filter(|ok| *ok > 0.0 && counts["failed"] == 0);
        Ok(calls.ok_or_else(|| format!("{} calls succeeded, and {} failed", counts["ok"], counts["failed"]))?)
    }

    pub fn cpu_for_each_call(&self) -> Result<f64> {
        Ok(self.own_cpu_seconds / self.calls()?)
    }
}

/// Returns the fields of `/proc/ID/stat` after the name.
fn status_fields(process: u32) -> Result<Vec<String>> {
    let line = std::fs::read_to_string(format!("/proc/{process}/stat"))?;
    Ok(line.rsplit(')').next().unwrap_or_default().split_whitespace().map(str::to_owned).collect())
}

/// Returns the user and system time of a process so far.
pub fn cpu_seconds(process: u32) -> Result<f64> {
    let fields = status_fields(process)?;
    Ok((fields[USER_TIME_FIELD].parse::<f64>()? + fields[SYSTEM_TIME_FIELD].parse::<f64>()?) * TICK_SECONDS)
}
