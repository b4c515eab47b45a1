//! Transitions and hooks as rules, in columns.

use super::code::Site;
use super::page::{fits, width};
use super::{Page, Printer};
use crate::chart::{ANY, Action, State, Transition, Trigger};
use crate::names::spelled;
use crate::note::{Notes, Offset};

/// A longer source or condition stands out, and does not widen its column.
const WIDEST_HEAD: usize = 32;
const WIDEST_CONDITION: usize = 44;
/// Descriptors can multiply out to the square of a document's length.
const MAX_TRIGGERS: usize = 500_000;

pub(super) struct Rule<'a> {
    comments: &'a [String],
    /// The options and the source.
    head: String,
    condition: String,
    actions: Vec<String>,
    target: Option<String>,
    at: Offset,
}

impl<'a> Printer<'a> {
    /// The rules of each state that has some.
    pub(super) fn rules(&mut self, notes: &mut Notes) -> Vec<Vec<Rule<'a>>> {
        let (is_eager, mut triggers) = (self.needs_eager(), 0);
        let mut groups = Vec::new();
        for state in &self.chart.states {
            let mut rules = self.hooks(state, "Entry", &state.entry, &state.entry_comments);
            for (index, transition) in state.transitions.iter().enumerate() {
                let events = self.events.taken_by(transition, index);
                triggers += events.len();
                if triggers > MAX_TRIGGERS {
                    let message =
                        format!("transitions may match at most {MAX_TRIGGERS} events in all");
                    notes.error(transition.at, message);
                    return Vec::new();
                }
                rules.push(self.transition(transition, &events, is_eager));
            }
            rules.extend(self.hooks(state, "Exit", &state.exit, &state.exit_comments));
            groups.extend(Some(rules).filter(|it| !it.is_empty()));
        }
        groups
    }

    /// Whether anything in a script's order could get ahead of a transition without an event.
    fn needs_eager(&self) -> bool {
        self.chart.raised().next().is_some()
            || self.chart.transitions().any(|it| match it.trigger {
                Trigger::Nothing => self.chart.may_come_back(it),
                Trigger::Timeout(_) => true,
                Trigger::Events(_) | Trigger::Done => false,
            })
    }

    fn transition(
        &mut self,
        transition: &'a Transition,
        events: &[&str],
        is_eager: bool,
    ) -> Rule<'a> {
        let Transition { source, trigger, targets, comments, at, .. } = transition;
        let is_inward = !targets.is_empty() && self.chart.holds_all(*source, targets);
        let options = [
            (is_eager && *trigger == Trigger::Nothing).then_some("eager"),
            (is_inward && self.chart.leaves(transition, *source)).then_some("reenter"),
        ];
        let options = Vec::from_iter(options.into_iter().flatten()).join(", ");
        let name = spelled(&self.chart.states[*source].id);
        let site = Site::of_action(!events.is_empty());
        let condition = self.trigger(transition, events);
        let mut actions = Vec::from_iter(transition.actions.iter().map(|it| self.action(it, site)));
        if actions.is_empty() && targets.is_empty() {
            actions.push("noFunction".to_owned());
        }
        Rule {
            comments,
            head: if options.is_empty() { name } else { format!("[{options}] {name}") },
            condition,
            actions,
            target: (!targets.is_empty()).then(|| self.targets(targets)),
            at: *at,
        }
    }

    fn trigger(&mut self, transition: &'a Transition, events: &[&str]) -> String {
        let site = Site::of_condition(!events.is_empty());
        let trigger = match (&transition.trigger, &transition.condition) {
            (Trigger::Nothing, None) => "noCondition".to_owned(),
            (Trigger::Nothing, Some(condition)) => return self.condition(condition, site),
            (Trigger::Timeout(delay), _) => format!("Timeout({delay})"),
            (Trigger::Done, _) => "Done".to_owned(),
            (Trigger::Events(_), _) => {
                let names =
                    events.iter().map(|&it| if it == ANY { "_".to_owned() } else { spelled(it) });
                let inputs = Vec::from_iter(names.map(|name| format!("EventReceived({name})")));
                let line = inputs.join(" OR ");
                if fits(5, &line) { line } else { inputs.join("\n    OR ") }
            }
        };
        match &transition.condition {
            None => trigger,
            Some(it) if events.len() > 1 => format!("({trigger}) AND {}", self.operand(it, site)),
            Some(it) => format!("{trigger} AND {}", self.operand(it, site)),
        }
    }

    /// An `<if>` with one branch gets a hook of its own.
    fn hooks(
        &mut self,
        state: &'a State,
        moment: &str,
        actions: &'a [Action],
        mut comments: &'a [String],
    ) -> Vec<Rule<'a>> {
        let conditional = |action: &'a Action| match action {
            Action::If(branches) => match &branches[..] {
                [(Some(condition), actions)] if !actions.is_empty() => Some((condition, actions)),
                _ => None,
            },
            _ => None,
        };
        let (mut rules, mut rest) = (Vec::new(), actions);
        while let Some(first) = rest.first() {
            let plain = rest.iter().take_while(|it| conditional(it).is_none()).count();
            let (condition, actions) = match conditional(first) {
                Some((it, actions)) => (
                    format!("{moment} AND {}", self.operand(it, Site::of_condition(false))),
                    &actions[..],
                ),
                None => (moment.to_owned(), &rest[..plain]),
            };
            let actions =
                actions.iter().map(|it| self.action(it, Site::of_action(false))).collect();
            let (head, comments) = (spelled(&state.id), std::mem::take(&mut comments));
            rules.push(Rule { comments, head, condition, actions, target: None, at: state.at });
            rest = &rest[plain.max(1)..];
        }
        rules
    }
}

pub(super) fn lay_out(groups: &[Vec<Rule<'_>>], page: &mut Page) {
    let column = |text: fn(&Rule<'_>) -> usize, most| {
        groups.iter().flatten().map(text).filter(|&it| it <= most).max().unwrap_or(0)
    };
    let heads = column(|rule| width(&rule.head), WIDEST_HEAD);
    let conditions = column(|rule| width(&rule.condition), WIDEST_CONDITION);

    for (index, rules) in groups.iter().enumerate() {
        if index == 0 {
            page.heading("Rules");
        } else if rules.len().max(groups[index - 1].len()) > 2 {
            page.line(0, "");
        }
        rules.iter().for_each(|rule| rule.write(heads, conditions, page));
    }
}

impl Rule<'_> {
    fn write(&self, heads: usize, conditions: usize, page: &mut Page) {
        page.at(self.at).comments(1, self.comments);
        let start = format!("{:heads$} | {:conditions$}", self.head, self.condition);
        let target = self.target.as_ref().map(|it| format!(" | {it}")).unwrap_or_default();
        if self.actions.is_empty() {
            return page.line(1, &(start + &target));
        }
        let end = format!("-> {}{target}", self.actions.join(", "));
        let line = format!("{start} {end}");
        if fits(1, &line) || (self.actions.len() == 1 && end.starts_with("-> {\n")) {
            return page.line(1, &line);
        }
        page.line(1, &start);
        if fits(2, &end) {
            return page.line(2, &end);
        }
        let actions = self.actions.join(",\n").replace('\n', "\n   ");
        page.line(2, &format!("-> {actions}{}", target.replacen(' ', "\n", 1)));
    }
}
