//! The same protocols as stateright models, written by hand for speed: a state is a few arrays of
//! bytes, with nothing on the heap.

use stateright::{Model, Property};

/// A hub, `N` peers, and a channel each way between the hub and each peer.
///
/// A channel holds up to two messages of four bits each, the older in the low bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Star<const N: usize> {
    phase: u8,
    count: u8,
    marked: u16,
    peers: [u8; N],
    down: [u8; N],
    up: [u8; N],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Down(usize),
    Up(usize),
    Answer(usize, bool),
    Timeout,
}

fn push(channel: &mut u8, message: u8) {
    *channel |= if *channel == 0 { message } else { message << 4 };
}

fn pop(channel: &mut u8) -> u8 {
    let message = *channel & 15;
    *channel >>= 4;
    message
}

impl<const N: usize> Star<N> {
    fn new(count: u8, first_message: u8) -> Self {
        Self { phase: 0, count, marked: 0, peers: [0; N], down: [first_message; N], up: [0; N] }
    }

    fn actions(&self, awaits_answer: impl Fn(u8) -> bool, actions: &mut Vec<Action>) {
        for peer in 0..N {
            if self.down[peer] != 0 {
                actions.push(Action::Down(peer));
            }
            if self.up[peer] != 0 {
                actions.push(Action::Up(peer));
            }
            if awaits_answer(self.peers[peer]) {
                actions.extend([Action::Answer(peer, true), Action::Answer(peer, false)]);
            }
        }
        if self.phase == 0 {
            actions.push(Action::Timeout);
        }
    }
}

pub mod contract_net {
    use super::*;

    const CFP: u8 = 1;
    const PROPOSE: u8 = 2;
    const REFUSE: u8 = 3;
    const ACCEPT: u8 = 4;
    const REJECT: u8 = 5;
    const DONE: u8 = 6;
    const FAILURE: u8 = 7;

    const DECIDING: u8 = 1;
    const WAITING: u8 = 2;
    const REFUSED: u8 = 3;
    const REJECTED: u8 = 4;
    const WORKING: u8 = 5;
    const SUCCEEDED: u8 = 6;
    const FAILED: u8 = 7;

    pub struct ContractNet<const N: usize>;

    impl<const N: usize> Model for ContractNet<N> {
        type State = Star<N>;
        type Action = Action;

        fn init_states(&self) -> Vec<Star<N>> {
            vec![Star::new(N as u8, CFP)]
        }

        fn actions(&self, state: &Star<N>, actions: &mut Vec<Action>) {
            state.actions(|bidder| bidder == DECIDING || bidder == WORKING, actions);
        }

        fn next_state(&self, state: &Star<N>, action: Action) -> Option<Star<N>> {
            let mut next = *state;
            match action {
                Action::Down(bidder) => {
                    next.peers[bidder] = match pop(&mut next.down[bidder]) {
                        CFP => DECIDING,
                        ACCEPT => WORKING,
                        _ => REJECTED,
                    };
                }
                Action::Answer(bidder, yes) => {
                    let (state, reply) = match (next.peers[bidder], yes) {
                        (DECIDING, true) => (WAITING, PROPOSE),
                        (DECIDING, false) => (REFUSED, REFUSE),
                        (_, true) => (SUCCEEDED, DONE),
                        (_, false) => (FAILED, FAILURE),
                    };
                    next.peers[bidder] = state;
                    push(&mut next.up[bidder], reply);
                }
                Action::Up(bidder) => {
                    next.count -= 1;
                    match (pop(&mut next.up[bidder]), next.phase) {
                        (PROPOSE, 0) => next.marked |= 1 << bidder,
                        (PROPOSE, _) => push(&mut next.down[bidder], REJECT),
                        _ => {}
                    }
                }
                Action::Timeout => {
                    let winner = state.marked.trailing_zeros() as usize;
                    for bidder in (0..N).filter(|bidder| state.marked >> bidder & 1 == 1) {
                        push(
                            &mut next.down[bidder],
                            if bidder == winner { ACCEPT } else { REJECT },
                        );
                    }
                    next.count += u8::from(state.marked != 0);
                    (next.phase, next.marked) = (1, 0);
                }
            }
            Some(next)
        }

        fn properties(&self) -> Vec<Property<Self>> {
            vec![Property::always("one winner", |_, state: &Star<N>| {
                state.peers.iter().filter(|&&bidder| bidder >= WORKING).count() <= 1
            })]
        }
    }
}

pub mod two_phase_commit {
    use super::*;

    const PREPARE: u8 = 1;
    const YES: u8 = 2;
    const NO: u8 = 3;
    const COMMIT: u8 = 4;
    const ABORT: u8 = 5;
    const ACK: u8 = 6;

    const STAGING: u8 = 1;
    /// Staging, with an abort parked.
    const DOOMED: u8 = 2;
    const READY: u8 = 3;
    const UNABLE: u8 = 4;
    const COMMITTED: u8 = 5;
    const ABORTED: u8 = 6;

    pub struct TwoPhaseCommit<const N: usize>;

    /// The leader's phase is the decision that it has sent.
    fn decide<const N: usize>(state: &mut Star<N>, decision: u8) {
        (state.phase, state.count) = (decision, 0);
        state.down.iter_mut().for_each(|channel| push(channel, decision));
    }

    impl<const N: usize> Model for TwoPhaseCommit<N> {
        type State = Star<N>;
        type Action = Action;

        fn init_states(&self) -> Vec<Star<N>> {
            vec![Star::new(0, PREPARE)]
        }

        fn actions(&self, state: &Star<N>, actions: &mut Vec<Action>) {
            state.actions(|worker| worker == STAGING || worker == DOOMED, actions);
        }

        fn next_state(&self, state: &Star<N>, action: Action) -> Option<Star<N>> {
            let mut next = *state;
            match action {
                Action::Down(worker) => {
                    next.peers[worker] = match (pop(&mut next.down[worker]), next.peers[worker]) {
                        (PREPARE, _) => STAGING,
                        (_, STAGING) => DOOMED,
                        (decision, _) => {
                            push(&mut next.up[worker], ACK);
                            if decision == COMMIT { COMMITTED } else { ABORTED }
                        }
                    };
                }
                Action::Answer(worker, yes) => {
                    push(&mut next.up[worker], if yes { YES } else { NO });
                    next.peers[worker] = match (next.peers[worker], yes) {
                        (DOOMED, _) => {
                            push(&mut next.up[worker], ACK);
                            ABORTED
                        }
                        (_, true) => READY,
                        (_, false) => UNABLE,
                    };
                }
                Action::Up(worker) => match (pop(&mut next.up[worker]), next.phase) {
                    (YES, 0) if usize::from(next.count) + 1 == N => decide(&mut next, COMMIT),
                    (NO, 0) => decide(&mut next, ABORT),
                    (YES, 0) | (ACK, _) => next.count += 1,
                    _ => {}
                },
                Action::Timeout => decide(&mut next, ABORT),
            }
            Some(next)
        }

        fn properties(&self) -> Vec<Property<Self>> {
            vec![Property::always("agreement", |_, state: &Star<N>| {
                !(state.peers.contains(&COMMITTED) && state.peers.contains(&ABORTED))
            })]
        }
    }
}
