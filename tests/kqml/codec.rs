//! Streams: limits, carrying on after a bad message, and labels.

use fsm_runtime::Envelope;
use fsm_runtime::kqml::{Codec, Error, ErrorKind, MAX_DEPTH, Message};
use serde::de::DeserializeOwned;
use tokio_util::bytes::BytesMut;
use tokio_util::codec::{Decoder, Encoder};

use crate::{Talk, propose, say};

const GOOD: &str = "(tell :content (propose :price 1))\n";

pub fn decode_in_pieces<M: DeserializeOwned>(
    mut codec: Codec<M>,
    mut stream: &[u8],
    mut piece_length: impl FnMut() -> usize,
) -> Vec<Result<Message<M>, Error>> {
    let (mut buffer, mut items) = (BytesMut::new(), Vec::new());
    while !stream.is_empty() {
        buffer.extend_from_slice(stream.split_off(..piece_length().min(stream.len())).unwrap());
        items.extend(std::iter::from_fn(|| codec.decode(&mut buffer).unwrap()));
    }
    items.extend(std::iter::from_fn(|| codec.decode_eof(&mut buffer).unwrap()));
    items
}

fn decode(codec: &mut Codec<Talk>, text: &str) -> Result<Message<Talk>, Error> {
    codec.decode(&mut BytesMut::from(text)).unwrap().expect("an item")
}

fn answer(codec: &mut Codec<Talk>, asked: &Message<Talk>) -> std::io::Result<String> {
    let reply = Envelope::new(asked.envelope.to, asked.envelope.from, Talk::AcceptProposal);
    let mut buffer = BytesMut::new();
    codec.encode(reply.into(), &mut buffer)?;
    Ok(String::from_utf8(buffer.to_vec()).unwrap())
}

#[test]
fn a_bad_message_is_one_error_and_its_neighbours_arrive() {
    let long = format!("(tell :x \"{}\")", GOOD.repeat(40));
    let counted = format!("(tell :x #{}\"{})", 40 * GOOD.len(), GOOD.repeat(40));
    let deep = format!("(tell :x {}{})", "(".repeat(MAX_DEPTH), ")".repeat(MAX_DEPTH));
    for (bad, kind) in [
        (&b"(tell :content (haggle))"[..], ErrorKind::Content),
        (b"(tell :content (propose :price 1)\r\n", ErrorKind::Syntax),
        (b")", ErrorKind::Syntax),
        (b"()", ErrorKind::Syntax),
        (b"GET / \"(tell :content accept-proposal)\n", ErrorKind::Syntax),
        (b"(tell :x #oops)", ErrorKind::Syntax),
        (b"(tell :x \"\xff\")", ErrorKind::Syntax),
        (b"(tell :sender a-name-that-is-longer-than-the-forty-bytes)", ErrorKind::Address),
        (long.as_bytes(), ErrorKind::TooLarge),
        (counted.as_bytes(), ErrorKind::TooLarge),
        (deep.as_bytes(), ErrorKind::TooDeep),
    ] {
        let stream = ["\u{feff}".as_bytes(), GOOD.as_bytes(), bad, GOOD.as_bytes()].concat();
        for piece in [1, 5, usize::MAX] {
            let items = decode_in_pieces(Codec::with_max_bytes(1_000), &stream, || piece);
            let items: Vec<Result<Talk, _>> = (items.into_iter())
                .map(|item| item.map(|message| message.envelope.body).map_err(|error| error.kind()))
                .collect();
            assert_eq!(
                items,
                [Ok(propose(1)), Err(kind), Ok(propose(1))],
                "{}",
                bad.escape_ascii()
            );
        }
    }
}

#[test]
fn a_message_may_span_lines() {
    let text = "(tell\n:x '\n(a)\n:y #2\"\n(\n:content\n(say :text \"\n(\"))";
    assert_eq!(decode(&mut Codec::new(), text).unwrap().envelope.body, say("\n("));
}

#[test]
fn a_message_cut_off_by_the_end_of_the_stream_is_reported() {
    let items = decode_in_pieces(Codec::<Talk>::new(), b"(tell :content (say", || 4);
    let [Err(error)] = &items[..] else { panic!("{items:?}") };
    assert!(error.to_string().starts_with("the message has no closing `)`"), "{error}");
}

#[test]
fn a_limit_refuses_before_the_message_has_ended() {
    let kind = |text: &str| decode(&mut Codec::new(), text).unwrap_err().kind();
    assert_eq!(kind("(tell :x #99999999999999999999999\""), ErrorKind::TooLarge);
    assert_eq!(kind(&"(".repeat(MAX_DEPTH + 1)), ErrorKind::TooDeep);

    let exact = GOOD.trim_end().len();
    assert!(decode(&mut Codec::with_max_bytes(exact), GOOD).is_ok());
    assert!(decode(&mut Codec::with_max_bytes(exact - 1), GOOD).is_err());
}

#[test]
fn a_message_without_end_holds_no_memory_and_ends_the_stream() {
    let mut codec = Codec::<Talk>::with_max_bytes(100);
    let mut buffer = BytesMut::from("(tell :x \"");
    let mut refusals = 0;
    let failure = (0..1_000).find_map(|_| {
        assert!(buffer.len() <= 100);
        buffer.extend_from_slice(GOOD.as_bytes());
        codec.decode(&mut buffer).map(|item| refusals += usize::from(item.is_some())).err()
    });
    assert_eq!(failure.unwrap().to_string(), "a refused message has no end in sight");
    assert_eq!(refusals, 1);
}

#[test]
fn a_message_that_is_too_large_is_not_written() {
    let (mut codec, mut buffer) = (Codec::with_max_bytes(100), BytesMut::new());
    let error = codec.encode(Envelope::from(say(&"x".repeat(100))).into(), &mut buffer);
    assert_eq!(error.unwrap_err().to_string(), "the message is longer than 100 bytes");
    assert!(buffer.is_empty());
}

#[test]
fn a_reply_carries_the_label_of_its_question() {
    let mut reading = Codec::new();
    let mut writing = reading.clone();
    let labels = ["q1", "0", "007", "12", "\"12\"", "(a \"b c\")", "18446744073709551615"];
    let questions = labels.map(|label| {
        let text = format!("(ask :sender ann :reply-with {label} :content accept-proposal)");
        decode(&mut reading, &text).unwrap()
    });
    for (&label, question) in labels.iter().zip(&questions) {
        let keys = match label {
            "q1" | "0" | "(a \"b c\")" => format!(":deliver-to-fsm -1 :in-reply-to {label}"),
            _ => format!(":in-reply-to {label} :deliver-to-fsm {label}"),
        };
        let expected = format!("(tell :receiver ann {keys} :content (accept-proposal))\n");
        assert_eq!(answer(&mut writing, question).unwrap(), expected);
        assert_eq!(
            decode(&mut Codec::new(), &expected).unwrap().envelope.body,
            Talk::AcceptProposal
        );
    }
    assert!(answer(&mut Codec::new(), &questions[0]).is_err(), "another connection's label");
}

#[test]
fn nil_is_no_label() {
    let mut codec = Codec::new();
    let [with, without] = [":reply-with NIL :in-reply-to nil", ""]
        .map(|keys| decode(&mut codec, &format!("(ask :sender ann {keys} :content (say a))")));
    assert_eq!(with, without);
    assert_eq!(
        answer(&mut codec, &with.unwrap()).unwrap(),
        "(tell :receiver ann :deliver-to-fsm -1 :content (accept-proposal))\n"
    );
}

#[test]
fn labels_take_bounded_memory() {
    let mut codec = Codec::new();
    let mut ask =
        |label: &str| decode(&mut codec, &format!("(a :reply-with {label} :content (say a))"));
    assert_eq!(ask(&"q".repeat(257)).unwrap_err().kind(), ErrorKind::Address);
    let questions: Vec<_> = (0..=1 << 16).map(|n| ask(&format!("q{n}")).unwrap()).collect();
    assert!(answer(&mut codec, &questions[0]).unwrap_err().to_string().contains("last 65536"));
    assert!(answer(&mut codec, &questions[1]).unwrap().contains(":in-reply-to q1 "));
}

#[test]
fn a_key_or_performative_that_could_not_be_written_again_is_not_read() {
    for text in ["(tell :,k 1", "(tell :a\u{a0}b 1", "(te\u{a0}ll"] {
        let error = decode(&mut Codec::new(), &format!("{text} :content (say a))")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Syntax, "{text}");
    }
}
