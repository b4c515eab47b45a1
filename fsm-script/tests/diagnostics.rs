//! Each kind of mistake, with its message and the text that it points at.

use fsm_script::{Compilation, Goal};

/// A script with `more` in it, whose states are all reachable and can all be left.
fn script(more: &str) -> String {
    format!(
        "Script: S States: <a b p<c d> held(n: u8) end> StartState: a FinalStates: <end>
        Events: event:Go event:Pair(x: u8, y: u8) msg:hello out:Note
        Allow: unused_input, unreachable_state
        Rules: * | EventReceived(\"Quit\") | end
        {more}"
    )
}

/// The one diagnostic of `text` must hold `message`, and underline what follows the `^` in `text`.
#[track_caller]
fn assert_reports(text: &str, message: &str) {
    let (before, _) = text.split_once('^').expect("a marker");
    let (line, column) =
        (before.lines().count(), before.rsplit('\n').next().unwrap().chars().count() + 1);
    let compilation = Compilation::from_text("s.script", &text.replacen('^', "", 1), Goal::Expand);
    let report = compilation.report(false);
    assert_eq!(compilation.errors() + compilation.warnings(), 1, "for {text}\n{report}");
    assert!(report.contains(message), "no `{message}` in\n{report}");
    assert!(
        report.contains(&format!("s.script:{}:{column}\n", line.max(1))),
        "not at {line}:{column}\n{report}"
    );
}

#[track_caller]
fn assert_each(cases: &[(&str, &str)]) {
    cases.iter().for_each(|(more, message)| assert_reports(&script(more), message));
}

#[test]
fn slips_of_syntax() {
    assert_each(&[
        ("a ^EventReceived(Go) | b", "expected `|`, found `EventReceived`"),
        ("a | EventReceived(Go) ^=> f() | b", "found `=>`"),
        ("a | EventReceived(Go) -> f() ^g() | b  b | EventReceived(Go) | a", "found `g`"),
        ("a | EventReceived(Go) ^and f() | b", "found `and`"),
        ("a | EventReceived(Go) AND ^| b", "expected a condition"),
        ("a | EventReceived(Go) ^->", "expected an action after this"),
        ("a | EventReceived^(Go | b", "never closed"),
        ("a | f(1^] | b", "does not match"),
        ("a | EventReceived(^\"Go) | b", "string is never closed"),
        ("a | EventReceived(^“Go”) | b", "use a straight"),
        ("a | EventReceived(Go) -> self.v^.clear() | b", "goes in `{ }`"),
        ("a | EventReceived(Go) | p^.c  b | EventReceived(Go) | a", "without its parent"),
        ("a | EventReceived(Go) -> f(1)^; f(2) | b", "commas separate actions"),
        ("a | EventReceived(Go) -> f();  b ^EventReceived(Go) | a", "expected `|`"),
        ("a | EventReceived(Go) AND f(1) | g(1) ^| b", "in place of `->`"),
        ("a | EventReceived(Go) |  b ^| EventReceived(Go) | a", "a part of it missing"),
        ("a | EventReceived(Go) -> Emit(SOutput^::Note)", "without its enum"),
        ("held(^3) | EventReceived(Go) | b", "to test a state's data"),
        ("Events: call:Ask(n: u8) ^=> u8", "a call is `call:Name(field: Type) -> Answer`"),
        ("Include: other^.script", "quote a path"),
        (r#"Include: ^"sub\common.script""#, "`/` works on every system"),
        ("States: <^0 1>", "quote a path, or a name"),
        ("Variables: n: u8 ^event:Set(n: u8) event:Add(n: u8)", "write `Events:` before it"),
        ("Variables: #[^cfg(test)] calls: u8", "`cfg` cannot remove this"),
        ("#[^cfg(test)] a | EventReceived(Go) | b", "`cfg` cannot remove this"),
        ("Derive: Clone, ^Default", "use `new`"),
        ("Variables: count ^u32", "expected `:`"),
        ("Variables: ^FinalState: end", "did you mean `FinalStates:`?"),
        ("Events: ^evnt:Stop", "`event:`"),
        ("^rules: a | f() | b", "did you mean `Rules:`?"),
        ("Functions: fn f() {} ^Rules:", "cannot follow `Functions:`"),
        ("Functions: ^struct X;", "expected `fn` or `const`"),
        ("Functions: ^Vector bids = new Vector();", "looks like Java"),
    ]);
}

#[test]
fn names_that_mean_nothing() {
    assert_each(&[
        ("a | EventReceived(^Og) | b", "did you mean `Go`?"),
        ("a | EventReceived(^hello) | b", "it is declared as `msg:hello`"),
        ("a | ^EventRecieved(Go) | b", "did you mean `EventReceived`?"),
        ("a | ^Go | b", "did you mean `EventReceived(Go)`?"),
        ("a | ^ready | b  Variables: ready: bool", "did you mean `{ self.ready }`?"),
        ("a | ^nocondition | b", "did you mean `noCondition`?"),
        ("a | EventReceived(Go) -> ^b", "a target follows a `|`"),
        ("a | EventReceived(Go) -> ^Emitt(Note)", "did you mean `Emit`?"),
        ("[^reenter] a | EventReceived(Go) -> f()", "needs a state to leave, and a target"),
        ("[^reenter] * | EventReceived(Go) | a", "needs a state to leave, and a target"),
        (r#"a | EventReceived(^"%") | b"#, r#"declare it as `"%"[rust = Name]`"#),
        ("Events: event:Go[rust = A] event:Go[rust = ^B]", "another name in Rust already"),
        ("Events: event:Go[^brodcast]", "did you mean `broadcast`?"),
        ("Events: out:Note[^broadcast]", "an output has no option `broadcast`"),
        ("[^urgnet] a | EventReceived(Go) | b", "did you mean `urgent`?"),
        ("InheritsFrom: ^Base", "no script `Base`"),
        ("Include: ^\"absent.script\"", "cannot read `absent.script`"),
        ("Allow: ^dead_ends", "did you mean `dead_end`?"),
        ("Functions: fn ^state(&self) {}", "belongs to the generated code"),
        ("States: <^a>", "declared twice"),
    ]);
}

#[test]
fn rules_that_mean_nothing() {
    assert_each(&[
        ("a | ^noCondition -> f()", "would stay enabled forever"),
        ("^a | noCondition | b  b | noCondition | a", "for ever: a -> b -> a"),
        ("^a | EventReceived(Go) -> Raise(Go)", "raises the event that it takes"),
        ("a | NOT ^EventReceived(Go) | b", "cannot stand under `NOT`"),
        (
            "a | EventReceived(Pair(x, _)) OR Timeout(1s) -> f(^x) | b",
            "no value for one of this rule's triggers",
        ),
        ("a | EventReceived(Go) -> f(^sender)", "only a rule for a message"),
        ("a | EventReceived(^Pair(x)) | b", "has 2 fields"),
        ("a | EventReceived(Pair(^y, _)) | b", "names bind by position"),
        ("held(^true) | EventReceived(Go) | b", "test it with `{ matches!(*n, true) }`"),
        ("held(^MAX) | EventReceived(Go) | b", "cannot compare one with `MAX`"),
        ("a | EventReceived(Go) | ^held", "has one field, `n`, but 0 are given"),
        ("a | EventReceived(Go) | History(^b)", "has no history"),
        ("a | EventReceived(Go) -> ^Defer | b", "stands alone"),
        ("a | ^Timeout(1s) -> Defer", "needs one event or message"),
        ("a | Entry | ^b", "a hook cannot have a target"),
        ("a | Entry -> ^f()? Error: E", "a hook cannot have actions with `?`"),
        ("a | EventReceived(Go) -> ^f()?", "needs an error type"),
        ("a | EventReceived(Go) -> g(), ^f()? Error: E", "come before the others"),
        ("^end | EventReceived(Go) | a", "is final"),
        ("<p ^c> | EventReceived(Go) | a", "covered already"),
        ("a | Timeout(^10) | b", "needs a unit"),
        ("a | Timeout(^999999d) | b", "not a duration"),
        ("a | Every(^0s) -> f()", "above zero"),
        ("a | At(^cx.shared.t) | b", "cannot use `cx`"),
        ("a | EventReceived(Go) -> ^Defer Capacity: 0", "needs a queue"),
        ("a | ^EventReceived(Go) AND EventReceived(Pair) | b Capacity: 0", "needs a queue"),
        ("Events: event:Text(text: ^&str)", "cannot borrow for just one call"),
        (
            "^a | EventReceived(Go) -> Emit(Note), Emit(Note) Capacity: 1 [outbox = 1]",
            "there is room for 1",
        ),
    ]);
}

#[test]
fn patterns_that_mean_nothing() {
    assert_each(&[
        ("a | EventReceived(Pair { ^z, .. }) | b", "`Pair` has no field `z`"),
        ("a | EventReceived(^Pair { x: 1 }) | b", "and `..` the rest"),
        ("a | EventReceived(Pair { x: 1, ^x: 2, .. }) | b", "given twice"),
        ("a | EventReceived(Pair { ^1, .. }) | b", "expected `field`, `field: pattern` or `..`"),
        ("a | EventReceived(Pair(.., 1, ^..)) | b", "only once"),
        ("a | EventReceived(Pair(^, 1)) | b", "expected a pattern"),
        ("a | EventReceived(Pair(n @ 1..4, ^n)) | b", "declared twice"),
        ("a | EventReceived(Pair(Some(^cx), _)) | b", "`cx` is the context"),
        ("a | EventReceived(_^(n)) | b", "no fields to match"),
        ("a | EventReceived(Pair(n @ 1, _)) OR Timeout(1s) -> f(^n) | b", "has no value"),
        ("held(^n) | EventReceived(Pair(n @ 1, _)) | b", "declared twice"),
    ]);
    let keys: Vec<_> = (0..8).map(|key| format!("EventReceived(Pair({key}, _))")).collect();
    assert_each(&[(&format!("a | ^{} | b", keys.join(" AND ")), "1024 combinations")]);
}

#[test]
fn rules_that_never_get_a_turn() {
    assert_each(&[
        (
            "a | EventReceived(Go) AND f() | b  ^a | EventReceived(Go) AND f() | p",
            "can never fire for `Go`",
        ),
        (
            "c | EventReceived(Go) | a  d | EventReceived(Go) | a  ^p | EventReceived(Go) | b",
            "can never fire",
        ),
        ("^c | EventReceived(Go) | a  [urgent] p | EventReceived(Go) | b", "can never fire"),
        ("a | Timeout(1s) | b  ^a | Timeout(2s) | p", "can never fire"),
    ]);
}

#[test]
fn rules_that_only_seem_wrong_pass() {
    for more in [
        "a | EventReceived(Go) AND f() | b  a | EventReceived(Go) | p",
        "c | EventReceived(Go) | a  p | EventReceived(Go) | b",
        "a | Timeout(1s) -> f()  a | Timeout(2s) | p",
        "a | f() | wait-2s.  wait-2s | f() | gate-3b;  gate-3b | f() | a. States: wait-2s gate-3b",
        "Variables: event: fn(code: u8), msg: Option<a::B>, out: (u8, u8)",
        "a | done() | b  a | noCondition -> work() | a",
        "a | EventReceived(Pair(x, ..)) AND { *x > 1 } OR Timeout(1s) | b",
        "a | EventReceived(Go) -> { let sender = 1; f(sender) }",
        "a | EventReceived(Go) -> Send(g::<A, B>(|x, y| x), hello)",
    ] {
        assert_eq!(
            Compilation::from_text("s.script", &script(more), Goal::Expand).report(false),
            "",
            "for {more}"
        );
    }
}

#[test]
fn mistakes_between_scripts() {
    let heir = "Script: Heir InheritsFrom: <A B> States: <s> StartState: s FinalStates: <s>";
    assert_reports(
        &format!("{heir} Script: A Functions: fn f() {{}} Script: B Functions: fn ^f() {{}}"),
        "from both `A` and `B`",
    );
    assert_reports(
        &format!("Protocol: P {heir} Script: A InheritsFrom: ^Heir Script: B"),
        "inherit from itself",
    );
    assert_reports("Script: ^Alone States: <s>", "has no `StartState:`");
    let started = "States: <s> StartState: s FinalStates: <s>";
    assert_reports(&format!("Script: A {started} Script: ^B {started}"), "needs a protocol");
    assert_reports(
        &format!("Script: A {started} Parameters: size: u8 InitiateBy: event:^Go"),
        "no field `size`",
    );
}

#[test]
fn deep_nesting_is_refused_without_overflowing_the_stack() {
    let deep =
        |open: &str, close: &str| format!("{}x{}", open.repeat(20_000), close.repeat(20_000));
    for more in [
        format!("a | {} | b", deep("(", ")")),
        format!("States: {}", deep("<s", ">")),
        format!("Variables: v: {}", deep("Vec<", ">")),
    ] {
        assert!(
            Compilation::from_text("s.script", &script(&more), Goal::Expand)
                .report(false)
                .contains("nest more than 128")
        );
    }
    for more in [format!("a | {}f() | b", "NOT ".repeat(20_000)), deep("/*", "*/")] {
        assert_eq!(Compilation::from_text("s.script", &script(&more), Goal::Expand).errors(), 0);
    }
}

/// Scripts with a few words dropped, doubled, swapped or replaced.
#[test]
fn no_mangled_script_makes_the_compiler_panic() {
    let original = r#"
        Protocol : P < 'a , T : Clone > Error : E SharedVariables : n : u8 = 1
        Capacity : 4 [ parked = 2 ]
        Events : call : C ( z : u8 ) [ settle ] -> u8 call : D
        event : Go ( x : & 'a T ) -> checkFsmID msg : "b c" out : O ( y : u8 )
        Script : A States : < s [ blocking ] p < q r > h ( d : u8 ) e >
        StartState : s FinalStates : < e > Parameters : x : & 'a T
        Variables : v : Vec < u8 > = vec ! [ 1 ] InitiateBy : event : Go -> f
        Rules : [ urgent , name = n ] s | Event ( Go ( x ) ) AND NOT g ( x )
        -> f ( ) ? , Emit ( O ( 1 ) ) | History ( p ) ;
        < q r > | MessageReceived ( "b c" ) AND EventReceived ( Go ) OR Every ( 1s ) | h ( 2 )
        h ( d ) | Entry -> { d } * | At ( self . t ) -> Reply ( "b c" ) | e
        p | EventReceived ( Go ) -> Defer
        q | Entry -> Call ( D )  q | Answered ( _ ) -> f ( )  q | Done ( q ) | r
        r | Event ( Go { x : & m @ ( A | 1 ..= 2 , [ .. , B { y , .. } ] ) } ) | s
        Functions : fn f ( & self ) { } const C : u8 = 1 ; Script : B InheritsFrom : A Key : x"#;
    let words: Vec<&str> = original.split_whitespace().collect();
    let odd = [
        "Self", "self", "_", "r#fn", "\"\"", "'", "$", "#", "///x\n", "é", "1", "..", "crate",
        "\"²\"", "( )", "b\"x\"", "fsm_x",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut compiled = 0;
    for _ in 0..1000 {
        let mut mangled = words.clone();
        for _ in 0..random.usize(1..4) {
            let (at, other) = (random.usize(..mangled.len()), random.usize(..mangled.len()));
            match random.u8(..5) {
                _ if ["(", ")", "[", "]", "{", "}"].contains(&mangled[at]) => {}
                0 => _ = mangled.remove(at),
                1 => mangled.insert(at, mangled[other]),
                2 => mangled.swap(at, other),
                3 => mangled[at] = mangled[other],
                _ => mangled[at] = odd[other % odd.len()],
            }
        }
        let text = mangled.join(" ");
        let outcome = std::panic::catch_unwind(|| {
            let compilation = Compilation::from_text("s.script", &text, Goal::Expand);
            (compilation.code().is_some(), compilation.report(false))
        });
        let (has_code, report) = outcome.unwrap_or_else(|_| panic!("it panicked on {text}"));
        assert!(has_code || report.contains("error: "), "neither code nor an error for {text}");
        compiled += usize::from(has_code);
    }
    assert!(compiled > 50, "the mangling is too heavy to reach the code generator");
}

#[test]
fn words_from_other_languages() {
    let either = "write `EventReceived(Go) OR EventReceived(Pair(x, _))`";
    assert_each(&[
        ("a | ^After(1s) | b", "did you mean `Timeout(1s)`?"),
        ("a | ^Interval(1s) -> f()", "did you mean `Every(1s)`?"),
        ("a | ^on_enter -> f()", "did you mean `Entry`?"),
        ("a | ^true | b", "did you mean `noCondition`?"),
        ("a | ^Pair(x, y) | b", "did you mean `EventReceived(Pair)`?"),
        ("a | EventReceived(Go) -> ^Note", "did you mean `Emit(Note)`?"),
        ("a | EventReceived(Go) -> ^Broadcast(Go)", "did you mean `Publish(Name)`?"),
        ("a | f() | b  a | ^else | c", "there is no `else`"),
        ("a | f() | b  ^else | c", "there is no `else`"),
        ("a | f() | b else ^c", "there is no `else`"),
        ("a | EventReceived(Go ^| Pair(x, _)) | b", either),
        ("a | EventReceived(Go ^|| Pair(x, _) || Quit) | b", either),
        ("a | EventReceived(Go^, Pair(x, _)) | b", either),
        ("a | MessageReceived(hello ^AND hello) | b", "(hello) AND MessageReceived(hello)`"),
    ]);
}

#[test]
fn quoted_names_that_are_nearly_declared() {
    assert_each(&[
        (r#"a | EventReceived(^"Goo") | b"#, "did you mean `Go`?"),
        (r#"a | EventReceived(Go) -> Emit(^"Notee")"#, "did you mean `Note`?"),
        (r#"a | EventReceived(^"hello") | b"#, "it is declared as `msg:hello`"),
    ]);
    let numbered = script(r#"a | EventReceived("Step2") | b  Events: event:Step1"#);
    assert_eq!(Compilation::from_text("s.script", &numbered, Goal::Check).report(false), "");
}

#[test]
fn attributes_that_would_do_nothing() {
    let none = "has no effect here";
    assert_each(&[
        ("#[^inline] a | EventReceived(Go) | b", "`inline` has no effect here"),
        ("/** Fine. */ #[^serde(default)] Variables: n: u8", none),
        ("#![^allow(unused)] a | EventReceived(Go) | b", none),
        ("a | EventReceived(Go) | b #[^must_use]", none),
        ("held(#[^allow(unused)] n) | EventReceived(Go) | b", none),
        ("Events: #[doc(hidden)] event:Go #[^deprecated] event:Go", none),
        ("Events: event:Pair(#[^serde(default)] x: u8, y: u8)", none),
        ("SharedVariables: n: u8 #[^serde(default)] n: u8", none),
        ("InheritsFrom: Base #[^derive(Clone)] Script: Base", none),
        (r#"Variables: #[serde(^skip_serializing_if = "f")] n: u8"#, "is always saved"),
    ]);
    let lone = script("");
    assert_reports(&format!(r#"#[serde(alias = "T", ^tag = "type")] {lone}"#), "apply to a script");
    let protocol = format!(r#"#[serde(^rename_all = "snake_case")] Protocol: P {lone}"#);
    assert_reports(&protocol, "serde's `rename_all` cannot apply to a protocol");
    assert_reports(&format!("#[^repr(C)] Protocol: S {lone}"), none);
}

#[test]
fn an_attribute_outlasts_a_comment_on_another_declaration_and_may_be_repeated() {
    let text = script(
        "InheritsFrom: Base Events: /** One. */ event:Go #[deprecated] event:Go #[deprecated] event:Go
        States: /** New. */ old Script: Base States: #[doc(hidden)] old",
    );
    let compilation = Compilation::from_text("s.script", &text, Goal::Expand);
    assert_eq!(compilation.report(false), "");
    let code = compilation.code().unwrap().to_string();
    assert!(code.contains("# [deprecated] Go") && code.contains("# [doc (hidden)] Old"));
}

#[test]
fn input_that_lacks_the_key() {
    let keyed = |more: &str| script(&format!("{more} Key: order Parameters: order: u64"));
    let taken =
        |fields: &str| keyed(&format!("a | EventReceived(Pay) | b Events: event:Pay{fields}"));
    for fields in ["(^order_id: u32)", "(^orderNo: u64)", "(^ordre: u64)", "(n: u64, ^id: u64)"] {
        assert_reports(&taken(fields), "did you mean `order`?");
    }
    for fields in ["(order_total: u64)", "(id: String)", "(order_id: u64)[broadcast]"] {
        let compilation = Compilation::from_text("s.script", &taken(fields), Goal::Check);
        assert_eq!(compilation.report(false), "", "for {fields}");
    }
    let published = keyed("a | EventReceived(Go) -> Publish(^Go)");
    assert_reports(&published, "error: `Go` has no field `order`, so this reaches no `S`");
    let sent = keyed(r#"a | MessageReceived(hello) -> Send("peer", ^hello)"#);
    assert_reports(&sent, "declare `msg:hello[broadcast]`");

    let other = "Script: T States: <t> StartState: t Rules: t | EventReceived(Go) | t";
    assert_reports(&format!("Protocol: P {published} {other}"), "warning: `Go` has no field");
    let own = script("Parameters: order: u64");
    let misnamed = format!("Protocol: P Key: order {own} {other} Parameters: ^order_id: u64");
    assert_reports(&misnamed, "`T` has `order_id` and not `order`, so it has no key");
}
