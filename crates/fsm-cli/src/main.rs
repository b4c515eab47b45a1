//! `fsmc`: checks, expands, analyses and draws scripts and behaviours.

mod check;
mod expand;
mod output;
mod rust;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::output::Failure;

/// Checks, expands, analyses and draws state-machine scripts and behaviours.
#[derive(Parser)]
#[command(name = "fsmc", version)]
enum Command {
    /// Report errors and warnings, without building anything
    Check {
        /// Scripts, or folders of them
        #[arg(required = true, value_name = "FILE")]
        paths: Vec<PathBuf>,
        /// Fail on warnings too
        #[arg(long)]
        deny_warnings: bool,
    },
    /// Print the Rust that a script compiles to
    Expand {
        /// A script
        file: PathBuf,
    },
}

impl Command {
    fn run(self) -> Result<(), Failure> {
        match self {
            Self::Check { paths, deny_warnings } => check::run(&paths, deny_warnings),
            Self::Expand { file } => expand::run(&file),
        }
    }
}

fn main() -> ExitCode {
    let command = Command::parse();
    let thread = std::thread::Builder::new().stack_size(rust::STACK_BYTES);
    let outcome = thread.spawn(|| command.run()).map_err(Failure::from).and_then(|thread| {
        // The panic has printed its own message.
        thread.join().unwrap_or(Err(Failure::Reported))
    });
    outcome.map_or_else(Failure::exit, |()| ExitCode::SUCCESS)
}
