//! Machines that keep each other busy, or keep failing, cost a bounded amount.

use std::time::Duration;

use fsm_runtime::{Coordinator, DeadReason, Driver, Report, fsm_script};

fsm_script! {
    Script: Parrot
    Allow: dead_end
    States: <talking>
    StartState: talking
    Events: event:Word event:Go msg:word
    Rules:
        talking | EventReceived(Word) -> Publish(Word)
        talking | EventReceived(Go) OR MessageReceived(word) -> Send(cx.address(), word), Send(cx.address(), word)
}

#[test]
fn events_that_multiply_end_in_dead_letters_that_name_their_machines() {
    let mut agent = Coordinator::<Parrot>::new("aviary");
    let ids = [(); 2].map(|()| agent.start(Parrot::new).unwrap());
    agent.handle_event(ParrotEvent::Word);
    let rounds = (0..20).take_while(|_| agent.pulse()).count();
    assert!(rounds < 20 && !agent.polls());
    let named = agent.drain().map(|report| match report {
        Report::DeadLetter { id: Some(id), reason: DeadReason::Runaway, .. } => id,
        other => panic!("{other}"),
    });
    let named: Vec<_> = named.collect();
    assert!(named[..2] == ids && named.len() < 250_000, "{}", named.len());
}

#[tokio::test]
async fn so_do_the_messages_of_an_agent_to_itself() {
    let mut agent = Coordinator::<Parrot>::new("aviary");
    let id = agent.start(Parrot::new).unwrap();
    agent.handle_event(ParrotEvent::Go);
    let (sender, reports) = std::sync::mpsc::channel();
    let (_, driver) = Driver::with_callback(agent, move |report| sender.send(report).unwrap())
        .grace(Duration::from_secs(600))
        .build();
    driver.run().await;
    let line = format!("`word` of machine {id} is a dead letter: {}", DeadReason::Runaway);
    assert_eq!(reports.recv().unwrap().to_string(), line);
    assert_eq!(reports.try_iter().count() + 1, 1 << 17);
}

fsm_script! {
    Script: Trier
    States: <trying done>
    StartState: trying
    FinalStates: <done>
    SharedVariables: works: bool
    Error: &'static str
    Rules: trying | Timeout(1s) -> { cx.shared.works.then_some(()).ok_or("not yet") }? | done
}

#[test]
fn a_timer_whose_action_keeps_failing_is_tried_ever_more_rarely() {
    let mut agent = Coordinator::<Trier>::new("");
    agent.start(Trier::new).unwrap();
    let mut run = |works: bool, seconds: usize| {
        agent.shared_mut().works = works;
        (0..100 * seconds).for_each(|_| _ = agent.advance(Duration::from_millis(10)));
        (agent.drain().count(), agent.len())
    };
    assert_eq!(run(false, 3), (9, 1));
    assert_eq!(run(false, 300), (13, 1));
    assert_eq!(run(true, 30), (1, 0));
}

#[test]
fn an_id_from_another_life_names_no_machine() {
    let [mut old, mut new] = [(); 2].map(|()| Coordinator::<Parrot>::new("aviary"));
    let (id, _) = (old.start(Parrot::new).unwrap(), new.start(Parrot::new));
    assert_eq!(new.handle_event_for(id, ParrotEvent::Go), None);
    let mut counted = Coordinator::<Parrot>::new("aviary").with_life(0);
    assert_eq!(counted.start(Parrot::new).unwrap().get(), 1);
}
