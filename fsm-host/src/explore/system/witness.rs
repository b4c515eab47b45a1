//! Watching the rules of a step.

use fsm_engine::Observer;
use fsm_engine::observe::{Happening, Observation};

use super::tally::Tally;
use crate::explore::counterexample::Effect;

/// Notes the rules that fire, and tells of them if that is wanted.
pub(super) struct Witness<'a> {
    pub tally: &'a mut Tally,
    pub saw_deferral: bool,
    pub effects: Option<&'a mut Vec<Effect>>,
}

impl Observer for Witness<'_> {
    fn observe(&mut self, Observation { script, what, .. }: Observation<'_>) {
        match what {
            Happening::Fired { rule, from, to, .. } => {
                self.tally.note(script, rule);
                note(&mut self.effects, || {
                    let change = match to {
                        Some(to) => format!("{script} goes from {from} to {to}"),
                        None => format!("{script} stays in {from}"),
                    };
                    Effect::Fired { rule: rule.to_string(), change, moved: to.is_some() }
                });
            }
            Happening::Deferred { input } => {
                self.saw_deferral = true;
                note(&mut self.effects, || Effect::Remark(format!("{script} parks {input}")));
            }
            _ => {}
        }
    }
}

/// Adds an effect, if the step is being told.
pub(super) fn note(effects: &mut Option<&mut Vec<Effect>>, effect: impl FnOnce() -> Effect) {
    if let Some(effects) = effects {
        effects.push(effect());
    }
}
