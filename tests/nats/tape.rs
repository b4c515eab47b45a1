//! A protocol that shows what arrives, and helpers to run nodes of it.

use std::time::Duration;

use fsm_runtime::nats::{Network, Node, Notice};
use fsm_runtime::{Address, Agent, Coordinator, Report, fsm_script};

use crate::post::Post;
use crate::server::Server;

fsm_script! {
    Protocol: Tape
    Derive: Serialize, Deserialize
    Visibility: pub
    Events:
        msg:note(topic: u32, text: String)
        event:Say(to: Address, topic: u32, text: String)
        out:Heard(topic: u32, text: String)

    Script: Speaker
    Derive: Serialize, Deserialize
    States: <said>
    StartState: said
    FinalStates: <said>
    InitiateBy:
        event:Say(to, topic, text) -> speak(to, topic, text, cx)
    Functions:
        fn speak(&mut self, to: Address, topic: u32, text: String, cx: &mut TapeContext) {
            cx.send(to, TapeMessage::Note { topic, text });
        }

    Script: Listener
    Derive: Serialize, Deserialize
    States: <listening>
    StartState: listening
    Parameters:
        topic: u32
    Key: topic
    InitiateBy:
        msg:note(_, text) -> hear(text, cx)
    Rules:
        listening | MessageReceived(note(_, text)) -> hear(text, cx)
    Functions:
        fn hear(&mut self, text: String, cx: &mut TapeContext) {
            cx.emit(TapeOutput::Heard { topic: self.topic, text });
        }
}

pub type TapeNode = Node<Coordinator<Tape>>;

pub async fn join(server: &Server, network: &Network, name: &str) -> TapeNode {
    network.join(server.connect().await, agent(name)).await.unwrap()
}

pub async fn join_fake(post: &Post, network: &Network, name: &str) -> TapeNode {
    network.join_through(post.connect(Agent::new(name)), agent(name)).await.unwrap()
}

pub fn agent(name: &str) -> Coordinator<Tape> {
    Coordinator::new(Agent::new(name))
}

pub fn say(node: &mut TapeNode, to: impl Into<Address>, topic: u32, text: impl Into<String>) {
    node.agent_mut().handle_event(TapeEvent::Say { to: to.into(), topic, text: text.into() });
}

pub async fn in_time<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(30), work).await.expect("an end in time")
}

/// The next notice that is not about a machine's end or a new attempt, as text.
pub async fn next_line(node: &mut TapeNode) -> String {
    in_time(async {
        loop {
            match node.next().await.unwrap() {
                Notice::Report(Report::Emit { item: TapeOutput::Heard { text, .. }, .. }) => {
                    return text;
                }
                Notice::Report(Report::Finished { .. }) => {}
                Notice::Retrying(error) => eprintln!("{error}"),
                other => return other.to_string(),
            }
        }
    })
    .await
}

/// Leaves once all that the node has said is on the server.
pub async fn leave(node: TapeNode) {
    in_time(node.leave()).await.unwrap();
}

/// How many parcels the server holds, once acknowledgements on their way have had time to count.
pub async fn waiting(server: &Server, network: &Network, expected: u64) -> u64 {
    let stream = server.connect().await.get_stream(network.stream_name()).await.unwrap();
    for _ in 0..100 {
        if stream.get_info().await.unwrap().state.messages == expected {
            break;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    stream.get_info().await.unwrap().state.messages
}
