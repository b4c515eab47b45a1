//! The words of syntax errors: what was expected, and how to write it.

use super::Rule;

pub(crate) const INSTEAD_OF_ELSE: &str = "there is no `else`; rules are tried in order, so add one \
    without the condition, as in `a | EventReceived(Go) | c` or `a | noCondition | c`";

/// Advice on text that was `parsed_as` one thing, and stopped at the token `found` before `next`.
pub(super) fn hint(parsed_as: Rule, found: &str, next: &str) -> Option<&'static str> {
    let is_literal = found.starts_with(|it: char| it.is_ascii_digit() || it == '"' || it == '\'');
    Some(match (parsed_as, found, next) {
        (Rule::rule, "else", _) => INSTEAD_OF_ELSE,
        (Rule::rule, ".", _) => {
            "Rust that is more than one call goes in `{ }`, and a state is named without its parent"
        }
        (Rule::rule, ";", _) => "commas separate actions, and a `;` ends the rule",
        (Rule::rule, ":", ":") => "name an item without its enum, and put other Rust in `{ }`",
        (Rule::rule, "|", _) => {
            "a rule is `source | condition -> actions | target`; is a part of it missing, or a `|` \
             there in place of `->`?"
        }
        (Rule::rule, _, ")" | ",") if is_literal => {
            "to test a state's data, give it a name and add a condition: `AND { *code == 3 }`"
        }
        (Rule::rule, ..) => {
            "a rule is `source | condition -> actions | target`, with any Rust in `{ }`"
        }
        (Rule::declaration, ..) => {
            "a declaration is `event:Name(field: Type)`, or the same with `msg:` or `out:`"
        }
        (Rule::call_declaration, ..) => "a call is `call:Name(field: Type) -> Answer`",
        (Rule::initiator, ..) => {
            "an initiator is `event:Name -> function` or `msg:Name -> function`"
        }
        (Rule::variable, ..) => "a variable is `name: Type` or `name: Type = value`",
        (Rule::visibility, ..) => "write `pub`, `pub(crate)`, `pub(super)` or `pub(self)`",
        (Rule::names | Rule::states | Rule::start_state, ..)
            if is_literal || [".", "/", "-"].contains(&found) =>
        {
            "quote a path, or a name that is not a letter followed by letters, digits, `_` and `-`"
        }
        _ => return None,
    })
}

/// How to name a rule of the grammar in a message; `None` for those that would only add noise.
pub(super) fn describe(part: Rule) -> Option<&'static str> {
    Some(match part {
        Rule::section | Rule::source => "a section such as `Script:`",
        Rule::next_section => "the next section",
        Rule::rule => "a rule",
        Rule::rule_end => "the next rule",
        Rule::variable | Rule::variable_end | Rule::removals | Rule::removal => "a variable",
        Rule::declaration | Rule::call_declaration | Rule::item_kind | Rule::declaration_end => {
            "`event:`, `msg:`, `out:`, `call:`"
        }
        Rule::initiator => "`event:`, `msg:`",
        Rule::states | Rule::state | Rule::sources | Rule::start_state => "a state",
        Rule::destination
        | Rule::target
        | Rule::header
        | Rule::names
        | Rule::name
        | Rule::ident
        | Rule::field => "a name",
        Rule::derives | Rule::derive => "a trait",
        Rule::option => "an option",
        Rule::condition | Rule::conjunction | Rule::input | Rule::input_verb => "a condition",
        Rule::actions | Rule::action => "an action",
        Rule::argument | Rule::value => "a value",
        Rule::rust_type | Rule::error_type => "a type",
        Rule::number | Rule::capacity => "a number",
        Rule::visibility | Rule::public => "`pub`",
        Rule::and => "`AND`",
        Rule::or => "`OR`",
        Rule::pipe => "`|`",
        Rule::arrow => "`->`",
        Rule::comma => "`,`",
        Rule::colon => "`:`",
        Rule::equals => "`=`",
        Rule::close_paren => "`)`",
        Rule::close_bracket => "`]`",
        Rule::close_angle => "`>`",
        _ => return None,
    })
}
