fsm_runtime::fsm_script! {
    Script: Conflicted
    Policy: "order (pay -> ship | pay -> refund)"
}

fsm_runtime::fsm_script! {
    Script: Mistyped
    Events: event:order event:pay
    Policy: "order pya -> ship"
}

fsm_runtime::fsm_script! {
    Script: Ranked
    States: <up[priority = -1, payoff = lots]>
    StartState: up
    Rules: up | Timeout(1s) | up
}

fn main() {
    let _ = Conflicted::new(&mut fsm_runtime::Context::new()).verdict();
    let _ = MistypedEvent::Pay;
}
