//! A network's two streams, which the first process to join makes.

use std::time::Duration;

use async_nats::jetstream;
use async_nats::jetstream::stream::{Config, DiscardPolicy, RetentionPolicy, StorageType, Stream};

use crate::nats::error::Error;
use crate::nats::network::{Network, escaped};

/// The version of the subjects, the payloads and the choice of workers.
const FORMAT: u32 = 1;
/// How long the server knows a publication that is repeated because its confirmation was lost.
const DUPLICATE_WINDOW: Duration = Duration::from_secs(120);
/// More than one, since a server at an account's limit stores a message before it refuses it.
const KEPT_CLAIMS: i64 = 2;

/// The stream of parcels. Its description records the splits, since processes that disagreed on
/// them would send one key to two workers.
pub(super) fn parcels(network: &Network) -> Config {
    let mut description = format!("fsm-script network {FORMAT}");
    for (agent, workers) in &network.splits {
        description += &format!(", {agent:?} split over {}", workers.len());
    }
    Config {
        name: network.stream_name(),
        description: Some(description),
        subjects: vec![format!("fsm.{}.*", escaped(&network.name))],
        storage: StorageType::File,
        // A message stays until it is acknowledged, and a full stream refuses new ones.
        retention: RetentionPolicy::WorkQueue,
        discard: DiscardPolicy::New,
        duplicate_window: DUPLICATE_WINDOW,
        num_replicas: network.replicas,
        ..Config::default()
    }
}

/// The stream of claims to agents' names, which is apart so that parcels cannot crowd them out.
pub(super) fn claims(network: &Network, replicas: usize) -> Config {
    Config {
        name: format!("fsm_claims-{}", escaped(&network.name)),
        description: Some(format!("fsm-script claims {FORMAT}")),
        subjects: vec![format!("fsm.{}.*.claim", escaped(&network.name))],
        storage: StorageType::File,
        max_messages_per_subject: KEPT_CLAIMS,
        num_replicas: replicas,
        ..Config::default()
    }
}

/// Finds or makes a stream, and refuses one that was set up otherwise.
pub(super) async fn open(jetstream: &jetstream::Context, wanted: Config) -> Result<Stream, Error> {
    let stream = jetstream.get_or_create_stream(wanted.clone()).await;
    let name = &wanted.name;
    let stream = stream.map_err(|e| Error::server(format!("open the stream `{name}`"), e))?;
    let mut pairs = essentials(&stream.cached_info().config).into_iter().zip(essentials(&wanted));
    match pairs.find(|(found, expected)| found != expected) {
        Some((found, expected)) => Err(Error::Mismatch { stream: wanted.name, found, expected }),
        None => Ok(stream),
    }
}

/// The settings on which the guarantees rest. An operator may change the others.
fn essentials(config: &Config) -> [String; 6] {
    [
        config.description.clone().unwrap_or_default(),
        format!("retention {:?}", config.retention),
        format!("discard {:?}", config.discard),
        format!("max age {:?}", config.max_age),
        format!("max messages per subject {}", config.max_messages_per_subject.max(0)),
        format!("storage {:?}", config.storage),
    ]
}
