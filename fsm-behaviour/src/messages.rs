//! What a machine tells its host: messages for a person, and news of attempts and requests.

use std::fmt::Write;

use fsm_engine::observe::{Happening, Observation};
use fsm_engine::{Observer, Time};

use crate::definition::Definition;
use crate::parts::MessageOptions;
use crate::requests::{Rejection, Request};
use crate::run::Status;

/// Something that the [listener](crate::Behaviour::set_listener) is told.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Notice<'a> {
    /// Text for a person: the welcome, or the message of a state or an action.
    Message(&'a str),
    /// An attempt at a transition has ended, with a call, a timeout or a veto.
    Attempted {
        /// The action's name.
        action: &'a str,
        /// How it ended.
        status: Status,
    },
    /// A request has been served, and is no longer queued.
    Completed {
        /// The request.
        request: &'a Request,
        /// The state that it led to.
        state: &'a str,
    },
    /// A request has waited too long. If it is being served, the run goes on and may complete it.
    Expired(&'a Request),
    /// A reset or a new definition took a request out of its queue.
    Discarded(&'a Request),
    /// A request's arguments no longer fit, since wildcards or actions changed. The attempt fails.
    Unfit {
        /// The request.
        request: &'a Request,
        /// What is wrong.
        reason: &'a Rejection,
    },
    /// The policy filter failed, and the policy's choice stands.
    FilterFailed(&'a (dyn std::error::Error + Send + Sync)),
}

/// Which messages are made up from names. These are not saved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AutoMessages {
    /// 📍 and the name, for states and inner actions without a message.
    pub states: bool,
    /// 🚀 and the action's name, for transitions without a message.
    pub transitions: bool,
    /// The same for those that have a message, which follows in brackets.
    pub force: bool,
}

/// Whose message it is.
#[derive(Clone, Copy)]
pub(crate) enum Speaker<'a> {
    State { blocking: bool },
    InnerAction,
    Transition { request: Option<&'a Request>, queued: usize },
}

type Listener<H> = dyn FnMut(&mut H, Notice<'_>) + Send;

pub(crate) struct Output<H> {
    pub listener: Option<Box<Listener<H>>>,
    pub observer: Option<Box<dyn Observer + Send>>,
    pub auto: AutoMessages,
    pub debug: bool,
    /// Where each message is put together, so that showing one does not allocate.
    line: String,
}

impl<H> Default for Output<H> {
    fn default() -> Self {
        let auto = AutoMessages::default();
        Self { listener: None, observer: None, auto, debug: false, line: String::new() }
    }
}

impl<H> Output<H> {
    #[inline]
    pub fn has_listener(&self) -> bool {
        self.listener.is_some()
    }

    #[inline]
    pub fn notify(&mut self, host: &mut H, notice: Notice<'_>) {
        if let Some(listener) = &mut self.listener {
            listener(host, notice);
        }
    }

    #[inline]
    pub fn observe<'a>(
        &mut self,
        of: &'a Definition,
        time: Time,
        what: impl FnOnce() -> Happening<'a>,
    ) {
        if let Some(observer) = &mut self.observer {
            let script = of.role().unwrap_or("behaviour");
            observer.observe(Observation { script, machine: None, key: None, time, what: what() });
        }
    }

    /// The options and automatic messages in force.
    fn settings(&self, options: MessageOptions) -> (MessageOptions, AutoMessages) {
        if !self.debug {
            return (options, self.auto);
        }
        (
            MessageOptions { blocking_marks: true, action_ticks: true, request_info: true },
            AutoMessages { states: true, transitions: true, force: true },
        )
    }

    /// Shows the message of a state or action called `name`, if it has one.
    pub fn say(
        &mut self,
        host: &mut H,
        options: MessageOptions,
        speaker: Speaker<'_>,
        name: &str,
        message: Option<&str>,
    ) {
        let (options, auto) = self.settings(options);
        let (automatic, icon) = match speaker {
            Speaker::Transition { .. } => (auto.transitions, "🚀 "),
            _ => (auto.states, "📍 "),
        };
        let line = &mut self.line;
        line.clear();
        match message {
            Some(message) if !(automatic && auto.force) => line.push_str(message),
            None if !automatic => return,
            _ => {
                line.push_str(icon);
                let mut letters = name.chars().map(|c| if c == '_' { ' ' } else { c });
                line.extend(letters.next().into_iter().flat_map(char::to_uppercase));
                line.extend(letters.flat_map(char::to_lowercase));
                line.extend(message.into_iter().flat_map(|message| [" [", message, "]"]));
            }
        }
        match speaker {
            Speaker::State { blocking } if options.blocking_marks => {
                line.push_str(if blocking { " 🔴" } else { " 🟢" });
            }
            Speaker::Transition { request, queued } if options.request_info => match request {
                Some(Request { requester, id, .. }) => {
                    write!(line, " (requester: {requester}, id: {id}, queued: {queued})")
                        .expect("a string takes any text");
                }
                None => line.push_str(" (unrequested)"),
            },
            _ => {}
        }
        if let Some(listener) = &mut self.listener {
            listener(host, Notice::Message(line));
        }
    }

    /// Reports the end of an attempt.
    pub fn attempted(
        &mut self,
        host: &mut H,
        options: MessageOptions,
        action: &str,
        has_message: bool,
        status: Status,
    ) {
        let (options, auto) = self.settings(options);
        if options.action_ticks && (has_message || auto.transitions) {
            let tick = match status {
                Status::Done => "   ✅ ",
                Status::Running => "   🔄 ",
                Status::Failed => "   ❌ ",
            };
            self.notify(host, Notice::Message(tick));
        }
        self.notify(host, Notice::Attempted { action, status });
    }
}
