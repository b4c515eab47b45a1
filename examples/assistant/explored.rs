//! One chat, with every answer, timeout and cancellation in every order.

use std::collections::{BTreeMap, BTreeSet};

use fsm_runtime::Input;
use fsm_runtime::explore::Explorer;

use crate::model::{self, Outcome, Request, Tool, Turn, Unavailable};
use crate::{Assistant, Chat, ChatCall, ChatEvent, ChatReply, MOST_TOOLS, ask};

/// What has happened outside the assistant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Facts {
    allowed: BTreeSet<Request>,
    /// How often each dangerous tool has run.
    runs: BTreeMap<Request, u8>,
}

impl Facts {
    fn after_running(&self, request: &Request) -> Self {
        let mut after = self.clone();
        if request.tool.is_dangerous() {
            *after.runs.entry(request.clone()).or_default() += 1;
        }
        after
    }

    fn outcomes(&self, call: &ChatCall) -> Vec<(Self, ChatReply)> {
        match call {
            ChatCall::Think { results, .. } => {
                let greedy = Turn::Use(vec![Tool::Pay("gas".into()); MOST_TOOLS + 1]);
                let turns = [Ok(model::pretend(results)), Ok(greedy), Err(Unavailable)];
                turns.map(|turn| (self.clone(), ChatReply::Think(turn))).into()
            }
            ChatCall::Run { request } => {
                vec![(self.after_running(request), ChatReply::Run(Outcome::Done))]
            }
            ChatCall::Confirm { request } => {
                let mut after = self.clone();
                after.allowed.insert(request.clone());
                vec![(after, ChatReply::Confirm(true)), (self.clone(), ChatReply::Confirm(false))]
            }
            // The last two are how a crash looks, after the tool's effect and before it.
            ChatCall::Perform { request } => vec![
                (self.after_running(request), ChatReply::Perform(Outcome::Done)),
                (self.after_running(request), ChatReply::Perform(Outcome::Unknown)),
                (self.clone(), ChatReply::Perform(Outcome::Unknown)),
            ],
        }
    }

    fn are_known_to(&self, assistant: &Assistant) -> bool {
        let has = |it: &Request, outcome| assistant.results.contains(&(it.clone(), outcome));
        let mut claimed = assistant.results.iter().filter(|(_, end)| *end == Outcome::Done);
        self.runs.keys().all(|it| has(it, Outcome::Done) || has(it, Outcome::Unknown))
            && claimed.all(|(it, _)| !it.tool.is_dangerous() || self.runs.contains_key(it))
    }
}

#[test]
fn a_dangerous_tool_runs_only_with_leave_at_most_once_and_on_record() {
    let report = Explorer::<Chat>::new(["assistant"])
        .give("assistant", ask(1))
        .may_give("assistant", ChatEvent::Cancel { chat: 1 }, 1)
        .tolerate(|input, _| matches!(input, Input::Event(ChatEvent::Cancel { .. })))
        .keep(Facts::default())
        .serve_calls(Facts::outcomes)
        .late_calls(1)
        .always("a dangerous tool runs only with leave, and at most once", |world| {
            let facts = world.kept::<Facts>();
            facts.runs.iter().all(|(request, &runs)| runs == 1 && facts.allowed.contains(request))
        })
        .at_end("the results tell what has run", |world| {
            world.count(|assistant| world.kept::<Facts>().are_known_to(assistant)) == 1
        })
        .must_terminate()
        .fair_retries()
        .check();
    println!("{report}");
    report.assert_passed();
    assert!(report.unfired_rules.is_empty(), "{report}");
}
