#![deny(warnings)]

fsm_runtime::fsm_script! {
    Script: Lamp
    States: <off on>
    StartState: off
    Rules:
        off | EventReceived("Press") | on
        on  | EventReceived("Press") | off
        on  | EventReceived("Press") | off
}

fn main() {}
