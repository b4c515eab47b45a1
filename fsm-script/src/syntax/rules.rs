//! Rules, with their conditions and actions.

use super::tree::{
    self, Action, ActionKind, Code, Condition, ConditionKind, Destination, History, HistoryKind,
    Input, ItemKind, Name, Payload, Target, TimerKind, Verb,
};
use super::{Pair, Parser, Patterns, Rule};
use crate::source::Place;

impl Parser<'_> {
    pub(super) fn rule(&mut self, pair: Pair<'_>) -> Option<tree::Rule> {
        let (mut options, mut sources, mut actions) = (Vec::new(), Vec::new(), Vec::new());
        let (mut data, mut condition, mut target) = (None, None, None);
        let (mut sources_place, mut end) = (Place::default(), 0);
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::attributes => _ = self.attributes(&part),
                Rule::options => options = self.options(part),
                Rule::sources => {
                    sources_place = self.place(&part);
                    for source in part.into_inner() {
                        match source.as_rule() {
                            Rule::name => sources.push(self.name(&source)),
                            Rule::fields => data = Some(self.fields(source)),
                            _ => {}
                        }
                    }
                }
                Rule::condition => condition = self.condition(part),
                Rule::actions => actions = self.actions(part)?,
                Rule::destination => target = self.destination(part),
                Rule::rule_end => end = self.place(&part).start,
                _ => {}
            }
        }
        let place = Place { start: sources_place.start, end };
        Some(tree::Rule {
            place,
            options,
            sources,
            sources_place,
            data,
            condition: condition?,
            actions,
            target,
        })
    }

    pub(super) fn destination(&mut self, pair: Pair<'_>) -> Option<Destination> {
        let place = self.place(&pair);
        let goals = pair.into_inner().filter(|it| it.as_rule() != Rule::close_angle);
        let goals = goals.map(|goal| match goal.as_rule() {
            Rule::history => self.history(goal),
            _ => self.target(goal),
        });
        Some(Destination { place, goals: goals.collect::<Option<_>>()? })
    }

    fn history(&mut self, pair: Pair<'_>) -> Option<Target> {
        let mut parts = pair.into_inner();
        let (name, parent) = (self.name(&parts.next()?), self.name(&parts.next()?));
        let kind = match name.text.as_str() {
            "History" => HistoryKind::Deep,
            "Resume" => HistoryKind::Resume,
            _ => HistoryKind::Shallow,
        };
        let default = parts.find(|it| it.as_rule() == Rule::destination);
        let default = default.and_then(|it| self.destination(it));
        let arguments = [Some(parent.place), default.as_ref().map(|it| it.place)];
        let history = Some(Box::new(History { kind, parent, default }));
        Some(Target { name, arguments: arguments.into_iter().flatten().collect(), history })
    }

    fn target(&mut self, pair: Pair<'_>) -> Option<Target> {
        let mut parts = pair.into_inner();
        let name = self.name(&parts.next()?);
        let arguments =
            parts.flat_map(Pair::into_inner).filter(|it| it.as_rule() == Rule::argument);
        let arguments = arguments.map(|it| self.place(&it)).collect();
        Some(Target { name, arguments, history: None })
    }

    pub(super) fn condition(&mut self, pair: Pair<'_>) -> Option<Condition> {
        let place = self.place(&pair);
        let kind = match pair.as_rule() {
            Rule::condition | Rule::conjunction => return self.combination(pair, place),
            Rule::input | Rule::done | Rule::finished if self.is_own_function(place) => {
                ConditionKind::Code(self.function_call(place))
            }
            Rule::input => ConditionKind::Input(self.input(pair)?),
            Rule::done => ConditionKind::Done(self.name(&pair.into_inner().next()?)),
            Rule::finished => ConditionKind::Finished(self.finished(pair)?),
            Rule::timer => {
                let mut parts = pair.into_inner();
                let kind = match parts.next()?.as_str() {
                    "Timeout " => TimerKind::Timeout,
                    "Every " => TimerKind::Every,
                    _ => TimerKind::At,
                };
                ConditionKind::Timer(kind, self.place(&parts.next()?))
            }
            _ => ConditionKind::Code(self.code(pair)?),
        };
        Some(Condition { place, kind })
    }

    fn finished(&mut self, pair: Pair<'_>) -> Option<tree::Finished> {
        let mut parts = pair.into_inner();
        let mut finished =
            tree::Finished { script: self.name(&parts.next()?), state: None, names: None };
        for part in parts {
            match part.as_rule() {
                Rule::name => finished.state = Some(self.name(&part)),
                Rule::fields => finished.names = Some(self.fields(part)),
                _ => {}
            }
        }
        Some(finished)
    }

    fn spawn(&mut self, pair: Pair<'_>) -> Option<tree::Spawn> {
        let mut parts = pair.into_inner().filter(|it| it.as_rule() != Rule::close_paren);
        let child = self.target(parts.next()?)?;
        let each =
            parts.next().zip(parts.next()).map(|(item, all)| [item, all].map(|it| self.place(&it)));
        Some(tree::Spawn { child, each })
    }

    fn input(&mut self, pair: Pair<'_>) -> Option<Input> {
        let mut parts = pair.into_inner();
        let (kind, look) = match parts.next()?.as_str() {
            "EventReceived " => (ItemKind::Event, false),
            "Event " => (ItemKind::Event, true),
            "MessageReceived " => (ItemKind::Message, false),
            "Message " => (ItemKind::Message, true),
            _ => (ItemKind::Call, false),
        };
        let name = self.name(&parts.next()?);
        let patterns = parts.find(|it| it.as_rule() == Rule::patterns);
        let patterns = patterns.map(|it| Patterns::read(self.source, self.place(&it)));
        Some(Input { kind, look, name, patterns })
    }

    /// Whether `place` starts with a built-in's name that a function of the script has taken.
    fn is_own_function(&self, place: Place) -> bool {
        let (source, word) = (self.source, self.source.word(place.start));
        let all = || {
            let keywords = (0..source.end()).filter(|&index| source.word(index) == "fn");
            keywords.map(|index| source.word(index + 1)).collect()
        };
        matches!(word, "Call" | "Answered" | "Done" | "Spawn" | "Finished")
            && self.functions.get_or_init(all).contains(word)
    }

    fn function_call(&self, place: Place) -> Code {
        let (text, start) = (self.source.word(place.start).to_owned(), place.start);
        let name = Name { text, place: Place::token(start), quoted: false };
        Code::Call { name, arguments: Some(Place { start: start + 1, ..place }) }
    }

    fn combination(&mut self, pair: Pair<'_>, place: Place) -> Option<Condition> {
        let combine =
            if pair.as_rule() == Rule::condition { ConditionKind::Any } else { ConditionKind::All };
        let (mut operands, mut negations) = (Vec::new(), 0);
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::and | Rule::or | Rule::close_paren => {}
                Rule::not => negations += 1,
                _ => {
                    let mut operand = self.condition(part)?;
                    // Any run of them means one or two, and so cannot deepen the tree.
                    for _ in 0..negations.min(2 - negations % 2) {
                        operand = Condition {
                            place: operand.place,
                            kind: ConditionKind::Not(operand.into()),
                        };
                    }
                    negations = 0;
                    operands.push(operand);
                }
            }
        }
        if operands.len() == 1 {
            operands.pop()
        } else {
            Some(Condition { place, kind: combine(operands) })
        }
    }

    fn code(&mut self, pair: Pair<'_>) -> Option<Code> {
        if pair.as_rule() == Rule::block {
            return Some(Code::Block(self.place(&pair)));
        }
        let mut parts = pair.into_inner();
        Some(Code::Call {
            name: self.name(&parts.next()?),
            arguments: parts.next().map(|it| self.place(&it)),
        })
    }

    pub(super) fn actions(&mut self, pair: Pair<'_>) -> Option<Vec<Action>> {
        let actions = pair.into_inner().filter(|it| it.as_rule() == Rule::action);
        actions.map(|action| self.action(action)).collect()
    }

    fn action(&mut self, pair: Pair<'_>) -> Option<Action> {
        let place = self.place(&pair);
        let mut parts = pair.into_inner();
        let body = parts.next()?;
        let kind = match body.as_rule() {
            Rule::output | Rule::spawn if self.is_own_function(place) => {
                ActionKind::Code(self.function_call(self.place(&body)))
            }
            Rule::output => self.output(body)?,
            Rule::spawn => ActionKind::Spawn(self.spawn(body)?),
            _ => ActionKind::Code(self.code(body)?),
        };
        Some(Action { place, kind, fallible: parts.next().is_some() })
    }

    fn output(&mut self, pair: Pair<'_>) -> Option<ActionKind> {
        let mut parts = pair.into_inner().filter(|it| it.as_rule() != Rule::comma);
        let first = parts.next()?;
        let payload = parts.next()?;
        let payload = match payload.as_rule() {
            Rule::block => Payload::Block(self.place(&payload)),
            _ => Payload::Named(self.target(payload)?),
        };
        let verb = match (first.as_rule(), first.as_str()) {
            (Rule::call_verb, _) => return Some(ActionKind::Call(payload)),
            (Rule::argument, _) => Verb::Send(self.place(&first)),
            (_, "Reply ") => Verb::Reply,
            (_, "Emit ") => Verb::Emit,
            (_, "Raise ") => Verb::Raise,
            _ => Verb::Publish,
        };
        Some(ActionKind::Output(verb, payload))
    }
}
