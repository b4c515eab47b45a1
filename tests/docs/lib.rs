//! Runs every Rust snippet of the manual as a doctest.

macro_rules! pages {
    ($($(#[$only:meta])? $module:ident $path:literal)*) => {
        $(
            $(#[$only])?
            #[cfg(doctest)]
            #[doc = include_str!(concat!("../../", $path))]
            mod $module {}
        )*

        #[test]
        fn every_page_is_listed() {
            let docs = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs")).unwrap();
            for name in docs.map(|entry| entry.unwrap().file_name().into_string().unwrap()) {
                let is_listed = [$($path),*].contains(&format!("docs/{name}").as_str());
                assert!(is_listed || !name.ends_with(".md"), "{name} is not listed");
            }
        }
    };
}

pages! {
    readme "README.md"
    architecture "docs/architecture.md"
    behaviours "docs/behaviours.md"
    benchmarks "docs/benchmarks.md"
    calls "docs/calls.md"
    checks "docs/checks.md"
    children "docs/children.md"
    coordinator "docs/coordinator.md"
    exploring "docs/exploring.md"
    from_1999 "docs/from-1999.md"
    inspecting "docs/inspecting.md"
    language "docs/language.md"
    #[cfg(feature = "nats")] network "docs/network.md"
    operations "docs/operations.md"
    persistence "docs/persistence.md"
    regions "docs/regions.md"
    runner "docs/runner.md"
    running "docs/running.md"
    scxml "docs/scxml.md"
    simulation "docs/simulation.md"
    statecharts "docs/statecharts.md"
    tutorial "docs/tutorial.md"
}
