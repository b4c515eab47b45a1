//! Performatives whose content no machine may run.

use fsm_runtime::Address;
use fsm_runtime::kqml::{Codec, ErrorKind, Value};

use crate::codec::decode_in_pieces;
use crate::{Talk, machine, propose, read};

#[test]
fn what_takes_its_content_back_or_only_carries_it_is_no_message() {
    for performative in ["untell", "DENY", "unachieve", "delete-one", "advertise", "forward"] {
        for content in ["(propose :price 3)", "\"propose :price 3\""] {
            let error = read(&format!("({performative} :content {content})")).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Signal);
            let signal = error.signal().unwrap();
            assert_eq!(signal.performative, performative.to_lowercase());
            assert_eq!(signal.content(), Ok(propose(3)));
        }
    }
}

#[test]
fn statements_questions_and_requests_are_messages() {
    for performative in ["tell", "reply", "insert", "ask-one", "achieve", "subscribe", "haggle"] {
        let message = read(&format!("({performative} :content (propose :price 3))")).unwrap();
        assert_eq!(message.envelope.body, propose(3));
    }
}

#[test]
fn an_answer_without_content_names_the_machine_that_asked() {
    for performative in ["sorry", "error", "eos"] {
        let keys = ":sender ann :receiver bob :in-reply-to 7 :comment \"no\nway\" :code 4";
        let error = read(&format!("({performative} {keys})")).unwrap_err();
        let signal = error.signal().unwrap();
        assert_eq!((signal.from, signal.to), (Address::new("ann"), machine("bob", 7)));
        assert_eq!(signal.get("CODE"), Some(&Value::Word("4".into())));
        assert_eq!(signal.content::<Talk>().unwrap_err().kind(), ErrorKind::Content);
        let expected = format!("ann says `{performative}` to {}: \"no\\nway\"", signal.to);
        assert_eq!(error.to_string(), expected);
    }
}

#[test]
fn a_malformed_one_is_no_signal() {
    let error = read("(sorry :sender a :sender b)").unwrap_err();
    assert_eq!((error.kind(), error.signal()), (ErrorKind::Syntax, None));
}

#[test]
fn a_stream_goes_on_after_one() {
    let texts =
        ["(deny :content (tell :content x))", "(eos)", "(tell :content (propose :price 1))"];
    let (stream, expected) = (texts.concat(), texts.map(read));
    assert_eq!(expected.each_ref().map(Result::is_ok), [false, false, true]);
    assert_eq!(decode_in_pieces(Codec::new(), stream.as_bytes(), || 5), expected);
    assert_eq!(Codec::new().read_all(stream.as_bytes()).collect::<Vec<_>>(), expected);
}
