//! A worker that parks jobs while it is busy.

use std::collections::VecDeque;

use fsm_runtime::fsm_script;

use crate::harness::{Bench, Order, draw, mix, script_case};

fsm_script! {
    Protocol: Work
    Derive: Clone, Copy
    Events: event:Job(id: u32) event:Done

    Script: Worker
    States: <idle busy>
    StartState: idle
    Variables: hash: u64
    Rules:
        idle | EventReceived(Job(id)) -> { self.hash = mix(self.hash, id.into()) } | busy
        busy | EventReceived(Job) -> Defer
        busy | EventReceived(Done) | idle
}

#[derive(Default)]
struct ByHand {
    is_busy: bool,
    parked: VecDeque<u32>,
    hash: u64,
}

impl ByHand {
    #[inline(always)]
    fn step(&mut self, event: WorkEvent) {
        match (self.is_busy, event) {
            (false, WorkEvent::Job { id }) => {
                (self.hash, self.is_busy) = (mix(self.hash, id.into()), true)
            }
            (true, WorkEvent::Job { id }) => self.parked.push_back(id),
            (true, WorkEvent::Done) => match self.parked.pop_front() {
                Some(id) => self.hash = mix(self.hash, id.into()),
                None => self.is_busy = false,
            },
            (false, WorkEvent::Done) => {}
        }
    }
}

pub fn run(bench: &mut Bench) {
    for (name, most_parked, job_percent) in
        [("deferral, 8 parked", 8, 50), ("deferral, 4,000 parked", 4000, 60)]
    {
        if !bench.workload(name) {
            continue;
        }
        let mut worker = ByHand::default();
        let events = draw(Order::Random, |numbers| {
            let is_job = !worker.is_busy
                || (numbers.below(100) < job_percent && worker.parked.len() < most_parked);
            let event =
                if is_job { WorkEvent::Job { id: numbers.draw() as u32 } } else { WorkEvent::Done };
            worker.step(event);
            (event, false)
        });
        bench.case(
            ("match", size_of::<ByHand>()),
            events.clone(),
            ByHand::default,
            ByHand::step,
            |it| it.hash,
        );
        script_case!(bench, "fsm-script", Worker, events, |it: &Worker| it.hash);
    }
}
