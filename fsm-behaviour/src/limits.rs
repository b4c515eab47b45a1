//! The bounds on what is loaded and run. Past one, the result is an error.

use std::time::Duration;

/// Bytes of JSON in one load. Each include, and each copy of a global teleport, counts again.
pub const MAX_BYTES: usize = 32 << 20;
/// Files included in one load.
pub const MAX_INCLUDES: usize = 256;
/// Includes inside includes.
pub const MAX_INCLUDE_DEPTH: usize = 16;
/// States in a machine.
pub const MAX_STATES: usize = 100_000;
/// Bytes in a state's name, which each of its transitions repeats.
pub const MAX_NAME_BYTES: usize = 500;
/// Transitions in a machine. A global teleport counts once for each state.
pub const MAX_TRANSITIONS: usize = 250_000;
/// Transitions that leave one state.
pub const MAX_TRANSITIONS_PER_STATE: usize = 2_000;
/// Errors, and likewise warnings, that one call reports.
pub const MAX_DIAGNOSTICS: usize = 100;
/// The longest delay, timeout or waiting time: 100 years.
pub const MAX_TIME: Duration = Duration::from_secs(100 * 365 * 24 * 3600);
/// How long a request stays queued, unless its own timeout is shorter.
pub const REQUEST_LIFETIME: Duration = Duration::from_secs(300);
/// Requests queued on one transition, unless
/// [`set_queue_capacity`](crate::Behaviour::set_queue_capacity) says otherwise.
pub const DEFAULT_QUEUE_CAPACITY: usize = 100;
/// Transitions in one tick beyond one for each state, unless
/// [`set_step_limit`](crate::Behaviour::set_step_limit) says otherwise.
pub const DEFAULT_STEP_LIMIT: usize = 10_000;
