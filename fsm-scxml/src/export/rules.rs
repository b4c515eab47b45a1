//! Rules as transitions, and hooks as `<onentry>` and `<onexit>`.

use std::time::Duration;

use fsm_script::tools::{self, Guard, Rule};

use super::states::in_chart;
use super::{Exporter, token};
use crate::chart::{ANY, Action, Condition, Delayed, ROOT, StateId, Transition, Trigger};

impl<'a> Exporter<'a> {
    pub(super) fn rules(&mut self) {
        let rules = &self.outline.rules;
        self.raised.extend(rules.iter().flat_map(|it| &it.actions).filter_map(
            |action| match action {
                tools::Action::Raise(event) => Some(event.as_str()),
                _ => None,
            },
        ));
        // The branches of one `OR` share a transition.
        let are_alike = |first: &Rule, second: &Rule| {
            [first, second].iter().all(|it| matches!(it.trigger, tools::Trigger::Input(_)))
                && *first == Rule { trigger: first.trigger.clone(), ..second.clone() }
        };
        let mut position = 0;
        for branches in rules.chunk_by(are_alike) {
            for source in self.sources(&branches[0]) {
                self.add(branches, source, position);
            }
            position += branches.len();
        }
        self.check_completion();
        self.check_order();
        self.check_prefixes();
    }

    /// A rule under `*` goes to each outermost state, or to each leaf if entering one matters.
    fn sources(&self, rule: &Rule) -> Vec<StateId> {
        use tools::Trigger::{Entry, Exit, Timeout};
        let states = &self.chart.states;
        let mut sources = match rule.source {
            Some(source) => return vec![in_chart(source)],
            None if matches!(rule.trigger, Entry | Exit | Timeout(_)) => {
                (1..states.len()).filter(|&it| states[it].children.is_empty()).collect()
            }
            None => states[ROOT].children.clone(),
        };
        let is_there = |state| matches!(&rule.target[..], [it] if in_chart(it.state) == state || self.chart.holds(in_chart(it.state), state));
        sources.retain(|&it| match rule.trigger {
            Entry => true,
            Exit => !self.chart.is_end(it),
            _ => !self.chart.is_final(it) && !is_there(it),
        });
        sources
    }

    /// A transition's `at` is the `position` of its rule.
    fn add(&mut self, branches: &'a [Rule], source: StateId, position: usize) {
        let rule = &branches[0];
        let (mut guards, mut actions) = (Vec::from_iter(&rule.guards), self.actions(rule, source));
        let on = |event| Trigger::Events(vec![event]);
        let trigger = match &rule.trigger {
            tools::Trigger::Entry | tools::Trigger::Exit => {
                let condition = Condition::all(guards.into_iter().map(|it| self.condition(it)));
                let state = &mut self.chart.states[source];
                let hook = if rule.trigger == tools::Trigger::Entry {
                    &mut state.entry
                } else {
                    &mut state.exit
                };
                return hook.extend(if actions.is_empty() {
                    actions
                } else {
                    Action::when(condition, actions)
                });
            }
            tools::Trigger::Input(_) => {
                let names = branches.iter().filter_map(|branch| match &branch.trigger {
                    tools::Trigger::Input(name) => Some(self.event(name)),
                    _ => None,
                });
                Trigger::Events(names.collect())
            }
            tools::Trigger::AnyInput => on(ANY.to_owned()),
            tools::Trigger::Timeout(delay) => on(self.timer(source, "timeout", *delay).event),
            tools::Trigger::Every(period) => {
                let send = self.timer(source, "beat", *period);
                actions.extend(rule.target.is_empty().then(|| Action::Send(send.clone())));
                on(send.event)
            }
            tools::Trigger::Other(words) => {
                let event = token(words);
                self.warn(
                    &rule.excerpt,
                    &format!("SCXML has no such trigger, so the event `{event}` stands for it"),
                );
                on(event)
            }
            tools::Trigger::Nothing => {
                match guards.iter().position(|it| matches!(it, Guard::Done(_))) {
                    // It only keeps its state from finishing the parent, as SCXML does anyway.
                    Some(_) if actions.is_empty() && rule.target.is_empty() => return,
                    Some(index) => {
                        let &Guard::Done(state) = guards.remove(index) else { return };
                        on(format!("done.state.{}", self.chart.states[in_chart(state)].id))
                    }
                    None => Trigger::Nothing,
                }
            }
        };
        let is_once = !matches!(rule.trigger, tools::Trigger::Input(_) | tools::Trigger::AnyInput);
        if is_once && trigger != Trigger::Nothing && !guards.is_empty() {
            self.warn(&rule.excerpt, "SCXML tests the condition once, and does not try again");
        }

        let targets = self.targets(&rule.target);
        let is_internal =
            !targets.is_empty() && !rule.reenters && self.chart.holds_all(source, &targets);
        let mut conditions = Vec::from_iter(guards.into_iter().map(|it| self.condition(it)));
        if rule.source.is_none() && is_internal {
            conditions.push(
                Condition::all(targets.iter().map(|&it| Condition::In(self.chart.anchor(it))))
                    .negated(),
            );
        }
        let condition = Condition::all(conditions).if_any();
        let transition = Transition {
            source,
            trigger,
            condition,
            actions,
            targets,
            is_internal,
            comments: Vec::new(),
            at: position,
        };
        self.check(rule, &transition);
        self.chart.states[source].transitions.push(transition);
    }

    fn timer(&mut self, state: StateId, word: &str, delay: Duration) -> Delayed {
        let wish = format!("{}-{word}", self.chart.states[state].id.replace('.', "-"));
        let event = self.event_names.fresh(&self.ids.fresh(&wish, "-"), "-");
        let send = Delayed { event: event.clone(), id: Some(event.clone()), delay, at: 0 };
        let state = &mut self.chart.states[state];
        state.entry.push(Action::Send(send.clone()));
        state.exit.push(Action::Cancel(event, 0));
        send
    }

    fn event(&mut self, name: &'a str) -> String {
        self.events.entry(name).or_insert_with(|| self.event_names.fresh(&token(name), "_")).clone()
    }

    fn condition(&self, guard: &Guard) -> Condition {
        match guard {
            Guard::In(state) => Condition::In(in_chart(*state)),
            Guard::Done(state) => self.chart.is_finished(in_chart(*state)),
            Guard::Not(inner) => self.condition(inner).negated(),
            Guard::All(operands) => Condition::all(operands.iter().map(|it| self.condition(it))),
            Guard::Any(operands) => Condition::any(operands.iter().map(|it| self.condition(it))),
            Guard::Text(text) => {
                text.parse().map_or_else(|_| Condition::Rust(text.clone()), Condition::Constant)
            }
        }
    }

    fn actions(&mut self, rule: &'a Rule, source: StateId) -> Vec<Action> {
        // Entering a final state raises these by itself.
        let finished = self.chart.ancestors(source).take(2).filter(|_| self.chart.is_final(source));
        let implied = Vec::from_iter(finished.map(|it| self.chart.done_event(it)));
        let actions = rule.actions.iter().filter_map(|action| {
            Some(match action {
                tools::Action::Raise(event) if implied.contains(event) => return None,
                tools::Action::Raise(event) => Action::Raise(self.event(event)),
                tools::Action::Emit(output, None) => Action::Emit(token(output)),
                tools::Action::Emit(output, Some(text)) if output == "Log" => {
                    Action::Log(text.clone())
                }
                tools::Action::Emit(output, Some(text)) => {
                    Action::Rust(format!("Emit({output}({text:?}))"))
                }
                tools::Action::Defer => {
                    self.warn(&rule.excerpt, "SCXML cannot put an event off");
                    Action::Rust("Defer".to_owned())
                }
                tools::Action::Text(text) => Action::Rust(text.clone()),
            })
        });
        actions.collect()
    }
}
