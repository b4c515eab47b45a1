//! What handles ask of a driver, and the answers that they wait for.

use fsm_engine::{Coordinated, InputOf, MachineId, Observer, Protocol};
use hashbrown::HashMap;
use tokio::sync::oneshot;

#[cfg(feature = "store")]
use crate::coordinator::Handled;
#[cfg(feature = "store")]
use crate::round::Books;
use crate::round::Storage;
use crate::{Abort, Coordinator, Report};

/// How the wait for a machine's end came out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending<P> {
    /// It reached a final state. It comes here, and not as a [`Report`].
    Finished(P),
    /// It was aborted, as is reported too.
    Aborted(Abort),
    /// It is suspended in its store, and may yet be resumed.
    Suspended(Abort),
    /// The host cancelled it.
    Cancelled,
    /// There is no machine to hand over: it had ended, an earlier caller was waiting for it, or
    /// the input was a dead letter.
    NoMachine,
}

type Request<P, O> = Box<dyn FnOnce(&mut dyn Desk<P, O>, &mut Callers<P>) + Send>;

pub(super) enum Command<P: Protocol, O> {
    Input(Option<MachineId>, InputOf<P>),
    Request(Request<P, O>),
}

/// A [`Storage`] as a request sees it, so that a handle's type need not name one.
pub(super) trait Desk<P: Protocol, O> {
    fn agent(&mut self) -> &mut Coordinator<P, O>;

    #[cfg(feature = "store")]
    fn handle_once(&mut self, id: &[u8], to: Option<MachineId>, input: InputOf<P>) -> Handled;

    #[cfg(feature = "store")]
    fn books(&self) -> Option<(&Coordinator<P, O>, &dyn Books)>;
}

impl<S: Storage> Desk<S::Protocol, S::Observer> for S {
    fn agent(&mut self) -> &mut Coordinator<S::Protocol, S::Observer> {
        self.coordinator_mut()
    }

    #[cfg(feature = "store")]
    fn handle_once(
        &mut self,
        id: &[u8],
        to: Option<MachineId>,
        input: InputOf<S::Protocol>,
    ) -> Handled {
        self.submit(id, to, input)
    }

    #[cfg(feature = "store")]
    fn books(&self) -> Option<(&Coordinator<S::Protocol, S::Observer>, &dyn Books)> {
        Some((self.coordinator(), Storage::books(self)?))
    }
}

pub(super) struct Callers<P> {
    /// They wait for the round's commit.
    answers: Vec<Box<dyn FnOnce() + Send>>,
    /// Who waits for the end of each machine.
    waiters: HashMap<MachineId, Vec<oneshot::Sender<Ending<P>>>>,
    /// One has asked the driver to stop.
    pub want_stop: bool,
}

impl<P: Coordinated + Send + 'static> Callers<P> {
    pub fn new() -> Self {
        Self { answers: Vec::new(), waiters: HashMap::new(), want_stop: false }
    }

    /// Runs the commands in order, each stretch of input as a batch.
    pub fn run_commands<O: Observer>(
        &mut self,
        storage: &mut impl Storage<Protocol = P, Observer = O>,
        commands: &mut Vec<Command<P, O>>,
    ) {
        let mut commands = commands.drain(..);
        while commands.len() > 0 {
            let mut request = None;
            storage.coordinator_mut().handle_batch(commands.by_ref().map_while(|it| match it {
                Command::Input(to, input) => Some((to, input)),
                Command::Request(next) => request.replace(next).and(None),
            }));
            if let Some(request) = request {
                request(storage, self);
            }
        }
    }

    /// Gives a caller its answer once the round is committed.
    pub fn answer<T: Send + 'static>(&mut self, caller: oneshot::Sender<T>, answer: T) {
        self.answers.push(Box::new(move || drop(caller.send(answer))));
    }

    pub fn release_answers(&mut self) {
        self.answers.drain(..).for_each(|answer| answer());
    }

    /// Has a caller wait for the end of a machine, if there is one.
    pub fn wait_for<O: Observer>(
        &mut self,
        agent: &Coordinator<P, O>,
        id: Option<MachineId>,
        caller: oneshot::Sender<Ending<P>>,
    ) {
        let Some(id) = id else { return self.answer(caller, Ending::NoMachine) };
        if let Some(cause) = agent.suspension(id) {
            return self.answer(caller, Ending::Suspended(cause.clone()));
        }
        let waiters = self.waiters.entry(id).or_default();
        if waiters.len() == waiters.capacity() {
            waiters.retain(|waiter| !waiter.is_closed());
        }
        waiters.push(caller);
    }

    /// Tells those who wait for a machine that the host has cancelled it.
    pub fn cancelled(&mut self, id: MachineId) {
        for waiter in self.waiters.remove(&id).unwrap_or_default() {
            self.answer(waiter, Ending::Cancelled);
        }
    }

    fn tell_waiters(&mut self, id: MachineId, ending: impl Fn() -> Ending<P>) {
        self.waiters.remove(&id).into_iter().flatten().for_each(|it| drop(it.send(ending())));
    }

    /// Tells of a machine's end to those who wait for it. Gives the report back, unless one of
    /// them has taken its machine.
    #[inline]
    pub fn hear(&mut self, report: Report<P>) -> Option<Report<P>> {
        match report {
            report if self.waiters.is_empty() => Some(report),
            Report::Finished { id, machine } => {
                let mut machine = Some(machine);
                for waiter in self.waiters.remove(&id).unwrap_or_default() {
                    let ending = machine.take().map_or(Ending::NoMachine, Ending::Finished);
                    if let Err(Ending::Finished(unwanted)) = waiter.send(ending) {
                        machine = Some(unwanted);
                    }
                }
                machine.map(|machine| Report::Finished { id, machine })
            }
            Report::Aborted { id, ref cause, .. } => {
                self.tell_waiters(id, || Ending::Aborted(cause.clone()));
                Some(report)
            }
            Report::Suspended { id, ref cause } => {
                self.tell_waiters(id, || Ending::Suspended(cause.clone()));
                Some(report)
            }
            report => Some(report),
        }
    }
}
