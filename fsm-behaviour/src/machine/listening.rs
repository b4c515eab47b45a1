//! Choosing who hears from a machine, and what.

use fsm_engine::Observer;

use super::Behaviour;
use crate::messages::{AutoMessages, Notice};
use crate::parts::{MessageOptions, unescape};

impl<H> Behaviour<H> {
    /// Has `listener` get the messages, and hear what becomes of attempts and requests.
    /// The machine prints nothing itself.
    pub fn set_listener(&mut self, listener: impl FnMut(&mut H, Notice<'_>) + Send + 'static) {
        self.output.listener = Some(Box::new(listener));
    }

    /// Has `observer` see requests, transitions and failures, as it would those of a script.
    /// The role stands for the script's name, and actions for rules and input.
    pub fn set_observer(&mut self, observer: impl Observer + Send + 'static) {
        self.output.observer = Some(Box::new(observer));
    }

    /// Sets the message that is shown once, when a tick next finds the machine in its initial
    /// state.
    pub fn set_welcome_message(&mut self, message: Option<&str>) {
        self.welcome = message.map(unescape);
        self.graph.definition.welcome.clone_from(&self.welcome);
    }

    /// What is added to messages, outside debug mode.
    pub fn message_options(&mut self) -> &mut MessageOptions {
        &mut self.graph.definition.options
    }

    /// Which messages are made up from names, outside debug mode.
    pub fn auto_messages(&mut self) -> &mut AutoMessages {
        &mut self.output.auto
    }

    /// Debug mode overrides all the options and automatic messages to be on, while it lasts.
    pub fn set_debug(&mut self, debug: bool) {
        self.output.debug = debug;
    }

    /// Whether debug mode is on.
    pub fn is_debug(&self) -> bool {
        self.output.debug
    }
}
