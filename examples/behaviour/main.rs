//! A teacher and a student, each run by a JSON file. The student sleeps through the first lesson.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;

use fsm_runtime::Time;
use fsm_runtime::behaviour::{Actions, Behaviour, Notice, Request};

#[derive(Default)]
struct Person {
    products: HashMap<(u64, u64), u64>,
    expected: Option<u64>,
    outbox: Vec<Request>,
    said: Vec<String>,
}

impl Person {
    fn send(&mut self, request: Request) -> bool {
        self.outbox.push(request);
        true
    }
}

fn actions() -> Actions<Person> {
    let mut actions = Actions::<Person>::new();
    actions.add_with("teach", ["table"], |teacher, &(table,): &(u64,), call| {
        let times = call.step() + 1;
        let fact = Request::new("teacher", format!("fact {times}"), "learn");
        teacher.send(fact.arg("table", table).arg("times", times).arg("product", table * times))
    });
    actions.add_with("ask", ["table", "times"], |teacher, &(table, times): &(u64, u64), _| {
        teacher.expected = Some(table * times);
        teacher
            .send(Request::new("teacher", "exam", "answer").arg("table", table).arg("times", times))
    });
    actions
        .add_with("mark", ["product"], |teacher, &(product,): &(u64,), _| {
            teacher.expected == Some(product)
        })
        .needs_request();
    actions
        .add_with(
            "learn",
            ["table", "times", "product"],
            |student, &(a, b, product): &(u64, u64, u64), _| {
                student.products.insert((a, b), product);
                true
            },
        )
        .needs_request();
    actions
        .add_with("answer", ["table", "times"], |student, question: &(u64, u64), _| {
            let Some(&product) = student.products.get(question) else { return false };
            student.send(Request::new("student", "exam", "mark").arg("product", product))
        })
        .needs_request();
    actions
}

fn enrol(file: &str) -> Result<(Behaviour<Person>, Person), Box<dyn Error>> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("behaviour").join(file);
    let mut behaviour = Behaviour::load(path, &actions())?;
    behaviour.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
    behaviour.set_wildcard("<table>", 7);
    behaviour.set_wildcard("<patience>", 2.5);
    behaviour.set_wildcard("<partner>", "student");
    behaviour.apply_wildcards()?;
    behaviour.set_listener(|person: &mut Person, notice| {
        if let Notice::Message(text) = notice {
            person.said.push(text.into());
        }
    });
    Ok((behaviour, Person::default()))
}

/// Ticks both machines once a second, and carries their requests to each other.
fn lesson() -> Result<Vec<String>, Box<dyn Error>> {
    let mut class = [enrol("teacher.json")?, enrol("student.json")?];
    let mut transcript = Vec::new();
    for now in (0..20).map(Time::from_secs) {
        for (speaker, listener) in [(0, 1), (1, 0)] {
            let [(behaviour, person), (other, _)] = class.get_disjoint_mut([speaker, listener])?;
            behaviour.act(person, now)?;
            let role = behaviour.role().unwrap_or_default();
            transcript.extend(person.said.drain(..).map(|text| format!("{now} {role}: {text}")));
            for request in person.outbox.drain(..) {
                if let Err(rejected) = other.request(request, now) {
                    transcript.push(format!("{now} ({rejected})"));
                }
            }
        }
    }
    Ok(transcript)
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("{}", lesson()?.join("\n"));
    Ok(())
}

#[test]
fn the_student_passes_after_the_second_lesson() {
    let transcript = lesson().unwrap();
    let count = |text| transcript.iter().filter(|line| line.contains(text)).count();
    assert_eq!([count("is rejected"), count("What is 2 times 7?"), count("Once more")], [4, 2, 1]);
    assert!(transcript.last().unwrap().ends_with("teacher: Well done, student"));
}
