//! Seeded properties: what is written is read back, and no damage causes a panic.

use std::collections::BTreeMap;

use fastrand::Rng;
use fsm_runtime::kqml::{Codec, Message, Quote, Value};
use fsm_runtime::{Address, Envelope, MachineId};
use serde::{Deserialize, Serialize};

use crate::codec::decode_in_pieces;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Tree {
    Nil,
    Leaf,
    Number(i64, f64),
    Text(String),
    List(Vec<Tree>),
    Map(BTreeMap<String, Tree>),
    Record { maybe: Option<Box<Tree>>, letter: char, flag: bool },
}

fn text(rng: &mut Rng) -> String {
    const PIECES: [&str; 20] = [
        "(", ")", "\"", "\\", "#", "#3\"", "'", "`", ",", ":", " ", "\n(", "\r", "nil", "true",
        "a", "7", "é", "🦀", "\u{a0}",
    ];
    (0..rng.usize(..5)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
}

fn several<T, C: FromIterator<T>>(rng: &mut Rng, mut one: impl FnMut(&mut Rng) -> T) -> C {
    (0..rng.usize(..4)).map(|_| one(rng)).collect()
}

fn tree(rng: &mut Rng, depth: u8) -> Tree {
    match rng.u8(..if depth == 0 { 4 } else { 8 }) {
        0 => Tree::Nil,
        1 => Tree::Leaf,
        2 => Tree::Number(rng.i64(..), f64::from_bits(rng.u64(..)).max(f64::MIN)),
        3 => Tree::Text(text(rng)),
        4 => Tree::List(several(rng, |rng| tree(rng, depth - 1))),
        5 => Tree::Map(several(rng, |rng| (text(rng), tree(rng, depth - 1)))),
        _ => {
            let maybe = rng.bool().then(|| Box::new(tree(rng, depth - 1)));
            Tree::Record { maybe, letter: rng.char(..), flag: rng.bool() }
        }
    }
}

fn value(rng: &mut Rng, depth: u8) -> Value {
    match rng.u8(..if depth == 0 { 2 } else { 4 }) {
        0 => Value::Word(rng.choice(["a", ":key", "-1", "a,b", "é", "x\\"]).unwrap().into()),
        1 => Value::Text(text(rng)),
        2 => Value::List(several(rng, |rng| value(rng, depth - 1))),
        _ => {
            let quote = rng.choice([Quote::Plain, Quote::Back, Quote::Comma]).unwrap();
            Value::Quoted(quote, Box::new(value(rng, depth - 1)))
        }
    }
}

fn json(rng: &mut Rng, depth: u8) -> serde_json::Value {
    match rng.u8(..if depth == 0 { 6 } else { 12 }) {
        0 => ().into(),
        1 => rng.bool().into(),
        2 => rng.i64(..).into(),
        3 => rng.u64(..).into(),
        4 => [f64::from_bits(rng.u64(..)), 1e19, -0.0, 3.0][rng.usize(..4)].into(),
        5 => text(rng).into(),
        6..9 => several(rng, |rng| json(rng, depth - 1)),
        _ => several(rng, |rng| (text(rng), json(rng, depth - 1))),
    }
}

fn message(rng: &mut Rng) -> Message<Tree> {
    let mut address = || {
        let number = if rng.bool() { rng.u64(..1 << 63) } else { 0 };
        Address { agent: text(rng).parse().unwrap(), machine: MachineId::new(number) }
    };
    let (from, to) = (address(), address());
    Message {
        performative: rng.choice(["tell", "ask-one"]).unwrap().into(),
        envelope: Envelope { from, to, body: tree(rng, 4) },
        others: several(rng, |rng| (format!("x-{}", rng.lowercase()), value(rng, 3))),
    }
}

#[test]
fn a_message_reads_back_as_it_was_written() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..5_000 {
        let message = message(&mut rng);
        let text = message.to_text().unwrap();
        assert_eq!(text.parse(), Ok(message), "{text}");
    }
}

#[test]
fn any_json_value_reads_back() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Buffered {
        Json(serde_json::Value),
    }
    let mut rng = Rng::with_seed(4);
    for _ in 0..3_000 {
        let value = json(&mut rng, 3);
        let body = (value.clone(), Some(value.clone()), Buffered::Json(value));
        let message = Message::from(Envelope::from(body));
        let text = message.to_text().unwrap();
        assert_eq!(decode_in_pieces(Codec::new(), text.as_bytes(), || 9), [Ok(message)], "{text}");
    }
}

#[test]
fn a_stream_reads_back_however_it_is_cut() {
    let mut rng = Rng::with_seed(2);
    for longest_piece in [1, 2, 7, 100, 10_000] {
        let sent: Vec<_> = (0..200).map(|_| message(&mut rng)).collect();
        let mut stream = String::new();
        for message in &sent {
            stream += &message.to_text().unwrap();
            stream += rng.choice(["", "\n", "\r\n", " \t"]).unwrap();
        }
        let received =
            decode_in_pieces(Codec::new(), stream.as_bytes(), || rng.usize(1..=longest_piece));
        assert_eq!(received, sent.into_iter().map(Ok).collect::<Vec<_>>());
    }
}

#[test]
fn damaged_text_is_refused_or_is_a_message_that_reads_back() {
    let mut rng = Rng::with_seed(3);
    let mut counts = [0, 0];
    for _ in 0..5_000 {
        let mut bytes = message(&mut rng).to_text().unwrap().into_bytes();
        let start = rng.usize(..bytes.len());
        let end = bytes.len().min(start + rng.usize(..3));
        bytes.splice(start..end, text(&mut rng).bytes());

        let whole = Message::<Tree>::from_bytes(&bytes);
        let streamed = decode_in_pieces(Codec::<Tree>::new(), &bytes, || rng.usize(1..50));
        counts[usize::from(whole.is_ok())] += 1;
        let Ok(message) = whole else { continue };
        assert_eq!(streamed.len(), 1);
        assert_eq!(streamed[0].as_ref().unwrap().envelope.body, message.envelope.body);
        if let Ok(text) = message.to_text() {
            assert_eq!(text.parse::<Message<Tree>>().unwrap().envelope, message.envelope);
        }
    }
    assert!(counts.iter().all(|&count| count > 500), "{counts:?}");
}
