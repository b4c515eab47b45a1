//! The table of names at the start of a snapshot in a compact format.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::snapshot::Error;

/// A number stands for a whole name, so the limit keeps a small input from filling memory.
const LONGEST_NAME: usize = 1024;
const TOO_LONG: &str = "a name or a timer in a snapshot may be at most 1,024 bytes long";
const SHORTCUTS: usize = 251;

/// Gives each name a number, as it is written.
pub(super) struct Numbering {
    numbers: RefCell<BTreeMap<&'static str, u32>>,
    /// Names that were asked for lately, found by their addresses.
    shortcuts: [Cell<Option<(&'static str, u32)>>; SHORTCUTS],
}

impl Numbering {
    pub fn new() -> Self {
        Self { numbers: RefCell::default(), shortcuts: [const { Cell::new(None) }; SHORTCUTS] }
    }

    pub fn len(&self) -> usize {
        self.numbers.borrow().len()
    }

    #[inline]
    pub fn number(&self, name: &'static str) -> u32 {
        let shortcut = &self.shortcuts[name.as_ptr().addr() % SHORTCUTS];
        match shortcut.get() {
            Some((known, number)) if core::ptr::eq(known, name) => number,
            _ => {
                let number = self.look_up(name);
                shortcut.set(Some((name, number)));
                number
            }
        }
    }

    fn look_up(&self, name: &'static str) -> u32 {
        let next = self.len() as u32;
        *self.numbers.borrow_mut().entry(name).or_insert(next)
    }
}

impl Serialize for Numbering {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut names = alloc::vec![""; self.len()];
        for (name, &number) in self.numbers.borrow().iter() {
            if name.len() > LONGEST_NAME {
                return Err(ser::Error::custom(TOO_LONG));
            }
            names[number as usize] = name;
        }
        names.serialize(to)
    }
}

/// The names that a [`Numbering`] has written.
pub(super) struct Table(Vec<String>);

impl Table {
    #[inline]
    pub fn name(&self, number: u64) -> Result<&str, Error> {
        let name = usize::try_from(number).ok().and_then(|number| self.0.get(number));
        name.map(String::as_str).ok_or_else(|| Error::new("a name is not in the table of names"))
    }
}

impl<'de> Deserialize<'de> for Table {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let names = Vec::<String>::deserialize(from)?;
        if names.iter().any(|name| name.len() > LONGEST_NAME) {
            return Err(de::Error::custom(TOO_LONG));
        }
        Ok(Self(names))
    }
}
