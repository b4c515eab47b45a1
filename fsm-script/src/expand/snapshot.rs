//! `Derive: Serialize, Deserialize` for machines: what the runtime's snapshots need of a script.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::code::initial_value;
use super::machine::MachineExpander;
use super::number;
use super::protocol::machine_type;
use super::serde::Serde;
use super::types::{Type, Types};
use crate::model::{Machine, field_ident};
use crate::syntax::tree::{Field, ItemKind, Variable};

impl MachineExpander<'_> {
    pub(super) fn serde(&self) -> Serde {
        self.types.serde_of(self.machine.derives.iter())
    }

    pub(super) fn snapshot(&self) -> Option<TokenStream> {
        let serde = self.serde();
        serde.is_wanted().then(|| {
            let (save, load) = (serde.saves.then(|| self.save()), serde.loads.then(|| self.load()));
            let layout = self.layout();
            quote!(#layout #save #load)
        })
    }

    fn variables(&self) -> impl Iterator<Item = &Variable> + Clone {
        self.machine.parameters.iter().chain(&self.machine.variables).copied()
    }

    /// A struct of the parameters and variables alone, for serde to derive from.
    fn mirror(
        &self,
        name: &TokenStream,
        options: &TokenStream,
        removed: &[&Field],
        field_options: impl Fn(&Variable) -> Option<TokenStream>,
    ) -> TokenStream {
        let fields = self.variables().map(|field| {
            let (own, more) = (self.types.variable_options(field.attributes), field_options(field));
            let (name, ty) =
                (field_ident(self.source, &field.name, true), self.source.stream(field.ty));
            quote!(#own #more #name: #ty)
        });
        let marker = self.own_fields().into_iter().find(|it| it[0].to_string() == "fsm_generics");
        let marker = marker.map(|[name, ty, _]| quote!(#[serde(skip)] #name: #ty));
        let (generics, bounds) = (&self.this.generics, &self.this.generics.where_clause);
        let removed = self.types.removed_fields(removed);
        quote! {
            #[serde(rename = "Variables", #options)]
            struct #name #generics #bounds { #(#fields,)* #removed #marker }
        }
    }

    /// The arguments of `Saved` after the variables and the data: what its queue holds.
    fn queued_types(&self) -> TokenStream {
        let [event, message] =
            [ItemKind::Event, ItemKind::Message].map(|it| self.types.enum_of(it));
        match self.types.input_borrows() {
            true => quote!(fsm_rt::snapshot::Nothing, fsm_rt::snapshot::Nothing),
            false => quote!(#event, #message),
        }
    }

    fn save(&self) -> TokenStream {
        let (types, serde, this) = (self.types, self.types.serde_crate(), &self.this);
        let bounded = bounded(this, &quote!(#serde::Serialize));
        let derive = types.derive_serde(Serde { saves: true, loads: false });
        let (remote, bound) =
            (this.ident.to_string(), bounds_text(this, &format!("{serde}::Serialize")));
        let options = quote!(remote = #remote, bound = #bound);
        let mirror = self.mirror(&quote!(FsmSaved), &options, &[], |_| None);

        let mut generics = bounded.generics.clone();
        generics.params.insert(0, syn::parse_quote!('fsm));
        let (parameters, arguments, bounds) = generics.split_for_impl();
        let data = match self.data_type {
            Some(_) if self.has_regions() => quote!(self.fsm_data.iter().flatten()),
            Some(_) => quote!(self.fsm_data.as_ref()),
            None => quote!(fsm_rt::None::<fsm_rt::snapshot::Nothing>),
        };
        let reply_to =
            if self.has_reply_to { quote!(self.reply_to) } else { quote!(fsm_rt::Address::HOST) };
        let (items, queue) = match types.input_borrows() {
            true => (self.queued_types(), quote!(fsm_rt::Default::default())),
            false => (quote!(_, _), quote!(fsm_rt::snapshot::waiting(self))),
        };
        let name = &self.machine.written.text;
        let calls = self.makes_calls.then(|| quote!(.with_calls(self)));
        let (children, with_children) = self.save_children(derive.clone()).unzip();
        let body = quote! {
            let saved = fsm_rt::snapshot::Saved::<_, _, _, #items>::new(
                self, FsmVariables(self), #data, #reply_to, #queue
            ) #calls #with_children;
            #serde::Serialize::serialize(&saved, to)
        };
        let signature = save_signature(types);
        let implementations = save_impls(types, this, &quote!(#name), &body);
        quote! {
            #children
            #derive
            #mirror
            struct FsmVariables #parameters (&'fsm #this) #bounds;
            impl #parameters #serde::Serialize for FsmVariables #arguments #bounds {
                fn serialize #signature {
                    FsmSaved::serialize(self.0, to)
                }
            }
            #implementations
        }
    }

    /// Whether a snapshot without `variable` can give it its initial value.
    fn has_fixed_start(&self, variable: &Variable) -> bool {
        let parameters = || self.machine.parameters.iter().map(|it| it.name.text.as_str());
        let uses = |name| self.mentions(variable.value.as_slice(), name);
        !parameters().any(|name| name == variable.name.text)
            && !parameters().chain(["cx"]).any(uses)
            && !self.types.sets(variable.attributes, &["default", "flatten"])
    }

    fn load(&self) -> TokenStream {
        let (types, source, serde, this) =
            (self.types, self.source, self.types.serde_crate(), &self.this);
        let initial = |variable: &Variable| format_ident!("fsm_initial_{}", variable.name.text);
        let initials = self.variables().filter(|it| self.has_fixed_start(it)).map(|variable| {
            let (name, ty, value) =
                (initial(variable), source.stream(variable.ty), initial_value(source, variable));
            quote!(fn #name() -> #ty { #value })
        });
        let initials = this.implement(&quote!(), &initials.collect());
        let derive = types.derive_serde(Serde { saves: false, loads: true });
        let bound = bounds_text(this, &format!("{serde}::de::DeserializeOwned"));
        let (options, removed) = (quote!(bound = #bound), &self.machine.removed);
        let mirror = self.mirror(&quote!(FsmLoaded), &options, removed, |variable| {
            if self.has_fixed_start(variable) {
                let path = format!("<{}>::{}", quote!(#this), initial(variable));
                return Some(quote!(#[serde(default = #path)]));
            }
            // Else a missing `Option` would be `None`, whatever its initial value.
            let path = format!("{serde}::Deserialize::deserialize");
            let is_free = types.serde_attributes(variable.attributes).is_empty();
            (is_free && variable.value.is_some())
                .then(|| quote!(#[serde(deserialize_with = #path)]))
        });

        let names: Vec<_> =
            self.variables().map(|it| field_ident(source, &it.name, true)).collect();
        let reply_to = self.has_reply_to.then(|| quote!(reply_to,));
        let own_fields = self.own_fields().into_iter().map(|[name, _, initial]| {
            let cells =
                self.data_slots.iter().map(|&slot| number(slot)).map(|it| quote!(data.take(#it)));
            match &*name.to_string() {
                "fsm_state" => name,
                "fsm_data" if self.has_regions() => quote!(#name: [#(#cells),*]),
                "fsm_data" => quote!(#name: #(#cells)*),
                _ => quote!(#name: #initial),
            }
        });
        let unless_unused = |is_used, name| if is_used { name } else { quote!(_) };
        let parameters = [
            unless_unused(!names.is_empty(), quote!(variables)),
            unless_unused(self.data_type.is_some(), quote!(mut data)),
            unless_unused(self.has_reply_to, quote!(reply_to)),
        ];
        let data = self
            .data_type
            .as_ref()
            .map_or_else(|| quote!(fsm_rt::snapshot::Nothing), |ty| quote!(#ty));
        let holders = self.machine.states.iter().filter(|(_, it)| !it.fields.is_empty());
        let holders = holders.map(|(id, state)| {
            let (ty, variant) = (self.data_type.as_ref().map(|it| &it.ident), &state.variant);
            let id = number(id);
            quote!(#ty::#variant { .. } => #id,)
        });
        let enqueue = match types.input_borrows() {
            true => quote!(|_, _| fsm_rt::Ok(())),
            false => quote!(fsm_rt::snapshot::enqueue),
        };
        let (state, items, arguments) =
            (&self.state_type, self.queued_types(), this.generics.split_for_impl().1);
        let restore = if self.makes_calls { quote!(restore_with_calls) } else { quote!(restore) };
        let call = self.makes_calls.then(|| types.enum_of(ItemKind::Call));
        let call = call.map_or(quote!(fsm_rt::snapshot::Nothing), |call| quote!(#call));
        let saved = quote!(#state, FsmLoaded #arguments, #data, #items, #call);
        let machine = quote! {
            saved.#restore(
                |data| match *data { #(#holders)* },
                |fsm_state, #(#parameters),*| Self {
                    #(#names: variables.#names,)* #reply_to #(#own_fields,)*
                },
                #enqueue,
            )
        };
        let read = quote!(#serde::Deserialize::deserialize(from)?);
        let (children, body) = match self.load_children(derive.clone()) {
            None => (None, quote!(let saved: fsm_rt::snapshot::Saved<#saved> = #read; #machine)),
            Some([declaration, ty, statements]) => {
                let body = quote! {
                    let saved: fsm_rt::snapshot::Saved<#saved, #ty> = #read;
                    let (saved, children) = saved.take_children();
                    let mut machine = #machine?;
                    #statements
                    fsm_rt::Ok(machine)
                };
                (Some(declaration), body)
            }
        };
        let names = script_names(types, self.machine);
        let parents = [quote!(<Self as fsm_rt::snapshot::Layout>::PARENTS)];
        let implementations = load_impls(types, this, (&names, &parents), &quote!(_), &body);
        quote!(#children #initials #derive #mirror #implementations)
    }
}

/// For the enum of a protocol's machines, the traits that all its scripts have.
pub(super) fn of_machine_enum(types: &Types<'_>) -> TokenStream {
    let (machines, this) = (&types.protocol.machines, &types.this);
    let all =
        |has: fn(Serde) -> bool| machines.iter().all(|it| has(types.serde_of(it.derives.iter())));
    let variants: Vec<_> = machines.iter().map(|machine| &machine.name).collect();
    let save = all(|it| it.saves).then(|| {
        let each = |call: TokenStream| {
            quote!(match self { #(Self::#variants(machine) => fsm_rt::snapshot::Save::#call,)* })
        };
        let (name, save) = (each(quote!(script_name(machine))), each(quote!(save(machine, to))));
        save_impls(types, this, &name, &save)
    });
    let load = all(|it| it.loads).then(|| {
        let (mut names, mut parents, mut arms) = (Vec::new(), Vec::new(), Vec::new());
        for machine in machines {
            let (first, variant, ty) = (names.len(), &machine.name, machine_type(types, machine));
            names.extend(script_names(types, machine));
            parents.push(quote!(<#ty as fsm_rt::snapshot::Layout>::PARENTS));
            let positions = (first..names.len()).map(number);
            let load = quote!(<#ty as fsm_rt::snapshot::Load>::load(0, from));
            arms.push(quote!(#(#positions)|* => #load.map(Self::#variant),));
        }
        let body = quote!(match name { #(#arms)* _ => fsm_rt::mismatch() });
        load_impls(types, this, (&names, &parents), &quote!(name), &body)
    });
    quote!(#save #load)
}

fn script_names(types: &Types<'_>, machine: &Machine<'_>) -> Vec<String> {
    [machine.written.text.clone()].into_iter().chain(types.aliases(machine.attributes)).collect()
}

fn save_signature(types: &Types<'_>) -> TokenStream {
    let serde = types.serde_crate();
    quote!(<FsmTo: #serde::Serializer>(&self, to: FsmTo) -> fsm_rt::Result<FsmTo::Ok, FsmTo::Error>)
}

fn save_impls(types: &Types<'_>, ty: &Type, name: &TokenStream, save: &TokenStream) -> TokenStream {
    let serde = types.serde_crate();
    let ty = bounded(ty, &quote!(#serde::Serialize));
    let signature = save_signature(types);
    let hidden = quote! {
        fn script_name(&self) -> &'static str { #name }
        fn save #signature { #save }
    };
    let public = quote!(fn serialize #signature { fsm_rt::snapshot::serialize(self, to) });
    let hidden = ty.implement_hidden(&quote!(fsm_rt::snapshot::Save for), &hidden);
    let public = ty.implement(&quote!(#serde::Serialize for), &public);
    quote!(#hidden #public)
}

fn load_impls(
    types: &Types<'_>,
    ty: &Type,
    (names, parents): (&[String], &[TokenStream]),
    name: &TokenStream,
    load: &TokenStream,
) -> TokenStream {
    let serde = types.serde_crate();
    let ty = bounded(ty, &quote!(#serde::de::DeserializeOwned));
    let (from, result) =
        (quote!(FsmFrom: #serde::Deserializer<'fsm>), quote!(fsm_rt::Result<Self, FsmFrom::Error>));
    let lists_shared = types.shared_struct.is_some();
    let hidden = quote! {
        const NAMES: &'static [&'static str] = &[#(#names),*];
        const TREES: &'static [&'static [fsm_rt::Option<usize>]] = &[#(#parents),*];
        const LISTS_SHARED: bool = #lists_shared;
        fn load<'fsm, #from>(#name: usize, from: FsmFrom) -> #result { #load }
    };
    let hidden = ty.implement_hidden(&quote!(fsm_rt::snapshot::Load for), &hidden);
    let mut generics = ty.generics.clone();
    generics.params.insert(0, syn::parse_quote!('fsm));
    let (parameters, _, bounds) = generics.split_for_impl();
    quote! {
        #hidden
        impl #parameters #serde::Deserialize<'fsm> for #ty #bounds {
            fn deserialize<#from>(from: FsmFrom) -> #result {
                fsm_rt::snapshot::deserialize(from)
            }
        }
    }
}

/// `ty`, with `bound` on each of its type parameters.
pub(super) fn bounded(ty: &Type, bound: &TokenStream) -> Type {
    let mut generics = ty.generics.clone();
    for syn::TypeParam { ident, .. } in ty.generics.type_params() {
        generics.make_where_clause().predicates.push(syn::parse_quote!(#ident: #bound));
    }
    Type { ident: ty.ident.clone(), generics, borrows: ty.borrows }
}

pub(super) fn bounds_text(ty: &Type, bound: &str) -> String {
    let bounds: Vec<_> =
        ty.generics.type_params().map(|it| format!("{}: {bound}", it.ident)).collect();
    bounds.join(", ")
}
