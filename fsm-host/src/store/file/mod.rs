//! A store's file: a redb database, and all that knows of that.
//!
//! A [`Batch`](super::batch::Batch) becomes `edits` of the `tables`: its machines through
//! `segments`, and its history through `chapters`. `writer` commits them, with a copy in `spare`.

pub(super) mod backup;
mod blobs;
pub(super) mod chapters;
mod disk;
mod edits;
mod lock;
pub(super) mod machines;
pub(super) mod rehearsal;
mod segments;
mod spare;
pub(super) mod tables;
mod writer;

pub(super) use self::disk::Disk;
pub(super) use self::lock::LockedFile;
pub(super) use self::writer::{Writer, create};
