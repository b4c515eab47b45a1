//! What is on its way to an agent. Each sequence of items is stored once, and known by its number.

use std::ops::{Deref, DerefMut};

use hashbrown::HashMap;

use super::numbers::{Id, Interner};
use super::packing::{Field, Packer};

/// Where a channel's items come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::explore) enum Source {
    /// Messages from this agent, in order. Only these can be lost, repeated or overtaken.
    Agent(Id),
    /// The input that the user has listed, in order.
    Given,
    /// Emitted items that await their handler or its answer, in no order.
    Answers,
}

/// The contents of a channel, as far as an ordinary delivery needs them.
#[derive(Clone, Copy)]
pub(super) struct Front {
    pub first: Id,
    pub rest: Id,
    pub len: u32,
}

pub(in crate::explore) struct Channel {
    pub source: Source,
    pub receiver: Id,
    pub(super) field: Field,
    /// Number zero is the empty sequence.
    contents: Interner<Box<[Id]>>,
    /// In place of `contents`, for [`Source::Given`], whose numbers count the items still to come.
    given: Vec<Id>,
    fronts: Vec<Front>,
    pushed: HashMap<(Id, Id), Id>,
    removed: HashMap<(Id, u32), Id>,
    stored_items: usize,
}

impl Channel {
    fn new(source: Source, receiver: Id, field: Field) -> Self {
        Self {
            source,
            receiver,
            field,
            contents: [Box::default()].into_iter().collect(),
            given: Vec::new(),
            fronts: [Front { first: 0, rest: 0, len: 0 }].into(),
            pushed: HashMap::default(),
            removed: HashMap::default(),
            stored_items: 0,
        }
    }

    /// What it holds in the state with these fields.
    pub fn items(&self, values: &[Id]) -> &[Id] {
        let contents = values[self.field] as usize;
        match self.source {
            Source::Given => &self.given[self.given.len() - contents..],
            _ => &self.contents[contents],
        }
    }

    /// Fills a channel of [`Source::Given`], and gives the number of all its items together.
    pub(super) fn fill(&mut self, items: Vec<Id>) -> Id {
        let front = |(&first, rest)| Front { first, rest, len: rest + 1 };
        self.fronts.extend(items.iter().rev().zip(0..).map(front));
        self.given = items;
        self.given.len() as Id
    }

    #[inline]
    pub(super) fn front(&self, contents: Id) -> Front {
        self.fronts[contents as usize]
    }

    #[inline]
    pub(super) fn with(&mut self, contents: Id, item: Id) -> Id {
        match self.pushed.get(&(contents, item)) {
            Some(&longer) => longer,
            None => self.push(contents, item),
        }
    }

    pub(super) fn without(&mut self, contents: Id, position: u32) -> Id {
        if let Some(&shorter) = self.removed.get(&(contents, position)) {
            return shorter;
        }
        let mut items = self.contents[contents as usize].to_vec();
        items.remove(position as usize);
        let shorter = self.intern(&items);
        self.removed.insert((contents, position), shorter);
        shorter
    }

    pub(super) fn bytes(&self) -> usize {
        const ENTRY: usize = 72;
        const REMEMBERED: usize = 16;
        self.fronts.len() * ENTRY
            + self.stored_items * size_of::<Id>()
            + (self.pushed.capacity() + self.removed.capacity()) * REMEMBERED
    }

    #[cold]
    fn push(&mut self, contents: Id, item: Id) -> Id {
        let mut items = self.contents[contents as usize].to_vec();
        items.push(item);
        if self.source == Source::Answers {
            items.sort_unstable();
        }
        let longer = self.intern(&items);
        self.pushed.insert((contents, item), longer);
        longer
    }

    /// Stores `items` and all that deliveries will leave of it.
    fn intern(&mut self, items: &[Id]) -> Id {
        let known = |start| Some((start, self.contents.get_index_of(&items[start..])?));
        let (new, mut number) = (0..items.len()).find_map(known).unwrap_or((items.len(), 0));
        for start in (0..new).rev() {
            let len = items.len() - start;
            self.fronts.push(Front { first: items[start], rest: number as Id, len: len as u32 });
            self.stored_items += len;
            (number, _) = self.contents.insert_full(items[start..].into());
        }
        number as Id
    }
}

/// The channels that have ever held an item.
#[derive(Default)]
pub(super) struct Channels {
    channels: Vec<Channel>,
    numbers: HashMap<(Source, Id), usize>,
}

impl Channels {
    /// One bit for each of the 64 channels from `first` that holds something.
    #[inline]
    pub fn busy(&self, first: usize, values: &[Id]) -> u64 {
        // Channels have the last fields, in order.
        let fields = &values[self.channels[first].field..];
        fields.iter().take(64).rev().fold(0, |busy, &contents| busy << 1 | u64::from(contents != 0))
    }

    /// The position of the channel between these two, which is opened if it is new.
    pub fn find(&mut self, source: Source, receiver: Id, packer: &mut Packer) -> usize {
        *self.numbers.entry((source, receiver)).or_insert_with(|| {
            self.channels.push(Channel::new(source, receiver, packer.add_field()));
            self.channels.len() - 1
        })
    }
}

impl Deref for Channels {
    type Target = [Channel];

    #[inline]
    fn deref(&self) -> &[Channel] {
        &self.channels
    }
}

impl DerefMut for Channels {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Channel] {
        &mut self.channels
    }
}
