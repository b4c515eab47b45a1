//! What a script costs to build, beside statig and a hand-written `match`. Linux only.
//!
//! With no argument, it times rebuilds after an edit; `cold` times first builds; `large` tries
//! scripts far bigger than usual. Any further argument picks the rows whose name contains it.

mod programs;

use std::path::{Path, PathBuf};
use std::process::Command;

use bench_support::children_seconds;
use programs::{Actions, Ring};

const CRATES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// A package of one program, in the benchmarks' own target folder.
struct Package(PathBuf);

impl Package {
    fn new(name: &str, manifest: &str) -> Self {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/compile").join(name);
        std::fs::create_dir_all(folder.join("src")).expect("a folder");
        let package = Self(folder);
        let head = format!("[workspace]\n[package]\nname = \"{name}\"\nedition = \"2024\"\n");
        package.write("Cargo.toml", &(head + manifest));
        package
    }

    fn with_runtime(name: &str, more: &str) -> Self {
        Self::new(
            name,
            &format!("[dependencies]\nfsm-runtime.path = \"{CRATES}/fsm-runtime\"\n{more}"),
        )
    }

    fn write(&self, path: &str, text: &str) {
        std::fs::write(self.0.join(path), text).expect("a writable file");
    }

    /// The processor seconds that Cargo and all its children take.
    fn cargo(&self, arguments: &[&str]) -> f64 {
        let before = children_seconds();
        let status = Command::new("cargo")
            .args(arguments)
            .arg("--quiet")
            .env_remove("CARGO_TARGET_DIR")
            .current_dir(&self.0)
            .status();
        assert!(status.expect("cargo on the PATH").success(), "in {}", self.0.display());
        children_seconds() - before
    }

    /// The better of two rebuilds, each after `file` has become the next `edition` of the text.
    fn rebuild(&self, profile: &str, file: &str, text: impl Fn(usize) -> String) -> f64 {
        let times = (0..3).map(|edition| {
            self.write(file, &text(edition));
            self.cargo(&["build", "--profile", profile])
        });
        times.collect::<Vec<_>>().into_iter().skip(1).fold(f64::MAX, f64::min)
    }

    fn output(&self, profile: &str) -> Vec<u8> {
        let mut run = Command::new("cargo");
        run.args(["run", "--quiet", "--profile", profile])
            .env_remove("CARGO_TARGET_DIR")
            .current_dir(&self.0);
        run.output().expect("cargo on the PATH").stdout
    }
}

fn rebuilds(filter: &str) {
    let by_hand = Package::new("by-hand", "");
    let statig = Package::new("with-statig", "[dependencies]\nstatig = \"0.4\"");
    let inline = Package::with_runtime("inline", "");
    let file = Package::with_runtime("file", "");
    file.write(
        "src/main.rs",
        &format!("fsm_runtime::fsm_script!(\"ring.script\");\n{}", programs::SCRIPT_MAIN),
    );
    let built = Package::with_runtime(
        "built",
        &format!("[build-dependencies]\nfsm-script.path = \"{CRATES}/fsm-script\""),
    );
    built.write("build.rs", "fn main() { fsm_script::build::compile([\"ring.script\"]) }");
    built.write(
        "src/main.rs",
        &format!("fsm_runtime::include_script!(\"ring\");\n{}", programs::SCRIPT_MAIN),
    );

    println!(
        "{:<32} {:>7} {:>7} {:>7} {:>11} {:>9} {:>13}",
        "rebuild, CPU seconds",
        "match",
        "statig",
        "macro",
        "file macro",
        "build.rs",
        "macro/statig"
    );
    let shared = [("dev", 100), ("dev", 1000), ("release", 100), ("release", 1000)]
        .map(|(profile, states)| (profile, states, Actions::Shared));
    for (profile, states, actions) in shared.into_iter().chain([("dev", 1000, Actions::Distinct)]) {
        let row = format!("{profile}, {states} states, {actions:?}");
        if !row.contains(filter) {
            continue;
        }
        let ring = |edition| Ring { states, actions, edition };
        let times = [
            by_hand.rebuild(profile, "src/main.rs", |edition| ring(edition).by_hand()),
            statig.rebuild(profile, "src/main.rs", |edition| ring(edition).statig()),
            inline.rebuild(profile, "src/main.rs", |edition| {
                programs::inline(&ring(edition).script())
            }),
            file.rebuild(profile, "ring.script", |edition| ring(edition).script()),
            built.rebuild(profile, "ring.script", |edition| ring(edition).script()),
        ];
        let expected = by_hand.output(profile);
        assert!(
            !expected.is_empty()
                && [&statig, &inline, &file, &built]
                    .iter()
                    .all(|it| it.output(profile) == expected)
        );
        let [by_hand, statig, inline, file, built] = times;
        print!("{row:<32} {by_hand:>7.2} {statig:>7.2} {inline:>7.2} ");
        println!("{file:>11.2} {built:>9.2} {:>13.2}", inline / statig);
    }
}

fn large(filter: &str) {
    let package = Package::with_runtime("inline", "");
    println!("{:<44} {:>7} {:>8}", "rebuild, CPU seconds", "debug", "release");
    for (name, script) in programs::LARGE.iter().filter(|(name, _)| name.contains(filter)) {
        let [debug, release] = ["dev", "release"].map(|profile| {
            package.rebuild(profile, "src/main.rs", |edition| programs::inline(&script(edition)))
        });
        println!("{name:<44} {debug:>7.2} {release:>8.2}");
    }
}

fn cold() {
    // A dependency from git or a registry is never built incrementally, but one by path would be.
    let manifest = "[profile.dev]\nincremental = false";
    let ring = Ring { states: 5, actions: Actions::Shared, edition: 0 };
    let dependencies = "syn = { version = \"3\", features = [\"full\"] }\n\
        quote = \"1\"\npest = \"2\"\npest_derive = \"2\"";
    let empty = Package::new(
        "empty-macro",
        &format!("[lib]\nproc-macro = true\n[dependencies]\n{dependencies}"),
    );
    empty.write("src/lib.rs", "");
    let ours = Package::with_runtime("cold", manifest);
    ours.write("src/main.rs", &programs::inline(&ring.script()));
    let statig = Package::new("cold-statig", "[dependencies]\nstatig = \"0.4\"");
    statig.write("src/main.rs", &ring.statig());
    let [empty, ours, statig] = [empty, ours, statig].map(|package| {
        package.cargo(&["fetch"]);
        let builds = (0..2).map(|_| {
            package.cargo(&["clean"]);
            package.cargo(&["build"])
        });
        builds.fold(f64::MAX, f64::min)
    });
    println!(
        "cold debug build, CPU seconds: an empty macro {empty:.1}, \
         a first machine {ours:.1} ({:.2}x), statig {statig:.1}",
        ours / empty
    );
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["cold"] => cold(),
        ["large", ref filter @ ..] => large(&filter.concat()),
        ref filter => rebuilds(&filter.concat()),
    }
}
