//! Having the policy, and then its filter, choose a candidate.

use super::Behaviour;
use crate::error::Error;
use crate::messages::Notice;
use crate::policy::{Candidates, Choice, FilterError};
use crate::wildcards::Args;

/// A choice, and whether the filter lets it run.
pub(super) struct Selection {
    pub choice: Choice,
    pub vetoed: bool,
}

impl<H> Behaviour<H> {
    /// Replaces the default policy. It is asked again after each failed attempt, with what is
    /// left; `None` ends the phase.
    pub fn set_policy(
        &mut self,
        policy: impl FnMut(&mut H, Candidates<'_>) -> Option<Choice> + Send + 'static,
    ) {
        self.policies.policy = Some(Box::new(policy));
    }

    /// Goes back to the default policy.
    pub fn clear_policy(&mut self) {
        self.policies.policy = None;
    }

    /// Has `filter` see each choice, and return it, another, or `None` for a veto, which counts as
    /// a failed attempt. Its last parameter is the [options](Self::filter_options), emptied now.
    pub fn set_policy_filter(
        &mut self,
        filter: impl FnMut(
            &mut H,
            Choice,
            Candidates<'_>,
            &mut Args,
        ) -> Result<Option<Choice>, FilterError>
        + Send
        + 'static,
    ) {
        self.policies.filter = Some(Box::new(filter));
        self.policies.filter_options.clear();
    }

    /// Removes the policy filter.
    pub fn clear_policy_filter(&mut self) {
        self.policies.filter = None;
    }

    /// Values that the host and the policy filter share.
    pub fn filter_options(&mut self) -> &mut Args {
        &mut self.policies.filter_options
    }

    #[inline]
    pub(super) fn select(&mut self, host: &mut H) -> Result<Option<Selection>, Error> {
        let slots = &self.position.candidates;
        if slots.is_empty() {
            return Ok(None);
        }
        let candidates = Candidates { graph: &self.graph, from: self.position.state, slots };
        let choice = match &mut self.policies.policy {
            None => candidates.default_choice(),
            Some(policy) => policy(host, candidates).map(|c| candidates.check(c)).transpose()?,
        };
        let Some(mut choice) = choice else { return Ok(None) };
        if let Some(filter) = &mut self.policies.filter {
            let filtered = filter(host, choice, candidates, &mut self.policies.filter_options)
                .and_then(|other| Ok(other.map(|other| candidates.check(other)).transpose()?));
            match filtered {
                Ok(Some(other)) => choice = other,
                Ok(None) => return Ok(Some(Selection { choice, vetoed: true })),
                Err(error) => self.output.notify(host, Notice::FilterFailed(&*error)),
            }
        }
        Ok(Some(Selection { choice, vetoed: false }))
    }
}
