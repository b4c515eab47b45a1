//! The keys of a message, and what is said about bad text.

use fsm_runtime::kqml::{ErrorKind, MAX_DEPTH, Message, Quote, Value};
use fsm_runtime::{Address, Envelope};

use crate::{Talk, machine, propose, read, say};

fn word(text: &str) -> Value {
    Value::Word(text.into())
}

#[test]
fn an_envelope_is_written_with_its_machines() {
    let text = |from: Address, to: Address, body: Talk| {
        Message::from(Envelope::new(from, to, body)).to_text().unwrap()
    };
    assert_eq!(
        text(machine("ann", 7), machine("bob", 9), propose(10)),
        "(tell :sender ann :receiver bob :reply-with 7 :in-reply-to 9 :deliver-to-fsm 9 \
         :content (propose :price 10 :unit_name nil))"
    );
    assert_eq!(
        text(Address::HOST, Address::new("Zoë (2)"), Talk::AcceptProposal),
        r#"(tell :receiver "Zoë (2)" :deliver-to-fsm -1 :content (accept-proposal))"#
    );
}

#[test]
fn keys_come_in_any_order_case_and_spacing() {
    let message = read(
        "\u{feff} ( ASK-ONE\r\n\t:Content(PROPOSE :UNIT-NAME kg :Price 10):REPLY-WITH 7\r\n\
         :Receiver \"bob\" :DELIVER-TO-FSM 9 :sender Ann )\r\n",
    )
    .unwrap();
    let body = Talk::Propose { price: 10, unit_name: Some("kg".into()) };
    assert_eq!(message.performative, "ask-one");
    assert_eq!(message.envelope, Envelope::new(machine("Ann", 7), machine("bob", 9), body));
    assert_eq!(message.others, []);
}

#[test]
fn the_target_is_deliver_to_fsm_or_else_in_reply_to() {
    for (keys, expected) in [
        ("", None),
        (":deliver-to-fsm -1", None),
        (":deliver-to-fsm \"-1\"", None),
        (":deliver-to-fsm \"4\"", Some(4)),
        (":in-reply-to 5", Some(5)),
        (":in-reply-to q1", None),
        (":in-reply-to nil", None),
        (":deliver-to-fsm NIL", None),
        (":in-reply-to 5 :deliver-to-fsm 4", Some(4)),
        (":in-reply-to 5 :deliver-to-fsm -1", None),
        (":deliver-to-fsm 18446744073709551615", Some(u64::MAX)),
    ] {
        let message = read(&format!("(tell {keys} :content accept-proposal)")).unwrap();
        assert_eq!(message.envelope.to.machine.map(|id| id.get()), expected, "{keys}");
        assert_eq!(read(&message.to_text().unwrap()).unwrap(), message, "{keys}");
    }
}

#[test]
fn the_type_is_the_first_word_of_the_content() {
    for content in [
        "(propose :price 3)",
        "(propose 3 nil)",
        "'(propose :price 3)",
        "(propose :colour (dark red) :price \"3\")",
        "\"(propose :price 3)\"",
        "\"propose :price 3\"",
        "#16\"propose :price 3",
    ] {
        let message = read(&format!("(tell :content {content})")).unwrap();
        assert_eq!(message.envelope.body, propose(3), "{content}");
    }
    for content in ["accept-proposal", "\"accept-proposal\"", "(Accept-Proposal :why cheap)"] {
        let message = read(&format!("(tell :content {content})")).unwrap();
        assert_eq!(message.envelope.body, Talk::AcceptProposal, "{content}");
    }
}

#[test]
fn strings_are_quoted_or_counted_in_characters() {
    for (written, text) in [
        (r#""a \"b\" \\ (c""#, r#"a "b" \ (c"#),
        (r#""\\""#, "\\"),
        (r#"#5"é")\("#, r#"é")\("#),
        ("#0\"", ""),
        ("\"two\r\nlines\"", "two\r\nlines"),
    ] {
        let message = read(&format!("(tell :content (say :text {written}))")).unwrap();
        assert_eq!(message.envelope.body, say(text));
    }
}

#[test]
fn unknown_keys_are_kept() {
    let message =
        read("(tell :Language KIF :x (a (\"b\") 'c) :content accept-proposal :reply-with q1)");
    let message = message.unwrap();
    let quoted = Value::Quoted(Quote::Plain, Box::new(word("c")));
    let list = Value::List(vec![word("a"), Value::List(vec![Value::Text("b".into())]), quoted]);
    assert_eq!(message.get("LANGUAGE"), Some(&word("KIF")));
    assert_eq!(message.get("x"), Some(&list));
    assert_eq!(
        message.to_text().unwrap(),
        "(tell :deliver-to-fsm -1 :language KIF :x (a (\"b\") 'c) :reply-with q1 \
         :content (accept-proposal))"
    );
}

#[test]
fn text_cannot_become_structure() {
    let sly = "x) :receiver eve (\"";
    let mut message = Message::from(Envelope::new(Address::new(sly), "bob", say(sly)));
    message.others.push(("note".into(), word(sly)));
    let back = read(&message.to_text().unwrap()).unwrap();
    assert_eq!(back.envelope, message.envelope);
    assert_eq!(back.others, [("note".into(), Value::Text(sly.into()))]);

    for key in [sly, "", "Receiver"] {
        message.others = vec![(key.into(), word("eve"))];
        assert_eq!(message.to_text().unwrap_err().kind(), ErrorKind::Syntax, "{key}");
    }
    message.others.clear();
    message.performative = sly.into();
    assert_eq!(message.to_text().unwrap_err().kind(), ErrorKind::Syntax);
}

#[test]
fn errors_name_the_cause_and_the_place() {
    let long_name = format!("(tell :sender {})", "n".repeat(41));
    for (text, expected) in [
        ("", "the message ends too soon, at byte 0"),
        ("tell", "a message starts with `(`, at byte 0: \"tell\""),
        ("(:sender a)", "expected a performative, such as `tell`, at byte 1: \":sender a)\""),
        ("(tell a b)", "expected a key, such as `:content`, or `)`, at byte 6: \"a b)\""),
        ("(tell :x)", "expected a value before `)`, at byte 8: \")\""),
        ("(tell :x (a)", "expected `)`, at byte 12"),
        ("(tell :x \"a)", "the string has no closing `\"`, at byte 9"),
        ("(tell :x #9\"a)", "the string is shorter than its count, at byte 9"),
        ("(tell :x #a)", "expected a length and `\"` after `#`, at byte 9"),
        ("(tell :x 1) 2", "text follows the closing `)`, at byte 12"),
        ("(tell :sender a)", "the `tell` has no `:content`"),
        ("(tell :sender a :SENDER b)", "the message has `:sender` twice"),
        ("(tell :deliver-to-fsm 0)", "`:deliver-to-fsm` is a machine's number, or -1, at byte 22"),
        (
            &long_name,
            "`:sender` names no agent: an agent's name is at most 40 bytes long, at byte 14",
        ),
        ("(tell :content (haggle))", "unknown variant `haggle`, expected one of `propose`, "),
        ("(tell :content (propose))", "missing field `price`, at byte 23"),
        ("(tell :content (propose :price -1))", "invalid value: `-1`, expected u32, at byte 31"),
        ("(tell :content (say a b))", "the list has more values than its type, at byte 22"),
        ("(tell :content \"(say a) (say b)\")", "text follows the closing `)`, at byte 15"),
    ] {
        let error = read(text).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{text}: {error}");
    }
    let latin1 = Message::<Talk>::from_bytes(b"(tell :sender Zo\xeb)").unwrap_err();
    assert_eq!((latin1.kind(), latin1.offset()), (ErrorKind::Syntax, Some(16)));
}

#[test]
fn nesting_is_limited_both_ways() {
    for (open, close) in [("(", ")"), ("'", "")] {
        let nested = |depth: usize| {
            let (open, close) = (open.repeat(depth), close.repeat(depth));
            read(&format!("(tell :content accept-proposal :x {open}a{close})"))
        };
        assert_eq!(nested(MAX_DEPTH).unwrap_err().kind(), ErrorKind::TooDeep);
        assert_eq!(nested(500_000).unwrap_err().kind(), ErrorKind::TooDeep);

        let mut deepest = nested(MAX_DEPTH - 1).unwrap();
        assert!(deepest.to_text().is_ok());
        deepest.others[0].1 = Value::List(vec![deepest.others[0].1.clone()]);
        assert_eq!(deepest.to_text().unwrap_err().kind(), ErrorKind::TooDeep);
    }
}
