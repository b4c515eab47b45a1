//! `<send>` and `<cancel>`.

use std::time::Duration;

use super::condition::string_literal;
use super::{Element, Reader};
use crate::chart::{Action, Delayed};
use crate::names::identifier;

const OWN_TYPES: [&str; 2] = ["http://www.w3.org/TR/scxml/#SCXMLEventProcessor", "scxml"];
const MILLISECONDS: [(&str, f64); 5] =
    [("ms", 1.0), ("s", 1e3), ("m", 6e4), ("h", 36e5), ("d", 864e5)];

impl<'a> Reader<'a, '_> {
    pub(super) fn send(&mut self, element: Element<'a>) -> Option<Action> {
        let [event, target, kind, delay] =
            ["event", "target", "type", "delay"].map(|name| self.constant(element, name));
        let (event, target, kind, delay) = (event?, target?, kind?, delay?);
        let event = event.unwrap_or_else(|| self.event_name(element)).to_owned();
        let has_data = element.children().any(|it| it.name().is_some())
            || ["namelist", "idlocation"].iter().any(|name| element.value(name).is_some());
        let mut refuse = |what: &str| {
            self.notes.error(element.at(), format!("a `<send>` {what} cannot be carried over"));
            None
        };
        if let Some(kind) = kind.filter(|kind| !OWN_TYPES.contains(kind)) {
            return refuse(&format!("of the type `{kind}`"));
        }
        let name = identifier("send", &event);
        let action = match target {
            None if has_data => return refuse("with data, unless to `#_internal` or `#_parent`,"),
            None => {
                let Some(delay) = delay.map_or(Some(Duration::ZERO), duration) else {
                    let message =
                        "a delay is a number with `ms`, `s`, `m`, `h` or `d`, up to 584 years";
                    self.notes.error(element.at_attribute("delay"), message);
                    return None;
                };
                let (id, at) = (element.value("id").map(str::to_owned), element.at());
                return Some(Action::Send(Delayed { event, id, delay, at }));
            }
            Some(_) if delay.is_some() => return refuse("with both a target and a delay"),
            Some("#_internal") => Action::Raise(event),
            Some("#_parent") => Action::Emit(event),
            Some(other) => return refuse(&format!("to `{other}`")),
        };
        Some(if has_data {
            Action::Foreign(element.as_foreign(name), vec![action])
        } else {
            action
        })
    }

    pub(super) fn cancel(&mut self, element: Element<'a>) -> Option<Action> {
        let id = self.constant(element, "sendid")?;
        let id = id.unwrap_or_else(|| element.required("sendid", self.notes));
        Some(Action::Cancel(id.to_owned(), element.at()))
    }

    /// An attribute, which its twin that ends in `expr` may give as a literal. `None` after an error.
    fn constant(&mut self, element: Element<'a>, name: &str) -> Option<Option<&'a str>> {
        let twin = format!("{name}expr");
        let Some(code) = element.value(&twin) else { return Some(element.value(name)) };
        let literal = string_literal(code);
        if literal.is_none() {
            let message = format!("`{twin}` cannot be carried over; give a fixed `{name}`");
            self.notes.error(element.at_attribute(&twin), message);
        }
        literal.map(Some)
    }
}

fn duration(text: &str) -> Option<Duration> {
    let (number, unit) = text.split_at(text.find(|it: char| it != '.' && !it.is_ascii_digit())?);
    let (_, scale) =
        MILLISECONDS.iter().find(|(name, _)| unit.trim().eq_ignore_ascii_case(name))?;
    let microseconds = (number.parse::<f64>().ok()? * scale * 1e3).round();
    Some(Duration::from_nanos((microseconds as u64).checked_mul(1_000)?))
}
