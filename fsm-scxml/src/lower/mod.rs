//! Rewrites what SCXML has and a script lacks. Each pass builds on those before it.

mod activity;
mod defaults;
mod done;
mod history;
mod timers;

use crate::chart::{Action, Chart, Condition, ROOT};
use crate::note::Notes;

pub(crate) fn lower(chart: &mut Chart, notes: &mut Notes) {
    history::follow_defaults(chart, notes);
    if notes.has_error() {
        return;
    }
    history::split_returns(chart, notes);
    timers::lower(chart, notes);
    defaults::lower(chart, notes);
    done::lower(chart);
    activity::lower(chart);
    leave_on_ending(chart);
    set_up(chart);
    keep_comments(chart);
}

/// Those of a hook that has come to nothing go to its state.
fn keep_comments(chart: &mut Chart) {
    for state in &mut chart.states {
        if state.entry.is_empty() {
            state.comments.append(&mut state.entry_comments);
        }
        if state.exit.is_empty() {
            state.comments.append(&mut state.exit_comments);
        }
    }
}

/// A session that ends leaves its final state at once, where a script stays in it.
fn leave_on_ending(chart: &mut Chart) {
    for id in 0..chart.states.len() {
        if chart.is_end(id) {
            let state = &mut chart.states[id];
            state.entry.append(&mut state.exit);
            state.entry_comments.append(&mut state.exit_comments);
        }
    }
}

/// A script has no hook for its start, so its first state stands in.
fn set_up(chart: &mut Chart) {
    if chart.setup.is_empty() {
        return;
    }
    let root = &chart.states[ROOT];
    let start = root.initial.targets.first().map_or(root.children[0], |&it| chart.anchor(it));
    let first = chart.ancestors(start).take_while(|&it| it != ROOT).last().unwrap_or(start);
    let purpose = "Whether the data has been set up.".to_owned();
    let flag = chart.add_variable("is_set_up", "bool", purpose, root.at);
    let actions = [Action::set(&flag, true)].into_iter().chain(chart.setup.drain(..)).collect();
    chart.states[first].entry.splice(..0, Action::when(Condition::Rust(flag).negated(), actions));
}
