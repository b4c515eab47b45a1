//! Compiles scripts into one program, and runs that.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use fsm_script::{Compilation, Goal};

use crate::Step;

#[derive(Clone)]
pub struct Case {
    pub script: String,
    /// The input of each run: the names of events, and `+N` to let N milliseconds pass.
    pub runs: Vec<Vec<String>>,
}

/// The scripts of this program take the short ways of a release build, which compile slowly.
pub const AS_IN_RELEASE: &str = "released";
const PROGRAM: &str = include_str!("driver.rs.txt");

/// What Cargo and the program print. The `name` keeps tests apart.
pub fn output(name: &str, cases: &[Case]) -> Output {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("scxml");
    let folder = scratch.join(name);
    fs::create_dir_all(folder.join("src")).unwrap();
    let manifest = format!(
        "[package]\nname = {name:?}\nedition = \"2024\"\n[workspace]\n\
         [profile.dev]\ndebug = false\nincremental = false\ndebug-assertions = {}\n\
         [profile.dev.package.'*']\ndebug-assertions = true\n\
         [dependencies.fsm-runtime]\npath = {:?}\ndefault-features = false\nfeatures = [\"alloc\"]\n",
        name != AS_IN_RELEASE,
        workspace.join("fsm-runtime")
    );
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::copy(workspace.join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    fs::write(folder.join("src/main.rs"), program(cases)).unwrap();

    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--offline"]).current_dir(folder);
    cargo.env("CARGO_TARGET_DIR", scratch.join("target")).output().unwrap()
}

/// For each case and run, a step for the start and one for each input.
pub fn run(name: &str, cases: &[Case]) -> Vec<Vec<Vec<Step>>> {
    let output = output(name, cases);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let stdout = String::from_utf8(output.stdout).unwrap();
    let mut steps = stdout.lines().map(|line| {
        let (leaves, log) = line.split_once('|').unwrap();
        let words = |text: &str| text.split_terminator('\t').map(str::to_owned).collect();
        Step { leaves: words(leaves), log: words(log) }
    });
    let mut steps_of = |run: &Vec<String>| steps.by_ref().take(run.len() + 1).collect();
    cases.iter().map(|case| case.runs.iter().map(&mut steps_of).collect()).collect()
}

fn program(cases: &[Case]) -> String {
    let (mut modules, mut main) = (PROGRAM.to_owned(), String::new());
    for (index, Case { script, runs }) in cases.iter().enumerate() {
        let compilation = Compilation::from_text("case.script", script, Goal::Expand);
        let code = compilation.code().unwrap_or_else(|| panic!("{}", compilation.report(false)));
        let name = script.lines().find_map(|line| line.strip_prefix("Script: ")).unwrap();
        let log =
            if script.contains("out:Log") { format!(", {name}Output") } else { String::new() };
        writeln!(modules, "mod case{index} {{ {code}\ndriver!({name}, {name}Event{log}); }}")
            .unwrap();
        runs.iter().for_each(|run| writeln!(main, "case{index}::run(&{run:?});").unwrap());
    }
    format!("{modules}\nfn main() {{\n{main}}}\n")
}
