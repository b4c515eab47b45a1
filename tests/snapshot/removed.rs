//! Variables under `Removed:`, in a deploy and in its rollback.

use fsm_runtime::{Context, Coordinator};

use crate::{FORMATS, Format};

version!(before {
    States: <open>
    StartState: open
    SharedVariables: total: u32 = 1, rate: u8 = 2
    Variables: note: String = "none".to_owned(), tries: u32, last: Option<Vec<u8>>
});

version!(typed {
    States: <open>
    StartState: open
    SharedVariables: rate: u8 = 2, added: u8 = 9
    Variables: tries: u32
    Removed: #[serde(alias = "note")] remark: String, last: Option<Vec<u8>>, shared.total: u32
});

version!(untyped {
    States: <open>
    StartState: open
    Variables: tries: u32
    Removed: <note last shared.total shared.rate>
});

fn saved() -> Coordinator<before::Job> {
    let mut agent = Coordinator::<before::Job>::new("agent");
    *agent.shared_mut() = before::JobShared { total: 50, rate: 5 };
    let job = |cx: &mut _| {
        let mut job = before::Job::new(cx);
        (job.note, job.tries) = ("late".to_owned(), 3);
        job
    };
    agent.start(job).unwrap();
    agent
}

#[test]
fn a_removed_value_is_dropped_and_a_rollback_gets_the_initial_one() {
    for format in FORMATS {
        let deployed: Coordinator<typed::Job> = format.convert(&saved());
        assert_eq!((deployed.shared().rate, deployed.shared().added), (5, 9));
        let job = deployed.machines().next().unwrap().1;
        let back: before::Job = format.convert(job);
        assert_eq!((job.tries, back.tries, &*back.note), (3, 3, "none"));
    }
}

#[test]
fn a_format_with_types_needs_only_the_names() {
    for format in [Format::Json, Format::MessagePack] {
        let deployed: Coordinator<untyped::Job> = format.convert(&saved());
        let back: Coordinator<before::Job> = format.convert(&deployed);
        assert_eq!((back.machines().next().unwrap().1.tries, back.shared().total), (3, 1));
    }
    let job = before::Job::new(&mut Context::new());
    assert!(Format::Postcard.misfit::<untyped::Job>(&job).contains("variables.note"));
}
