//! Times the solvers and checks of `fsm-chart`: `bench-games parity|mean|lemon|checks [SIZE]`.

mod checks;
mod mean;
mod parity;

use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let size = |default| arguments.get(1).map_or(default, |size| size.parse().expect("a size"));
    match arguments.first().map(String::as_str) {
        Some("parity") => parity::run(size(1_000_000)),
        Some("mean") => mean::run(size(1_000_000)),
        Some("lemon") => mean::against_lemon(size(1_000_000)),
        Some("checks") => checks::run(size(1000)),
        _ => {
            eprintln!("usage: bench-games parity|mean|lemon|checks [SIZE]");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
