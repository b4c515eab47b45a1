//! What the script compiler does with a chart. A macro is built unoptimised, so run this so too.

use bench_support::cpu_time;
use fsm_chart::{State, Statechart, Timer, Transition};

/// How many leaves share a parent with a timeout in the nested chart.
const GROUP: usize = 10;

pub fn run(size: usize) {
    for (name, is_nested) in [("flat", false), ("nested, with timeouts", true)] {
        let (chart, building) = cpu_time(|| chart(size, is_nested));
        let ((analysis, traps), reaching) = cpu_time(|| {
            let analysis = chart.analyze().expect("a game within the limits");
            let traps = analysis.cannot_finish().len();
            (analysis, traps)
        });
        let (progress, checking) = cpu_time(|| analysis.progress().expect("a solution"));
        println!(
            "{name:22} build {building:.1?}, game and reachability {reaching:.1?}, progress \
             {checking:.1?}; {traps} cannot finish, {} losing",
            progress.losing.len()
        );
    }
}

/// Four rules a state. Two states in three belong to the environment, and the last is final.
fn chart(size: usize, is_nested: bool) -> Statechart {
    let mut chart = Statechart::builder("Bench");
    for i in 0..size {
        let name = format!("s{i}");
        let mut state = State::new(&name);
        (state.environment, state.is_final) = (i % 3 != 0, i == size - 1);
        state.parent = is_nested.then(|| format!("p{}", i / GROUP));
        chart = chart.state(state);
        for (event, to) in
            ["a", "b", "c", "d"].iter().zip([i + 1, 7 * i + 3, 13 * i + 5, i + size / 2])
        {
            chart =
                chart.on(&name, event, &format!("s{}", (to + usize::from(to % size == i)) % size));
        }
        if is_nested && i % GROUP == 0 {
            let (parent, next) = (format!("p{}", i / GROUP), format!("s{}", (i + GROUP) % size));
            let timeout = Transition::new(&parent, "after 1s", next).timer(Timer::Timeout);
            chart = chart.state(State::new(parent)).transition(timeout);
        }
    }
    chart.build().expect("a valid chart")
}
