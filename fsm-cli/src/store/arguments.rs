//! The command line of `fsmc store`.

use std::path::PathBuf;
use std::time::Duration;

use fsm_engine::MachineId;
use fsm_host::store::{Filter, Lookup};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    pub question: Question,
    /// Print JSON, for tools
    #[arg(long, global = true)]
    pub json: bool,
    /// Show progress even for work that is quick
    #[arg(long, global = true)]
    pub progress: bool,
}

#[derive(clap::Subcommand)]
pub enum Question {
    /// Whose store it is, how large, and how many machines are in each state
    Info { file: PathBuf },
    /// The live machines, one to a line: script, key, states, age and deadline
    List {
        file: PathBuf,
        #[command(flatten)]
        conditions: Conditions,
    },
    /// All that is saved of one machine, or else how it ended
    Show {
        file: PathBuf,
        #[command(flatten)]
        subject: Subject,
    },
    /// The steps of one machine, even one that has finished
    History {
        file: PathBuf,
        #[command(flatten)]
        subject: Subject,
        /// Only the latest so many steps
        #[arg(long, value_name = "COUNT", default_value = "1000")]
        limit: std::num::NonZero<usize>,
    },
    /// The suspended machines, with their causes and the input that waits for them
    Suspended { file: PathBuf },
    /// The output that the host has not confirmed, which comes again at the next opening
    #[command(visible_alias = "output")]
    Unconfirmed { file: PathBuf },
    /// Before a deploy: which machines a script would refuse, and which timers would start or vanish
    Check {
        file: PathBuf,
        /// The script, or the protocol, that is to open the store
        script: PathBuf,
    },
    /// Write a compact copy
    Backup {
        file: PathBuf,
        /// The new file
        copy: PathBuf,
    },
}

#[derive(clap::Args)]
pub struct Conditions {
    /// Only machines of this script
    #[arg(long, value_name = "NAME")]
    pub script: Option<String>,
    /// Only those in this state, or in one inside it
    #[arg(long, value_name = "NAME")]
    pub state: Option<String>,
    /// Only those that have been in `--state`, or have not moved, for this long, such as 90s, 15min or 2d
    #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
    pub older_than: Option<Duration>,
}

impl Conditions {
    pub fn filter(&self) -> Filter {
        let filter = self.script.iter().fold(Filter::new(), Filter::script);
        let filter = self.state.iter().fold(filter, Filter::state);
        self.older_than.into_iter().fold(filter, Filter::older_than)
    }
}

/// A machine, as the user names it.
#[derive(Clone, clap::Args)]
pub struct Subject {
    /// The machine's key, as `list` prints it
    #[arg(required_unless_present = "id", allow_negative_numbers = true)]
    key: Option<String>,
    /// The machine's id, in place of a key
    #[arg(long, conflicts_with_all = ["key", "script"], value_parser = machine_id)]
    pub id: Option<MachineId>,
    /// Its script, where several have that key
    #[arg(long, value_name = "NAME")]
    script: Option<String>,
}

fn machine_id(text: &str) -> Result<MachineId, &'static str> {
    text.parse().ok().and_then(MachineId::new).ok_or("an id is a whole number above zero")
}

impl Subject {
    /// With the escapes in its key undone, if that has any.
    pub fn unescaped(&self) -> Option<Self> {
        let key = self.key.as_deref().filter(|key| key.contains('\\'))?;
        Some(Self { key: Some(super::keys::unescaped(key)?), ..self.clone() })
    }

    /// For the machines with its key.
    pub fn filter(&self) -> Filter {
        self.script.iter().fold(self.key.iter().fold(Filter::new(), Filter::key), Filter::script)
    }

    pub fn lookup(&self) -> Lookup {
        let by_key = || Lookup::key_text(self.key.as_deref().unwrap_or_default());
        self.script.iter().fold(self.id.map_or_else(by_key, Lookup::id), Lookup::script)
    }
}

impl std::fmt::Display for Subject {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.script.iter().try_for_each(|script| write!(f, "the script `{script}` and "))?;
        match self.id {
            Some(id) => write!(f, "the id {id}"),
            None => write!(f, "the key `{}`", self.key.as_deref().unwrap_or_default()),
        }
    }
}
