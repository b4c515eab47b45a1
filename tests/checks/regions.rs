use crate::{assert_clean, assert_only, findings};

/// A script from its states, its final states and rules such as `a Go b`, with commas between.
fn script(states: &str, finals: &str, rules: &str) -> String {
    let rule = |rule: &str| {
        let (source, rest) = rule.trim().split_once(' ').unwrap();
        let (trigger, target) =
            rest.split_once(' ').map_or((rest, String::new()), |(it, to)| (it, format!("| {to}")));
        let trigger = match trigger {
            "Done" | "noCondition" => trigger.to_owned(),
            _ if trigger.contains('(') => trigger.to_owned(),
            _ => format!("EventReceived(\"{trigger}\")"),
        };
        format!("{source} | {trigger} -> noFunction {target}\n")
    };
    let start = states.split(['[', '<', ' ']).next().unwrap();
    let finals = if finals.is_empty() { String::new() } else { format!("FinalStates: <{finals}>") };
    let rules: String = rules.split(", ").map(rule).collect();
    format!("Script: Test States: <{states}> StartState: {start} {finals}\nRules:\n{rules}")
}

const WASHER: &str = "on[parallel]<work<wash rinse spun> door<shut ajar> lamp> paused end";
const RULES: &str = "wash Drained rinse, rinse Dry spun, shut Open ajar, ajar Close shut, lamp Flash, \
                     work Done end, on Pause paused, paused Go Resume(on)";

fn washer(more: &str) -> String {
    script(WASHER, "spun end", &format!("{RULES}{more}"))
}

#[test]
fn ordinary_scripts_have_no_warning() {
    assert_clean(&washer(""));
    assert_clean(
        &washer("")
            .replace("door<", "door[environment]<")
            .replace("on | EventReceived(\"Pause\")", "wash | EventReceived(\"Pause\")"),
    );
    // Regions take one event together, and an internal rule conflicts with nothing.
    assert_clean(&washer(", shut Drained ajar, door Pause, lamp Pause"));
    assert_clean(&washer(", * Reset <wash shut>, * Reset <rinse ajar>, * Slam shut"));
    let both = "p[parallel]<a<a1 a2> b<b1 b2>>";
    assert_clean(&script(both, "a2 b2", "a1 A a2, b1 B b2"));
    assert_clean(&script(both, "a2 b2", "a1 A a2, b1 B b2, p Done, p Done p"));
    assert_clean(&script("job<a b> idle", "b", "a Go b, job Done idle, idle Again job"));
}

#[test]
fn every_way_into_a_state_counts() {
    let states = |options| format!("off on{options}<x p[parallel]<a<a1 a2> b<b1 b2>>>");
    let with =
        |options, rules: &str| script(&states(options), "", &format!("on Stop off, {rules}"));
    assert_clean(&with("", "off A on, off B <a2 b1>, off C b2"));
    assert_only(&with("", "off A on, off B <a2 b1>, off C <a2 b2>"), "never reach the state `a1`");
    assert_clean(&with("", "off A on, off B History(on,<a2 b2>), off C p"));
    assert_clean(&with("", "off A ShallowHistory(on), off B <a2 b2>"));
    assert_only(&with("[initial = <a2 b2>]", "off A on, off B p"), "never reach the state `x`");
}

#[test]
fn a_dead_end_is_one_that_no_region_leads_out_of() {
    let states = "p[parallel]<a<a1 stuck a2> b<b1 b2>> end";
    let with = |more| {
        script(states, "a2 b2 end", &format!("a1 A a2, a1 Slip stuck, b1 B b2, p Done end{more}"))
    };
    assert_only(&with(""), "`stuck` is a dead end");
    assert_clean(&with(", p Abort end"));
    assert_clean(&with(", b Abort end"));
    // Once `b` has finished, `b1` is no way out.
    assert_only(&with(", b1 Abort end"), "no final state can be reached from `stuck`");
}

#[test]
fn a_trap_is_blamed_on_its_region() {
    let states = "on[parallel]<work<wash spun hum buzz> door<shut ajar>> end";
    let rules = "wash Dry spun, wash Jam hum, hum Hit buzz, buzz Hit hum, work Done end, \
                 shut Open ajar, ajar Close shut";
    let trapped = script(states, "spun end", rules);
    assert_only(&trapped, "no final state can be reached from `hum`");
}

#[test]
fn a_region_that_never_finishes_is_named() {
    let script = washer("").replace("work | Done", "on | Done");
    assert_only(&script, "the region `door` never finishes, so `on` is never `Done`");
}

#[test]
fn a_region_may_always_win_over_a_rule_that_leaves() {
    let never = "this rule can never fire for `Stop`";
    let door = ", shut Stop ajar, ajar Stop shut";
    assert_only(&washer(&format!("{door}, on Stop end")), never);
    assert_only(
        &washer(&format!("{door}, * Stop end"))
            .replace("paused | ", "paused | EventReceived(\"Stop\") | on\npaused | "),
        never,
    );
    assert_only(&washer(&format!("{door}, lamp Stop end")), never);
    assert_clean(&washer(&format!("{door}, wash Stop end")));
    assert_clean(&(washer(door) + r#"[urgent] on | EventReceived("Stop") AND hot() | end"#));
    assert_clean(&washer(", shut Stop ajar, on Stop end"));
    assert_clean(&washer(", shut Stop ajar, ajar Stop, on Stop end"));
    assert_only(&script("on<a b> end", "end", "a Stop b, b Stop a, on Stop end"), never);
}

#[test]
fn a_spin_in_one_region_is_an_error_unless_another_can_end_it() {
    let with = |more| {
        script(
            "p[parallel]<a<a1 a2> b<b1>> end",
            "end",
            &format!("a1 noCondition a2, a2 noCondition a1, {more}"),
        )
    };
    let spins =
        |more| findings(&with(more)).iter().any(|it| it.contains("would fire for ever: a1 -> a2"));
    assert!(spins("b1 Stop end"));
    assert!(!spins("b1 Timeout(1s) end"));
    assert!(!spins("b1 tired() end"));
    assert_only(
        "Script: Test States: <a b> StartState: a Rules: [eager] a | noCondition | b\n\
         [eager] b | noCondition | a\n a | Timeout(1s) | b",
        "would fire for ever: a -> b",
    );
}

#[test]
fn the_environment_starves_no_region_but_may_undo_its_work() {
    let with = |more| {
        let states = "p[parallel]<work<w1 w2 w3> door[environment]<shut ajar>> end";
        script(
            states,
            "w3 end",
            &format!("w1 A w2, w2 B w3, work Done end, shut Open ajar, ajar Close shut{more}"),
        )
    };
    assert_clean(&with(""));
    assert_only(&with(", ajar Slam p"), "the environment can keep `Test` from making progress");
    assert_clean(
        &with(", ajar Slam p")
            .replace("p[parallel]", "all<p[parallel]")
            .replace("> end>", ">> end>")
            .replace("Rules:", "Rules: all | Timeout(1h) | end"),
    );
}

/// 20 regions of 10 states, each of which moves on `event(region)`.
fn wide(event: fn(usize) -> String, more: &str) -> String {
    let region =
        |r| format!("r{r}<{}> ", (0..10).map(|s| format!("s{r}_{s} ")).collect::<String>());
    let states = format!("p[parallel]<{}> end", (0..20).map(region).collect::<String>());
    let finals: String = (0..20).map(|r| format!("s{r}_9 ")).collect();
    let rule = |(r, s)| format!("s{r}_{s} {} s{r}_{}, ", event(r), s + 1);
    let rules: String = (0..180).map(|it| rule((it / 9, it % 9))).collect();
    script(&states, &(finals + "end"), &format!("{rules}p Done end{more}"))
}

#[test]
fn regions_with_too_many_combinations_are_each_checked_alone() {
    let (own, shared) = (|r| format!("Event{r}"), |_| "Tick".to_owned());
    let partly = "the regions of `p` combine in too many ways";
    assert_clean(&wide(own, ""));
    assert_only(&wide(shared, ""), partly);
    assert_clean(&wide(shared, ", p Abort end"));
    assert_only(&wide(own, "").replace("r7<", "r7[environment]<"), partly);

    let allowing = |script: String| script.replace("Rules:", "Allow: partly_checked Rules:");
    assert_clean(&allowing(wide(shared, "")));
    let pit = wide(shared, ", s3_1 Fall pit, pit Climb pit").replace("s3_9 >", "s3_9 pit>");
    assert_only(&allowing(pit), "no final state can be reached from `pit`");
    let looping = wide(own, ", s7_4 Back s7_2").replace("r7<", "r7[environment]<");
    assert_only(&allowing(looping), "the environment can keep");
}
