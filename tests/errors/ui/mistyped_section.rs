fsm_runtime::fsm_script! {
    Script: Lamp
    States: <off on>
    StartState: off
    Variables:
        presses: u32
    Rule:
        off | EventReceived("Press") | on
        on  | EventReceived("Press") | off
}

fn main() {
    let lamp = Lamp::new(&mut fsm_runtime::Context::new());
    assert_eq!((lamp.state(), lamp.presses), (LampState::Off, 0));
}
