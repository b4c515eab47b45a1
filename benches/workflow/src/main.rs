//! Async work under the driver: the cost of one call, and a durable workflow of three.

mod calling;
mod clients;
mod emitting;
mod ready;
mod syncs;

fn main() {
    let part = std::env::args().nth(1);
    if part.as_deref() != Some("durable") {
        ready::run();
    }
    if part.as_deref() != Some("ready") {
        clients::measure("calls", calling::start, calling::begin, calling::sum);
        clients::measure("emitted items", emitting::start, emitting::begin, emitting::sum);
    }
}
