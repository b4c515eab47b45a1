//! A protocol for the fixtures, whose snapshot has every part of the format and every serde type.

use std::collections::BTreeMap;
use std::ffi::CString;

use fsm_runtime::{Coordinator, Time, fsm_script};
use serde::{Deserialize, Serialize};

pub const JSON: &str = include_str!("fixtures/museum-1.json");

pub fn museum() -> Coordinator<Museum> {
    serde_json::from_str::<Coordinator<Museum>>(JSON).unwrap().with_life(0)
}

#[derive(Default, Serialize, Deserialize)]
pub struct Plaque;

#[derive(Default, Serialize, Deserialize)]
pub struct Year(i16);

#[derive(Default, Serialize, Deserialize)]
pub struct Size(f32, f64);

#[derive(Serialize, Deserialize)]
pub enum Piece {
    Lost,
    Coin(u8),
    Pair(char, bool),
    Painting { year: Year, size: Size },
}

#[derive(Default, Serialize, Deserialize)]
pub struct Collection {
    pieces: BTreeMap<String, Piece>,
    lenders: BTreeMap<u16, Option<CString>>,
    numbers: (i8, i32, i64, i128, u32, u64, u128),
    nothing: ((), Plaque),
}

fsm_script! {
    Protocol: Museum
    Allow: unreceived_message
    Events:
        event:Admit(number: u32)  event:Walk(number: u32)  event:Leave(number: u32)
        event:Bell  msg:show(piece: String)  msg:shown  out:Ticket(number: u32)
    SharedVariables:
        visits: u32

    Script: Visitor
    Derive: Serialize, Deserialize
    States: <inside gone>
    StartState: inside
    FinalStates: <gone>
    Key: number
    Parameters:
        number: u32
    Variables:
        rooms: u32
    InitiateBy:
        event:Admit -> { cx.shared.visits += 1 }
    Rules:
        inside | EventReceived(Walk) -> { self.rooms += 1 }, Emit(Ticket(self.number))
        inside | EventReceived(Leave) | gone

    Script: Hall
    Derive: Serialize, Deserialize
    States: <open<lit dim> showing(piece: String) closed>
    StartState: open
    FinalStates: <closed>
    Variables:
        collection: Collection
        alarm: Option<Time>
        beats: u32
    Rules:
        lit     | Event(Bell) | dim
        open    | MessageReceived(show(piece)) | showing(piece)
        showing | MessageReceived(show) -> Defer
        showing | Timeout(5s) -> Reply(shown), Raise(Bell) | History(open)
        showing | EventReceived(Bell) AND Timeout(2s) -> { self.beats = 0 }
        showing | At(self.alarm) -> { self.alarm = None }
        showing | Every(1s) AND { self.beats < 3 } -> { self.beats += 1 }
        [name = rest] showing | Every(1s) -> { self.beats += 2 }
        * | Timeout(1h) | closed
}
