//! Writing and reading one message, in processor time.

use std::hint::black_box;

use bench_support::cpu_time;
use fsm_runtime::Envelope;
use fsm_runtime::kqml::{Codec, Message};
use tokio_util::bytes::BytesMut;
use tokio_util::codec::Decoder;

use crate::loads::{Load, envelope};
use crate::nodes::TradeMessage;

pub fn run(name: &str, load: &Load, count: u32) {
    let message = Message::from(envelope(load));
    let text = message.to_text().unwrap();
    let json = serde_json::to_string(&message.envelope).unwrap();
    let (mut codec, mut buffer) = (Codec::<TradeMessage>::new(), BytesMut::new());
    let each = |work: &mut dyn FnMut()| {
        let rounds = (0..crate::ROUNDS).map(|_| cpu_time(|| (0..count).for_each(|_| work())).1);
        rounds.min().unwrap().as_secs_f64() * 1e6 / f64::from(count)
    };
    let write = each(&mut || drop(black_box(black_box(&message).to_text().unwrap())));
    let read = each(&mut || drop(black_box(text.parse::<Message<TradeMessage>>().unwrap())));
    let decode = each(&mut || {
        buffer.extend_from_slice(text.as_bytes());
        black_box(codec.decode(&mut buffer).unwrap().unwrap().unwrap());
    });
    let json_write =
        each(&mut || drop(black_box(serde_json::to_string(&message.envelope).unwrap())));
    let json_read = each(&mut || {
        black_box(serde_json::from_str::<Envelope<TradeMessage>>(&json).unwrap());
    });
    println!(
        "{name:12} {:7} B, µs: write {write:.2}, read {read:.2}, codec {decode:.2}, \
         write JSON {json_write:.2}, read JSON {json_read:.2}",
        text.len()
    );
}
