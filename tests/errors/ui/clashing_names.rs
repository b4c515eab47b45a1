fsm_runtime::fsm_script! {
    Script: Names
    States: <half-open half_open Self>
    StartState: half-open
    Rules:
        * | EventReceived("Next") | half_open
        * | EventReceived("Back") | Self
}

fn main() {}
