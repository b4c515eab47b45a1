//! The host's functions, by name, with their parameters.

use std::any::Any;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use fsm_engine::Time;
use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::requests::Request;
use crate::wildcards::Args;

/// The action that does nothing, which a ghost transition calls.
pub(crate) const NOP: &str = "nop";

/// What an async action returns: `Box::pin` of a future that says whether it succeeded.
pub type ActionFuture<'a> = Pin<Box<dyn Future<Output = bool> + Send + 'a>>;

/// Arguments in the type that their action takes.
pub(crate) type Decoded = Box<dyn Any + Send + Sync>;

pub(crate) enum Reply<'a> {
    Now(bool),
    Later(ActionFuture<'a>),
}

type Function<H> = dyn for<'a> Fn(&'a mut H, &'a Decoded, Call<'a>) -> Reply<'a> + Send + Sync;

/// What an action is told about the call, beside its arguments.
#[derive(Debug)]
pub struct Call<'a> {
    pub(crate) request: Option<&'a Request>,
    pub(crate) step: u64,
    pub(crate) now: Time,
    pub(crate) retry_timeout: &'a mut Option<Duration>,
}

impl<'a> Call<'a> {
    /// The request that is being served.
    pub fn request(&self) -> Option<&'a Request> {
        self.request
    }

    /// How many steps of this run have succeeded so far.
    pub fn step(&self) -> u64 {
        self.step
    }

    /// The time of the tick.
    pub fn now(&self) -> Time {
        self.now
    }

    /// Changes the retry timeout for the rest of this run; zero switches it off. An action that
    /// awaits a reply switches it on and returns false, and is called again on the next tick.
    pub fn set_retry_timeout(self, time: Duration) {
        *self.retry_timeout = (!time.is_zero()).then_some(time);
    }
}

mod sealed {
    use super::Args;

    /// A parameter, and why it cannot have the value given or go without one.
    pub type Misfit = (String, String);

    pub trait Decode: Sized + Send + Sync + 'static {
        fn decode(params: &[String], args: &Args) -> Result<Self, Vec<Misfit>>;
    }
}
use sealed::{Decode, Misfit};

/// A tuple of `N` arguments, up to 12, each of a type that serde can read.
///
/// An `Option` or a [`Value`] may be left out.
pub trait Arguments<const N: usize>: Decode {}

fn field<T: DeserializeOwned>(name: &str, args: &Args, misfits: &mut Vec<Misfit>) -> Option<T> {
    let result = T::deserialize(args.get(name).unwrap_or(&Value::Null));
    result.map_err(|error| misfits.push((name.into(), error.to_string()))).ok()
}

macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$(($T:ident $index:tt))*] ($Last:ident $last:tt) $($rest:tt)*) => {
        impl<$($T,)* $Last> Arguments<{ $last + 1 }> for ($($T,)* $Last,) where Self: Decode {}

        impl<$($T,)* $Last> Decode for ($($T,)* $Last,)
        where
            $($T: DeserializeOwned + Send + Sync + 'static,)*
            $Last: DeserializeOwned + Send + Sync + 'static,
        {
            fn decode(params: &[String], args: &Args) -> Result<Self, Vec<Misfit>> {
                let mut misfits = Vec::new();
                let fields = (
                    $(field::<$T>(&params[$index], args, &mut misfits),)*
                    field::<$Last>(&params[$last], args, &mut misfits),
                );
                let all = || Some(($(fields.$index?,)* fields.$last?,));
                all().ok_or(misfits)
            }
        }

        tuples!([$(($T $index))* ($Last $last)] $($rest)*);
    };
}
tuples!([] (A 0) (B 1) (C 2) (D 3) (E 4) (F 5) (G 6) (H 7) (I 8) (J 9) (K 10) (L 11));

impl Arguments<0> for () {}

impl Decode for () {
    fn decode(_: &[String], _: &Args) -> Result<Self, Vec<Misfit>> {
        Ok(())
    }
}

impl Decode for Args {
    fn decode(params: &[String], args: &Args) -> Result<Self, Vec<Misfit>> {
        Ok(params.iter().filter_map(|name| Some((name.clone(), args.get(name)?.clone()))).collect())
    }
}

/// What a machine needs to know of an action in order to check its uses.
#[derive(Clone)]
pub(crate) struct Signature {
    pub params: Vec<String>,
    pub needs_request: bool,
    decode: fn(&[String], &Args) -> Result<Decoded, Vec<Misfit>>,
}

impl Signature {
    pub fn declares(&self, name: &str) -> bool {
        self.params.iter().any(|param| param == name)
    }

    /// Whether `name` may be given: the fields of a request may be, whatever the action.
    pub fn allows(&self, name: &str) -> bool {
        const REQUEST_FIELDS: [&str; 10] = [
            "num_steps",
            "streams",
            "target",
            "timeout",
            "id",
            "forced_uuid",
            "copy_sys",
            "volatile",
            "data_samples",
            "callback",
        ];
        self.declares(name) || REQUEST_FIELDS.contains(&name)
    }

    /// The arguments in their types, or each parameter that is wrong with a message about it.
    pub fn decode(&self, action: &str, args: &Args) -> Result<Decoded, Vec<Misfit>> {
        let explain = |(name, cause): Misfit| {
            let message = if args.contains_key(&name) {
                format!("the argument `{name}` of `{action}` is wrong: {cause}")
            } else {
                format!("`{action}` needs the argument `{name}`")
            };
            (name, message)
        };
        (self.decode)(&self.params, args).map_err(|all| all.into_iter().map(explain).collect())
    }
}

/// An action that has just been added.
pub struct Action<H> {
    pub(crate) signature: Signature,
    pub(crate) function: Arc<Function<H>>,
    pub(crate) is_async: bool,
}

impl<H> Action<H> {
    /// Makes its transitions wait for a request, unless they say that they are ready.
    pub fn needs_request(&mut self) {
        self.signature.needs_request = true;
    }
}

impl<H> Clone for Action<H> {
    fn clone(&self) -> Self {
        Self { signature: self.signature.clone(), function: self.function.clone(), ..*self }
    }
}

/// The actions of a host of type `H`. Each returns whether it succeeded.
///
/// Arguments are converted when a machine is loaded or its wildcards are applied, so a wrong one
/// is an error then, and a call costs nothing for them. Adding a name again replaces the action.
/// Machines share the actions that they are given.
pub struct Actions<H>(pub(crate) Arc<IndexMap<String, Action<H>>>);

impl<H> Actions<H> {
    /// Only `nop`, which does nothing and succeeds.
    pub fn new() -> Self {
        let mut actions = Self(Arc::default());
        actions.add(NOP, |_| true);
        actions
    }

    /// Adds an action without arguments.
    pub fn add(
        &mut self,
        name: &str,
        action: impl Fn(&mut H) -> bool + Send + Sync + 'static,
    ) -> &mut Action<H> {
        self.insert(name, &[], false, move |host, (): &(), _| Reply::Now(action(host)))
    }

    /// Adds an action that gets the arguments named in `params`, as a tuple in that order.
    pub fn add_with<A: Arguments<N>, const N: usize>(
        &mut self,
        name: &str,
        params: [&str; N],
        action: impl Fn(&mut H, &A, Call<'_>) -> bool + Send + Sync + 'static,
    ) -> &mut Action<H> {
        self.insert(name, &params, false, move |host, args, call| {
            Reply::Now(action(host, args, call))
        })
    }

    /// Adds an async action, which makes [`act_async`](crate::Behaviour::act_async) necessary.
    pub fn add_async<A: Arguments<N>, const N: usize, F>(
        &mut self,
        name: &str,
        params: [&str; N],
        action: F,
    ) -> &mut Action<H>
    where
        F: for<'a> Fn(&'a mut H, &'a A, Call<'a>) -> ActionFuture<'a> + Send + Sync + 'static,
    {
        self.insert(name, &params, true, move |host, args, call| {
            Reply::Later(action(host, args, call))
        })
    }

    /// Adds an action whose parameters are known only at run time. It gets those that have a value.
    pub fn add_untyped(
        &mut self,
        name: &str,
        params: &[&str],
        action: impl Fn(&mut H, &Args, Call<'_>) -> bool + Send + Sync + 'static,
    ) -> &mut Action<H> {
        self.insert(name, params, false, move |host, args, call| {
            Reply::Now(action(host, args, call))
        })
    }

    fn insert<A: Decode>(
        &mut self,
        name: &str,
        params: &[&str],
        is_async: bool,
        action: impl for<'a> Fn(&'a mut H, &'a A, Call<'a>) -> Reply<'a> + Send + Sync + 'static,
    ) -> &mut Action<H> {
        let signature = Signature {
            params: params.iter().map(|&param| param.into()).collect(),
            needs_request: false,
            decode: |params, args| Ok(Box::new(A::decode(params, args)?)),
        };
        let function: Arc<Function<H>> = Arc::new(move |host, args, call| {
            action(host, args.downcast_ref().expect("this action's signature decoded them"), call)
        });
        let actions = Arc::make_mut(&mut self.0);
        let (index, _) = actions.insert_full(name.into(), Action { signature, function, is_async });
        &mut actions[index]
    }
}

impl<H> Default for Actions<H> {
    fn default() -> Self {
        Self::new()
    }
}

impl<H> Clone for Actions<H> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<H> fmt::Debug for Actions<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let params = self.0.iter().map(|(name, action)| (name, &action.signature.params));
        f.debug_map().entries(params).finish()
    }
}
