//! What the messages carry.

use bench_support::SplitMix64;
use fsm_runtime::kqml::Message;
use fsm_runtime::{Address, Envelope, MachineId};
use serde::{Deserialize, Serialize};

use crate::nodes::TradeMessage;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Load {
    Text(String),
    Bytes(Vec<u8>),
    Rows(Vec<Row>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    name: String,
    count: u32,
    price: f64,
}

/// Each load with its name, and how many messages of it make a round.
pub fn all() -> [(&'static str, Load, u32); 6] {
    let mut random = SplitMix64(1);
    let mut text = |words: &[&str], bytes| {
        let mut text = String::new();
        while text.len() < bytes {
            text += words[random.below(words.len())];
        }
        Load::Text(text)
    };
    let plain = ["the ", "hen ", "(a) ", "sat, and"];
    let quoted = ["\"ja\" ", "größer ", "日本語 ", "C:\\tmp ", "said\n", "the ", "hen ", "🦀"];
    let [short, medium, long] = [16, 1_000, 100_000].map(|bytes| text(&plain, bytes));
    let quoted = text(&quoted, 100_000);
    let bytes = (0..28_000).map(|_| random.draw() as u8).collect();
    let row = |_| Row {
        name: format!("part {}", random.below(100_000)),
        count: random.below(1_000) as u32,
        price: random.below(100_000) as f64 / 100.0,
    };
    [
        ("text-16", short, 300_000),
        ("text-1k", medium, 50_000),
        ("text-100k", long, 2_000),
        ("quoted-100k", quoted, 1_000),
        ("bytes-100k", Load::Bytes(bytes), 1_000),
        ("rows-100k", Load::Rows((0..2_200).map(row).collect()), 1_000),
    ]
}

pub fn envelope(load: &Load) -> Envelope<TradeMessage> {
    let from = Address::new("sender").with_machine(MachineId::new(123_456).unwrap());
    Envelope::new(from, "receiver", TradeMessage::Offer { number: 654_321, what: load.clone() })
}

/// The text of a message that carries `load`.
pub fn line(load: &Load) -> String {
    Message::from(envelope(load)).to_text().unwrap()
}
