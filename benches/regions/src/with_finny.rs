//! finny, with no queue, no timers and no inspection.

use bench_harness::Bench;
use finny::decl::{BuiltFsm, FsmBuilder};
use finny::inspect::null::InspectNull;
use finny::{FsmEvent, FsmEventQueueNull, FsmFactory, FsmFrontend, FsmTimersNull, finny_fsm};

use crate::{Event, Hashes, note};

macro_rules! units {
    ($($name:ident)*) => { $(#[derive(Clone, Default)] pub struct $name;)* };
}

units!(Stopped Moving Shut Opened Off Dim Bright Go Halt Open Close Tick);

#[finny_fsm]
fn tram(mut fsm: FsmBuilder<Tram, Hashes>) -> BuiltFsm {
    fsm.initial_states::<(Stopped, Shut, Off)>();
    fsm.state::<Stopped>()
        .on_entry(|_, cx| {
            note(&mut cx.context.drive, 0);
        })
        .on_exit(|_, cx| {
            note(&mut cx.context.drive, 100);
        });
    fsm.state::<Moving>()
        .on_entry(|_, cx| {
            note(&mut cx.context.drive, 1);
        })
        .on_exit(|_, cx| {
            note(&mut cx.context.drive, 101);
        });
    fsm.state::<Shut>()
        .on_entry(|_, cx| {
            note(&mut cx.context.door, 2);
        })
        .on_exit(|_, cx| {
            note(&mut cx.context.door, 102);
        });
    fsm.state::<Opened>()
        .on_entry(|_, cx| {
            note(&mut cx.context.door, 3);
        })
        .on_exit(|_, cx| {
            note(&mut cx.context.door, 103);
        });
    fsm.state::<Off>()
        .on_entry(|_, cx| {
            note(&mut cx.context.lamp, 4);
        })
        .on_exit(|_, cx| {
            note(&mut cx.context.lamp, 104);
        });
    fsm.state::<Dim>()
        .on_entry(|_, cx| {
            note(&mut cx.context.lamp, 5);
        })
        .on_exit(|_, cx| {
            note(&mut cx.context.lamp, 105);
        });
    fsm.state::<Bright>()
        .on_entry(|_, cx| {
            note(&mut cx.context.lamp, 6);
        })
        .on_exit(|_, cx| {
            note(&mut cx.context.lamp, 106);
        });

    fsm.state::<Stopped>().on_event::<Go>().transition_to::<Moving>();
    fsm.state::<Moving>().on_event::<Halt>().transition_to::<Stopped>();
    fsm.state::<Moving>().on_event::<Tick>().internal_transition().action(|_, cx, _| {
        note(&mut cx.context.drive, 999);
    });
    fsm.state::<Shut>().on_event::<Open>().transition_to::<Opened>();
    fsm.state::<Opened>().on_event::<Close>().transition_to::<Shut>();
    fsm.state::<Opened>().on_event::<Tick>().transition_to::<Shut>();
    fsm.state::<Off>().on_event::<Tick>().transition_to::<Dim>();
    fsm.state::<Dim>().on_event::<Tick>().transition_to::<Bright>();
    fsm.state::<Dim>().on_event::<Halt>().transition_to::<Off>();
    fsm.state::<Bright>().on_event::<Tick>().transition_to::<Off>();
    fsm.state::<Bright>().on_event::<Halt>().transition_to::<Off>();
    fsm.build()
}

type Machine = FsmFrontend<Tram, FsmEventQueueNull<Tram>, InspectNull, FsmTimersNull>;

fn new() -> Machine {
    let made = Tram::new_with(
        Hashes::default(),
        FsmEventQueueNull::new(),
        InspectNull::new(),
        FsmTimersNull,
    );
    let mut machine = made.expect("a machine");
    machine.start().expect("a start");
    machine
}

#[inline(always)]
fn by_type(machine: &mut Machine, event: Event) {
    _ = match event {
        Event::Go => machine.dispatch(Go),
        Event::Halt => machine.dispatch(Halt),
        Event::Open => machine.dispatch(Open),
        Event::Close => machine.dispatch(Close),
        Event::Tick => machine.dispatch(Tick),
    };
}

#[inline(always)]
fn by_enum(machine: &mut Machine, event: Event) {
    let event = match event {
        Event::Go => Go.into(),
        Event::Halt => Halt.into(),
        Event::Open => Open.into(),
        Event::Close => Close.into(),
        Event::Tick => Tick.into(),
    };
    _ = machine.dispatch_single_event(FsmEvent::Event(event));
}

pub fn run(bench: &mut Bench, events: &[Event]) {
    let (bytes, events) = (size_of::<Machine>(), || events.iter().copied());
    let checksum = |machine: &Machine| machine.get_context().checksum();
    bench.case(("finny, by type", bytes), events(), new, by_type, checksum);
    bench.case(("finny, by enum", bytes), events(), new, by_enum, checksum);
}
