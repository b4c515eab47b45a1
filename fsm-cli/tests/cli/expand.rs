use std::process::{Command, Stdio};

use crate::{DOOR, Folder, Run, assert_snapshot, fsmc};

#[test]
fn the_output_is_rust_laid_out_for_reading() {
    let run = fsmc("expand", include_str!("../../../examples/turnstile/turnstile.script"));
    run.assert(0, &[]);
    assert_snapshot("turnstile.rs.txt", &run.stdout);
}

#[test]
fn each_rule_gets_a_name_of_its_own_and_its_text_stays_text() {
    let script = r#"Script: Odd States: <"3 a" über> StartState: "3 a" Events: event:Go(n: u8)
        Rules:
            "3 a" | EventReceived(Go(n)) AND { *n > 1 } -> { println!("two
lines */") } | über
            "3 a" | EventReceived(Go(n)) AND { *n > 0 }
            "3 a" | EventReceived(Go(n))
            über | EventReceived(Go(n)) | "3 a""#;
    let run = fsmc("expand", script);
    run.assert(0, &[]);
    for constant in ["RULE: usize = 0", "_3_A_ON_GO: usize = 1", "_3_A_ON_GO_2: usize = 2"] {
        assert!(run.stdout.contains(constant), "{constant} is not in {}", run.stdout);
    }
    let quotation = run.stdout.lines().find(|line| line.trim().starts_with("// 3 a |"));
    assert!(quotation.unwrap().ends_with("lines */\") } | über"), "{quotation:?}");
    // The third rule takes whatever the first two refuse.
    assert!(!run.stdout.contains("Refused"));
}

const SHOP: &str = r#"
Protocol: Shop<T: Copy + Default>
Error: std::num::ParseIntError
SharedVariables: sold: u32
Events: event:Order(id: u8, count: String) msg:paid out:Parcel(count: u32)

Script: Sale
States: <open<new waiting(count: u32)> done>
StartState: open
FinalStates: <done>
Parameters: id: u8
Variables: note: T, parsed: u32
Key: id
InitiateBy: event:Order -> noFunction
Rules:
    new | EventReceived(Order(_, count)) AND NOT { count.is_empty() }
        -> parse(count)? | waiting(2 * (self.parsed + 1))
    waiting(count) | MessageReceived(paid)
        -> Emit(Parcel(count)), { cx.shared.sold += count } | done
    open | MessageReceived(paid) -> Defer
    open | Timeout(1h) | done
Functions:
    fn parse(&mut self, text: &str) -> Result<(), std::num::ParseIntError> {
        text.parse().map(|count| self.parsed = count)
    }
"#;

const MAIN: &str = r#"
use fsm_runtime::Context;
include!("door.rs");
include!("shop.rs");
include!("ring.rs");

fn main() {
    let mut cx = Context::new();
    let mut door = Door::new(&mut cx);
    door.handle_event(DoorEvent::Push, &mut cx).unwrap();

    let mut cx = Context::new();
    let mut ring = Ring::new(&mut cx);
    (0..270).for_each(|_| ring.handle_event(RingEvent::Step, &mut cx).unwrap());

    let mut cx = Context::new();
    let mut sale = Sale::<f32>::new(7, &mut cx);
    sale.handle_message(ShopMessage::Paid, &mut cx).unwrap();
    sale.handle_event(ShopEvent::Order { id: 7, count: "4".into() }, &mut cx).unwrap();
    print!("{} {} {} {} {}", door.state(), ring.state(), ring.last, sale.state(), cx.shared.sold);
}
"#;

#[test]
fn the_output_compiles_runs_and_is_documented() {
    // Long enough for its `match`es to be split.
    let states: String = (0..200).map(|it| format!("s{it} ")).collect();
    let rule = |it| {
        format!("s{it} | EventReceived(\"Step\") -> {{ self.last = {it} }} | s{}\n", (it + 1) % 200)
    };
    let rules: String = (0..200).map(rule).collect();
    let ring =
        format!("Script: Ring States: {states} StartState: s0 Variables: last: u8 Rules: {rules}");
    let [door, shop, ring] = [DOOR, SHOP, &ring].map(|script| {
        let run = fsmc("expand", script);
        run.assert(0, &[]);
        run.stdout
    });
    let manifest = format!(
        "[workspace]\n[package]\nname = 'expanded'\nedition = '2024'\n[dependencies]\n\
         fsm-runtime = {{ path = {:?}, default-features = false, features = ['std'] }}",
        concat!(env!("CARGO_MANIFEST_DIR"), "/../fsm-runtime")
    );
    let folder = Folder::with(&[
        ("Cargo.toml", &manifest),
        ("src/main.rs", MAIN),
        ("src/door.rs", &door),
        ("src/shop.rs", &shop),
        ("src/ring.rs", &ring),
    ]);
    let cargo = |command| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args([command, "--offline", "--target-dir", "target"]).current_dir(folder.0.path());
        let run = Run::of(&mut cargo);
        run.assert(0, &[]);
        run.stdout
    };
    assert_eq!(cargo("run"), "open s70 69 done 10");

    cargo("rustdoc");
    let page = folder.0.path().join("target/doc/expanded/struct.Sale.html");
    let page = std::fs::read_to_string(page).unwrap();
    assert!(page.contains("method.handle_event") && !page.contains("method.select"));
}

#[test]
fn a_script_with_an_error_gives_no_code() {
    let run = fsmc("expand", &DOOR.replace("+= 1", "+="));
    run.assert(1, &["a.script:15:"]);
    assert_eq!(run.stdout, "");
}

#[test]
fn windows_files_give_the_same_code() {
    let saved = format!("\u{feff}{}", DOOR.replace('\n', "\r\n"));
    assert_eq!(fsmc("expand", &saved), fsmc("expand", DOOR));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::with(&[("a.script", DOOR)]);
    for command in ["expand", "check", "analyze", "diagram"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = folder.command(&[command, "a.script"]);
        command.stdout(writer.try_clone().unwrap()).stderr(writer).stdin(Stdio::null());
        assert_eq!(command.status().unwrap().code(), Some(0));
    }
}
