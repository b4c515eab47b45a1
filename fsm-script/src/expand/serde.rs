//! `Derive: Serialize, Deserialize` for the enums and the shared variables: serde's own derives,
//! reached through the runtime, with each name as the script writes it.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::types::Types;
use crate::source::{Place, Source};

/// Which of serde's traits a type gets.
#[derive(Clone, Copy)]
pub(super) struct Serde {
    pub saves: bool,
    pub loads: bool,
}

impl Serde {
    pub fn is_wanted(self) -> bool {
        self.saves || self.loads
    }

    /// `#[serde(arguments)]`, if the type derives either trait.
    pub fn attribute(self, arguments: &TokenStream) -> Option<TokenStream> {
        self.is_wanted().then(|| quote!(#[serde(#arguments)]))
    }
}

/// Whether a name under `Derive:` is one of serde's traits.
pub(super) fn is_serde(source: &Source, path: Place) -> bool {
    matches!(source.word(path.end - 1), "Serialize" | "Deserialize")
        && (path.indices().len() == 1 || path.indices().any(|it| source.word(it) == "serde"))
}

impl Types<'_> {
    pub fn serde_of<'p>(&self, derives: impl Iterator<Item = &'p Place> + Clone) -> Serde {
        let source = self.source;
        let names = derives.filter(|&&it| is_serde(source, it)).map(|it| source.word(it.end - 1));
        let has = |wanted| names.clone().any(|name| name == wanted);
        Serde { saves: has("Serialize"), loads: has("Deserialize") }
    }

    /// The traits of what the scripts share, which the snapshots of any of them may hold.
    pub fn common_serde(&self) -> Serde {
        let of_scripts = self.protocol.machines.iter().flat_map(|machine| &machine.derives);
        self.serde_of(self.protocol.derives.iter().chain(of_scripts))
    }

    /// The name under which serde is imported. Its derives want a path as text, which `$crate`
    /// cannot be.
    pub fn serde_crate(&self) -> Ident {
        format_ident!("__{}Serde", self.protocol.name)
    }

    pub fn import_serde(&self) -> Option<TokenStream> {
        let (runtime, name) = (self.runtime, self.serde_crate());
        self.common_serde().is_wanted().then(|| quote!(use #runtime::__private::serde as #name;))
    }

    pub fn derive_serde(&self, serde: Serde) -> Option<TokenStream> {
        let name = self.serde_crate();
        let serialize = serde.saves.then(|| quote!(#name::Serialize,));
        let deserialize = serde.loads.then(|| quote!(#name::Deserialize));
        let text = name.to_string();
        let path = serde.attribute(&quote!(crate = #text))?;
        Some(quote!(#[derive(#serialize #deserialize)] #path))
    }

    /// Gives a variant its name as written, unless the user's attributes give it another.
    pub fn rename(&self, serde: Serde, name: &str, attributes: Place) -> Option<TokenStream> {
        serde.attribute(&quote!(rename = #name)).filter(|_| !self.sets(attributes, &["rename"]))
    }

    /// Those among the user's attributes that are serde's.
    pub fn serde_attributes(&self, attributes: Place) -> TokenStream {
        let serde = self.source.attributes_named(attributes, &["serde"]);
        serde.map(|place| self.source.stream(place)).collect()
    }

    /// The user's serde attributes for a variable, without `skip_serializing_if`: a variable that
    /// is left out of a snapshot would come back with its initial value.
    pub fn variable_options(&self, attributes: Place) -> TokenStream {
        let source = self.source;
        let each = source.attributes_named(attributes, &["serde"]).map(|attribute| {
            let options = source.attribute_options(attribute);
            if options.is_empty() {
                return source.stream(attribute);
            }
            let kept =
                options.into_iter().filter(|it| source.word(it.start) != "skip_serializing_if");
            let kept = kept.map(|option| source.stream(option));
            quote!(#[serde(#(#kept),*)])
        });
        each.collect()
    }

    fn serde_words(&self, attributes: Place) -> impl Iterator<Item = usize> {
        self.source.attributes_named(attributes, &["serde"]).flat_map(Place::indices)
    }

    /// Whether the user's serde attributes have any of these options.
    pub fn sets(&self, attributes: Place, options: &[&str]) -> bool {
        self.serde_words(attributes).any(|index| options.contains(&self.source.word(index)))
    }

    pub fn aliases(&self, attributes: Place) -> impl Iterator<Item = String> {
        let options = self.serde_words(attributes).filter(|&it| self.source.word(it) == "alias");
        options.filter_map(|index| self.source.string(index + 2))
    }
}
