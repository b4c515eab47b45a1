//! `enabled_transitions` and `fire_transition`, for scripts that park nothing.

use super::items::Place;
use super::step::Pick;
use super::{Case, Reference, Stage};

struct Listed<'a> {
    step: Vec<Pick<'a>>,
    cause: Cause,
    is_alternative: bool,
}

#[derive(Clone, Copy)]
enum Cause {
    Item(Place),
    Timer,
    Nothing,
}

impl<'a> Reference<'a> {
    /// Gives the rules of each transition.
    pub(super) fn fire_listed(&mut self, position: usize) -> Vec<Vec<usize>> {
        self.failed_timer = None;
        let all = if self.is_finished { Vec::new() } else { self.list() };
        // A conflict counts only in a step that is taken.
        self.cases.clear();
        if let Some(Listed { step, cause, is_alternative }) = all.get(position % all.len().max(1)) {
            self.meets(Case::PreferredRuleFired, *is_alternative && step.len() > 1);
            match *cause {
                Cause::Item(place) => self.fire_for(place, step),
                Cause::Timer => self.ring(step[0].branch),
                Cause::Nothing => _ = self.fire(step),
            }
            self.stopped = true;
            self.conclude();
        }
        all.iter().map(|it| it.step.iter().map(|pick| pick.branch.number).collect()).collect()
    }

    fn list(&mut self) -> Vec<Listed<'a>> {
        let idle = |stage| [(Cause::Nothing, self.idle_picks(stage))];
        let for_item = |place| (Cause::Item(place), self.picks_for(place));
        let timers = self.due().into_iter().filter(|&branch| self.holds(branch, 0));
        let mut contests = Vec::from(idle(Stage::Eager));
        contests.extend((0..self.raised.len()).map(Place::Raised).map(for_item));
        contests.extend(timers.map(|branch| (Cause::Timer, vec![Pick::bare(branch)])));
        contests.extend(idle(Stage::Early));
        contests.extend((0..self.delivered.len()).map(Place::Delivered).map(for_item));
        contests.extend(idle(Stage::Late));

        let mut all = Vec::new();
        for (cause, enabled) in contests.into_iter().filter(|(_, enabled)| !enabled.is_empty()) {
            let step = self.form_step(&enabled, None);
            let usual: Vec<_> = step.iter().map(|pick| pick.branch).collect();
            all.push(Listed { step, cause, is_alternative: false });
            for other in enabled.iter().filter(|it| !usual.iter().any(|own| own.repeats(it.branch)))
            {
                let step = self.form_step(&enabled, Some(other));
                all.push(Listed { step, cause, is_alternative: true });
            }
        }
        all
    }
}
