//! Random small systems, searched again with whole states, plain queues and no coordinator.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use fsm_runtime::explore::{Explorer, Problem};
use fsm_runtime::{Address, Context, Envelope, Output, Reason, fsm_script};

const NAMES: [&str; 3] = ["a", "b", "c"];
const LAST: usize = 3;
/// The kinds of message are 0 and 1.
const TIMER: usize = 2;

/// The next position, and the receivers and kinds of the messages to send.
type Row = Option<(usize, Vec<(usize, usize)>)>;

fsm_script! {
    Script: Node
    Derive: Clone, PartialEq, Eq, Hash
    States: <live<eager patient> done>
    StartState: live
    FinalStates: <done>
    Parameters:
        table: &'static [[Row; 3]]
    Variables:
        position: usize
    Events:
        msg:note(kind: usize)
    Rules:
        live  | MessageReceived(note(kind)) AND { self.table[self.position][*kind].is_some() }
            -> act(kind, cx)
        eager | Timeout(1s) -> act(TIMER, cx) | patient
        live  | { self.position == LAST } | done
    Functions:
        fn act(&mut self, kind: usize, cx: &mut NodeContext) {
            let Some((next, sends)) = &self.table[self.position][kind] else { return };
            self.position = *next;
            sends.iter().for_each(|&(to, kind)| cx.send(NAMES[to], NodeMessage::Note { kind }));
        }
}

#[derive(Debug)]
struct System {
    tables: Vec<&'static [[Row; 3]]>,
    /// Losses, duplicates and reorderings.
    budgets: [u32; 3],
    capacity: usize,
    backpressure: bool,
    tolerant: bool,
    may_wait: bool,
    /// Positions of the first two nodes that break the invariant.
    forbidden: Option<[usize; 2]>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    nodes: Vec<Node>,
    channels: BTreeMap<(usize, usize), Vec<usize>>,
    budgets: [u32; 3],
}

/// Where a move leads; `None` if it must wait.
type Outcome = Option<Result<State, Problem>>;

impl System {
    fn random(rng: &mut fastrand::Rng) -> Self {
        let nodes = rng.usize(2..=3);
        let mut row = || {
            let count = [0, 1, 1, 1, 2][rng.usize(..5)];
            let sends = (0..count).map(|_| (rng.usize(..nodes), rng.usize(..TIMER))).collect();
            (rng.u8(..8) > 0).then(|| ([0, 0, 1, 1, 2, 2, LAST][rng.usize(..7)], sends))
        };
        let mut table = || &*(0..LAST).map(|_| [row(), row(), row()]).collect::<Vec<_>>().leak();
        Self {
            tables: (0..nodes).map(|_| table()).collect(),
            budgets: [(); 3].map(|()| u32::from(rng.u8(..4) == 0)),
            capacity: rng.usize(2..=3),
            backpressure: rng.bool(),
            tolerant: rng.u8(..4) > 0,
            may_wait: rng.u8(..4) > 0,
            forbidden: (rng.u8(..5) == 0).then(|| [rng.usize(1..=LAST), rng.usize(..=LAST)]),
        }
    }

    fn explorer(&self) -> Explorer<Node> {
        let Self { tolerant, may_wait, forbidden, budgets: [lost, copied, reordered], .. } = *self;
        let mut explorer = Explorer::new(NAMES.into_iter().take(self.tables.len()));
        for (name, &table) in NAMES.into_iter().zip(&self.tables) {
            explorer = explorer.start(name, move |cx| Node::new(table, cx));
        }
        if self.backpressure {
            explorer = explorer.backpressure();
        }
        let explorer = explorer.losses(lost).duplicates(copied).reorderings(reordered);
        explorer
            .capacity(self.capacity as u32)
            .tolerate(move |_, _| tolerant)
            .may_wait(move |_: &Node| may_wait)
            .always("allowed", move |world| {
                let at = |name| world.machines_of::<Node>(name).next().unwrap().position;
                Some([at("a"), at("b")]) != forbidden
            })
    }

    /// Gives a node a message from a sender, or else lets its timer fire.
    fn step(&self, mut state: State, node: usize, message: Option<(usize, usize)>) -> Outcome {
        let mut cx = Context::new();
        let result = match message {
            Some((from, kind)) => {
                let envelope = Envelope::new(NAMES[from], NAMES[node], NodeMessage::Note { kind });
                state.nodes[node].handle_message(envelope, &mut cx)
            }
            None => {
                cx.advance(Duration::from_secs(1));
                state.nodes[node].pulse(&mut cx)
            }
        };
        match result.map_err(|error| error.reason()) {
            Err(Some(Reason::Finished)) if !self.tolerant => return Some(Err(Problem::Orphaned)),
            Err(_) if !self.tolerant => return Some(Err(Problem::HandedBack)),
            _ => {}
        }
        for output in cx.drain() {
            let Output::Send(Envelope { to, body: NodeMessage::Note { kind }, .. }) = output else {
                panic!("a node only sends");
            };
            let to = NAMES.iter().position(|&name| Address::new(name) == to).unwrap();
            let channel = state.channels.entry((node, to)).or_default();
            channel.push(kind);
            if channel.len() > self.capacity {
                return (!self.backpressure).then_some(Err(Problem::FullQueue));
            }
        }
        state.channels.retain(|_, channel| !channel.is_empty());
        Some(Ok(state))
    }

    /// The moves that must be made in the end, and those that the network may add.
    fn moves(&self, state: &State) -> (Vec<Outcome>, Vec<Outcome>) {
        let eager =
            (0..state.nodes.len()).filter(|&it| state.nodes[it].state() == NodeState::Eager);
        let mut sure: Vec<_> = eager.map(|node| self.step(state.clone(), node, None)).collect();
        let mut mishaps = Vec::new();
        for (&(from, to), channel) in &state.channels {
            for (position, &kind) in channel.iter().enumerate() {
                let overtakes = u32::from(position > 0);
                for cost in [[0, 0, overtakes], [0, 1, overtakes], [1, 0, 0]] {
                    let mut next = state.clone();
                    if (0..3).any(|it| cost[it] > next.budgets[it]) || overtakes > next.budgets[2] {
                        continue;
                    }
                    (0..3).for_each(|it| next.budgets[it] -= cost[it]);
                    if cost[1] == 0 {
                        next.channels.get_mut(&(from, to)).unwrap().remove(position);
                        next.channels.retain(|_, channel| !channel.is_empty());
                    }
                    match cost {
                        [1, ..] => mishaps.push(Some(Ok(next))),
                        [0, 0, 0] => sure.push(self.step(next, to, Some((from, kind)))),
                        _ => mishaps.push(self.step(next, to, Some((from, kind)))),
                    }
                }
            }
        }
        (sure, mishaps)
    }

    fn problem_in(&self, state: &State, sure: &[Outcome]) -> Option<Problem> {
        if Some([state.nodes[0].position, state.nodes[1].position]) == self.forbidden {
            Some(Problem::BrokenInvariant)
        } else if sure.iter().any(Option::is_some) {
            None
        } else if !sure.is_empty() {
            Some(Problem::FullQueue)
        } else {
            let is_stuck = !self.may_wait && !state.nodes.iter().all(Node::final_state);
            is_stuck.then_some(Problem::Deadlock)
        }
    }

    /// `None` if the system is too large for a quick test.
    fn search(&self) -> Option<Findings> {
        let nodes = self.tables.iter().map(|table| Node::new(table, &mut Context::new())).collect();
        let root = State { nodes, channels: BTreeMap::new(), budgets: self.budgets };
        let mut numbers = HashMap::from([(root.clone(), 0)]);
        let mut states = vec![(root, 0)];
        let mut findings = Findings::default();
        while let Some((state, depth)) = states.get(findings.edges.len()).cloned() {
            if findings.problems.iter().any(|&(steps, _)| steps < depth) {
                break;
            }
            let (sure, mishaps) = self.moves(&state);
            findings.problems.extend(self.problem_in(&state, &sure).map(|it| (depth, it)));
            let mut targets = Vec::new();
            for outcome in sure.into_iter().chain(mishaps).flatten() {
                match outcome {
                    Err(problem) => findings.problems.push((depth + 1, problem)),
                    Ok(next) => targets.push(*numbers.entry(next.clone()).or_insert_with(|| {
                        states.push((next, depth + 1));
                        states.len() - 1
                    })),
                }
            }
            findings.edges.push(targets);
            findings.depths.push(depth);
            if states.len() > 600 {
                return None;
            }
        }
        Some(findings)
    }
}

#[derive(Default)]
struct Findings {
    edges: Vec<Vec<usize>>,
    depths: Vec<usize>,
    /// With the number of steps to each.
    problems: Vec<(usize, Problem)>,
}

impl Findings {
    /// The length of the shortest cycle through `start`.
    fn cycle(&self, start: usize) -> Option<usize> {
        let (mut seen, mut frontier) = (HashSet::new(), vec![start]);
        let mut length = 0;
        while !frontier.is_empty() && !seen.contains(&start) {
            let next = frontier.iter().flat_map(|&state| &self.edges[state]).copied();
            frontier = next.filter(|&state| seen.insert(state)).collect();
            length += 1;
        }
        seen.contains(&start).then_some(length)
    }
}

#[test]
fn the_explorer_agrees_with_a_naive_search() {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut verdicts = HashSet::new();
    for _ in 0..250 {
        let system = System::random(&mut rng);
        let Some(naive) = system.search() else { continue };
        if let Some(fewest) = naive.problems.iter().map(|&(steps, _)| steps).min() {
            let problem = system.explorer().check().problem().expect("a problem");
            let found = crate::failure(&system.explorer(), problem);
            assert_eq!(found.steps().len(), fewest, "{system:?}\n{found}");
            assert!(naive.problems.contains(&(fewest, problem)), "{system:?}\n{found}");
            verdicts.insert(Some(problem));
            continue;
        }

        let report = system.explorer().check();
        assert!(report.passed(), "{system:?}\n{report}");
        assert_eq!(report.states, naive.edges.len(), "{system:?}");
        assert_eq!(Some(&report.depth), naive.depths.last());

        let strict = system.explorer().must_terminate();
        let lasso = |state: usize| Some((naive.depths[state], naive.cycle(state)?));
        let lassos: Vec<_> = (0..naive.edges.len()).filter_map(lasso).collect();
        if let Some(&(shortest_stem, _)) = lassos.first() {
            let found = crate::failure(&strict, Problem::Endless);
            let (stem, cycle) = (found.steps().len() - found.cycle().len(), found.cycle().len());
            assert!(
                stem == shortest_stem && lassos.contains(&(stem, cycle)),
                "{system:?}\n{found}"
            );
            verdicts.insert(Some(Problem::Endless));
        } else {
            strict.check().assert_passed();
            verdicts.insert(None);
        }
    }
    assert_eq!(verdicts.len(), 7, "a pass and six problems, not {verdicts:?}");
}
