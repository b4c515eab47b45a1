//! One protocol, with a seeded bug for each kind of report.

use fsm_runtime::explore::{Explorer, Problem, World};
use fsm_runtime::{DeadReason, InputOf, Item, fsm_script};

use crate::{failure, labels};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Bug {
    None,
    NoAnswer,
    AnswersTwice,
    AnswersOutOfTurn,
    WrongAddress,
    Floods,
    Overdraws,
    DividesByZero,
    PaysTooMuch,
    KeepsTheMoney,
    StallsForever,
    Spins,
}

fsm_script! {
    Protocol: Bank
    Derive: Clone, Debug, PartialEq, Eq, Hash
    Error: &'static str
    Events:
        msg:withdraw(amount: u32)  msg:cash(amount: u32)  msg:later  msg:advert

    Script: Customer
    Derive: Clone, PartialEq, Eq, Hash
    States: <asking waiting paid>
    StartState: asking
    FinalStates: <paid>
    Variables:
        purse: u32
    Rules:
        [name = ask]     asking  | noCondition -> Send("bank", withdraw(30)) | waiting
        [name = pocket]  waiting | MessageReceived(cash(amount)) -> { self.purse += amount } | paid
        [name = retry]   waiting | MessageReceived(later) | asking
        [name = ignore]  waiting | MessageReceived(advert) AND { self.purse > 0 } -> noFunction

    Script: Teller
    Derive: Clone, PartialEq, Eq, Hash
    States: <open counting>
    StartState: open
    Parameters:
        bug: Bug
    Variables:
        balance: u32 = 100
    Rules:
        [name = dither] open | MessageReceived(withdraw) AND has(Bug::Spins) | counting
        [name = recount] counting | has(Bug::Spins) | counting
        [name = stall] open | MessageReceived(withdraw) AND has(Bug::StallsForever) -> Reply(later)
        [name = pay] open | MessageReceived(withdraw(amount)) -> debit(*amount)?, pay(amount, cx)
    Functions:
        fn has(&self, bug: Bug) -> bool {
            self.bug == bug
        }

        fn debit(&mut self, amount: u32) -> Result<(), &'static str> {
            let amount = if self.has(Bug::Overdraws) { amount * 10 } else { amount };
            self.balance = self.balance.checked_sub(amount).ok_or("no funds")?;
            Ok(())
        }

        fn pay(&self, amount: u32, cx: &mut BankContext) {
            let cash = |amount| BankMessage::Cash { amount };
            match self.bug {
                Bug::NoAnswer => {}
                Bug::AnswersTwice => (0..2).for_each(|_| cx.reply(cash(amount / 2))),
                Bug::AnswersOutOfTurn => cx.reply(BankMessage::Advert),
                Bug::WrongAddress => cx.send("anne", cash(amount)),
                Bug::Floods => (0..amount).for_each(|_| cx.reply(cash(1))),
                Bug::DividesByZero => cx.reply(cash(amount / (self.balance - 70))),
                Bug::PaysTooMuch => cx.reply(cash(amount + 1)),
                Bug::KeepsTheMoney => cx.reply(cash(amount - 1)),
                _ => cx.reply(cash(amount)),
            }
        }
}

fn bank_that_must_close(bug: Bug) -> Explorer<Bank> {
    let money = |world: &World<'_, Bank>| {
        let purses = world.machines::<Customer>().map(|customer| customer.purse);
        let cash = world.in_flight().map(|message| match message {
            BankMessage::Cash { amount } => *amount,
            _ => 0,
        });
        purses.chain(cash).chain(world.machines::<Teller>().map(|it| it.balance)).sum::<u32>()
    };
    Explorer::new(["ann", "bank"])
        .start("ann", Customer::new)
        .start("bank", move |cx| Teller::new(bug, cx))
        .always("no money is made", move |world| money(world) <= 100)
        .at_end("no money is lost", move |world| money(world) == 100)
        .must_terminate()
}

fn bank(bug: Bug) -> Explorer<Bank> {
    bank_that_must_close(bug).may_wait(|teller: &Teller| teller.state() == TellerState::Open)
}

#[test]
fn without_a_bug_it_passes_and_lists_the_rules_that_never_fired() {
    let expected = "passed: 3 states, depth 2\n\
        never fired in Customer: `retry`, `ignore`\n\
        never fired in Teller: `dither`, `recount`, `stall`";
    assert_eq!(bank(Bug::None).check().to_string(), expected);
}

#[test]
fn each_bug_is_found_in_the_fewest_steps() {
    let cases = [
        (Bug::NoAnswer, Problem::Deadlock, 1, "ann's Customer is in `waiting`"),
        (Bug::AnswersTwice, Problem::Orphaned, 3, "nobody at ann takes Cash { amount: 15 }"),
        (Bug::AnswersOutOfTurn, Problem::HandedBack, 2, "the conditions of its rules were false"),
        (Bug::WrongAddress, Problem::Orphaned, 1, "nobody at anne takes Cash"),
        (Bug::Floods, Problem::FullQueue, 1, "from bank to ann would hold more than 16"),
        (Bug::Overdraws, Problem::ActionFailed, 1, "rule `pay` failed: \"no funds\""),
        (Bug::DividesByZero, Problem::Panicked, 1, "divide by zero"),
        (Bug::PaysTooMuch, Problem::BrokenInvariant, 1, "\"no money is made\" does not hold"),
        (Bug::KeepsTheMoney, Problem::BadEnd, 2, "\"no money is lost\" does not hold"),
        (Bug::StallsForever, Problem::Endless, 3, "steps 2 to 3 can repeat forever"),
        (Bug::Spins, Problem::Spin, 1, "`recount`"),
    ];
    for (bug, problem, steps, explanation) in cases {
        let found = failure(&bank(bug), problem);
        assert_eq!(found.steps().len(), steps, "{bug:?}: {found}");
        assert!(found.explanation().contains(explanation), "{bug:?}: {found}");
    }
}

#[test]
fn a_server_that_never_finishes_must_be_allowed_to_wait() {
    let found = failure(&bank_that_must_close(Bug::None), Problem::Deadlock);
    assert!(found.explanation().contains("bank's Teller is in `open`"), "{found}");
}

#[test]
fn only_the_dead_letters_named_are_tolerated() {
    let late_cash =
        |item: &InputOf<Bank>, why| item.name() == "cash" && why == DeadReason::NoSuchMachine;
    failure(&bank(Bug::AnswersTwice).tolerate(late_cash), Problem::BadEnd);
    failure(&bank(Bug::WrongAddress).tolerate(late_cash), Problem::Orphaned);
}

#[test]
fn a_condition_that_panics_has_a_counterexample() {
    let explorer = bank(Bug::None).always("nobody is paid", |world| {
        assert!(world.count(Customer::final_state) == 0, "somebody is");
        true
    });
    let found = failure(&explorer, Problem::BrokenInvariant);
    assert_eq!(found.explanation(), "\"nobody is paid\" panicked: somebody is");
}

#[test]
fn a_machine_that_cannot_be_built_fails_before_the_first_step() {
    let explorer = bank(Bug::None).start("bank", |_| -> Teller { panic!("no vault") });
    let found = failure(&explorer, Problem::Panicked);
    assert!(found.steps().is_empty() && found.explanation().ends_with("no vault"), "{found}");
}

#[test]
fn a_counterexample_tells_its_steps_its_diagram_and_how_to_replay_it() {
    let found = failure(&bank(Bug::None).losses(1), Problem::Deadlock);
    assert_eq!(labels(&found), ["Withdraw { amount: 30 } from ann to bank is lost"]);
    assert!(found.diagram().to_string().contains("p0--xp1: Withdraw { amount: 30 }"));

    let found = failure(&bank(Bug::KeepsTheMoney), Problem::BadEnd);
    assert_eq!(found.steps()[0].rules().collect::<Vec<_>>(), ["pay"]);
    assert_eq!(format!("{found}\n"), include_str!("expected/keeps_the_money.txt"));
}

#[test]
fn a_replay_shows_that_a_fix_works_or_that_the_run_is_gone() {
    let steps = ["bank gets Withdraw { amount: 30 } from ann"];
    let replayed = bank(Bug::PaysTooMuch).replay(&steps).unwrap();
    assert_eq!(replayed.unwrap().problem(), Problem::BrokenInvariant);
    assert_eq!(bank(Bug::None).replay(&steps), Ok(None));

    let found = failure(&bank(Bug::KeepsTheMoney), Problem::BadEnd);
    let impossible = bank(Bug::None).replay(found.steps()).unwrap_err();
    assert_eq!(impossible.number, 2);
    assert_eq!(impossible.possible, ["ann gets Cash { amount: 30 } from bank"]);
}

#[test]
#[should_panic(expected = "deadlock: nothing more need happen")]
fn asserting_a_failed_report_shows_it() {
    bank(Bug::NoAnswer).check().assert_passed();
}

#[test]
#[should_panic(expected = r#"there is no agent `bnak` among ["ann", "bank"]"#)]
fn a_misspelt_agent_is_named() {
    _ = bank(Bug::None).give("bnak", BankMessage::Later);
}

fsm_script! {
    Script: Inbox
    Derive: Clone, PartialEq, Eq, Hash
    Capacity: 2
    States: <busy free>
    StartState: busy
    Events:
        event:Job  event:Wake
    Rules:
        busy | EventReceived(Job) -> Defer
        busy | EventReceived(Wake) | free
        free | EventReceived(Job) -> noFunction
}

#[test]
fn parked_items_overflow_their_queue_or_are_left_behind() {
    let inbox = |jobs| {
        let idle = Explorer::<Inbox>::new(["a"]).start("a", Inbox::new).may_wait(|_: &Inbox| true);
        (0..jobs).fold(idle, |explorer, _| explorer.give("a", InboxEvent::Job))
    };
    inbox(2).give("a", InboxEvent::Wake).check().assert_passed();
    assert_eq!(failure(&inbox(3), Problem::FullQueue).steps().len(), 3);
    let left = failure(&inbox(1), Problem::Orphaned);
    assert_eq!(left.explanation(), "the run can end with Job still parked in a's Inbox");
}
