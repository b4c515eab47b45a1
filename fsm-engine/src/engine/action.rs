//! Refusing, when compiling, an action whose value must not be dropped unseen.
//!
//! Generated code writes such an action as `acted(action).end()`. Rust looks for `end` in each of
//! the types below in turn, through `Deref`, and takes the first whose `impl` fits the value.

use core::future::IntoFuture;
use core::ops::Deref;

/// No action's value has this trait, which is here for its message.
#[diagnostic::on_unimplemented(
    message = "this action returns a `Result`, whose error would be dropped",
    label = "it can fail",
    note = "write `?` after it, and name the error's type under `Error:`",
    note = "a hook or an initiator cannot fail, so it must deal with the error itself",
    note = "to ignore the error, write `{{ _ = self.action(); }}`"
)]
pub trait CannotFail {}

/// No action's value has this trait, which is here for its message.
#[diagnostic::on_unimplemented(
    message = "this action is async, but a rule runs at once and would drop its future",
    label = "nothing awaits this",
    note = "declare `call:Name(..) -> Answer` under `Events:`, and start it with `Call(Name(..))`",
    note = "to drop the handle of a task that runs on its own, write `{{ _ = spawn(..); }}`"
)]
pub trait Synchronous {}

/// The value of an action with `?`.
#[diagnostic::on_unimplemented(
    message = "an action with `?` must return a `Result`",
    label = "this returns `{Self}`",
    note = "async work is declared with `call:`, and started with `Call(Name(..))`"
)]
pub trait Attempt<E> {
    /// Drops the value of a success.
    fn outcome(self) -> Result<(), E>;
}

#[diagnostic::do_not_recommend]
impl<T, E> Attempt<E> for Result<T, E> {
    #[inline(always)]
    fn outcome(self) -> Result<(), E> {
        self.map(drop)
    }
}

/// Whether an action with `?` has failed.
#[inline(always)]
pub fn attempted<E>(value: impl Attempt<E>) -> Result<(), E> {
    value.outcome()
}

/// The value of an action, not yet looked at.
pub struct Acted<T>(NotUnit<T>);
/// One that is not `()`.
pub struct NotUnit<T>(NotResult<T>);
/// One that is no `Result` either.
pub struct NotResult<T>(Harmless, core::marker::PhantomData<T>);
/// One that is no future either.
pub struct Harmless;

// Without these, rustc would advise implementing the traits.
#[diagnostic::do_not_recommend]
impl CannotFail for Harmless {}
#[diagnostic::do_not_recommend]
impl Synchronous for Harmless {}

/// Drops the value of an action.
#[inline(always)]
pub fn acted<T>(_value: T) -> Acted<T> {
    Acted(NotUnit(NotResult(Harmless, core::marker::PhantomData)))
}

// First, since the open type of an action that never returns would fit a `Result` too.
impl Acted<()> {
    /// Accepts it.
    #[inline(always)]
    pub fn end(&self) {}
}

impl<T, E> NotUnit<Result<T, E>> {
    /// Refuses it.
    pub fn end(&self)
    where
        Result<T, E>: CannotFail,
    {
    }
}

impl<T: IntoFuture> NotResult<T> {
    /// Refuses it.
    pub fn end(&self)
    where
        T: Synchronous,
    {
    }
}

impl Harmless {
    /// Accepts it.
    #[inline(always)]
    pub fn end(&self) {}
}

macro_rules! next_stage {
    ($($stage:ident => $next:ty,)*) => {$(
        impl<T> Deref for $stage<T> {
            type Target = $next;

            #[inline(always)]
            fn deref(&self) -> &$next {
                &self.0
            }
        }
    )*};
}

next_stage! {
    Acted => NotUnit<T>,
    NotUnit => NotResult<T>,
    NotResult => Harmless,
}
