//! Values that a format or one of serde's attributes treats in a way of its own.

use fsm_runtime::{Context, Coordinator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Format;

/// Copies of `value` through each format that stores types.
fn copies<T: Serialize + DeserializeOwned>(value: &T) -> [T; 5] {
    [
        serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap(),
        serde_json::from_value(serde_json::to_value(value).unwrap()).unwrap(),
        toml::from_str(&toml::to_string(value).unwrap()).unwrap(),
        serde_yaml::from_str(&serde_yaml::to_string(value).unwrap()).unwrap(),
        rmp_serde::from_slice(&Format::MessagePack.save(value)).unwrap(),
    ]
}

#[derive(Default, Serialize, Deserialize)]
pub struct Extra {
    rank: u8,
}

version!(optional {
    Allow: ignored_attribute
    States: <only>
    StartState: only
    SharedVariables:
        limit: Option<u8> = Some(3)
        #[serde(skip_serializing_if = "Vec::is_empty")]
        spare: Vec<u8> = vec![1]
        #[serde(flatten)]
        extra: super::Extra
    Parameters:
        first: u8
    Variables:
        #[serde(rename = "Tries")]
        tries: Option<u8> = Some(3)
        next: Option<u8> = Some(first)
        kept: Option<u8> = Some(4)
        #[serde(skip_serializing_if = "Vec::is_empty", alias = "list")]
        todo: Vec<u8> = vec![1, 2]
});

#[test]
fn a_variable_that_could_be_left_out_does_not_get_its_initial_value_back() {
    let mut job = optional::Job::new(1, &mut Context::new());
    (job.tries, job.next, job.todo) = (None, None, Vec::new());
    for job in copies(&job).into_iter().chain([Format::Postcard.convert(&job)]) {
        assert_eq!((job.tries, job.next, job.kept, job.todo), (None, None, Some(4), Vec::new()));
    }
    let mut jobs = Coordinator::<optional::Job>::new("jobs");
    let shared = jobs.shared_mut();
    (shared.limit, shared.spare, shared.extra.rank) = (None, Vec::new(), 2);
    for jobs in copies(&jobs) {
        let shared = jobs.shared();
        assert_eq!((shared.limit, shared.spare.len(), shared.extra.rank), (None, 0, 2));
    }
}

version!(grown {
    States: <only>
    StartState: only
    Variables:
        #[serde(alias = "Tries")]
        attempts: Option<u8> = Some(3)
        added: Option<u8> = Some(5)
        first: u8  next: Option<u8>  kept: Option<u8>  todo: Vec<u8>
});

#[test]
fn toml_tells_an_added_variable_from_a_renamed_one_that_is_none() {
    let mut job = optional::Job::new(1, &mut Context::new());
    job.tries = None;
    let job: grown::Job = toml::from_str(&toml::to_string(&job).unwrap()).unwrap();
    assert_eq!((job.attempts, job.added), (None, Some(5)));
}

#[derive(Default, Serialize, Deserialize)]
#[serde(tag = "type")]
pub struct Tagged {
    size: u8,
}

version!(tagged {
    States: <only>
    StartState: only
    Variables:
        value: super::Tagged
});

#[test]
fn the_tag_of_a_struct_is_no_removed_field() {
    let mut job = tagged::Job::new(&mut Context::new());
    job.value.size = 3;
    assert_eq!(copies(&job).map(|job| job.value.size), [3; 5]);

    let mut snapshot = serde_json::to_value(job).unwrap();
    snapshot["machine"]["Job"]["variables"]["value"]["type"] = "large".into();
    let error = serde_json::from_value::<tagged::Job>(snapshot).unwrap_err().to_string();
    assert!(error.contains("no field `type`"), "{error}");
}
