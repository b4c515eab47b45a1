//! `fsmc`: checks, expands, analyses and draws scripts and behaviours, and reads stores.

mod analyze;
mod behaviour;
mod check;
mod diagram;
mod expand;
mod input;
mod output;
mod rust;
mod scxml;
mod store;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::diagram::Notation;
use crate::input::Input;
use crate::output::Failure;

/// Checks, expands, analyses and draws state-machine scripts and behaviours, and reads stores.
#[derive(Parser)]
#[command(name = "fsmc", version)]
enum Command {
    /// Report errors and warnings, without building anything
    Check {
        /// Scripts, behaviours (.json), or folders of them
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
    /// Print whether each machine can keep going, how, and what its loops earn
    Analyze {
        #[command(flatten)]
        input: Input,
        /// Print JSON, for tools
        #[arg(long)]
        json: bool,
    },
    /// Draw the machines
    Diagram {
        #[command(flatten)]
        input: Input,
        /// svg, png and pdf need Graphviz [default: as the output's name says, or else dot]
        #[arg(long, short, ignore_case = true, value_parser = Notation::parser())]
        format: Option<Notation>,
        /// Write to this file, not to standard output
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Lay it out from left to right
        #[arg(long)]
        horizontal: bool,
    },
    /// Print the script for an SCXML document
    Import {
        /// The document
        file: PathBuf,
    },
    /// Look inside a store's file, without changing it
    Store(store::Arguments),
}

impl Command {
    fn run(self) -> Result<(), Failure> {
        match self {
            Self::Check { paths, deny_warnings } => check::run(&paths, deny_warnings),
            Self::Store(arguments) => store::run(arguments),
            Self::Expand { file } => expand::run(&file),
            Self::Analyze { input, json } => analyze::run(&input, json),
            Self::Diagram { input, format, output, horizontal } => {
                diagram::run(&input, format, output.as_deref(), horizontal)
            }
            Self::Import { file } => scxml::import(&file),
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
