//! How many tests a join of three inputs makes.

use std::cell::Cell;

use fsm_runtime::{Context, fsm_script};

thread_local!(static TESTS: Cell<u32> = const { Cell::new(0) });

/// A value that counts its comparisons.
#[derive(Clone, Copy, Debug)]
pub struct Key(u32);

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        TESTS.set(TESTS.get() + 1);
        self.0 == other.0
    }
}

fsm_script! {
    Protocol: Parts
    Derive: Debug
    Events: event:A(key: Key) event:B(key: Key) event:C(key: Key) event:Poke

    Script: Whole
    States: <on away>
    StartState: on
    Variables: joined: u32
    Rules:
        on | EventReceived(A(a)) AND EventReceived(B(b)) AND EventReceived(C(c))
            AND { a == b && b == c } -> { self.joined += 1 }
        on   | EventReceived(Poke) | away
        away | noCondition | on

    Script: Split
    States: <on>
    StartState: on
    Variables: joined: u32
    Rules:
        on | EventReceived(A(a)) AND EventReceived(B(b)) AND EventReceived(C(c))
            AND { a == b } AND { b == c } -> { self.joined += 1 } | on

    Script: Named
    States: <on>
    StartState: on
    Variables: joined: u32
    Rules:
        on | EventReceived(A(key)) AND EventReceived(B(key)) AND EventReceived(C(key))
            -> { self.joined += 1 } | on
}

use PartsEvent::{A, B, C, Poke};

/// Parks `$each` items of each input, with the key `$key` for each position among them all. It gives
/// the number of tests that each of the `$events` then takes, and the number of joins.
macro_rules! tests_after {
    ($script:ident, $each:expr, $key:expr, $events:expr) => {{
        let mut cx = Context::new();
        let mut machine = $script::new(&mut cx);
        for position in 0..3 * $each {
            let key = Key($key(position));
            let event = match position / $each {
                0 => A { key },
                1 => B { key },
                _ => C { key },
            };
            machine.handle_event(event, &mut cx).unwrap();
        }
        let tests = $events.map(|event| {
            TESTS.set(0);
            machine.handle_event(event, &mut cx).unwrap();
            TESTS.get()
        });
        (tests, machine.joined)
    }};
}

#[test]
fn only_sets_with_the_new_item_are_tried_even_after_a_transition() {
    let (tests, _) = tests_after!(Whole, 20, |it| it, [Poke, C { key: Key(0) }]);
    assert_eq!(tests, [0, 20 * 20]);
}

#[test]
fn separate_conditions_and_equal_names_take_linear_time() {
    for each in [67, 133, 267] {
        // The last `B` gets a `C` and then an `A`, which fires the rule and so makes a transition.
        let key = Key(2 * each - 1);
        let split = tests_after!(Split, each, |it| it, [C { key }, A { key }]);
        let named = tests_after!(Named, each, |it| it, [C { key }, A { key }]);
        for (tests, joined) in [split, named] {
            assert_eq!(joined, 1);
            assert!(tests.iter().all(|&it| it <= 3 * each), "{tests:?} with {each} of each");
        }
    }
}

#[test]
fn many_items_with_the_new_one_s_value_make_no_pairs_while_a_part_has_none() {
    let (tests, joined) = tests_after!(Named, 100, |it: u32| it / 100, [C { key: Key(0) }]);
    assert_eq!((tests, joined), ([101], 0));
}
