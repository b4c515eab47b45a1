//! The cases that are hard to get right, and that random scripts must therefore meet.

macro_rules! cases {
    ($($case:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Case {
            $($case,)*
        }

        impl Case {
            pub const ALL: &[Self] = &[$(Self::$case,)*];
        }
    };
}

cases! {
    DataSeen
    HooksOfTwoGenerations
    ItemFetched
    JoinOfFourOrMore

    SeveralRulesInAStep
    SeveralTransitionsInAStep
    FailureAmongSeveralRules
    UrgentRuleWins
    InnerRuleWins
    EarlierRegionWins
    InternalRuleOfAStateThatIsLeft
    TeleportWithinARegion
    SeveralGoals
    EagerBeforeRaised

    ParkingDropped
    LookBesideTake
    JoinBesideAnotherRule
    AnswerForSomeRegions
    CallOfAStateThatIsLeft

    DeepHistoryOfRegions
    ShallowHistory
    HistoryDefault
    Initial
    ClockResumed
    SpentClockResumed

    ParallelStateDone
    DoneUsedUp
    FinalStateLeft
    FinishedByRegions

    PreferredRuleFired
    RestoredInRegions
    RestoredWithData
    RestoredAfterDone
}
