use crate::{DOOR, Folder, REVIEW, Run, assert_snapshot, fsmc};

#[test]
fn text_formats_are_stable() {
    let folder = Folder::with(&[("a.script", REVIEW)]);
    assert_snapshot("review.dot", &folder.run(&["diagram", "a.script"]).stdout);
    let mermaid = folder.run(&["diagram", "a.script", "--format", "mermaid"]).stdout;
    assert_snapshot("review.mmd", &mermaid);
    folder.run(&["diagram", "a.script", "-o", "a.mmd"]).assert(0, &[]);
    assert_eq!(std::fs::read_to_string(folder.0.path().join("a.mmd")).unwrap(), mermaid);
}

#[test]
fn a_protocol_has_a_frame_for_each_script() {
    let gate = DOOR.replace("Door", "Gate").replace("StartState: shut", "StartState: open");
    let folder = Folder::with(&[("a.script", &format!("Protocol: House {DOOR} {gate}"))]);
    let both = folder.run(&["diagram", "a.script"]).stdout;
    assert!(both.contains("label=\"Door\"") && both.contains("label=\"Gate\""));
    assert!(both.contains("node0 -> node1 ") && both.contains("node3 -> node5 "), "{both}");
    let one = folder.run(&["diagram", "a.script", "--script", "Gate"]).stdout;
    assert!(one.starts_with("digraph \"Gate\"") && !one.contains("cluster"));
    folder.run(&["diagram", "a.script", "--script", "Roof"]).assert(1, &["has `Door`, `Gate`"]);
}

#[test]
fn mistakes_are_explained() {
    let folder = Folder::with(&[("a.script", DOOR)]);
    folder.run(&["diagram", "a.script", "-f", "gif"]).assert(2, &["dot, mermaid, svg, png, pdf"]);
    folder.run(&["diagram", "a.script", "-o", "a.gif"]).assert(1, &["add `--format`"]);
    folder.run(&["diagram", "a.script", "-f", "dot", "-o", "./a.script"]).assert(1, &["overwrite"]);
    Run::of(folder.command(&["diagram", "a.script", "-f", "svg"]).env("PATH", folder.0.path()))
        .assert(1, &["pictures need Graphviz"]);
    fsmc("diagram", &DOOR.replace("| open\n", "| opne\n")).assert(1, &["no state `opne`"]);
}

#[test]
fn a_picture_too_large_to_lay_out_is_refused() {
    let folder =
        Folder::with(&[("a.script", &format!("Script: P Policy: \"{}\"", "a ".repeat(1000)))]);
    folder.run(&["diagram", "a.script", "-f", "svg"]).assert(1, &["at most 1000 states"]);
}

#[test]
fn a_diagram_that_mermaid_would_refuse_comes_with_a_warning() {
    let draw = |events: String| {
        let folder = Folder::with(&[("a.script", &format!("Script: P Policy: \"{events}\""))]);
        folder.run(&["diagram", "a.script", "-f", "mermaid"])
    };
    let large = draw("a ".repeat(510));
    large.assert(0, &["`maxTextSize` allows 50000", "511 arrows, where `maxEdges` allows 500"]);
    assert!(large.stdout.starts_with("%% Warning: "));
    let wordy = draw(format!("{} ", "a".repeat(200)).repeat(250));
    assert!(wordy.stderr.contains("maxTextSize") && !wordy.stderr.contains("maxEdges"));
    assert_eq!(draw("a ".repeat(300)).stderr, "");
}

#[test]
#[ignore = "needs Graphviz"]
fn graphviz_draws_each_kind_of_picture() {
    let folder = Folder::with(&[("a.script", REVIEW)]);
    for (name, start) in [("a.svg", &b"<?xml"[..]), ("a.png", b"\x89PNG"), ("a.pdf", b"%PDF")] {
        folder.run(&["diagram", "a.script", "-o", name]).assert(0, &[]);
        assert!(std::fs::read(folder.0.path().join(name)).unwrap().starts_with(start), "{name}");
    }
    let svg = std::fs::read_to_string(folder.0.path().join("a.svg")).unwrap();
    assert!(svg.contains("&lt;b&gt;&amp;&lt;/b&gt;"));
}

#[test]
fn calls_answers_and_patterns_are_shown() {
    let folder = Folder::with(&[("a.script", crate::ORDER)]);
    for format in ["dot", "mermaid"] {
        let run = folder.run(&["diagram", "a.script", "--format", format]);
        run.assert(0, &[]);
        assert_snapshot(&format!("order.{format}"), &run.stdout);
    }
}
