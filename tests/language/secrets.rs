//! `#[secret]`.

use fsm_runtime::{Context, Coordinator, Protocol, fsm_script};

/// A secret needs no `Debug`.
#[derive(Clone)]
pub struct Pin(pub u16);

fsm_script! {
    Protocol: Bank
    Derive: Debug
    Allow: dead_end, unused_input
    SharedVariables: #[secret] salt: u32 = 777, visits: u32
    Events:
        event:Open(number: u32, #[secret] card: String)
        event:Close
        msg:unlock(#[secret] pin: Pin, r#type: u8)
        #[secret] call:Token(card: String) -> String
        call:Count -> u32

    Script: Account
    Derive: Debug
    States: <open(card: String) done>
    StartState: open(self.card.clone())
    Key: number
    Parameters: number: u32, card: String
    InitiateBy: event:Open
    Rules:
        open | Entry -> Call(Token(self.card.clone())), Call(Count)
        open | Answered(Token(token)) -> { self.card = token }
        open | Answered(Count(_)) | done
}

#[test]
fn one_mark_hides_a_name_in_every_type_of_the_protocol() {
    let mut bank = Coordinator::<Bank>::new("bank");
    let open = || BankEvent::Open { number: 5, card: "4111".to_owned() };
    assert_eq!(format!("{:?}", open()), "Open { number: 5, card: <secret> }");
    let id = bank.handle_event(open()).unwrap();
    bank.handle_event(open());
    let machine = format!("{:?}", bank.get(id).unwrap());
    let reports = format!("{:?}", bank.drain().collect::<Vec<_>>());
    assert!(machine.starts_with("Account { number: 5, card: <secret>, "), "{machine}");
    assert!(machine.contains("Open { card: <secret> }"), "{machine}");
    assert!(reports.contains("Token { card: <secret> }") && reports.contains("DeadLetter"));
    assert!(!machine.contains("\"4111") && !reports.contains("\"4111"));

    let message = BankMessage::Unlock { pin: Pin(1234), r#type: 2 };
    assert_eq!(format!("{message:?}"), "Unlock { pin: <secret>, type: 2 }");
    assert_eq!(format!("{:?}", BankEvent::Close), "Close");
    assert_eq!(format!("{:?}", BankShared::default()), "BankShared { salt: <secret>, visits: 0 }");
}

#[test]
fn a_mark_on_a_call_hides_its_answer() {
    let answers = [BankReply::Token("t0k3n".to_owned()), BankReply::Count(3)];
    assert_eq!(format!("{answers:?}"), "[Token(<secret>), Count(3)]");
    assert_eq!(Bank::SECRETS.answers, ["Token"]);
}

fsm_script! {
    Script: Relay<T: Iterator>
    Derive: Debug
    Capacity: 0
    States: <on>
    StartState: on
    Variables: last: Option<T::Item>, #[secret] word: u8
    Events: event:Say(word: &str, loud: &bool)
    Rules: on | EventReceived(Say) -> noFunction
}

#[test]
fn types_with_secrets_may_be_generic_and_may_borrow() {
    let relay = Relay::<std::ops::Range<u8>>::new(&mut Context::new());
    assert!(format!("{relay:?}").starts_with("Relay { last: None, word: <secret>,"));
    let say = RelayEvent::Say { word: "hush", loud: &false };
    assert_eq!(format!("{say:?}"), "Say { word: <secret>, loud: false }");
}
