//! Policies, against the `regex` crate.

use std::collections::HashSet;

use fastrand::Rng;
use fsm_chart::policy::{Policy, PolicyError, PolicyErrorKind};
use fsm_chart::{Dfa, TransitionId, Verdict};
use regex::Regex;

const EVENTS: [(&str, char); 3] = [("accept-offer", 'a'), ("größe_2", 'b'), ("支払", 'c')];

/// The same random expression as a policy and as a regex.
fn random_expression(rng: &mut Rng, depth: u32) -> (String, String) {
    if depth == 0 || rng.usize(..8) == 0 {
        let (event, letter) = EVENTS[rng.usize(..3)];
        return (event.into(), letter.into());
    }
    let (policy, regex) = random_expression(rng, depth - 1);
    let (second_policy, second_regex) = random_expression(rng, depth - 1);
    match rng.usize(..8) {
        0..3 => (format!("{policy} {second_policy}"), format!("{regex}{second_regex}")),
        3..5 => (format!("{policy}|{second_policy}"), format!("{regex}|{second_regex}")),
        n => {
            let repeat = ['*', '+', '?'][n - 5];
            (format!("({policy}){repeat}"), format!("(?:{regex}){repeat}"))
        }
    }
}

/// How many states can be told apart, by Moore's method.
fn distinct_states(dfa: &Dfa) -> usize {
    let mut classes = vec![0; dfa.states.len()];
    for _ in 0..=dfa.states.len() {
        let signature = |state: &fsm_chart::DfaState| {
            let next: Vec<_> =
                state.next.iter().map(|(on, to)| (on.clone(), classes[*to])).collect();
            (state.accepting, state.action.clone(), next)
        };
        let signatures: Vec<_> = dfa.states.iter().map(signature).collect();
        classes =
            signatures.iter().map(|a| signatures.iter().position(|b| a == b).unwrap()).collect();
    }
    classes.into_iter().collect::<HashSet<_>>().len()
}

#[test]
fn random_policies_agree_with_regex_and_are_minimal() {
    let mut rng = Rng::with_seed(5);
    let (mut accepted, mut proposed) = (0, 0);
    for _ in 0..300 {
        let (head, head_regex) = random_expression(&mut rng, 4);
        let (tail, tail_regex) = random_expression(&mut rng, 3);
        let text = format!("({head}) -> act ({tail})");
        let proposes = Regex::new(&format!("^(?:{head_regex})$")).unwrap();
        let accepts = Regex::new(&format!("^(?:{head_regex})(?:{tail_regex})$")).unwrap();
        let policy: Policy = text.parse().unwrap();
        assert_eq!(distinct_states(policy.dfa()), policy.dfa().states.len(), "{text}");

        let chart = policy.to_statechart("Random");
        for _ in 0..30 {
            let (mut state, mut word) = (Some(chart.start()), String::new());
            for _ in 0..8 {
                let reached = state.map(|state| &policy.dfa().states[state.0]);
                let (is_word, acts) = (accepts.is_match(&word), proposes.is_match(&word));
                assert_eq!(reached.is_some_and(|it| it.accepting), is_word, "{word} in {text}");
                assert_eq!(reached.is_some_and(|it| it.action.is_some()), acts, "{word} in {text}");
                (accepted, proposed) = (accepted + u32::from(is_word), proposed + u32::from(acts));
                let (event, letter) = EVENTS[rng.usize(..3)];
                state = state.and_then(|state| chart.step(state, event));
                word.push(letter);
            }
        }
    }
    assert!(accepted > 3000 && proposed > 3000, "{accepted} and {proposed} are too few");
}

#[test]
fn states_get_verdicts_priorities_and_origins() {
    let text = "\u{feff}order\r\n\t(pay->ship 'sign here'? | cancel)";
    let policy: Policy = text.parse().unwrap();
    let chart = policy.to_statechart("Order");
    let after = |events: &[&str]| {
        let state = events.iter().try_fold(chart.start(), |at, event| chart.step(at, event))?;
        Some((chart.verdict(state), chart.priority(state), chart.is_final(state)))
    };
    assert_eq!(after(&["order"]), Some((None, 1, false)));
    assert_eq!(after(&["order", "pay"]), Some((Some(Verdict::Act), 2, false)));
    assert_eq!(after(&["order", "pay", "sign here"]), Some((Some(Verdict::Abstain), 2, true)));
    assert_eq!(after(&["pay"]), None);
    for (index, transition) in chart.transitions().iter().enumerate() {
        assert_eq!(text[policy.origin(TransitionId(index)).span.clone()], transition.event);
    }
    assert_eq!((policy.events().len(), &text[policy.actions()[0].span.clone()]), (4, "ship"));
}

#[test]
fn a_policy_that_can_only_idle_fails_the_progress_check() {
    let passes = |text: &str| {
        let chart = text.parse::<Policy>().unwrap().to_statechart("Loop");
        chart.analyze().unwrap().progress().unwrap().passes()
    };
    assert!(passes("(ask* answer -> send)*") && passes("ask* quit"));
    assert!(!passes("hello -> greet ask*"));
}

fn error(text: &str) -> PolicyError {
    text.parse::<Policy>().unwrap_err()
}

#[test]
fn errors_name_the_cause_and_the_place() {
    for (text, span, message) in [
        (" ", 1..1, "expected an event or `(`, but the policy ends"),
        ("é | * b", 5..6, "expected an event or `(`, found `*`"),
        ("a (b (c)", 2..3, "this `(` is never closed"),
        ("a 'b", 2..3, "this `'` is never closed"),
        ("a ''", 3..4, "expected a name between the quotes, found `'`"),
        ("a → b", 2..5, "expected an event, an operator or the end of the policy, found `→`"),
        ("(a, b)", 2..3, "expected an event, an operator or `)`, found `,`"),
        ("a -> | b", 5..6, "expected an action after `->`, found `|`"),
        ("a+ b -> x | a a b -> y", 21..22, "after `a a b` the policy proposes both `x` and `y`"),
        ("a? -> x -> y", 11..12, "before any event the policy proposes both `x` and `y`"),
    ] {
        let error = error(text);
        assert_eq!((error.to_string().as_str(), error.span), (message, span), "{text}");
    }
    assert!("a -> x b | a -> x c".parse::<Policy>().is_ok());
}

#[test]
fn limits_are_errors_and_large_policies_below_them_compile() {
    let nested = |depth| format!("{}a{}", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(
        error(&nested(100_000)),
        PolicyError { kind: PolicyErrorKind::TooDeep, span: 128..129 }
    );
    assert_eq!(
        error(&format!("(a|b)* a {}", "(a|b)".repeat(40))).kind,
        PolicyErrorKind::TooManyStates
    );

    let wide = format!(
        "{} b{}",
        "(a|b)* a (a|b) (a|b) (a|b) (a|b) (a|b) (a|b) (a|b) (a|b)?",
        "*".repeat(50_000)
    );
    assert_eq!(error(&wide).kind, PolicyErrorKind::TooComplex);

    let states = |text: &str| text.parse::<Policy>().unwrap().dfa().states.len();
    let alphabet: Vec<_> = (0..5000).map(|n| format!("e{n}")).collect();
    assert_eq!(states(&nested(128)), 2);
    assert_eq!(states(&"a ".repeat(9999)), 10_000);
    assert_eq!(states(&format!("a{}", "*".repeat(50_000))), 1);
    assert_eq!(states(&format!("({})*", alphabet.join("|"))), 1);
}

#[test]
fn random_text_never_panics() {
    let mut rng = Rng::with_seed(6);
    let pieces =
        ["a", "é", "-", "->", ">", "(", ")", "|", "*", "+", "?", "'", " ", "\u{301}", "💥"];
    for _ in 0..5000 {
        let text: String = (0..rng.usize(..9)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        if let Err(error) = text.parse::<Policy>() {
            assert!(text.get(error.span).is_some(), "{text}");
        }
    }
}
