//! The script, with and without a queue, and as part of a larger one.

use bench_harness::{Bench, script_case};
use fsm_runtime::fsm_script;

use crate::{Event, Hashes, as_own, note};

macro_rules! script {
    ($name:ident, [$($regions:tt)*], [$($rules:tt)*], $($sections:tt)*) => {
        fsm_script! {
            Script: $name
            $($sections)*
            States: <on[parallel]<drive<stopped moving> door<shut open> lamp<off dim bright> $($regions)*>>
            StartState: on
            Variables: hashes: Hashes
            Events: event:Go event:Halt event:Open event:Close event:Tick
            Rules:
                $($rules)*
                stopped      | EventReceived(Go)   | moving
                moving       | EventReceived(Halt) | stopped
                moving       | EventReceived(Tick) -> drive(999)
                shut         | EventReceived(Open) | open
                open         | EventReceived(Close) OR EventReceived(Tick) | shut
                off          | EventReceived(Tick) | dim
                dim          | EventReceived(Tick) | bright
                bright       | EventReceived(Tick) | off
                <dim bright> | EventReceived(Halt) | off

                stopped | Entry -> drive(0);  stopped | Exit -> drive(100)
                moving  | Entry -> drive(1);  moving  | Exit -> drive(101)
                shut    | Entry -> door(2);   shut    | Exit -> door(102)
                open    | Entry -> door(3);   open    | Exit -> door(103)
                off     | Entry -> lamp(4);   off     | Exit -> lamp(104)
                dim     | Entry -> lamp(5);   dim     | Exit -> lamp(105)
                bright  | Entry -> lamp(6);   bright  | Exit -> lamp(106)
            Functions:
                fn drive(&mut self, value: u64) { note(&mut self.hashes.drive, value) }
                fn door(&mut self, value: u64) { note(&mut self.hashes.door, value) }
                fn lamp(&mut self, value: u64) { note(&mut self.hashes.lamp, value) }
        }
    };
}

script!(Tram, [], [],);
script!(Bare, [], [], Capacity: 0);
// A fourth region, whose event never comes, makes too many sets of states for a copy each.
script!(Wide, [sign<a b c d>], [
    a | EventReceived("Next") | b;  b | EventReceived("Next") | c
    c | EventReceived("Next") | d;  d | EventReceived("Next") | a
],);

pub fn run(bench: &mut Bench, events: &[Event]) {
    let own = {
        use BareEvent::*;
        as_own(events, [Go, Halt, Open, Close, Tick])
    };
    script_case!(bench, "fsm-script, Capacity: 0", Bare, own, |it: &Bare| it.hashes.checksum());
    let own = {
        use TramEvent::*;
        as_own(events, [Go, Halt, Open, Close, Tick])
    };
    script_case!(bench, "fsm-script", Tram, own, |it: &Tram| it.hashes.checksum());
    let own = {
        use WideEvent::*;
        as_own(events, [Go, Halt, Open, Close, Tick])
    };
    script_case!(bench, "fsm-script, a fourth region", Wide, own, |it: &Wide| it.hashes.checksum());
}
