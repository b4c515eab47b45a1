//! Kills a program at a chosen point, for the tests of the examples that run on a store.
//!
//! The program is the test binary itself, which runs its ignored test `victim`.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

const STORE: &str = "VICTIM_STORE";

/// When a victim is killed: a while after it has said so many lines.
#[derive(Clone, Copy, Debug)]
pub struct Death {
    /// The lines to wait for. The test harness says the first two.
    pub lines: usize,
    /// The time to wait after them.
    pub delay: Duration,
}

/// The file to run on, if this process is a victim.
pub fn victims_store() -> Option<PathBuf> {
    let store = std::env::var_os(STORE)?;
    // The test harness has left its line open.
    println!();
    Some(store.into())
}

/// Runs a victim on `store` and `input`, to its end or its `death`, and gives the lines that it said.
pub fn life(store: &Path, input: &str, death: Option<Death>) -> Vec<String> {
    let mut victim = Command::new(std::env::current_exe().unwrap())
        .args(["victim", "--ignored", "--nocapture"])
        .env(STORE, store)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    victim.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let mut lines = BufReader::new(victim.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut said = Vec::new();
    if let Some(death) = death {
        said.extend(lines.by_ref().take(death.lines));
        std::thread::sleep(death.delay);
        victim.kill().unwrap();
    }
    said.extend(lines);
    let status = victim.wait().unwrap();
    assert!(status.success() || (death.is_some() && status.code().is_none()), "{status}");
    said
}
