//! Scripts that use all that a snapshot holds. The fixtures are of these.

use fsm_runtime::{Address, Context, Coordinator, Envelope, Input, InputOf, Time, fsm_script};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Source {
    #[default]
    Radio,
    Disc(u8),
    Range(u8, u8),
    Stream {
        url: String,
    },
}

fsm_script! {
    Script: Player
    Derive: Clone, Debug, PartialEq, Serialize, Deserialize
    States: <off on<playing paused> loading(source: Source) checking[blocking] broken>
    StartState: off
    FinalStates: <broken>
    Parameters:
        name: String
    Variables:
        entries: u32
        beats: u32
        alarm: Option<Time>
        played: Vec<Source>
    Events:
        event:Power
        event:Pause
        event:Check
        event:Checked
        event:Snooze(until: Time)
        event:Smash
        msg:load-source(source: Source)
        msg:now-playing
    Rules:
        on      | Entry -> { self.entries += 1 }
        off     | EventReceived(Power) | History(on)
        off     | At(self.alarm) | on
        off     | MessageReceived(load-source) -> Defer
        off     | EventReceived(Snooze(until)) -> { self.alarm = Some(until) }
        on      | EventReceived(Power) OR Timeout(60s) | off
        playing | Every(7s) -> { self.beats += 1 }
        playing | Event(Pause) | paused
        paused  | EventReceived(Check) -> Raise(Checked) | checking
        paused  | EventReceived(Smash) AND Timeout(5s) | broken
        on      | MessageReceived(load-source(source)) | loading(source)
        loading(source) | Timeout(2s) -> { self.played.push(source) }, Reply(now-playing) | on
        checking | EventReceived(Checked) | History(on)
}

pub fn load(source: Source) -> Envelope<PlayerMessage> {
    Envelope::new("remote", Address::HOST, PlayerMessage::LoadSource { source })
}

pub fn random_input(random: &mut fastrand::Rng, now: Time) -> InputOf<Player> {
    let sources =
        [Source::Radio, Source::Disc(3), Source::Range(1, 9), Source::Stream { url: "é".into() }];
    match random.u8(..40) {
        0..8 => PlayerEvent::Power.into(),
        8..16 => PlayerEvent::Pause.into(),
        16..24 => PlayerEvent::Check.into(),
        24..28 => PlayerEvent::Snooze { until: now + std::time::Duration::from_secs(9) }.into(),
        28 => PlayerEvent::Smash.into(),
        _ => Input::Message(load(random.choice(sources).unwrap())),
    }
}

/// A player with a history, data, a running timer, a parked message and a delivered event.
pub fn busy_player() -> (Player, PlayerContext) {
    let mut cx = Context::new();
    let mut player = Player::new("kitchen".into(), &mut cx);
    for event in [PlayerEvent::Power, PlayerEvent::Pause, PlayerEvent::Power] {
        player.handle_event(event, &mut cx).unwrap();
    }
    player.handle_message(load(Source::Range(1, 9)), &mut cx).unwrap();
    player.handle_message(load(Source::Stream { url: "é".into() }), &mut cx).unwrap();
    cx.set_now(Time::from_secs(10));
    player.deliver_events([PlayerEvent::Power, PlayerEvent::Check], &mut cx);
    for _ in 0..2 {
        let first = player.enabled_transitions(&cx).next().unwrap();
        player.fire_transition(first, &mut cx).unwrap();
    }
    (player, cx)
}

fsm_script! {
    Protocol: Shop
    Allow: unreceived_message
    Derive: Clone, Debug, PartialEq
    Events:
        event:Place(number: u64)
        event:Pay(number: u64)
        msg:ask
        msg:answer(placed: u32)
        out:Expired(number: u64)
    SharedVariables:
        placed: u32

    Script: Order
    Derive: Debug, PartialEq, Serialize, Deserialize
    States: <open paid expired>
    StartState: open
    FinalStates: <paid expired>
    Key: number
    Parameters:
        number: u64
    InitiateBy:
        event:Place -> { cx.shared.placed += 1 }
    Rules:
        open | EventReceived(Pay) | paid
        open | Timeout(30s) -> Emit(Expired(self.number)) | expired

    Script: Desk
    Derive: Debug, PartialEq, Serialize, Deserialize
    States: <serving>
    StartState: serving
    Rules:
        serving | MessageReceived(ask) -> Reply(answer(cx.shared.placed))
}

/// A desk, orders 1 and 3, the spent id of order 2, and reports that have not been drained.
pub fn busy_shop() -> Coordinator<Shop> {
    let mut shop = Coordinator::<Shop>::new("shop").with_limit(50).with_life(0);
    shop.start(Desk::new).unwrap();
    for number in 1..=3 {
        shop.advance_to(Time::from_secs(number));
        shop.handle_event(ShopEvent::Place { number });
    }
    shop.handle_event(ShopEvent::Pay { number: 2 });
    shop.handle_event(ShopEvent::Pay { number: 9 });
    shop.handle_message(Envelope::new("buyer", "shop", ShopMessage::Ask));
    shop
}
