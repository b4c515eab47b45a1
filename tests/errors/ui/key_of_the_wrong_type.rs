fsm_runtime::fsm_script! {
    Script: Order
    States: <open paid>
    StartState: open
    FinalStates: <paid>
    Parameters: number: u64
    Key: number
    Events: event:Pay(number: i32)
    Rules: open | EventReceived(Pay) | paid
}

#[derive(PartialEq, Eq)]
pub struct Colour;

fsm_runtime::fsm_script! {
    Script: Paint
    States: <dry>
    StartState: dry
    FinalStates: <dry>
    Parameters: colour: Colour
    Key: colour
}

fn main() {}
