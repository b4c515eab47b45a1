//! KQML expressions that have no Rust type.

use fsm_engine::MachineId;

/// The value of a key that [`Message`](crate::Message) does not interpret.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A word, number or keyword. One that could not stand bare is written as a string.
    Word(String),
    /// A string, from `"text"` or `#4"text`.
    Text(String),
    /// A list in parentheses.
    List(Vec<Value>),
    /// An expression after a quotation mark.
    Quoted(Quote, Box<Value>),
}

impl Value {
    /// The text of a word or string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Word(text) | Self::Text(text) => Some(text),
            Self::List(_) | Self::Quoted(..) => None,
        }
    }

    /// The machine that it names, if it is a number above zero, bare or in a string.
    pub(crate) fn machine(&self) -> Option<MachineId> {
        MachineId::new(self.as_str()?.parse().ok()?)
    }
}

/// The value of `key`, in any letter case.
pub(crate) fn find<'a>(pairs: &'a [(String, Value)], key: &str) -> Option<&'a Value> {
    pairs.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
}

impl From<MachineId> for Value {
    fn from(machine: MachineId) -> Self {
        Self::Word(machine.to_string())
    }
}

/// The mark before a quoted expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Quote {
    /// `'`
    Plain = b'\'',
    /// `` ` ``
    Back = b'`',
    /// `,`
    Comma = b',',
}

impl Quote {
    pub(crate) fn from_byte(byte: u8) -> Option<Self> {
        [Self::Plain, Self::Back, Self::Comma].into_iter().find(|quote| *quote as u8 == byte)
    }
}
