//! The ways to bring a script into a crate.

/// Compiles a script, written inline or in a file whose path is relative to the package.
///
/// ```
/// use fsm_runtime::{Context, fsm_script};
///
/// fsm_script! {
///     Script: Lamp
///     States: <off on>
///     StartState: off
///     Events:
///         event:Press
///     Rules:
///         off | EventReceived(Press) | on
///         on  | EventReceived(Press) OR Timeout(5min) | off
/// }
///
/// let mut cx = Context::new();
/// let mut lamp = Lamp::new(&mut cx);
/// lamp.handle_event(LampEvent::Press, &mut cx)?;
/// assert_eq!(lamp.state(), LampState::On);
/// # Ok::<(), fsm_runtime::ErrorOf<Lamp>>(())
/// ```
///
/// With `fsm_script!("lamp.script")`, rustc's own errors about the Rust in the file can only point
/// at the macro call. Compiling from `build.rs`, with `include_script!`, gives them their line.
#[cfg(feature = "macros")]
#[macro_export]
macro_rules! fsm_script {
    // Passing `$crate` lets the generated code find this crate under any name.
    ($($script:tt)*) => {
        $crate::__private::compile! { $crate $($script)* }
    };
}

/// Brings in the machines of a script that `build.rs` compiled, by its file name without `.script`.
#[cfg(feature = "macros")]
#[macro_export]
macro_rules! include_script {
    ($name:literal) => {
        ::core::include!(::core::concat!(
            ::core::env!(
                "OUT_DIR",
                "`include_script!` needs a build.rs that calls `fsm_script::build::compile`"
            ),
            "/fsm/",
            $name,
            ".script"
        ));
    };
}
