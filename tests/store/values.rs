//! What a commit takes can be opened again.

use std::net::IpAddr;

use fsm_runtime::store::ErrorKind;
use fsm_runtime::{Coordinator, StartError, Store, fsm_script};
use serde::{Deserialize, Serialize};

use crate::Place;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
pub enum Peer {
    Known { ip: IpAddr },
    Numbered { number: u128 },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Odd {
    Peer(Peer),
    Flat {
        #[serde(flatten)]
        peer: Peer,
    },
    Tagged(Tagged),
    Sparse {
        #[serde(skip_serializing_if = "Vec::is_empty")]
        list: Vec<u8>,
    },
    Nested(Option<Option<Vec<Option<u8>>>>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
pub struct Tagged {
    size: u8,
}

fsm_script! {
    Script: Keeper
    Derive: Serialize, Deserialize
    Allow: dead_end
    States: <only>
    StartState: only
    SharedVariables:
        common: Vec<Odd>
    Parameters:
        values: Vec<Odd>
    Events:
        event:Show(values: Vec<Odd>)
        out:Shown(values: Vec<Odd>)
    Rules:
        only | EventReceived(Show(values)) -> Emit(Shown(values))
}

fn open(place: &Place) -> Store<Keeper> {
    Store::open(&place.path, Coordinator::new("")).unwrap()
}

fn readable() -> Vec<Odd> {
    let peer = Peer::Known { ip: [1, 2, 3, 4].into() };
    let tagged = Odd::Tagged(Tagged { size: 3 });
    let (sparse, nested) = (Odd::Sparse { list: vec![1] }, Odd::Nested(Some(Some(vec![None]))));
    vec![Odd::Peer(peer.clone()), Odd::Flat { peer }, tagged, sparse, nested]
}

#[test]
fn tagged_and_flattened_values_come_back() {
    let place = Place::new();
    let mut store = open(&place);
    let id = store.coordinator_mut().start(|cx| Keeper::new(readable(), cx)).unwrap();
    store.commit().unwrap();
    drop(store);
    assert_eq!(open(&place).get(id).unwrap().values, readable());
}

#[test]
fn a_value_that_cannot_be_read_back_is_not_committed() {
    let place = Place::new();
    for (index, odd) in [
        (0, Odd::Peer(Peer::Numbered { number: 1 })),
        (3, Odd::Sparse { list: vec![] }),
        (4, Odd::Nested(Some(None))),
    ] {
        let mut unreadable = readable();
        unreadable[index] = odd;
        let mut store = open(&place);
        let agent = store.coordinator_mut();
        agent.start(|cx| Keeper::new(readable(), cx)).unwrap();
        let started = agent.start(|cx| Keeper::new(unreadable.clone(), cx));
        assert!(matches!(started, Err(StartError::Unsavable(_))), "{started:?}");

        let id = agent.start(|cx| Keeper::new(Vec::new(), cx)).unwrap();
        agent.handle(Some(id), KeeperEvent::Show { values: readable() });
        agent.handle(Some(id), KeeperEvent::Show { values: unreadable.clone() });
        agent.shared_mut().common = readable();
        store.commit().unwrap();
        let last = std::iter::from_fn(|| store.next_output()).last().unwrap().1.to_string();
        assert_eq!(last, "`Show` is a dead letter: it cannot be saved");

        store.coordinator_mut().shared_mut().common = unreadable;
        let error = store.commit().unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::Unserializable { .. }), "{error}");
    }
    assert_eq!(open(&place).shared().common, readable());
}
