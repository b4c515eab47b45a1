const ESC: u8 = 27;

pub struct Card;

fsm_runtime::fsm_script! {
    Script: Keys
    States: <on>
    StartState: on
    Events:
        event:Key(code: u8)
    Rules:
        on | EventReceived(Key(ESCC)) | on
}

fsm_runtime::fsm_script! {
    Script: Till
    States: <on>
    StartState: on
    Events:
        call:Pay(card: Card) -> u8
    Rules:
        on | Entry -> Call(Pay(Card))
        on | Answered(Pay) | on
}

fn main() {}
