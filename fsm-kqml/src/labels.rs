//! Machine numbers that stand in for another agent's `:reply-with` labels.
//!
//! A machine remembers whom to answer as an address, which has room for a number and not for a
//! label such as `query-12`.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};

use fsm_engine::MachineId;

use crate::error::{Error, ErrorKind};
use crate::message::{DELIVER_TO_FSM, IN_REPLY_TO, Message, REPLY_WITH};
use crate::reader::Reader;
use crate::value::Value;
use crate::writer::Writer;

const MOST_LABELS: usize = 1 << 16;
const LONGEST_LABEL: usize = 256;
/// Stand-ins have these bits set, as no coordinator's ids do. The rest is a hash under this
/// connection's own key, so on another connection one is an error and not somebody else's label.
const STAND_IN: u64 = 0x8000_0000_f000_0000;

/// The newest labels of one connection, as text.
#[derive(Debug, Default)]
pub(crate) struct Labels {
    hasher: RandomState,
    by_number: HashMap<MachineId, String>,
    oldest_first: VecDeque<MachineId>,
}

impl Labels {
    /// Gives the sender of `message` a machine number, if it has a label instead.
    pub fn number<M>(&mut self, message: &mut Message<M>) -> Result<(), Error> {
        let sender = message.envelope.from.machine.filter(|&machine| is_stand_in(machine));
        let sender = sender.map(Value::from);
        let Some(label) = message.get(REPLY_WITH).or(sender.as_ref()) else { return Ok(()) };
        let mut text = String::new();
        Writer::new(&mut text).value(label)?;
        if text.len() > LONGEST_LABEL {
            let cause = format!("`:reply-with` is longer than {LONGEST_LABEL} bytes");
            return Err(Error::new(ErrorKind::Address, cause));
        }
        let number = MachineId::new(self.hasher.hash_one(&text) | STAND_IN);
        message.envelope.from.machine = number;
        if let Some(number) = number
            && self.by_number.insert(number, text).is_none()
        {
            self.oldest_first.push_back(number);
        }
        if self.oldest_first.len() > MOST_LABELS
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.by_number.remove(&oldest);
        }
        Ok(())
    }

    /// Puts the label back, if `message` answers one.
    pub fn restore<M>(&self, message: &mut Message<M>) -> Result<(), Error> {
        let to = message.envelope.to;
        let Some(number) = to.machine.filter(|&machine| is_stand_in(machine)) else {
            return Ok(());
        };
        let text = self.by_number.get(&number).ok_or_else(|| {
            let cause = format!(
                "the `:reply-with` label of `{}` is not among the last {MOST_LABELS} of this \
                 connection",
                to.agent
            );
            Error::new(ErrorKind::Address, cause)
        })?;
        let label = Reader::new(text).value()?;
        // `:deliver-to-fsm` takes only a machine's number. Without one it is written as -1.
        let keys = [Some(IN_REPLY_TO), label.machine().map(|_| DELIVER_TO_FSM)];
        for key in keys.into_iter().flatten() {
            if message.get(key).is_none() {
                message.others.push((key.into(), label.clone()));
            }
        }
        message.envelope.to.machine = None;
        Ok(())
    }
}

fn is_stand_in(machine: MachineId) -> bool {
    machine.get() & STAND_IN == STAND_IN
}
