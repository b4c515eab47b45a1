use fsm_runtime::{Context, Output, Verdict, fsm_script};

use crate::{assert_clean, assert_only};

fsm_script! {
    Script: Order
    Derive: Clone Debug PartialEq
    Policy: "order remind* (pay -> ship | cancel) ('send back' -> refund)?"
}

#[test]
fn the_host_reads_the_verdict_and_the_proposal() {
    let mut cx = Context::new();
    let mut order = Order::new(&mut cx);
    assert!(order.handle_event(OrderEvent::Pay, &mut cx).is_err());
    order.handle_event(OrderEvent::Order, &mut cx).unwrap();
    order.handle_event(OrderEvent::Remind, &mut cx).unwrap();
    assert_eq!((order.verdict(), order.proposed_action()), (None, None));

    let mut cancelled = order.clone();
    cancelled.handle_event(OrderEvent::Cancel, &mut cx).unwrap();
    assert_eq!((cancelled.verdict(), cancelled.proposed_action()), (Some(Verdict::Abstain), None));

    order.handle_event(OrderEvent::Pay, &mut cx).unwrap();
    assert_eq!(order.verdict(), Some(Verdict::Act));
    assert_eq!(order.proposed_action(), Some(OrderOutput::Ship));
    assert!(!order.final_state());
}

#[test]
fn a_batch_loses_no_proposal() {
    let mut cx = Context::new();
    let mut order = Order::new(&mut cx);
    order.deliver_events([OrderEvent::Order, OrderEvent::Pay, OrderEvent::SendBack], &mut cx);
    order.pulse(&mut cx).unwrap();
    assert_eq!(emitted(cx.drain()), [OrderOutput::Ship, OrderOutput::Refund]);
    assert!(order.final_state());
}

fn emitted(outputs: impl Iterator<Item = fsm_runtime::OutputOf<Order>>) -> Vec<OrderOutput> {
    let item = |output| if let Output::Emit(item) = output { Some(item) } else { None };
    outputs.map(|output| item(output).unwrap()).collect()
}

fsm_script! {
    Protocol: Shop
    Events: event:coin(cents: u32) msg:choose event:Kick

    Script: Vending
    Policy: "(coin+ choose -> serve)*"

    Script: Fragile
    InheritsFrom: Vending
    States: <broken>
    FinalStates: <broken>
    Rules: * | EventReceived(Kick) | broken
}

#[test]
fn a_policy_takes_declared_events_and_messages_and_can_be_inherited() {
    let mut cx = Context::new();
    let mut machine = Fragile::new(&mut cx);
    assert_eq!(machine.verdict(), Some(Verdict::Abstain));
    for _ in 0..2 {
        machine.handle_event(ShopEvent::Coin { cents: 5 }, &mut cx).unwrap();
        machine.handle_message(ShopMessage::Choose, &mut cx).unwrap();
        assert!(matches!(machine.proposed_action(), Some(ShopOutput::Serve)));
    }
    assert_eq!(cx.drain().count(), 2);
    machine.handle_event(ShopEvent::Kick, &mut cx).unwrap();
    assert_eq!((machine.final_state(), machine.verdict()), (true, None));
}

fsm_script! {
    Script: Random
    Policy: "(a -> x | b c?)+ (d a* -> y)? e"
}

#[test]
fn random_words_run_as_on_the_chart() {
    let script = r#"Script: Random Policy: "(a -> x | b c?)+ (d a* -> y)? e""#;
    let compilation = fsm_script::Compilation::from_text("a", script, fsm_script::Goal::Check);
    let chart = compilation.charts().remove(0).chart;
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..200 {
        let mut cx = Context::new();
        let (mut machine, mut state) = (Random::new(&mut cx), chart.start());
        for _ in 0..8 {
            use RandomEvent::{A, B, C, D, E};
            let event = rng.choice([A, B, C, D, E]).unwrap();
            let next = chart.step(state, event.name());
            assert_eq!(machine.handle_event(event, &mut cx).is_ok(), next.is_some());
            state = next.unwrap_or(state);
            assert_eq!(machine.state().name(), chart[state].name);
            let proposed = machine.proposed_action().map(|action| action.name());
            assert_eq!(proposed, chart[state].action.as_deref());
            assert_eq!(format!("{:?}", machine.verdict()), format!("{:?}", chart.verdict(state)));
        }
    }
}

#[test]
fn each_mistake_is_one_message() {
    let script = |rest: &str| format!("Script: P {rest}");
    for (rest, message) in [
        (r#"Policy: "a (b""#, "this `(` is never closed"),
        (r#"Policy: """#, "but the policy ends"),
        ("Policy: a", "a policy stands in quotes"),
        (r#"Policy: "a -> x | a -> y""#, "proposes both `x` and `y`"),
        (r#"Policy: "a" States: <s>"#, "has no `States:`"),
        (r#"Policy: "é pya pya" Events: event:é event:pay"#, "there is no event `pya`"),
        (r#"Policy: "a-b a_b""#, "would both be `AB`"),
        (r#"Policy: "a -> x b -> x" Events: out:x(n: u8)"#, "`x` has one field"),
        (r#"Policy: "a (b c)*""#, "warning: `P` ends up in a loop"),
    ] {
        assert_only(&script(rest), message);
    }
    let wide = format!("Policy: \"(a|b)* a {}\"", "(a|b)".repeat(14));
    assert_only(&script(&wide), "limit of 10000 states");
    assert_clean(&script(r##"Policy: r#"stop | 'say "go"' (a -> x)*"#"##));
}

#[test]
fn a_lineage_has_one_policy() {
    let script = r#"Protocol: R Script: P Policy: "a" Script: Q InheritsFrom: P Policy: "b""#;
    assert_only(script, "only one policy");
}
