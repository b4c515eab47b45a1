//! Writing and reading one message, in processor time.

use std::hint::black_box;

use bench_support::cpu_time;
use fsm_runtime::kqml::{Codec, Message};
use fsm_runtime::{Address, Envelope, MachineId};
use tokio_util::bytes::BytesMut;
use tokio_util::codec::Decoder;

use crate::nodes::TradeMessage;

pub fn envelope(what: &str) -> Envelope<TradeMessage> {
    let from = Address::new("sender").with_machine(MachineId::new(123_456).unwrap());
    Envelope::new(from, "receiver", TradeMessage::Offer { number: 654_321, what: what.into() })
}

pub fn run() {
    println!("ns a message   KQML: write   read   codec   JSON: write   read");
    for (size, count) in [(16, 500_000), (1_000, 200_000), (1_000_000, 200)] {
        let what: String = "a fence, (white) and long; ".chars().cycle().take(size).collect();
        let message = Message::from(envelope(&what));
        let (text, json) = (message.to_text().unwrap(), serde_json::to_string(&message.envelope));
        let (json, mut codec, mut buffer) = (json.unwrap(), Codec::new(), BytesMut::new());
        let each = |work: &mut dyn FnMut()| {
            let rounds = (0..crate::ROUNDS).map(|_| cpu_time(|| (0..count).for_each(|_| work())).1);
            (rounds.min().unwrap() / count).as_nanos()
        };
        let write = each(&mut || drop(black_box(black_box(&message).to_text().unwrap())));
        let read = each(&mut || drop(black_box(text.parse::<Message<TradeMessage>>().unwrap())));
        let decode = each(&mut || {
            buffer.extend_from_slice(text.as_bytes());
            let _: Message<TradeMessage> =
                black_box(codec.decode(&mut buffer).unwrap().unwrap().unwrap());
        });
        let json_write =
            each(&mut || drop(black_box(serde_json::to_string(&message.envelope).unwrap())));
        let json_read = each(&mut || {
            black_box(serde_json::from_str::<Envelope<TradeMessage>>(&json).unwrap());
        });
        println!("{size:8} bytes {write:11} {read:6} {decode:7} {json_write:13} {json_read:6}");
    }
}
