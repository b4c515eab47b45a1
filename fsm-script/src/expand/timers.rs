//! Timers: starting and stopping their clocks, and showing them to the runtime.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use super::machine::MachineExpander;
use super::matching::match_number;
use super::{number, option_of};
use crate::model::{StateId, Timer};
use crate::syntax::tree::TimerKind;

impl<'a> MachineExpander<'a> {
    pub(super) fn timers_of(&self, state: Option<StateId>) -> &'a [Timer<'a>] {
        let timers = &self.machine.timers;
        &timers[timers.partition_point(|it| it.state < state)
            ..timers.partition_point(|it| it.state <= state)]
    }

    pub(super) fn timers(&self) -> Option<TokenStream> {
        self.machine.timers.first()?;
        let visits = |state: Option<StateId>| {
            self.timers_of(state).iter().map(|timer| self.visit(timer)).collect::<TokenStream>()
        };
        let mut states: Vec<_> =
            self.machine.timers.iter().filter_map(|timer| timer.state).collect();
        states.dedup();
        let levels = self.in_each_slot(|slot| {
            let levels = self.by_depth(slot, &states, false, |state| visits(Some(state)));
            levels.into_iter().map(|(_, body)| body).collect()
        });
        let unless_finished = self.unless_finished_in_regions(quote!());
        let teleports = (!self.timers_of(None).is_empty()).then(|| self.unless_final(visits(None)));
        let this = &self.receiver;
        Some(quote! {
            #[inline]
            fn clocks(&self) -> &[fsm_rt::Clock] {
                &self.fsm_clocks
            }
            #[inline]
            fn clocks_mut(&mut self) -> &mut [fsm_rt::Clock] {
                &mut self.fsm_clocks
            }
            #[inline]
            fn timers(&#this, mut visit: impl ::core::ops::FnMut(fsm_rt::Timer)) {
                #unless_finished
                #levels
                #teleports
            }
        })
    }

    pub(super) fn paused_positions(&self) -> Option<TokenStream> {
        let arms = self.machine.timers.iter().filter_map(|timer| {
            let ([slot, paused], state) =
                ([timer.slot, timer.paused?].map(number), self.state(timer.state?));
            Some(quote!(#slot if self.fsm_state.is_in(#state) => fsm_rt::Some(#paused),))
        });
        let arms: TokenStream = arms.collect();
        (!arms.is_empty()).then(|| {
            quote! {
                fn paused_position(&self, slot: usize) -> fsm_rt::Option<usize> {
                    match slot { #arms _ => fsm_rt::None }
                }
            }
        })
    }

    fn visit(&self, timer: &Timer<'_>) -> TokenStream {
        let branch = option_of(timer.branch.map(|index| self.branch(index)));
        let kind = match timer.kind {
            TimerKind::Timeout => quote!(Timeout),
            TimerKind::Every => quote!(Every),
            TimerKind::At => {
                let time = self.timer_argument(timer);
                quote!(At(#time))
            }
        };
        let slot = number(timer.slot);
        let visit = quote! {
            visit(fsm_rt::Timer { branch: #branch, slot: #slot, kind: fsm_rt::TimerKind::#kind });
        };
        self.where_timer_runs(timer, visit)
    }

    pub(super) fn periods(&self) -> Option<TokenStream> {
        let repeating = self.machine.timers.iter().filter(|timer| timer.kind == TimerKind::Every);
        let arms: TokenStream = repeating
            .map(|timer| {
                let branch = timer.branch.map(|index| self.branch(index));
                let period = self.timer_argument(timer);
                quote!(#branch => #period,)
            })
            .collect();
        let (this, cx, context) = (&self.receiver, self.cx_parameter(), self.types.context());
        (!arms.is_empty()).then(|| {
            quote! {
                fn period(&#this, branch: usize, #cx: &#context) -> fsm_rt::Duration {
                    match branch { #arms _ => fsm_rt::mismatch() }
                }
            }
        })
    }

    /// The timers that a restored machine may have to start, each with its branch.
    pub(super) fn restored_timers(&self) -> impl Iterator<Item = (usize, &'a Timer<'a>)> {
        let loads = self.serde().loads;
        let timers = self.machine.timers.iter().filter(move |it| loads && it.kind != TimerKind::At);
        timers.filter_map(|timer| Some((timer.branch?, timer)))
    }

    pub(super) fn late_starts(&self) -> Option<TokenStream> {
        let arms = self.restored_timers().map(|(index, timer)| {
            let (branch, start) = (self.branch(index), self.set_clock(timer));
            (index, quote!(#branch => { #start }))
        });
        let mut arms: Vec<_> = arms.collect();
        arms.sort_by_key(|(index, _)| *index);
        let body = match_number(&quote!(branch), &arms, &quote!(()), &quote!(()));
        let (this, cx, context) = (&self.receiver, self.cx_parameter(), self.types.context());
        (!arms.is_empty()).then(
            || quote!(fn start_clock(&mut #this, branch: usize, #cx: &mut #context) { #body }),
        )
    }

    /// The argument of a timer, with the state's data in scope.
    fn timer_argument(&self, timer: &Timer<'_>) -> TokenStream {
        let cell = self.data_of(timer.state);
        let data =
            self.bind_data(timer.state, &timer.data, &[timer.argument], &|| quote!(&#cell), false);
        Self::after_lets(data, self.expression(timer.argument))
    }

    /// `statement`, unless the timer is a teleport's and `state` is in its target.
    fn where_timer_runs(&self, timer: &Timer<'_>, statement: TokenStream) -> TokenStream {
        let outside =
            timer.branch.and_then(|branch| self.outside_target(&self.machine.branches[branch]));
        outside.map_or_else(|| statement.clone(), |outside| quote!(if #outside { #statement }))
    }

    pub(super) fn start_clock(&self, timer: &Timer<'_>) -> Option<TokenStream> {
        (timer.kind != TimerKind::At).then(|| self.where_timer_runs(timer, self.set_clock(timer)))
    }

    fn set_clock(&self, timer: &Timer<'_>) -> TokenStream {
        let (this, slot, cx, delay) =
            (&self.receiver, number(timer.slot), self.cx(), self.timer_argument(timer));
        quote_spanned! {self.source.generated_span(timer.argument.start)=>
            #this.fsm_clocks[#slot] = fsm_rt::Clock::after(#cx.now(), #delay);
        }
    }

    /// What entering any leaf does to the clocks that outlast leaves: each runs for as long as its
    /// rule applies.
    pub(super) fn keep_beats(&self) -> TokenStream {
        let beats = self.timers_of(None).iter().filter(|timer| timer.outlasts_leaves());
        let statements = beats.map(|timer| {
            let (this, slot, start) = (&self.receiver, number(timer.slot), self.set_clock(timer));
            let start = quote!(if #this.fsm_clocks[#slot] == fsm_rt::Clock::OFF { #start });
            let outside =
                timer.branch.and_then(|it| self.outside_target(&self.machine.branches[it]));
            let tests: Vec<_> = self.is_unfinished().into_iter().chain(outside).collect();
            if tests.is_empty() {
                return start;
            }
            let stop = self.stop_clocks(timer);
            quote!(if #(#tests)&&* { #start } else { #stop })
        });
        statements.collect()
    }

    pub(super) fn stop_clocks(&self, timer: &Timer<'_>) -> TokenStream {
        let (this, slots) = (&self.receiver, (timer.slot..timer.slot + timer.width()).map(number));
        let pause = self.pause_clock(timer);
        quote!(#pause #(#this.fsm_clocks[#slots] = fsm_rt::Clock::OFF;)*)
    }

    /// Keeps the time that a timer has left, if a `Resume` may need it.
    fn pause_clock(&self, timer: &Timer<'_>) -> Option<TokenStream> {
        let (machine, [paused, slot]) = (self.machine, [timer.paused?, timer.slot].map(number));
        let leaves_its_state = timer.branch.map(|it| &machine.branches[it]).is_some_and(|branch| {
            let route = branch.rule.target.map(|target| machine.route(branch, target));
            route.zip(timer.state).is_some_and(|(route, state)| route.always_leaves(state))
        });
        let method = if leaves_its_state { quote!(paused_unless_spent) } else { quote!(paused) };
        let (this, cx) = (&self.receiver, self.cx());
        Some(quote!(#this.fsm_paused[#paused] = #this.fsm_clocks[#slot].#method(#cx.now());))
    }
}
