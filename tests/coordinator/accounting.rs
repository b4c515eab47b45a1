//! Every input is accounted for exactly once, and a batch does what its items do one by one.

use std::time::Duration;

use fsm_runtime::{Coordinator, Envelope, Input, InputOf, MachineId, Report, fsm_script};

fsm_script! {
    Script: Clerk
    Derive: Clone, Debug
    Capacity: 3
    States: <busy free away[blocking] gone>
    StartState: busy
    FinalStates: <gone>
    Error: u32
    Key: desk
    Parameters: desk: u8
    InitiateBy: msg:hire(desk: u8, tag: u32) -> Emit(Took(tag))
    Events:
        msg:file(desk: u8, tag: u32) -> { *tag % 7 != 0 }
        event:Switch(desk: u8, tag: u32)
        event:Quit(desk: u8, tag: u32)
        out:Took(tag: u32)
    Rules:
        busy | MessageReceived(file) -> Defer
        busy | EventReceived(Switch(_, tag)) -> Emit(Took(tag)) | free
        free | MessageReceived(file(_, tag)) AND { *tag % 5 != 0 } -> check(*tag)?, Emit(Took(tag))
        free | EventReceived(Switch(_, tag)) -> Emit(Took(tag)) | away
        free | Timeout(3s) | away
        away | noCondition | busy
        busy | EventReceived(Quit(_, tag)) -> Emit(Took(tag)) | gone
        busy | Timeout(9s) | gone
    Functions:
        fn check(&self, tag: u32) -> Result<(), u32> {
            if tag.is_multiple_of(3) { Err(tag) } else { Ok(()) }
        }
}

fn tag_of(input: &InputOf<Clerk>) -> u32 {
    match input {
        Input::Event(ClerkEvent::Switch { tag, .. } | ClerkEvent::Quit { tag, .. })
        | Input::Message(Envelope {
            body: ClerkMessage::Hire { tag, .. } | ClerkMessage::File { tag, .. },
            ..
        }) => *tag,
        other => panic!("{other:?} is no input of this protocol"),
    }
}

fn draw(
    rng: &mut fastrand::Rng,
    tag: u32,
    ids: &[MachineId],
) -> (Option<MachineId>, InputOf<Clerk>) {
    let desk = rng.u8(..12);
    let input = match rng.u8(..12) {
        0 | 1 => ClerkMessage::Hire { desk, tag }.into(),
        2 | 3 => ClerkEvent::Switch { desk, tag }.into(),
        4 => ClerkEvent::Quit { desk, tag }.into(),
        _ => ClerkMessage::File { desk, tag }.into(),
    };
    (rng.choice(ids).copied().filter(|_| rng.u8(..4) == 0), input)
}

/// The reports of a seeded run, which ends by cancelling every machine, and how much was sent.
fn run(seed: u64, in_batches: bool) -> (Vec<Report<Clerk>>, u32) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (mut office, mut sent) =
        (Coordinator::<Clerk>::new("office").with_limit(8).with_life(0), 0);
    let live = |office: &Coordinator<Clerk>| Vec::from_iter(office.machines().map(|(id, _)| id));
    for _ in 0..30 {
        let (ids, first) = (live(&office), sent);
        sent += rng.u32(..150);
        let inputs: Vec<_> = (first..sent).map(|tag| draw(&mut rng, tag, &ids)).collect();
        if in_batches {
            office.handle_batch(inputs);
        } else {
            inputs.into_iter().for_each(|(to, input)| _ = office.handle(to, input));
        }
        rng.choice(ids).map(|id| office.cancel(id));
        office.advance(Duration::from_secs(rng.u64(..6)));
        assert_eq!(office.counts().map(|it| it.machines).sum::<usize>(), office.machines().count());
    }
    live(&office).into_iter().for_each(|id| _ = office.cancel(id));
    (office.drain().collect(), sent)
}

#[test]
fn every_input_is_taken_or_handed_back_exactly_once() {
    let mut reasons = std::collections::HashSet::new();
    for seed in 0..40 {
        let (reports, sent) = run(seed, false);
        let mut tags: Vec<u32> = (reports.iter())
            .filter_map(|report| match report {
                Report::Emit { item: ClerkOutput::Took { tag }, .. } => Some(*tag),
                Report::DeadLetter { item, reason, .. } => {
                    reasons.insert(*reason);
                    Some(tag_of(item))
                }
                Report::Failed { error, .. } => error.item.as_ref().map(tag_of),
                _ => None,
            })
            .collect();
        tags.sort_unstable();
        assert!(tags.into_iter().eq(0..sent), "seed {seed}");
    }
    assert_eq!(reasons.len(), 10, "the runs reach every reason that they can: {reasons:?}");
}

#[test]
fn a_batch_does_what_its_items_do_one_by_one() {
    for seed in 0..10 {
        assert!(
            format!("{:?}", run(seed, true)) == format!("{:?}", run(seed, false)),
            "seed {seed}"
        );
    }
}
