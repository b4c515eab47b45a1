//! Finding a part of a MessagePack record without building its tree.

use rmp::Marker;
use rmp::decode::{read_bin_len, read_map_len, read_str_len};

/// The value to which these keys lead, through maps. A `*` is the first key there.
pub(super) fn find<'a>(mut bytes: &'a [u8], path: &[&str]) -> Option<&'a [u8]> {
    for &step in path {
        let entries = read_map_len(&mut bytes).ok()?;
        (0..entries).find(|_| {
            let is_it = take(&mut bytes).is_some_and(|key| step == "*" || text(key) == Some(step));
            is_it || take(&mut bytes).is_none()
        })?;
    }
    take(&mut bytes)
}

/// The text that a value is, if it is one.
pub(super) fn text(mut value: &[u8]) -> Option<&str> {
    read_str_len(&mut value).ok()?;
    str::from_utf8(value).ok()
}

/// The values that `bytes` holds end to end.
pub(super) fn values(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || take(&mut bytes))
}

/// Takes the contents of a value that is a run of bytes.
pub(super) fn take_bytes<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = read_bin_len(bytes).ok()?;
    bytes.split_off(..len as usize)
}

/// Takes one value off the front.
fn take<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (mut rest, mut left) = (*bytes, 1_usize);
    while left > 0 {
        let marker = Marker::from_u8(*rest.split_off_first()?);
        let mut count = |width: usize| {
            Some(rest.split_off(..width)?.iter().fold(0, |sum, &it| sum << 8 | usize::from(it)))
        };
        let (skipped, inner) = match marker {
            Marker::FixPos(_) | Marker::FixNeg(_) | Marker::Null => (0, 0),
            Marker::True | Marker::False => (0, 0),
            Marker::U8 | Marker::I8 => (1, 0),
            Marker::U16 | Marker::I16 => (2, 0),
            Marker::U32 | Marker::I32 | Marker::F32 => (4, 0),
            Marker::U64 | Marker::I64 | Marker::F64 => (8, 0),
            Marker::FixStr(len) => (len.into(), 0),
            Marker::Str8 | Marker::Bin8 => (count(1)?, 0),
            Marker::Str16 | Marker::Bin16 => (count(2)?, 0),
            Marker::Str32 | Marker::Bin32 => (count(4)?, 0),
            Marker::FixArray(len) => (0, len.into()),
            Marker::Array16 => (0, count(2)?),
            Marker::Array32 => (0, count(4)?),
            Marker::FixMap(len) => (0, 2 * usize::from(len)),
            Marker::Map16 => (0, 2 * count(2)?),
            Marker::Map32 => (0, count(4)?.checked_mul(2)?),
            Marker::FixExt1 => (2, 0),
            Marker::FixExt2 => (3, 0),
            Marker::FixExt4 => (5, 0),
            Marker::FixExt8 => (9, 0),
            Marker::FixExt16 => (17, 0),
            Marker::Ext8 => (count(1)? + 1, 0),
            Marker::Ext16 => (count(2)? + 1, 0),
            Marker::Ext32 => (count(4)?.checked_add(1)?, 0),
            Marker::Reserved => return None,
        };
        rest = rest.get(skipped..)?;
        left = (left - 1).checked_add(inner)?;
    }
    bytes.split_off(..bytes.len() - rest.len())
}
