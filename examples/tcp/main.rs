//! TCP's connection machine, over a wire that loses segments: `cargo run --example tcp`.

mod segment;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use fsm_runtime::{Context, Output, Time};
use segment::{Control, Retransmission, Segment};

fsm_runtime::include_script!("tcp");

/// What a connection tells its application.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notice {
    /// The handshake is done.
    Connected,
    /// The other end will send nothing more.
    PeerClosed,
    /// Nobody listens at the other end.
    Refused,
    /// The other end has dropped the connection.
    Reset,
    /// The other end does not answer.
    TimedOut,
}

const CLIENT: usize = 0;
const SERVER: usize = 1;
const NAMES: [&str; 2] = ["client", "server"];

/// Two ends, the wire between them and a simulated clock.
struct Network<L> {
    ends: [Tcp; 2],
    cx: TcpContext,
    /// Segments on their way, each with the end that it goes to.
    wire: VecDeque<(usize, Segment)>,
    loses: L,
    log: Vec<String>,
}

impl<L: FnMut(Segment) -> bool> Network<L> {
    fn new(loses: L) -> Self {
        let mut cx = Context::new();
        let ends = [100, 300].map(|first_number| Tcp::new(first_number, &mut cx));
        Self { ends, cx, wire: VecDeque::new(), loses, log: Vec::new() }
    }

    /// A call by the application at one end.
    fn call(&mut self, end: usize, event: TcpEvent) {
        self.ends[end].handle_event(event, &mut self.cx).expect("the call suits the state");
        self.collect(end);
    }

    /// Delivers segments and jumps from deadline to deadline, up to `until`.
    fn run(&mut self, until: Time) {
        loop {
            while let Some((end, segment)) = self.wire.pop_front() {
                // A segment that no rule takes comes back. TCP drops it.
                _ = self.ends[end].handle_event(TcpEvent::Arrived { segment }, &mut self.cx);
                self.collect(end);
            }
            let next = self.ends.iter().filter_map(Tcp::next_deadline).min();
            let Some(deadline) = next.filter(|&deadline| deadline <= until) else { return };
            self.cx.set_now(deadline);
            for end in [CLIENT, SERVER] {
                self.ends[end].pulse(&mut self.cx).expect("no timer can fail");
                self.collect(end);
            }
        }
    }

    fn collect(&mut self, end: usize) {
        while let Some(output) = self.cx.next_output() {
            let what = match output {
                Output::Emit(TcpOutput::Transmit { segment }) if (self.loses)(segment) => {
                    format!("{segment} (lost)")
                }
                Output::Emit(TcpOutput::Transmit { segment }) => {
                    self.wire.push_back((1 - end, segment));
                    segment.to_string()
                }
                Output::Emit(TcpOutput::Notify { notice }) => format!("{notice:?}"),
                other => format!("{other:?}"),
            };
            self.log.push(format!("{} {}: {what}", self.cx.now(), NAMES[end]));
        }
    }
}

/// Opens and closes a connection. The first SYN is lost, and so is the client's last word.
fn conversation() -> Vec<String> {
    let mut count = 0;
    let mut network = Network::new(|_| {
        count += 1;
        [1, 8].contains(&count)
    });
    network.call(SERVER, TcpEvent::Listen);
    network.call(CLIENT, TcpEvent::Connect);
    network.run(Time::MAX);
    for end in [CLIENT, SERVER] {
        network.call(end, TcpEvent::Close);
        network.run(Time::MAX);
    }
    let [client, server] = network.ends.map(|end| end.state());
    network.log.push(format!("{} client {client}, server {server}", network.cx.now()));
    network.log
}

fn main() {
    println!("{}", conversation().join("\n"));
}
