//! An agent that pays bills: `cargo run --example assistant -- chat.redb`.
//!
//! It asks a pretend model what to do, and gives each tool that the model names a child machine, so
//! that they run side by side. A dangerous tool waits for your leave. Ctrl-C cancels the chat. Kill
//! it instead and start it again, and it goes on where it was, but runs no dangerous tool twice.

#[cfg(all(test, unix))]
mod crashes;
#[cfg(test)]
mod explored;
mod model;
mod services;
#[cfg(test)]
mod tests;

use std::error::Error;
use std::path::Path;
use std::time::Duration;

use fsm_runtime::driver::DurableHandle;
use fsm_runtime::store::Timestamp;
use fsm_runtime::{Coordinator, Driver, Report, Store};

use self::model::{Outcome, Request, Results, Tool, Turn, Unavailable};
use self::services::{Person, Services, Terminal};

fsm_runtime::include_script!("assistant");

/// How often a model may ask for tools in one chat.
const MOST_TURNS: u8 = 8;
/// How many it may ask for at once.
const MOST_TOOLS: usize = 16;

fn ask(chat: u64) -> ChatEvent {
    ChatEvent::Ask { chat, prompt: "Pay my bills.".into() }
}

fn show(report: Report<Chat>) {
    let Report::Finished { machine: Chat::Assistant(assistant), .. } = report else {
        return println!("({report})");
    };
    for (request, outcome) in &assistant.results {
        println!("{outcome:?}: {request}");
    }
    println!("chat {} is {}. {}", assistant.chat, assistant.state(), assistant.answer);
}

/// Runs the chats in `file`, and those that `begin` adds, until all have ended.
async fn serve(
    file: &Path,
    person: impl Person,
    begin: impl AsyncFnOnce(&DurableHandle<Chat>) -> Result<(), Box<dyn Error>>,
) -> Result<(), Box<dyn Error>> {
    let store = Store::open(file, Coordinator::<Chat>::new("assistant"))?;
    let (chats, driver) =
        Driver::with_store(store, |_, report| show(report)).serving(Services(person)).build();
    let driver = tokio::spawn(driver.run());
    let begun = begin(&chats).await;
    while begun.is_ok() && chats.inspect(Coordinator::is_empty).await == Ok(false) {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    chats.shutdown().await;
    driver.await??;
    begun
}

/// Starts a chat unless one was cut short, and lets Ctrl-C cancel it.
async fn begin_or_go_on(chats: &DurableHandle<Chat>) -> Result<(), Box<dyn Error>> {
    let unfinished = chats.inspect(|all| {
        all.machines().find_map(|(_, it)| match it {
            Chat::Assistant(assistant) => Some(assistant.chat),
            Chat::ToolUse(_) => None,
        })
    });
    let chat = match unfinished.await? {
        Some(chat) => chat,
        None => {
            let chat = Timestamp::now().unix_millis();
            chats.submit(format!("ask {chat}"), None, ask(chat)).await?;
            chat
        }
    };
    let chats = chats.clone();
    tokio::spawn(async move {
        if tokio::signal::ctrl_c().await.is_ok() {
            // It fails only if the chat has ended meanwhile.
            _ = chats.send(ChatEvent::Cancel { chat }).await;
        }
    });
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let served = match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [file] if !file.as_encoded_bytes().starts_with(b"-") => {
            serve(file.as_ref(), Terminal::open(), begin_or_go_on).await
        }
        _ => Err("usage: assistant FILE".into()),
    };
    if let Err(error) = served {
        eprintln!("{error}");
        std::process::exit(1);
    }
}
