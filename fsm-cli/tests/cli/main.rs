//! `fsmc`, run as a user runs it.

mod analyze;
mod behaviours;
mod check;
mod children;
mod diagram;
mod expand;
mod scxml;
mod store;
mod store_check;

use std::path::Path;
use std::process::Command;

const DOOR: &str = "\
/// A door that counts its visitors.
Script: Door
Capacity: 0
States: <shut open>
StartState: shut
Variables:
    visitors: u32
Events:
    event:Push
    event:Pull
Rules:
    shut | EventReceived(Push) -> count() | open
    open | EventReceived(Pull) AND { self.visitors > 0 } | shut
Functions:
    fn count(&mut self) { self.visitors += 1 }
    fn is_new(&self) -> bool { self.visitors == 0 }
";

const REVIEW: &str = "\
Script: Review
States: <draft open<review[environment] fixing[payoff = -3]> merged[payoff = 0.5] closed>
StartState: draft
FinalStates: <merged closed>
Allow: no_progress
Events:
    event:Submit  event:Approve(score: u8)  event:Object  event:Push  event:Withdraw
Rules:
    draft  | EventReceived(Submit) | open
    review | EventReceived(Approve(score)) AND { *score > 1 } -> notify(score) | merged
    review | EventReceived(Object) | fixing
    review | Timeout(2d) | closed
    fixing | EventReceived(Push) | review
    fixing | Entry -> { println!(\"<b>&</b>\") }
    *      | EventReceived(Withdraw) AND is_stale() | draft
";

const ORDER: &str = "\
Script: Order
States: <charging cancelling paid failed>
StartState: charging
FinalStates: <paid failed>
Events: event:Cancel(hard: bool)  call:Charge(cents: u32)[settle] -> Result<u64, ()>
Rules:
    charging   | Entry -> Call(Charge(5))
    charging   | Answered(Charge(Ok(_))) | paid
    charging   | Answered(Charge(Err(()))) | failed
    charging   | EventReceived(Cancel { hard: true }) | cancelling
    cancelling | Answered(_) -> noFunction
    cancelling | Done | failed
";

/// A scratch folder in which the command runs.
struct Folder(tempfile::TempDir);

#[derive(Debug, PartialEq)]
struct Run {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        Self(folder)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fsmc"));
        command.args(arguments).current_dir(self.0.path()).env("NO_COLOR", "1");
        command
    }

    fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }
}

impl Run {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    fn assert(&self, code: i32, messages: &[&str]) {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        for message in messages {
            assert!(self.stderr.contains(message), "no `{message}` in:\n{}", self.stderr);
        }
    }
}

/// The findings of `fsmc analyze --json` for the first machine in a file.
fn findings(name: &str, text: &str) -> serde_json::Value {
    let run = Folder::with(&[(name, text)]).run(&["analyze", "--json", name]);
    run.assert(0, &[]);
    run.stdout.parse::<serde_json::Value>().unwrap()["machines"][0].take()
}

/// Runs one command on one script.
fn fsmc(command: &str, script: &str) -> Run {
    Folder::with(&[("a.script", script)]).run(&[command, "a.script"])
}

/// Compares with a file in `expected/`, which `BLESS=1` writes.
#[track_caller]
fn assert_snapshot(name: &str, actual: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/expected").join(name);
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(&path, actual).unwrap();
    }
    let expected = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(actual == expected, "{name} differs; if this is right, run with BLESS=1:\n{actual}");
}
