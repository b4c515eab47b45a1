//! What follows the arrow of a declaration: filters and initiators.

use super::inputs::bind;
use super::rules::Resolver;
use super::{Filter, Guard, Initiator, InputUse, Target};
use crate::diagnostic::Diagnostic;
use crate::syntax::tree::{self, Declaration, ItemKind};

impl<'a> Resolver<'a, '_> {
    /// The input of a filter or an initiator. Without a list of names, its fields go by their own.
    fn input<T>(&mut self, declaration: &'a Declaration<T>) -> Option<InputUse<'a>> {
        let Declaration { kind, name, fields, .. } = declaration;
        if *kind == ItemKind::Output {
            self.splitter.diagnostics.error(
                name.place,
                format!("`{}` is an output, which no machine receives", name.text),
            );
            return None;
        }
        let item = self.splitter.items.get(*kind, &name.text)?;
        let declared = self.splitter.items[item].fields;
        let own_names = declared.iter().all(|field| field.name.text != "cx").then_some(declared);
        let bindings =
            bind(name, declared, fields.as_deref().or(own_names), self.splitter.diagnostics);
        Some(InputUse { bindings, ..InputUse::new(*kind, Some(item), name.place) })
    }

    pub fn filter(&mut self, declaration: &'a Declaration<tree::Condition>) -> Option<Filter<'a>> {
        let input = self.input(declaration)?;
        let guard = self.splitter.filter(declaration.handler.as_ref()?)?;
        (!matches!(guard, Guard::True)).then_some(Filter { item: input.item?, input, guard })
    }

    pub fn initiator(
        &mut self,
        declaration: &'a Declaration<Vec<tree::Action>>,
        parameters: &[&tree::Variable],
        start: Option<Target<'_>>,
    ) -> Option<Initiator<'a>> {
        let errors = self.splitter.diagnostics.errors;
        let input = self.input(declaration)?;
        let item = input.item?;
        let fields = self.splitter.items[item].fields;
        for parameter in parameters
            .iter()
            .filter(|it| fields.iter().all(|field| field.name.text != it.name.text))
        {
            let message = format!(
                "`{}` has no field `{}` to fill that parameter",
                declaration.name.text, parameter.name.text
            );
            let error = Diagnostic::error(declaration.name.place, message)
                .note(parameter.name.place, "the parameter");
            self.splitter.diagnostics.push(error);
        }
        let actions: Vec<_> =
            declaration.handler.iter().flatten().filter_map(|action| self.action(action)).collect();
        self.check_initial_calls(&actions, start);
        (self.splitter.diagnostics.errors == errors).then_some(Initiator { item, input, actions })
    }
}
