//! A machine's key, as an observer sees it.

use core::fmt::{self, Debug, Display, Write};

/// The value of a machine's `Key:`, to print. It has the text of the value's `Display`, or else of
/// its `Debug`, with control characters escaped. Keys are equal if their texts are.
#[derive(Clone, Copy)]
pub struct Key<'a>(Text<'a>);

#[derive(Clone, Copy)]
enum Text<'a> {
    Display(&'a dyn Display),
    Debug(&'a dyn Debug),
}

impl<'a> Key<'a> {
    /// The key that prints as `value` does.
    #[inline]
    pub fn new(value: &'a dyn Display) -> Self {
        Self(Text::Display(value))
    }
}

impl Display for Key<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A key comes from outside, and a line break in it would forge a line of a log.
        let mut to = Chars(|it: char| match it.is_control() {
            true => write!(f, "{}", it.escape_default()),
            false => f.write_char(it),
        });
        match self.0 {
            Text::Display(value) => write!(to, "{value}"),
            Text::Debug(value) => write!(to, "{value:?}"),
        }
    }
}

impl Debug for Key<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl PartialEq for Key<'_> {
    /// There may be no allocator, so this compares a window of the texts at a time.
    fn eq(&self, other: &Self) -> bool {
        let window = |key: &Self, start: usize| {
            let (mut chars, mut index) = ([None; 64], 0usize);
            let mut to = Chars(|it| {
                if let Some(slot) = index.checked_sub(start).and_then(|at| chars.get_mut(at)) {
                    *slot = Some(it);
                }
                index += 1;
                Ok(())
            });
            _ = write!(to, "{key}");
            chars
        };
        let mut pairs = (0..).step_by(64).map(|start| (window(self, start), window(other, start)));
        pairs.find(|(own, other)| own != other || own[0].is_none()).is_some_and(|(a, b)| a == b)
    }
}

impl Eq for Key<'_> {}

/// Takes text a character at a time.
struct Chars<F>(F);

impl<F: FnMut(char) -> fmt::Result> Write for Chars<F> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.chars().try_for_each(&mut self.0)
    }
}

/// A key of any type. On `&&&Shows`, Rust picks the first [`ShowKey`] below that the type allows.
#[doc(hidden)]
pub struct Shows<'a, T>(pub &'a T);

#[doc(hidden)]
pub trait ShowKey<'a> {
    fn show_key(&self) -> Option<Key<'a>>;
}

impl<'a, T: Display> ShowKey<'a> for &&Shows<'a, T> {
    #[inline]
    fn show_key(&self) -> Option<Key<'a>> {
        Some(Key::new(self.0))
    }
}

impl<'a, T: Debug> ShowKey<'a> for &Shows<'a, T> {
    #[inline]
    fn show_key(&self) -> Option<Key<'a>> {
        Some(Key(Text::Debug(self.0)))
    }
}

impl<'a, T> ShowKey<'a> for Shows<'a, T> {
    #[inline]
    fn show_key(&self) -> Option<Key<'a>> {
        None
    }
}
