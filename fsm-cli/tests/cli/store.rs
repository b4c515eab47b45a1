//! `fsmc store`, but for `check`.

use std::path::PathBuf;

use fsm_runtime::{Coordinator, Store, fsm_script};
use serde_json::{Value, json};

use crate::{Folder, Run};

fsm_script! {
    Protocol: Desk
    Derive: Serialize, Deserialize
    Allow: dead_end
    Events: event:Open(name: String, #[secret] pin: String)  event:Note(name: String, text: String)
        event:Close(name: String)  event:Break(name: String)  out:Welcome(pin: String)

    Script: Ticket
    States: <live<new noted> closed>
    StartState: live
    FinalStates: <closed>
    Key: name
    Parameters: name: String, pin: String
    Variables: text: String
    InitiateBy: event:Open
    Rules:
        new  | Entry -> Emit(Welcome(self.pin.clone()))
        new  | EventReceived(Note(_, text)) -> { self.text = text } | noted
        new  | Timeout(2h) | closed
        live | EventReceived(Close) | closed
        live | EventReceived(Break) -> { assert!(self.name.is_empty(), "it broke") }

    Script: Clerk
    States: <on[parallel]<desk<idle busy> phone<quiet ringing>>>
    StartState: on
    Variables: shift: u8 = 3
    Allow: unreachable_state
}

const PIN: &str = "pin-4711";
const HOSTILE: &str = "eve\n\u{1b}[2J\u{9b}\u{202e}";

fn open(folder: &Folder) -> Store<Desk> {
    Store::open(file(folder), Coordinator::new("desk")).unwrap()
}

fn file(folder: &Folder) -> PathBuf {
    folder.0.path().join("desk.redb")
}

/// `ann` is new, `bob` noted, `cat` closed, and `dan` suspended.
fn filled(folder: &Folder) -> Store<Desk> {
    let mut store = open(folder);
    store.coordinator_mut().start(Clerk::new).unwrap();
    for name in ["ann", "bob", "cat", "dan"] {
        store.handle(
            format!("open {name}"),
            None,
            DeskEvent::Open { name: name.into(), pin: PIN.into() },
        );
    }
    store.handle("1", None, DeskEvent::Note { name: "bob".into(), text: "late".into() });
    store.handle("2", None, DeskEvent::Close { name: "cat".into() });
    store.handle("3", None, DeskEvent::Break { name: "dan".into() });
    store.commit().unwrap();
    store
}

fn desk() -> Folder {
    let folder = Folder::with(&[]);
    filled(&folder);
    folder
}

impl Folder {
    /// Runs `fsmc store` on `desk.redb`, with the words of `line` around that.
    fn store(&self, line: &str) -> Run {
        let mut words: Vec<_> = ["store"].into_iter().chain(line.split(' ')).collect();
        words.insert(2, "desk.redb");
        self.run(&words)
    }

    #[track_caller]
    fn text(&self, line: &str) -> String {
        let run = self.store(line);
        run.assert(0, &[]);
        run.stdout
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        self.text(&format!("{line} --json")).parse().unwrap()
    }

    /// The second column of `list`.
    #[track_caller]
    fn listed(&self, options: &str) -> Vec<String> {
        let text = self.text(format!("list {options}").trim());
        text.lines().map(|line| line.split('\t').nth(1).unwrap().into()).collect()
    }
}

const QUESTIONS: [&str; 8] = [
    "info",
    "list",
    "show ann",
    "show cat",
    "history ann",
    "history cat",
    "suspended",
    "unconfirmed",
];

#[test]
fn info_counts_what_the_store_holds() {
    let folder = desk();
    let info = folder.json("info");
    assert_eq!(
        [&info["agent"], &info["machines"], &info["suspended"]],
        [&json!("desk"), &json!(4), &json!(1)]
    );
    assert!(folder.text("info").contains(" 2  Ticket new\n"));
}

#[test]
fn list_has_a_line_for_each_machine_that_its_filters_admit() {
    let folder = desk();
    assert_eq!(folder.listed("--script Ticket"), ["ann", "bob", "dan"]);
    assert_eq!(folder.listed("--state live --older-than 0s"), ["ann", "bob", "dan"]);
    assert_eq!(folder.listed("--state noted"), ["bob"]);
    assert_eq!(folder.listed("--older-than 1h"), [""; 0]);
    assert_eq!(folder.json("list --older-than 1h"), json!([]));
    assert_eq!(folder.json("list")[1]["key"], "ann");

    let text = folder.text("list");
    let lines: Vec<Vec<_>> = text.lines().map(|line| line.split('\t').collect()).collect();
    assert!(lines[0][1].starts_with(r#"{"shift": 3} (id "#), "{text}");
    assert_eq!([lines[0][2], lines[0][4], lines[3][4]], ["idle quiet", "no deadline", "suspended"]);
    assert!(lines[1][4].starts_with("due in 1h 5"), "{text}");
}

#[test]
fn a_slip_is_pointed_out() {
    let folder = desk();
    folder.store("list --state nwe").assert(1, &["no state `nwe`", "`new`"]);
    folder.store("list --script Tickets").assert(1, &["no script `Tickets`"]);
    folder.store("list --script Ticket --state busy").assert(1, &["no state `busy`"]);
    assert_eq!(folder.store("list --state busy").stderr, "");
    folder.store("list --older-than soon").assert(2, &["--older-than"]);
    folder.store("show eve").assert(1, &["no machine with the key `eve`"]);
    folder.store("history ann --script Clerk").assert(1, &["the script `Clerk` and the key `ann`"]);
}

#[test]
fn show_and_history_find_live_and_finished_machines() {
    let folder = desk();
    let bob = folder.json("show bob")["machines"][0].take();
    assert_eq!((&bob["states"], &bob["variables"]["text"]), (&json!(["noted"]), &json!("late")));
    assert_eq!(folder.json(&format!("show --id {}", bob["id"]))["machines"][0], bob);
    assert!(folder.text("show ann").contains("new | Timeout(2h)"));
    assert_eq!(folder.json("show cat")["ending"]["states"], json!(["closed"]));

    let history = folder.text("history cat");
    let lines: Vec<_> = history.lines().collect();
    assert!(lines[1].contains("event Open") && lines[1].contains("(id open cat)"), "{history}");
    assert!(lines[2].ends_with("new -> closed; finished") && lines.len() == 3, "{history}");
    let latest = folder.store("history cat --limit 1");
    latest.assert(0, &["steps before these"]);
    assert!(latest.stdout.lines().eq([lines[0], lines[2]]));
}

#[test]
fn suspended_machines_and_unconfirmed_output_are_told() {
    let folder = desk();
    let text = folder.text("suspended");
    assert!(["Ticket dan", "it broke", "event Break"].iter().all(|it| text.contains(it)), "{text}");
    assert_eq!(folder.json("suspended")[0]["machine"]["key"], "dan");
    assert_eq!(folder.text("unconfirmed").matches("Welcome").count(), 4);

    let mut store = open(&folder);
    while let Some((id, _)) = store.next_output() {
        store.confirm(id);
    }
    store.commit().unwrap();
    drop(store);
    assert_eq!(folder.json("unconfirmed"), json!([]));
}

#[test]
fn no_answer_holds_a_secret_or_changes_a_byte_of_a_crashed_file() {
    let (running, folder) = (Folder::with(&[]), Folder::with(&[]));
    let store = filled(&running);
    let crashed = std::fs::read(file(&running)).unwrap();
    drop(store);
    assert!(crashed != std::fs::read(file(&running)).unwrap());
    std::fs::write(file(&folder), &crashed).unwrap();

    for question in QUESTIONS {
        let answers = folder.text(question) + &folder.json(question).to_string();
        assert!(!answers.contains(PIN), "{question}: {answers}");
    }
    assert!(folder.text("show ann").contains("<secret>"));
    assert!(crashed == std::fs::read(file(&folder)).unwrap());
    assert_eq!(std::fs::read_dir(folder.0.path()).unwrap().count(), 1);
}

#[test]
fn text_from_a_store_stays_text() {
    let folder = Folder::with(&[]);
    let mut store = open(&folder);
    store.handle(HOSTILE, None, DeskEvent::Open { name: HOSTILE.into(), pin: PIN.into() });
    store.handle("2", None, DeskEvent::Break { name: HOSTILE.into() });
    store.commit().unwrap();
    drop(store);

    assert_eq!(folder.listed(""), [r"eve\n\u{1b}[2J\u{9b}\u{202e}"]);
    assert_eq!(folder.json("list")[0]["key"], HOSTILE);
    for question in ["list", "suspended", &format!("show {HOSTILE}"), &format!("history {HOSTILE}")]
    {
        let answers = folder.text(question) + &folder.text(&format!("{question} --json"));
        assert!(!answers.contains(['\u{1b}', '\u{9b}', '\u{202e}']) && !answers.contains("eve\n"));
    }
}

#[test]
fn a_key_is_found_as_list_prints_it() {
    let (folder, names) = (Folder::with(&[]), [HOSTILE, "x\ty", r"x\ty", r"c:\new", "end\\"]);
    let mut store = open(&folder);
    for name in names {
        store.handle(name, None, DeskEvent::Open { name: name.into(), pin: PIN.into() });
    }
    store.commit().unwrap();
    drop(store);

    let printed = folder.listed("");
    assert_eq!(printed[1..3], [r"x\ty", r"x\\ty"]);
    for (name, printed) in names.into_iter().zip(printed) {
        assert_eq!(folder.json(&format!("show {printed}"))["machines"][0]["key"], name);
        assert_eq!(folder.json(&format!("history {printed}"))["steps"][0]["key"], name);
    }
    assert_eq!(folder.json(r"show c:\new")["machines"][0]["key"], r"c:\new");
}

#[test]
fn a_file_that_cannot_be_read_gets_a_clear_message() {
    let folder = Folder::with(&[("notes.txt", "no store"), ("empty", "")]);
    folder.store("list").assert(1, &["`desk.redb` cannot be read"]);
    assert!(!file(&folder).exists());
    for name in ["notes.txt", "empty"] {
        folder.run(&["store", "info", name]).assert(1, &["is damaged, or is no store"]);
    }
    let _running = open(&folder);
    folder.store("list").assert(1, &["is in use by a running program", "backup"]);
}

#[test]
fn a_backup_shows_its_progress_and_holds_the_same() {
    let folder = desk();
    let run = folder.store("backup copy.redb --progress");
    run.assert(0, &["checking: 0%\n", "checking: 100%\n", "backing up: 100%\n"]);
    folder.store("list --progress").assert(0, &["loading: 0%\n", "loading: 100%\n"]);
    let copied = folder.run(&["store", "list", "copy.redb", "--json"]);
    assert_eq!(copied.stdout, folder.text("list --json"));
}

/// A folder whose `desk.redb` is this file of an earlier release.
fn released(name: &str) -> Folder {
    let folder = Folder::with(&[]);
    let packed = format!("{}/../tests/store/fixtures/{name}.redb.zlib", env!("CARGO_MANIFEST_DIR"));
    let bytes = miniz_oxide::inflate::decompress_to_vec_zlib(&std::fs::read(packed).unwrap());
    std::fs::write(file(&folder), bytes.unwrap()).unwrap();
    folder
}

#[test]
fn a_file_of_format_1_is_read_by_its_variables() {
    for name in ["museum-1-closed", "museum-1-crashed"] {
        let folder = released(name);
        let before = std::fs::read(file(&folder)).unwrap();
        let (info, list) = (folder.json("info"), folder.json("list"));
        assert_eq!(
            (&info["format"], &info["machines"]),
            (&json!(1), &json!(folder.listed("").len()))
        );
        let first = &list[0];
        assert!(first["key"].is_null() && first["since"].is_null());
        let number =
            first["variables"].as_object().unwrap().values().find(|it| it.is_u64()).unwrap();
        assert_eq!(folder.json(&format!("show {number}"))["machines"][0], *first);
        folder.store(&format!("history {number}")).assert(0, &["keeps none of its steps"]);
        folder.store("list --older-than 1h").assert(0, &["does not tell the age"]);
        assert_eq!(folder.json("unconfirmed").as_array().unwrap().len(), info["unconfirmed"]);
        assert!(before == std::fs::read(file(&folder)).unwrap());
    }
}

#[test]
fn a_file_of_format_1_is_checked_against_its_script() {
    let (_, script) =
        include_str!("../../../tests/snapshot/museum.rs").split_once("fsm_script! {").unwrap();
    let (script, _) = script.split_once("\n}\n").unwrap();
    let folder = released("museum-1-crashed");
    let check = |script: &str| {
        std::fs::write(folder.0.path().join("new.script"), script).unwrap();
        folder.store("check new.script")
    };
    let expected = "only the program can check the values of `Collection`, `Time`\n\
        the script fits the store and its 1493 machines\n";
    assert_eq!(check(script).stdout, expected);
    let run = check(&script.replace("rooms", "halls"));
    run.assert(1, &[]);
    assert!(run.stdout.contains("refused: Visitor 1007: at `machine.Visitor.variables`"));
}

#[test]
fn a_closed_store_is_free_at_once_while_processes_are_started() {
    let folder = desk();
    std::thread::scope(|scope| {
        let starter =
            scope.spawn(|| (0..20).for_each(|_| folder.run(&["--version"]).assert(0, &[])));
        while !starter.is_finished() {
            drop(open(&folder));
        }
    });
}
