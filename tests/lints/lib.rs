//! Generated code must be clean under the strictest lints that a user may set. Clippy checks this
//! crate; `forbid` also turns any `allow` that the macro emitted into an error.

#![forbid(missing_docs, missing_debug_implementations, unsafe_code, unused, nonstandard_style)]
#![forbid(
    rust_2018_idioms,
    private_interfaces,
    private_bounds,
    unused_qualifications,
    unreachable_pub
)]
#![deny(warnings, clippy::pedantic, clippy::nursery, clippy::unwrap_used, clippy::indexing_slicing)]

use fsm_runtime::{Time, fsm_script};

/// Private, in a public enum and a public struct.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Secret(u8);

fsm_script! {
    Protocol: Everything
    Derive: Clone, Debug, PartialEq, Eq, Hash
    Error: core::fmt::Error
    Visibility: pub
    Events:
        event:Start(secret: Secret, ignored: u8)  event:Tick  event:Join(left: u8)
        msg:hello(text: String) -> isPolite  msg:bye  out:Report(count: u32)
    SharedVariables:
        total: u32 = 1

    Script: Base
    Variables:
        lastSeen: Option<Time>
    Functions:
        const fn neverCalled(&self) -> bool { self.lastSeen.is_some() }

    Script: Busy
    InheritsFrom: Base
    Derive: Clone, Debug, PartialEq, Eq, Hash
    States: <outer<first holding(value: u8, spare: u8)> paused[blocking] nest<inner> done>
    StartState: outer
    FinalStates: <done>
    Parameters:
        secret: Secret
    Variables:
        count: u32
        limit: u32 = { u32::from(secret.0) + 1 }
    InitiateBy:
        event:Start -> { self.count = u32::from(ignored) }
    Rules:
        outer | Entry AND NOT isFull() -> { cx.shared.total += 1 }
        outer | Exit OR During -> bump()
        outer | Every(1s) OR At(self.lastSeen) -> Emit(Report(self.count))
        first | EventReceived(Tick) AND EventReceived(Join(left)) AND { *left > 0 }
            | holding(left, 0)
        holding(value, spare) | MessageReceived(hello(text)) AND { !text.is_empty() }
            -> write(text, *value)?, Reply(bye)
        holding(value, _) | Timeout(5min) AND ({ *value > 1 } OR isFull()) -> Raise(Tick) | paused
        holding | Message(bye) -> Send(sender, hello(format!("{currentmsg:?}"))), raiseTick(cx)
        inner | EventReceived(Tick) AND { if self.count > 1 { return true; } self.limit > 2 }
            -> { Self::write("", 1)?; Ok(()) }?, Send("peer", bye)
        inner | Timeout(self.count * 5ms + 1s) | first
        paused | EventReceived(Tick) -> Defer
        paused | noCondition | History(nest)
        nest | Timeout(1h) | outer
        * | { self.count > self.limit } | done
    Functions:
        const fn bump(&mut self) { self.count += 1; }
        const fn isFull(&self) -> bool { self.count == self.limit }
        const fn isPolite(&self, message: &EverythingMessage) -> bool {
            message.name().len() > self.count as usize
        }
        fn raiseTick(cx: &mut EverythingContext) { cx.raise(EverythingEvent::Tick); }
        const fn write(text: &str, room: u8) -> core::fmt::Result {
            if text.len() > room as usize { Err(core::fmt::Error) } else { Ok(()) }
        }

    Script: Quiet
    Derive: !Hash
    States: <waiting gone>
    StartState: waiting
    FinalStates: <gone>
    Events:
        msg:hello -> noCondition
    Rules:
        waiting | MessageReceived(bye) | gone
}

fsm_script! {
    Script: Bare<T: Copy + 'static>
    Capacity: 0
    States: <only>
    StartState: only
    Parameters:
        last: T
    Events:
        event:Bytes(bytes: &[T])
    Rules:
        only | EventReceived(Bytes(bytes))
            -> { self.last = bytes.first().copied().unwrap_or(self.last) }
}

// Names in camel case, and keywords as names, wherever the script's Rust can see them.
fsm_script! {
    Script: Named
    States: <holding(lastSize: u8, r#in: u8)>
    StartState: holding(0, 0)
    Parameters:
        maxSize: u8
        r#type: u8
    Variables:
        roomLeft: u8 = maxSize + r#type
        label: String = format!("{maxSize}")
    Events:
        event:Open(maxSize: u8, type: u8, firstSize: u8) -> { *firstSize > *r#type }
    InitiateBy:
        event:Open(maxSize, r#type, mut firstSize)
            -> { firstSize += r#type }, { self.roomLeft = maxSize - firstSize }
    Rules:
        holding(lastSize, r#in) | EventReceived(Open(maxSize, r#type, _)) AND r#match(*r#type)
            | holding(maxSize + lastSize, r#type + r#in)
    Functions:
        const fn r#match(kind: u8) -> bool { kind > 0 }
}

/// Why a lookup failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Miss {
    /// There is no such key.
    Absent,
    /// Try again.
    Busy,
}

const FIRST: u8 = 1;

// Calls and patterns, with names that the rules leave unused and patterns that repeat.
fsm_script! {
    Script: Cache
    Visibility: pub
    Derive: Clone, Debug, PartialEq, Eq
    Capacity: 2 [calls = 3]
    States: <on<asking settling> gone>
    StartState: on
    FinalStates: <gone>
    Variables:
        hits: u32
    Events:
        event:Want(keyName: u8, span: (u8, u8))  event:Stop
        /// Looks a key up.
        call:Look(keyName: u8, type: String) -> Result<u32, Miss>
        call:Flush[settle]
    Rules:
        asking | EventReceived(Want(key @ (FIRST | 3..), (low, high))) AND { *low > 0 }
            -> Call(Look(key, low.to_string())), note()
        asking | EventReceived(Want { keyName: 0, span }) AND EventReceived(Want { span, .. })
            -> { self.hits.checked_add(1) }
        asking | Answered(Look(Ok(0))) AND { self.hits > 0 } -> { unreachable!() }
        asking | Answered(Look(Ok(0 | 1))) | asking
        asking | Answered(Look(Ok(value))) -> { self.hits += value }
        asking | Answered(Look(Err(Miss::Absent | Miss::Busy))) -> noFunction
        asking | Done -> note()
        asking | EventReceived(_) -> Call(Flush) | settling
        settling | Answered(Flush(())) -> noFunction
        settling | Done | gone
    Functions:
        const fn note(&self) -> u32 { self.hits }
}

fsm_script! {
    Script: Pinger
    Visibility: pub
    Capacity: 0
    States: <only>
    StartState: only
    Events:
        call:Ping -> bool
    Rules:
        only | Entry -> Call(Ping)
        only | Answered(Ping(true | false)) | only
}

/// Keys that may be absent, broadcasts, filters on initiators, and a beat under `*`.
pub mod keyed {
    fsm_runtime::fsm_script! {
        Protocol: Court
        Key: case
        Events: msg:file(number: u32) msg:adjourn[broadcast] event:Hear(case: u32)

        Script: Case
        States: <open<waiting heard> closed>
        StartState: open
        FinalStates: <closed>
        Variables: case: Option<u32>, limit: u32 = 9
        InitiateBy: msg:file -> { self.case = Some(number) }
        Events: msg:file -> { *number < self.limit }
        Rules:
            [reenter] open | EventReceived(Hear) | heard
            * | MessageReceived(adjourn) OR Every(1h) | closed

        Script: Witness
        States: <called>
        StartState: called
        FinalStates: <called>
        Parameters: case: u32
        InitiateBy: event:Hear
        Events: event:Hear -> { *case > 0 }
    }
}

/// Secrets, removed variables, and a key for observers.
pub mod operated {
    fsm_runtime::fsm_script! {
        Script: Till
        Derive: Debug
        States: <open(#[secret] pin: u16) shut>
        StartState: open(0)
        FinalStates: <shut>
        Key: number
        Parameters: number: Option<u32>
        SharedVariables: #[secret] salt: u8
        Removed: note, tries: u8, shared.total
        Events: event:Shut(number: u32, pin: u16)
        Rules: open | EventReceived(Shut) | shut
    }
}

fsm_script! {
    Script: Divided
    Derive: Clone, Debug, PartialEq, Eq, Hash
    Error: core::fmt::Error
    Visibility: pub
    Capacity: 2
    States: <
        away
        both[parallel]<left<first<a b> last> right<full(level: u8) empty[blocking] over>>
        keep[initial = ShallowHistory(keep, y)]<x y>
    >
    StartState: <a full(1)>
    FinalStates: <last over>
    Variables: count: u32
    Events: event:Word(text: String)  event:Go  event:Stop  out:Report(count: u32)
    Rules:
        a           | EventReceived(Word(text)) -> check(text)?, take(text) | b
        full(level) | EventReceived(Word(text)) -> take(text), { *level += 1 }
        b           | EventReceived(Go) AND EventReceived(Stop) | last
        b           | Exit -> Emit(Report(self.count))
        left        | Done -> { self.count += 1 }
        full        | EventReceived(Go) | empty
        empty       | Timeout(1s) | over
        [eager] both | Done | away
        away        | EventReceived(Go) | <Resume(left) full(2)>
        away        | EventReceived(Word) | keep
        first       | Every(1s) -> { self.count += 1 }
        y           | EventReceived(Go) | x
        keep        | EventReceived(Stop) | away
    Functions:
        const fn check(text: &str) -> Result<(), core::fmt::Error> {
            if text.is_empty() { Err(core::fmt::Error) } else { Ok(()) }
        }
        fn take(&mut self, text: String) { self.count += u32::from(text.into_bytes().pop().is_some()); }
}

fsm_script! {
    Protocol: Family
    Derive: Clone, Debug, PartialEq, Eq, Hash
    Visibility: pub
    Events: event:Wake(number: u8)

    Script: Sleeper
    States: <asleep awake(rested: bool) gone>
    StartState: asleep
    FinalStates: <awake gone>
    Parameters: number: u8
    Key: number
    Rules:
        asleep | EventReceived(Wake) | awake(true)
        asleep | Timeout(1s) | gone

    Script: Keeper
    States: <keeping free>
    StartState: keeping
    FinalStates: <free>
    Variables: last: u8
    Rules:
        keeping | Entry -> Spawn(Sleeper(number) for number in 1..4)
        keeping | Finished(Sleeper::awake(rested)) AND { *rested } -> { self.last = u8::from(rested) }
        keeping | Finished(Sleeper(sleeper)) -> { self.last = sleeper.number }
        keeping | Done | free
}
