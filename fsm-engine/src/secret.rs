//! What a script marks `#[secret]`.

use core::fmt;

/// The names whose values stay out of history and logs, as they are saved.
#[derive(Clone, Copy, Debug)]
pub struct Secrets {
    /// Of fields and variables.
    pub fields: &'static [&'static str],
    /// Of the calls whose answers are secret.
    pub answers: &'static [&'static str],
}

/// Stands where a secret value would be shown.
pub struct Secret;

impl Secret {
    /// What is shown.
    pub const TEXT: &str = "<secret>";
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::TEXT)
    }
}
