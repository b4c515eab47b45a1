//! A machine with its children at any depth, whose clocks are numbered as if they were all its own.

use std::ops::Range;

use fsm_engine::__private::{Inside, Inspected};
use fsm_engine::Protocol;

/// The way from a machine down to one of its children.
pub(in crate::explore) type Path = [Descent];

#[derive(Clone, Copy)]
pub(in crate::explore) struct Descent {
    pub script: &'static str,
    /// It stays the same through a step, but is no part of a state.
    serial: u32,
    /// The child's place among the live ones of its script, from 1.
    pub nth: usize,
}

/// Visits the machine and then each child, with the number of its first clock.
#[inline]
pub(in crate::explore) fn each<P: Inspected>(
    machine: &mut P,
    mut visit: impl FnMut(&mut dyn Inside<P>, &Path, usize),
) {
    if P::HAS_CHILDREN {
        descend(machine.inside(), &mut Vec::new(), &mut 0, &mut visit);
    } else {
        visit(machine.inside(), &[], 0);
    }
}

fn descend<P: Protocol>(
    member: &mut dyn Inside<P>,
    path: &mut Vec<Descent>,
    first: &mut usize,
    visit: &mut impl FnMut(&mut dyn Inside<P>, &Path, usize),
) {
    visit(member, path, *first);
    *first += clock_count(member);
    let mut last: Option<Descent> = None;
    member.each_child(&mut |serial, child| {
        let script = child.table().name;
        let nth = last.filter(|it| it.script == script).map_or(1, |it| it.nth + 1);
        path.push(Descent { script, serial, nth });
        descend(child, path, first, visit);
        last = path.pop();
    });
}

fn clock_count<P: Protocol>(member: &mut dyn Inside<P>) -> usize {
    member.timers_and_clocks(&mut |_| {}).len()
}

/// Whose each clock is, at one moment of a step.
pub(in crate::explore) struct Seating(Vec<(Vec<Descent>, Range<usize>)>);

impl Seating {
    pub fn of(machine: &mut impl Inspected) -> Self {
        let mut seats = Vec::new();
        each(machine, |it, path, first| {
            seats.push((path.to_vec(), first..first + clock_count(it)))
        });
        Self(seats)
    }

    pub fn owner(&self, clock: usize) -> &Path {
        self.0.iter().find(|it| it.1.contains(&clock)).map_or(&[], |it| &it.0)
    }

    /// The number that a clock has `later`, unless its child has ended by then.
    pub fn moved(&self, clock: usize, later: &Self) -> Option<usize> {
        let (path, old) = self.0.iter().find(|it| it.1.contains(&clock))?;
        let identity = |it: &Descent| (it.script, it.serial);
        let is_same = |other: &Path| other.iter().map(identity).eq(path.iter().map(identity));
        let (_, new) = later.0.iter().find(|it| is_same(&it.0))?;
        Some(new.start + clock - old.start)
    }
}
