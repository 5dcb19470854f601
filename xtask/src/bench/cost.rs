//! What a program costs, as Linux accounts for it.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use wait4::Wait4;

use crate::Result;

/// The unit of the times in `/proc`, which is the same on every Linux.
const TICK_SECONDS: f64 = 0.01;

pub struct Cost {
    stdout: String,
    pub seconds: f64,
    /// With the processes that it launched and waited for.
    pub cpu_seconds: f64,
    /// Without them, to the nearest tick.
    pub own_cpu_seconds: f64,
    pub peak_bytes: f64,
}

impl Cost {
    /// Runs a command, which must succeed, to its end.
    pub fn of(command: &mut Command) -> Result<Cost> {
        Cost::ending_with(&[0], command)
    }

    pub fn ending_with(statuses: &[i32], command: &mut Command) -> Result<Cost> {
        let began = Instant::now();
        let spawned = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut child = spawned.map_err(|error| format!("cannot run {command:?}: {error}"))?;
        let stdout = std::io::read_to_string(child.stdout.take().ok_or("no stdout")?)?;
        // A process that has ended keeps its accounts until it is waited for.
        while status_fields(child.id())?[0] != "Z" {
            std::thread::sleep(Duration::from_micros(100));
        }
        let (seconds, own_cpu_seconds) = (began.elapsed().as_secs_f64(), cpu_seconds(child.id())?);
        let wait4::ResUse { status, rusage } = child.wait4()?;
        if !status.code().is_some_and(|code| statuses.contains(&code)) {
            return Err(format!(
                "{command:?} ended with {status}:\n{}",
                mcp_proctor_scenarios::json::clip(&stdout, 2000)
            )
            .into());
        }
        let (cpu_seconds, peak_bytes) = ((rusage.utime + rusage.stime).as_secs_f64(), rusage.maxrss as f64);
        Ok(Cost { stdout, seconds, cpu_seconds, own_cpu_seconds, peak_bytes })
    }

    /// The JSON object with which its output ends.
    pub fn json(&self) -> Result<Value> {
        let start = self.stdout.rfind("\n{").unwrap_or_default();
        Ok(serde_json::from_str(&self.stdout[start..])?)
    }

    /// How many calls a load generator made, all of which must have succeeded.
    pub fn calls(&self) -> Result<f64> {
        let counts = self.json()?;
        let calls = counts["ok"].as_f64().filter(|ok| *ok > 0.0 && counts["failed"] == 0);
        Ok(calls.ok_or_else(|| format!("{} calls succeeded, and {} failed", counts["ok"], counts["failed"]))?)
    }

    pub fn cpu_for_each_call(&self) -> Result<f64> {
        Ok(self.own_cpu_seconds / self.calls()?)
    }
}

/// The fields of `/proc/ID/stat` after the name.
fn status_fields(process: u32) -> Result<Vec<String>> {
    let line = std::fs::read_to_string(format!("/proc/{process}/stat"))?;
    Ok(line.rsplit(')').next().unwrap_or_default().split_whitespace().map(str::to_owned).collect())
}

/// The user and system time of a process so far.
pub fn cpu_seconds(process: u32) -> Result<f64> {
    let fields = status_fields(process)?;
    Ok((fields[11].parse::<f64>()? + fields[12].parse::<f64>()?) * TICK_SECONDS)
}
