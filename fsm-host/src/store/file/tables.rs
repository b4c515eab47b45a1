//! The tables of the file. Each maps numbers to bytes.

use redb::{ReadOnlyTable, ReadTransaction, TableDefinition, TableError};
use serde::de::DeserializeOwned;

use crate::store::error::{ErrorKind, FORMAT, Fault};
use crate::store::records::{FORMAT_KEY, Part, decode};

pub(in crate::store) type Definition<'a> = TableDefinition<'a, u64, &'static [u8]>;

/// A table of the present format. Spare copies name it by its number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::store) enum Table {
    /// One record for each key in `records`.
    Meta,
    /// The reports that have not been confirmed, by number.
    Outbox,
    /// The digests of the latest input ids, in groups.
    Inputs,
    /// The suspension of each machine that has one, by its id.
    Suspensions,
    /// Blobs: the machines, in runs of slots, each under its first.
    Segments,
    /// Blobs: records that override those, the later the earlier.
    Changes,
    /// Blobs: history, in chapters.
    Chapters,
    /// Blobs: the chapter that is not yet full, in one part for each commit.
    OpenChapter,
    /// For each chapter, whom it tells of.
    Index,
}

impl Table {
    pub const ALL: [Self; 9] = {
        use Table::*;
        [Meta, Outbox, Inputs, Suspensions, Segments, Changes, Chapters, OpenChapter, Index]
    };

    pub fn of(part: Part) -> Self {
        match part {
            Part::Meta => Self::Meta,
            Part::Outbox => Self::Outbox,
            Part::Inputs => Self::Inputs,
            Part::Suspensions => Self::Suspensions,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Meta => "meta",
            Self::Outbox => "outbox",
            Self::Inputs => "inputs",
            Self::Suspensions => "suspensions",
            Self::Segments => "segments",
            Self::Changes => "changes",
            Self::Chapters => "chapters",
            Self::OpenChapter => "open chapter",
            Self::Index => "index",
        }
    }

    pub fn holds_blobs(self) -> bool {
        matches!(self, Self::Segments | Self::Changes | Self::Chapters | Self::OpenChapter)
    }

    pub fn definition(self) -> Definition<'static> {
        TableDefinition::new(self.name())
    }

    pub fn open(self, from: &ReadTransaction) -> Result<ReadOnlyTable<u64, &'static [u8]>, Fault> {
        Ok(from.open_table(self.definition())?)
    }

    /// Visits its records in order. A table that format 1 lacks has none.
    pub fn each(
        self,
        from: &ReadTransaction,
        mut visit: impl FnMut(u64, &[u8]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let table = match from.open_table(self.definition()) {
            Err(TableError::TableDoesNotExist(_)) if format(from)? == 1 => return Ok(()),
            table => table?,
        };
        table.range_owned(..)?.try_for_each(|record| {
            let (key, bytes) = record?;
            visit(key.value(), bytes.value())
        })
    }

    pub fn get(self, from: &ReadTransaction, key: u64) -> Result<Option<Vec<u8>>, Fault> {
        Ok(self.open(from)?.get_owned(key)?.map(|record| record.value().to_vec()))
    }
}

/// A record of [`Table::Meta`] that owes nothing to the script, if the file has it.
pub(in crate::store) fn optional_meta<T: DeserializeOwned>(
    from: &ReadTransaction,
    key: u64,
) -> Result<Option<T>, Fault> {
    let record = Table::Meta.get(from, key)?.map(|bytes| decode(&bytes));
    record.transpose().map_err(|error| Fault(ErrorKind::damaged(error)))
}

/// Likewise, of one that every file has.
pub(in crate::store) fn meta<T: DeserializeOwned>(
    from: &ReadTransaction,
    key: u64,
) -> Result<T, Fault> {
    optional_meta(from, key)?.ok_or_else(|| Fault(ErrorKind::damaged("its header is incomplete")))
}

/// The file's format, if this release knows it.
pub(in crate::store) fn format(from: &ReadTransaction) -> Result<u32, Fault> {
    match meta(from, FORMAT_KEY)? {
        format @ 1..=FORMAT => Ok(format),
        format => Err(Fault(ErrorKind::UnknownFormat(format))),
    }
}
