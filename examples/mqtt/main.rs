//! An MQTT client without I/O, through a day with a bad line: `cargo run --example mqtt`.

mod link;
#[cfg(test)]
mod tests;

use std::time::Duration;

use fsm_runtime::{Context, Time};
use link::{Link, LinkFull, Packet, Transcript};

fsm_runtime::include_script!("mqtt");

const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// How long the broker has for any answer.
const PATIENCE: Duration = Duration::from_secs(10);
/// Publications take the packet ids below this.
const SUBSCRIPTION_ID: u16 = u16::MAX;

/// A client with its link and a simulated clock.
struct Device {
    client: Client,
    link: Transcript,
    now: Time,
    log: Vec<String>,
}

impl Device {
    fn new() -> Self {
        let mut link = Transcript::default();
        let cx = &mut ClientContext::with_shared(&mut link);
        let client = Client::new("boiler", "boiler/set", Duration::from_secs(60), cx);
        Self { client, link, now: Time::ZERO, log: Vec::new() }
    }

    /// Lends the link to the client for one call.
    fn lend<T>(&mut self, call: impl FnOnce(&mut Client, &mut ClientContext<'_>) -> T) -> T {
        let mut cx: ClientContext<'_> = Context::with_shared(&mut self.link);
        cx.set_now(self.now);
        let result = call(&mut self.client, &mut cx);
        drop(cx);
        self.log.extend(self.link.lines.drain(..).map(|line| format!("{} {line}", self.now)));
        result
    }

    fn handle(&mut self, event: ClientEvent<'_>) {
        if let Err(error) = self.lend(|client, cx| client.handle_event(event, cx)) {
            self.log.push(format!("{} {error}", self.now));
        }
    }

    /// Wakes the client at each of its deadlines, up to this second.
    fn sleep_until(&mut self, second: u64) {
        let end = Time::from_secs(second);
        while let Some(deadline) = self.client.next_deadline().filter(|&it| it <= end) {
            self.now = deadline;
            if let Err(error) = self.lend(|client, cx| client.pulse(cx)) {
                self.log.push(format!("{} {error}", self.now));
            }
        }
        self.now = end;
    }

    /// The broker's side of a connection that succeeds.
    fn accept(&mut self) {
        self.handle(ClientEvent::Opened);
        self.handle(ClientEvent::ConnAck { accepted: true });
        self.handle(ClientEvent::SubAck);
    }
}

fn day() -> Vec<String> {
    let mut device = Device::new();
    device.handle(ClientEvent::Start);
    device.accept();

    let buffer = b"boiler/set55".to_vec();
    let (topic, payload) = buffer.split_at(10);
    let topic = str::from_utf8(topic).expect("the topic is text");
    device.handle(ClientEvent::Incoming { topic, payload, id: Some(7) });

    device.sleep_until(60);
    device.handle(ClientEvent::PingResp);
    device.sleep_until(75);
    device.handle(ClientEvent::Post { topic: "boiler/now", payload: b"54" });
    device.handle(ClientEvent::Lost);
    device.sleep_until(76);
    device.handle(ClientEvent::Lost);
    device.sleep_until(78);
    device.accept();
    device.handle(ClientEvent::PubAck { id: 1 });
    device.handle(ClientEvent::Stop);
    device.log
}

fn main() {
    println!("{}", day().join("\n"));
}
