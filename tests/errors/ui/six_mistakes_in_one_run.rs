fsm_runtime::fsm_script! {
    Script: Player
    States: <stopped playing paused ejected jammed>
    StartState: stopped
    Events:
        event:Play event:Pause event:Stop event:Shake event:Rewind
    Rules:
        stopped | EventReceived(Play) | playing
        stopped | EventReceived(Play) | paused
        playing | EventReceived(Pause) | pasued
        playing | EventReceived(Stop) rewind() | stopped
        playing | EventReceived(Shake) | jammed
        paused  | EventReceived(Play) | playing
        ejected | EventReceived(Play) | playing
}

fn main() {
    let mut cx = fsm_runtime::Context::new();
    let mut player = Player::new(&mut cx);
    player.handle_event(PlayerEvent::Pause, &mut cx).unwrap();
    assert_eq!(player.state(), PlayerState::Paused);
}
