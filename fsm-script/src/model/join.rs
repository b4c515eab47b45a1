//! Joins as the runtime wants them: each input one item, and those of one item in the order in
//! which they come.

use super::{InputUse, Items};

type Join<'a> = Vec<InputUse<'a>>;

/// The joins that together mean `inputs`, or `None` if there are more than `most`.
///
/// `_` becomes each item in turn, and `Key(1) AND Key(2)` is also `Key(2) AND Key(1)`.
pub(super) fn spell_out<'a>(
    inputs: &[InputUse<'a>],
    items: &Items<'a>,
    most: usize,
) -> Option<Vec<Join<'a>>> {
    let mut joins = vec![Vec::new()];
    for input in inputs {
        let mut longer = Vec::new();
        for item in input.accepted(items) {
            let input = InputUse { item: Some(item), ..input.clone() };
            for join in &joins {
                longer.extend(places(join, &input).map(|place| inserted(join, &input, place)));
                (longer.len() <= most).then_some(())?;
            }
        }
        joins = longer;
    }
    joins.iter_mut().for_each(|join| set_repeats_apart(join));
    Some(joins)
}

/// Where `input` may go: last, or before an input of its item that matches other values. Inputs
/// that match the same values keep the order in which they are written.
fn places(join: &[InputUse<'_>], input: &InputUse<'_>) -> impl Iterator<Item = usize> {
    let twins = join.iter().enumerate().rev().filter(|(_, it)| it.item == input.item);
    let different = twins.take_while(|(_, it)| !(it.covers(input) && input.covers(it)));
    std::iter::once(join.len()).chain(different.map(|(place, _)| place))
}

fn inserted<'a>(join: &[InputUse<'a>], input: &InputUse<'a>, place: usize) -> Join<'a> {
    let mut join = join.to_vec();
    join.insert(place, input.clone());
    join
}

fn set_repeats_apart(join: &mut [InputUse<'_>]) {
    let mut bound = Vec::new();
    for input in join {
        (input.repeats, input.bindings) =
            input.bindings.iter().partition(|binding| bound.contains(&&binding.name.text));
        bound.extend(input.bindings.iter().map(|binding| &binding.name.text));
    }
}
