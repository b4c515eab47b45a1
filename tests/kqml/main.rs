//! KQML: reading and writing, the codec, and a negotiation with another make of agent.

mod codec;
mod content;
#[path = "../nats/market.rs"]
mod market;
mod python;
mod reading;
mod round_trip;
mod signals;

use fsm_runtime::kqml::{Error, Message};
use fsm_runtime::{Address, MachineId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Talk {
    Propose { price: u32, unit_name: Option<String> },
    AcceptProposal,
    Say { text: String },
}

fn propose(price: u32) -> Talk {
    Talk::Propose { price, unit_name: None }
}

fn say(text: &str) -> Talk {
    Talk::Say { text: text.into() }
}

fn machine(agent: &str, number: u64) -> Address {
    Address::new(agent).with_machine(MachineId::new(number).unwrap())
}

fn read(text: &str) -> Result<Message<Talk>, Error> {
    text.parse()
}
