//! Snapshots of machines and coordinators, in a text format and in two compact ones.

/// A version of the script `Job`, in a module of its own.
macro_rules! version {
    ($name:ident { $($script:tt)* }) => {
        mod $name {
            fsm_runtime::fsm_script! {
                Script: Job
                Derive: Serialize, Deserialize
                Allow: unreachable_state, shadowed_rule, dead_end, unused_input
                $($script)*
            }
        }
    };
}

mod calls;
mod coordinators;
mod damage;
mod evolution;
mod fixtures;
mod machines;
mod museum;
mod names;
mod policies;
mod protocols;
mod regions;
mod removed;
mod scripts;
mod timers;
mod values;

use fsm_runtime::snapshot::{self, Restore};
use serde::Serialize;

#[derive(Clone, Copy, Debug)]
enum Format {
    Json,
    /// It writes neither names nor types itself.
    Postcard,
    MessagePack,
}

const FORMATS: [Format; 3] = [Format::Json, Format::Postcard, Format::MessagePack];

impl Format {
    fn save(self, value: &impl Serialize) -> Vec<u8> {
        match self {
            Self::Json => serde_json::to_vec(value).unwrap(),
            Self::Postcard => postcard::to_allocvec(value).unwrap(),
            Self::MessagePack => rmp_serde::to_vec(value).unwrap(),
        }
    }

    fn restore<T: Restore>(self, bytes: &[u8]) -> Result<T, snapshot::Error> {
        match self {
            Self::Json => snapshot::restore(&mut serde_json::Deserializer::from_slice(bytes)),
            Self::Postcard => snapshot::restore(&mut postcard::Deserializer::from_bytes(bytes)),
            Self::MessagePack => snapshot::restore(&mut rmp_serde::Deserializer::new(bytes)),
        }
    }

    #[track_caller]
    fn convert<T: Restore>(self, value: &impl Serialize) -> T {
        self.restore(&self.save(value)).unwrap()
    }

    /// Why the snapshot of `value` is no `T`.
    #[track_caller]
    fn misfit<T: Restore>(self, value: &impl Serialize) -> String {
        self.restore::<T>(&self.save(value)).err().expect("it does not fit").to_string()
    }
}
