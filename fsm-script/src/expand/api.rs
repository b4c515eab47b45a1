//! The methods that users call. Each is a line that hands over to the runtime.

use proc_macro2::TokenStream;
use quote::quote;

use super::machine::MachineExpander;
use super::types::angled;
use crate::syntax::tree::ItemKind;

impl MachineExpander<'_> {
    pub(super) fn api(&self) -> TokenStream {
        let with_queue = self.machine.capacity.has_queue().then(|| self.queue_methods());
        [Some(self.queries()), Some(self.handlers()), self.call_methods(), with_queue]
            .into_iter()
            .flatten()
            .collect()
    }

    pub(super) fn host(&self) -> TokenStream {
        let arguments = self.types.context_arguments();
        quote!(&mut impl fsm_rt::Host<#arguments>)
    }

    fn queries(&self) -> TokenStream {
        let (visibility, state) = (&self.types.visibility, &self.state_type);
        let outer = self.tip(&quote!(self.fsm_state), 0);
        let data = self.data_type.as_ref().map(|data| {
            if self.has_regions() {
                let slots = self.data_slots.iter().map(|&slot| super::number(slot));
                return quote! {
                    /// What the first active leaf that holds anything holds.
                    #visibility fn state_data(&self) -> fsm_rt::Option<&#data> {
                        self.fsm_data.iter().flatten().next()
                    }

                    /// Likewise, of the active leaves that are `state` or are nested in it.
                    #visibility fn data_in(&self, state: #state) -> fsm_rt::Option<&#data> {
                        let cells = [#(self.fsm_state[#slots]),*].into_iter().zip(&self.fsm_data);
                        cells.filter(|(leaf, _)| leaf.is_in(state)).find_map(|(_, data)| data.as_ref())
                    }
                };
            }
            quote! {
                /// What the current state holds, if it holds anything.
                #[inline]
                #visibility fn state_data(&self) -> fsm_rt::Option<&#data> {
                    self.fsm_data.as_ref()
                }
            }
        });
        quote! {
            /// The innermost active state that is in no region.
            #[inline]
            #visibility fn state(&self) -> #state {
                #outer
            }

            /// The active leaves, in the order written: one, unless there are regions.
            #[inline]
            #visibility fn states(&self) -> fsm_rt::States<#state> {
                fsm_rt::States::of(self.fsm_state)
            }

            #data

            /// Whether the machine is in `state`, or in a state nested in it.
            #[inline]
            #visibility fn is_in(&self, state: #state) -> bool {
                self.fsm_state.is_in(state)
            }

            /// Whether the machine has finished, and takes nothing more.
            #[inline]
            #visibility fn final_state(&self) -> bool {
                <Self as fsm_rt::Definition>::facts(self.fsm_state).is_final
            }

            /// When the machine next needs a pulse, if no input comes first. `Time::ZERO` is at once.
            #[inline]
            #visibility fn next_deadline(&self) -> fsm_rt::Option<fsm_rt::Time> {
                fsm_rt::next_deadline(self)
            }
        }
    }

    fn handlers(&self) -> TokenStream {
        let types = self.types;
        let (visibility, protocol, host, error) =
            (&types.visibility, &types.this, self.host(), types.error());
        let (event, message) = (types.enum_of(ItemKind::Event), types.enum_of(ItemKind::Message));
        let (lifetimes, input_lifetimes) =
            (angled(&types.lifetimes(false)), angled(&types.lifetimes(true)));
        let inline = self.inline();
        quote! {
            /// Delivers an event and pulses. If no rule takes it, or a `?` fails, the error holds it.
            #inline
            #visibility fn handle_event #input_lifetimes(
                &mut self,
                event: #event,
                cx: #host,
            ) -> fsm_rt::Result<(), #error> {
                fsm_rt::handle_as(self, event, fsm_rt::Event, cx)
            }

            /// As `handle_event`, for a message. One that is not in an `Envelope` is from the host.
            #inline
            #visibility fn handle_message #input_lifetimes(
                &mut self,
                message: impl fsm_rt::Into<fsm_rt::Envelope<#message>>,
                cx: #host,
            ) -> fsm_rt::Result<(), #error> {
                fsm_rt::handle_as(self, message, fsm_rt::message_input, cx)
            }

            /// Fires rules until none is enabled. Input that no rule takes comes back through `cx`.
            /// It fails if a `?` action does, the outbox is full, or rules go round for ever.
            #[inline]
            #visibility fn pulse #lifetimes(
                &mut self,
                cx: #host,
            ) -> fsm_rt::Result<(), fsm_rt::ErrorOf<#protocol>> {
                fsm_rt::pulse(self, cx)
            }
        }
    }

    fn queue_methods(&self) -> TokenStream {
        let types = self.types;
        let (visibility, protocol, host, context, state) =
            (&types.visibility, &types.this, self.host(), types.context(), &self.state_type);
        let (event, message) = (types.enum_of(ItemKind::Event), types.enum_of(ItemKind::Message));
        let (lifetimes, shared) = (types.lifetimes(false), types.shared(&quote!('shared)));
        let angled_lifetimes = angled(&lifetimes);
        let events = quote!(fsm_rt::IntoIterator<Item = #event>);
        let messages = quote!(fsm_rt::IntoIterator<Item: fsm_rt::Into<fsm_rt::Envelope<#message>>>);
        let taking = self.machine.hands_over_context.then(|| {
            quote! {
                /// In an action, takes the oldest parked or delivered event that `wanted` accepts.
                #visibility fn event_received #angled_lifetimes(
                    &mut self,
                    wanted: impl ::core::ops::FnMut(&#event) -> bool,
                    cx: &mut #context,
                ) -> fsm_rt::Option<#event> {
                    fsm_rt::event_received(self, wanted, cx)
                }

                /// In an action, takes the oldest parked or delivered message that `wanted`
                /// accepts. Its sender becomes `reply_to`.
                #visibility fn message_received #angled_lifetimes(
                    &mut self,
                    wanted: impl ::core::ops::FnMut(&#message) -> bool,
                    cx: &mut #context,
                ) -> fsm_rt::Option<#message> {
                    fsm_rt::message_received(self, wanted, cx)
                }
            }
        });
        quote! {
            /// Queues events without running. Those that cannot be queued come back through `cx`.
            #[inline]
            #visibility fn deliver_events<#(#lifetimes,)* FsmItems: #events>(
                &mut self,
                events: FsmItems,
                cx: #host,
            ) -> fsm_rt::Undelivered<FsmItems::IntoIter> {
                fsm_rt::deliver(self, events, fsm_rt::Event, cx)
            }

            /// Queues messages without running. Those that cannot be queued come back through `cx`.
            #[inline]
            #visibility fn deliver_messages<#(#lifetimes,)* FsmItems: #messages>(
                &mut self,
                messages: FsmItems,
                cx: #host,
            ) -> fsm_rt::Undelivered<FsmItems::IntoIter> {
                fsm_rt::deliver(self, messages, fsm_rt::message_input, cx)
            }

            /// The rules that could fire now, in the order in which a pulse would try them.
            #[inline]
            #visibility fn enabled_transitions<'listing #(, #lifetimes)*>(
                &'listing self,
                cx: &'listing #context,
            ) -> fsm_rt::EnabledTransitions<'listing, Self, fsm_rt::InputOf<#protocol>, #shared> {
                fsm_rt::enabled_transitions(self, cx)
            }

            /// Fires one of `enabled_transitions`. It fails if that is no longer enabled, or a `?` does.
            #[inline]
            #visibility fn fire_transition #angled_lifetimes(
                &mut self,
                transition: fsm_rt::Transition<#state>,
                cx: #host,
            ) -> fsm_rt::Result<(), fsm_rt::ErrorOf<#protocol>> {
                fsm_rt::fire_transition(self, transition, cx)
            }

            #taking
        }
    }
}
