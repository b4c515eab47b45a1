//! Emitted items, whose handlers run whatever becomes of their machines.

use fsm_runtime::explore::{Explorer, Problem};
use fsm_runtime::{DeadReason, Input, fsm_script};

use crate::{alone, failure, labels};

fsm_script! {
    Script: Checkout
    Derive: Clone, PartialEq, Eq, Hash
    States: <charging paid cancelled>
    StartState: charging
    FinalStates: <paid cancelled>
    Events:
        out:Charge  out:Receipt  event:Charged
    Rules:
        charging | Entry -> Emit(Charge)
        charging | EventReceived(Charged) -> Emit(Receipt) | paid
        charging | Timeout(2s) | cancelled
}

fn checkout() -> Explorer<Checkout> {
    alone(Checkout::new).answer(|item| match item {
        CheckoutOutput::Charge => vec![CheckoutEvent::Charged],
        CheckoutOutput::Receipt => vec![],
    })
}

#[test]
fn an_answer_that_outlives_its_machine_is_reported() {
    let found = failure(&checkout(), Problem::Orphaned);
    assert_eq!(
        labels(&found),
        ["the 2s timer of a's Checkout fires", "a's machine gets the answer Charged"]
    );
    checkout().slow_timers().check().assert_passed();
    checkout().tolerate(|_, why| why == DeadReason::NoSuchMachine).check().assert_passed();
}

#[test]
fn so_is_the_answer_to_what_a_machine_emits_as_it_finishes() {
    let chatty = alone(Checkout::new).answer(|_| vec![CheckoutEvent::Charged]).slow_timers();
    assert_eq!(failure(&chatty, Problem::Orphaned).steps().len(), 2);
}

#[test]
fn a_tolerance_can_ask_how_the_machine_ended() {
    let after = |state| {
        checkout().tolerate_at(move |it: &Checkout, item, _| {
            it.state() == state && *item == Input::Event(CheckoutEvent::Charged)
        })
    };
    after(CheckoutState::Cancelled).check().assert_passed();
    failure(&after(CheckoutState::Paid), Problem::Orphaned);
    failure(&after(CheckoutState::Cancelled).forget_finished(), Problem::Orphaned);
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Books {
    charges: usize,
    receipts: usize,
}

fn with_books(explorer: Explorer<Checkout>) -> Explorer<Checkout> {
    let serve = |&books: &Books, item: &CheckoutOutput| match item {
        CheckoutOutput::Charge => {
            vec![(Books { charges: books.charges + 1, ..books }, Some(CheckoutEvent::Charged))]
        }
        CheckoutOutput::Receipt => vec![(Books { receipts: books.receipts + 1, ..books }, None)],
    };
    explorer.keep(Books::default()).serve_items(serve).tolerate(|_, _| true)
}

#[test]
fn a_handler_has_its_effect_after_its_machine_has_finished() {
    let two = Explorer::new(["a", "b"]).start("a", Checkout::new).start("b", Checkout::new);
    let sure = with_books(two).at_end("every item is handled", |world| {
        let paid = world.count(|it: &Checkout| it.state() == CheckoutState::Paid);
        *world.kept::<Books>() == Books { charges: 2, receipts: paid }
    });
    sure.must_terminate().check().assert_passed();

    let unfair = with_books(alone(Checkout::new)).always("no charge once cancelled", |world| {
        let cancelled = world.count(|it: &Checkout| it.state() == CheckoutState::Cancelled);
        cancelled == 0 || world.kept::<Books>().charges == 0
    });
    let late = [
        "the 2s timer of a's Checkout fires",
        "the host runs Charge for a's Checkout, and will answer Charged",
    ];
    let found = unfair.replay(&late).unwrap().expect("the charge is made all the same");
    assert_eq!(found.problem(), Problem::BrokenInvariant);
}

#[test]
fn the_handlers_of_two_agents_run_in_either_order() {
    fsm_script! {
        Script: Signer
        Derive: Clone, PartialEq, Eq, Hash
        States: <signing done>
        StartState: signing
        FinalStates: <done>
        Parameters:
            letter: char
        Events:
            out:Sign(letter: char)
        Rules:
            signing | noCondition -> Emit(Sign(self.letter)) | done
    }
    let signers = || {
        Explorer::<Signer>::new(["a", "b"])
            .start("a", |cx| Signer::new('a', cx))
            .start("b", |cx| Signer::new('b', cx))
            .keep(String::new())
            .serve_items(|page: &String, SignerOutput::Sign { letter }| {
                vec![(format!("{page}{letter}"), None)]
            })
    };
    for order in ["ab", "ba"] {
        let avoided =
            signers().at_end("not this order", move |world| world.kept::<String>() != order);
        failure(&avoided, Problem::BadEnd);
    }
}

#[test]
fn a_tolerance_finds_a_finished_machine_by_its_key() {
    fsm_script! {
        Script: Ticket
        Derive: Clone, PartialEq, Eq, Hash
        States: <open closed>
        StartState: open
        FinalStates: <closed>
        Parameters:
            number: u32
        Key: number
        Events:
            event:Close(number: u32)
        Rules:
            open | EventReceived(Close) | closed
    }
    let closing = |second| {
        Explorer::<Ticket>::new(["desk"])
            .start("desk", |cx| Ticket::new(1, cx))
            .give("desk", TicketEvent::Close { number: 1 })
            .give("desk", TicketEvent::Close { number: second })
            .tolerate_at(|it: &Ticket, _, _| it.final_state())
    };
    closing(1).check().assert_passed();
    failure(&closing(2), Problem::Orphaned);
}

#[test]
#[should_panic(expected = "no `u8` is kept")]
fn a_service_needs_its_state() {
    _ = checkout().keep(0_u16).serve_items(|_: &u8, _| vec![]);
}
