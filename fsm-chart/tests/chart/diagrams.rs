//! DOT, Mermaid and pictures.

use std::process::Command;

use fsm_chart::diagram::{Diagram, Edge, Format, Node, RenderError, Shape};
use fsm_chart::{Goal, History, Source, State, Statechart, Target, Timer, Transition};

const AWKWARD: &str = "a\"]; x -> y \\N &amp; <b>`c`</b> %%{init}%% #9; $$ fa:fa-car é\\";

fn order() -> Diagram {
    let resume = Target::History("open".into());
    let chart = Statechart::builder("Order")
        .state(State::new("open"))
        .state(State::new("quoting").parent("open").action("quote"))
        .state(State::new("waiting").parent("open").environment())
        .state(State::new("on_hold").blocking())
        .state(State::new("disputed").environment())
        .state(State::new("shipped").final_state().payoff(20))
        .state(State::new("cancelled").final_state())
        .on("quoting", "Quoted", "waiting")
        .on("waiting", "Haggle", "quoting")
        .transition(Transition::internal("waiting", "Ask").action("answer"))
        .transition(Transition::new("waiting", "Pay", "shipped").guard("in_stock").action("ship"))
        .transition(Transition::new("open", "after 7d", "cancelled").timer(Timer::Timeout))
        .on("open", "Hold", "on_hold")
        .on("open", "Reset", "open")
        .transition(Transition::between(Source::State("on_hold".into()), "Resume", resume))
        .on("on_hold", "Complain", "disputed")
        .on("disputed", "Appeal", "disputed")
        .transition(Transition::teleport("Cancel", "cancelled"))
        .build()
        .unwrap();
    chart.diagram(&[chart.find("disputed").unwrap()])
}

fn washer() -> Diagram {
    let from = |source: &str, event, goals: &[Goal]| {
        Transition::to_all(Source::State(source.into()), event, goals.to_vec())
    };
    let chart =
        crate::regions::tree("off paused on|<programme<wash rinse spun.> door<shut ajar> lamp>")
            .on("off", "Start", "on")
            .on("wash", "Drained", "rinse")
            .transition(Transition::new("rinse", "", "spun").guard("dry").eager())
            .on("shut", "Open", "ajar")
            .on("ajar", "Close", "shut")
            .on("on", "Pause", "paused")
            .transition(from("off", "Quick", &["rinse".into(), "ajar".into()]))
            .transition(from("paused", "Go", &[Goal::history("on", History::Resume)]))
            .transition(from(
                "off",
                "Again",
                &[Goal::history("programme", History::Shallow).or(["rinse"])],
            ))
            .transition(Transition::done("programme", "off"));
    chart.build().unwrap().diagram(&[])
}

fn labelled(text: &str) -> Diagram {
    let mut diagram = Diagram::new(text);
    let frame = diagram.node(Node::new(text));
    let inner = diagram.node(Node { parent: Some(frame), ..Node::new(text) });
    diagram.edge(Edge::new(inner, inner, text));
    diagram
}

/// Set `BLESS=1` to write the files anew.
#[test]
fn output_is_as_recorded() {
    for (name, diagram) in
        [("order", order()), ("washer", washer()), ("awkward", labelled(AWKWARD))]
    {
        for (extension, text) in [("dot", diagram.to_dot()), ("mmd", diagram.to_mermaid())] {
            let path =
                format!("{}/tests/chart/expected/{name}.{extension}", env!("CARGO_MANIFEST_DIR"));
            if std::env::var_os("BLESS").is_some() {
                std::fs::write(&path, &text).unwrap();
            }
            assert_eq!(
                text,
                std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n"),
                "{path}"
            );
        }
    }
}

#[test]
fn styles_and_ids_can_be_chosen() {
    let mut diagram = Diagram::new("Behaviour");
    let node = Node { id: Some(7), shape: Shape::Diamond, filled: true, ..Node::new("a\r\nb\0") };
    let node = diagram.node(node);
    diagram.edge(Edge {
        id: Some(9),
        dashed: true,
        faint: true,
        ..Edge::new(node, node, "1.go()")
    });
    let dot = diagram.to_dot();
    assert!(
        dot.contains("id=\"node7\", label=\"a\\nb\u{fffd}\", shape=diamond, style=filled"),
        "{dot}"
    );
    assert!(
        dot.contains("id=\"edge9\", label=\" 1.go() \", style=dashed, color=\"#00000050\""),
        "{dot}"
    );
}

#[test]
fn formats_parse_from_their_names() {
    assert!(Format::ALL.iter().all(|format| format.name().parse::<Format>().unwrap() == *format));
    assert_eq!(
        "gif".parse::<Format>().unwrap_err().to_string(),
        "`gif` is not a diagram format; the formats are dot, mermaid, svg, png, pdf"
    );
}

/// Runs itself again with a `PATH` that holds no `dot`.
#[test]
fn a_missing_dot_is_explained() {
    let no_programs = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");
    if std::env::var_os("PATH").is_some_and(|path| path == no_programs) {
        assert!(matches!(order().render(Format::Svg), Err(RenderError::GraphvizMissing)));
        return;
    }
    let mut again = Command::new(std::env::current_exe().unwrap());
    let output = again.arg("a_missing_dot_is_explained").env("PATH", no_programs).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
}

#[test]
#[ignore = "needs Graphviz"]
fn graphviz_draws_pictures_in_which_text_stays_text() {
    assert!(order().render(Format::Png).unwrap().starts_with(b"\x89PNG"));
    assert!(washer().render(Format::Png).unwrap().starts_with(b"\x89PNG"));
    assert!(order().render(Format::Pdf).unwrap().starts_with(b"%PDF"));

    let svg = |text: &str| String::from_utf8(labelled(text).render(Format::Svg).unwrap()).unwrap();
    let as_xml = AWKWARD.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let as_xml = as_xml.replace('"', "&quot;").replace('-', "&#45;");
    for lines in [1, 2] {
        let picture = svg(&vec![AWKWARD; lines].join("\n"));
        let shown =
            picture.lines().filter(|line| line.starts_with("<text") && line.contains(&as_xml));
        assert_eq!(shown.count(), 3 * lines, "{picture}");
    }
    for blank in ["", "\n", "\n\nx", "x\n \n"] {
        assert!(svg(blank).contains("</svg>"));
    }
    assert!(svg(&format!("{}\n", "é".repeat(50)).repeat(200)).contains("</svg>"));
}
