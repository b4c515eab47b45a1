//! The program that the agents run, in two versions.
//!
//! Each step tells the world that it runs, and sends its serial to the host. So the audit sees both
//! what ran and what was released, without looking into a store.

use fsm_runtime::driver::Drivable;
use fsm_runtime::snapshot::Persistent;
use fsm_runtime::{Coordinated, Report, ServedBy};

use crate::facts::{Fact, Request, Serial};
use crate::host::Bank;

/// What a host needs of either version.
pub trait Version: Drivable + Persistent + ServedBy<Bank> + Coordinated<Shared: Default> {
    fn event(request: Request) -> Self::Event;
    /// The job in an emitted item, and the event that says it is done.
    fn job(item: Self::Output) -> (Serial, Self::Event);
    fn fact(report: Report<Self>) -> Fact;
}

macro_rules! version {
    ($name:ident, has_bugs: $has_bugs:tt $(, adds: $variable:ident, $timeout:tt)?) => {
        pub mod $name {
            use std::time::Duration;

            use fsm_runtime::{Agent, CallInfo, Input, InputOf, Mail, Report, fsm_script};
            use serde::{Deserialize, Serialize};

            use crate::facts::{
                Cause, Deed, Extra, Fact, Request, Serial, Step, Token, Trail, UNSAVABLE, Wish,
                text_of,
            };
            use crate::host::{Bank, bug};
            use crate::world;

            /// Whether it is smudged. If so, the first version saves it and cannot read it back.
            #[derive(Debug, Default, Serialize, Deserialize)]
            #[serde(try_from = "bool")]
            pub struct Ink(bool);

            impl TryFrom<bool> for Ink {
                type Error = &'static str;

                fn try_from(is_smudged: bool) -> Result<Self, &'static str> {
                    if $has_bugs && is_smudged { Err("a smudge") } else { Ok(Self(is_smudged)) }
                }
            }

            fsm_script! {
                Protocol: Shop
                Derive: Debug, Serialize, Deserialize
                Visibility: pub
                Error: &'static str
                Allow: unused_input
                SharedVariables: latest: Serial
                Events:
                    event:Open(order: u32, token: Token)
                    event:Do(order: u32, token: Token, wish: Wish, extra: Extra)
                    event:Printed(order: u32, job: Serial)
                    msg:ask(sent: Serial, text: String)
                    msg:answer(sent: Serial, text: String)
                    msg:trace(serial: Serial)
                    out:Print(order: u32, job: Serial)
                    call:Charge(asked: Serial) -> Serial

                Script: Order
                Derive: Debug, Serialize, Deserialize
                States: <live<idle charging delegating held> closed>
                StartState: idle
                FinalStates: <closed>
                Key: order
                Parameters: order: u32
                Variables: trail: Trail, extra: Extra, ink: Ink $(, $variable: u32)?
                InitiateBy: event:Open(_, token) -> take(Cause::Request(token), cx)
                Rules:
                    <idle charging delegating held> | Entry -> { self.trail.entry = self.trail.last }
                    idle | EventReceived(Do(_, token, Wish::Charge, _)) AND { self.order.is_multiple_of(3) }
                         -> take(Cause::Request(token), cx) | delegating
                    idle | EventReceived(Do(_, token, Wish::Charge, _))
                         -> take(Cause::Request(token), cx) | charging
                    idle | EventReceived(Do(_, token, Wish::Hold, _))
                         -> take(Cause::Request(token), cx) | held
                    idle | Timeout(15s) -> take(Cause::Timeout(15s), cx) | closed

                    charging | Entry -> Call(Charge(self.trail.last))
                    charging | Answered(Charge(asked)) -> take(Cause::Charged(asked), cx) | idle
                    charging | Timeout(self.patience())
                             -> take(Cause::Timeout(self.patience()), cx) | charging

                    // Nothing here retries, so a child that is lost leaves the order waiting for ever.
                    delegating | Entry -> Spawn(Errand(asked) for asked in [None, Some(self.trail.last)])
                    delegating | Finished(Errand::charged(asked)) -> take(Cause::Charged(asked), cx)
                    delegating | Finished(Errand::rested) -> noFunction
                    delegating | Done | idle

                    $(held | Timeout($timeout) -> take(Cause::Timeout($timeout), cx) | closed)?

                    live | EventReceived(Do(_, token, Wish::Abandon, _))
                         -> take(Cause::Request(token), cx) | idle
                    live | EventReceived(Do(_, token, wish, _)) -> check(&wish)?, grant(token, wish, cx)
                    live | EventReceived(Printed(_, job)) -> take(Cause::Printed(job), cx)
                    live | MessageReceived(answer(sent, text)) -> take(Cause::Answer(read(sent, &text)), cx)

                Script: Clerk
                Derive: Debug, Serialize, Deserialize
                States: <thinking done>
                StartState: thinking
                FinalStates: <done>
                Variables: trail: Trail
                InitiateBy: msg:ask(sent, text) -> hear(read(sent, &text), cx)
                Rules:
                    thinking | Timeout(3s) -> say(3s, cx) | done

                Script: Errand
                Derive: Debug, Serialize, Deserialize
                States: <paying returning(asked: Serial) resting charged(asked: Serial) rested>
                StartState: paying
                FinalStates: <charged rested>
                Parameters: asked: Option<Serial>
                Rules:
                    // At once, as the audit expects a call to be committed with the step that asks.
                    paying  | Entry -> Spawn(Teller(asked) for asked in self.asked.into_iter())
                    paying  | Finished(Teller::paid(asked)) | returning(asked)
                    paying  | Done | resting
                    resting | Timeout(2s) -> { stumble(cx) } | rested
                    returning(asked) | Timeout(1s) -> { stumble(cx) } | charged(asked)

                Script: Teller
                Derive: Debug, Serialize, Deserialize
                States: <calling paid(asked: Serial)>
                StartState: calling
                FinalStates: <paid>
                Parameters: asked: Serial
                Rules:
                    calling | Entry -> Call(Charge(self.asked))
                    calling | Answered(Charge(asked)) -> { stumble(cx) } | paid(asked)
            }

            /// A child's step shows only if it meets a bug, which undoes its root's whole pulse.
            fn stumble(cx: &mut ShopContext) {
                if world::meets_a_bug() {
                    world::with(|world| world.count("children that panic"));
                    let mut trail = Trail { last: cx.shared.latest, ..Trail::default() };
                    step(&mut trail, (Cause::Timeout(Duration::ZERO), Deed::Nothing, None), true, cx);
                    bug(true);
                }
            }

            impl Order {
                fn take(&mut self, cause: Cause, cx: &mut ShopContext) {
                    self.grant_for(cause, Wish::Open, cx);
                }

                fn check(&self, wish: &Wish) -> Result<(), &'static str> {
                    if *wish == Wish::Fail { Err("as wished") } else { Ok(()) }
                }

                fn grant(&mut self, token: Token, wish: Wish, cx: &mut ShopContext) {
                    self.grant_for(Cause::Request(token), wish, cx);
                }

                fn grant_for(&mut self, cause: Cause, wish: Wish, cx: &mut ShopContext) {
                    let deed = match wish {
                        Wish::Ask(agent) => Deed::Ask(agent),
                        Wish::Print => Deed::Print,
                        _ => Deed::Nothing,
                    };
                    let spoils = $has_bugs && wish == Wish::Spoil;
                    let panics = ($has_bugs && wish == Wish::Panic) || world::meets_a_bug();
                    let order = self.order;
                    let it = step(&mut self.trail, (cause, deed, Some(order)), spoils || panics, cx);
                    match deed {
                        Deed::Ask(to) => cx.send(to, ShopMessage::Ask { sent: it, text: text_of(it) }),
                        Deed::Print => cx.emit(ShopOutput::Print { order, job: it }),
                        _ => {}
                    }
                    self.extra = if spoils { UNSAVABLE } else { None };
                    self.ink = Ink(wish == Wish::Smudge);
                    bug(panics);
                }

                /// Half of the orders never retry, so that a call which is lost shows.
                fn patience(&self) -> Duration {
                    Duration::from_secs(if self.order.is_multiple_of(2) { 3 } else { 1 << 30 })
                }
            }

            impl Clerk {
                fn hear(&mut self, sent: Serial, cx: &mut ShopContext) {
                    let (what, panics) = ((Cause::Question(sent), Deed::Nothing, None), world::meets_a_bug());
                    self.trail.entry = step(&mut self.trail, what, panics, cx);
                    bug(panics);
                }

                fn say(&mut self, after: Duration, cx: &mut ShopContext) {
                    let what = (Cause::Timeout(after), Deed::Answer(self.reply_to.agent), None);
                    let panics = world::meets_a_bug();
                    let sent = step(&mut self.trail, what, panics, cx);
                    cx.send(self.reply_to, ShopMessage::Answer { sent, text: text_of(sent) });
                    bug(panics);
                }
            }

            fn step(
                trail: &mut Trail,
                (cause, deed, order): (Cause, Deed, Option<u32>),
                is_doomed: bool,
                cx: &mut ShopContext,
            ) -> Serial {
                let (before, follows, time) = (*trail, cx.shared.latest, cx.now());
                let serial = world::witness(Step { cause, deed, order, before, follows, time, is_doomed });
                trail.first = if trail.first == 0 { serial } else { trail.first };
                (trail.last, cx.shared.latest) = (serial, serial);
                cx.send(Agent::HOST, ShopMessage::Trace { serial });
                serial
            }

            /// A message whose text has changed counts as one that nobody sent.
            fn read(sent: Serial, text: &str) -> Serial {
                if text == text_of(sent) { sent } else { 0 }
            }

            fn cause_of(input: InputOf<Shop>) -> Option<Cause> {
                Some(match input {
                    Input::Event(ShopEvent::Open { token, .. } | ShopEvent::Do { token, .. }) => {
                        Cause::Request(token)
                    }
                    Input::Event(ShopEvent::Printed { job, .. }) => Cause::Printed(job),
                    Input::Message(mail) => match Mail::open(mail).body {
                        ShopMessage::Ask { sent, .. } => Cause::Question(sent),
                        ShopMessage::Answer { sent, .. } => Cause::Answer(sent),
                        ShopMessage::Trace { .. } => return None,
                    },
                    Input::Answer(answer) => match answer.reply {
                        ShopReply::Charge(asked) => Cause::Charged(asked),
                    },
                    _ => return None,
                })
            }

            impl ShopCalls for Bank {
                async fn charge(&self, call: CallInfo, asked: Serial) -> Serial {
                    self.serve(call, asked).await;
                    asked
                }
            }

            impl super::Version for Shop {
                fn event(Request { token, order, wish, .. }: Request) -> ShopEvent {
                    match wish {
                        Wish::Open => ShopEvent::Open { order, token },
                        Wish::Unsavable => ShopEvent::Do { order, token, wish, extra: UNSAVABLE },
                        _ => ShopEvent::Do { order, token, wish, extra: None },
                    }
                }

                fn job(ShopOutput::Print { order, job }: ShopOutput) -> (Serial, ShopEvent) {
                    (job, ShopEvent::Printed { order, job })
                }

                fn fact(report: Report<Self>) -> Fact {
                    let text = report.to_string();
                    let fact = match report {
                        Report::Send(envelope) => match (envelope.from.machine, envelope.body) {
                            (Some(id), ShopMessage::Trace { serial }) => Some(Fact::Step(id, serial)),
                            _ => None,
                        },
                        Report::Finished {
                            id,
                            machine: Shop::Order(Order { trail, .. }) | Shop::Clerk(Clerk { trail, .. }),
                        } => Some(Fact::Finished(id, trail.last)),
                        Report::DeadLetter { id, item, .. } => cause_of(item).map(|it| Fact::Refused(id, it)),
                        Report::Failed { id, error } => {
                            error.item.and_then(cause_of).map(|it| Fact::Refused(Some(id), it))
                        }
                        Report::Unhandled { id, .. } => Some(Fact::Unhandled(id)),
                        Report::Suspended { .. } | Report::Network(_) | Report::Signal { .. } => {
                            return Fact::Notice(text);
                        }
                        _ => None,
                    };
                    fact.unwrap_or(Fact::Unexpected(text))
                }
            }
        }
    };
}

version!(first, has_bugs: true);
version!(second, has_bugs: false, adds: discount, 20s);
