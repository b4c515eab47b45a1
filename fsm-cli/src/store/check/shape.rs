//! What serde would accept for a type, as far as the type's text tells.

use fsm_engine::__private::snapshot::by_name;
use quote::ToTokens;
use serde::de::DeserializeOwned;
use syn::ext::IdentExt;
use syn::{
    Attribute, Expr, Fields, GenericArgument, Item, Lit, LitStr, PathArguments, Token, Type,
};

#[derive(Clone)]
pub enum Shape {
    Any,
    /// A type of the user's, by its name. Only the program knows what it accepts.
    Unknown(String),
    /// A type without parts, whose own `Deserialize` decides.
    Leaf {
        name: &'static str,
        reads: fn(&[u8]) -> bool,
    },
    Option(Box<Self>),
    /// With its length, if that is fixed.
    List(Box<Self>, Option<usize>),
    Tuple(Vec<Self>),
    Map(Box<[Self; 2]>),
    Struct(Vec<Part>),
    Enum(Vec<Part>),
}

/// A field or a variant.
#[derive(Clone)]
pub struct Part {
    /// Its name, and then its aliases. One that is skipped has none.
    pub names: Vec<String>,
    pub shape: Shape,
    pub is_required: bool,
}

macro_rules! leaves {
    ($wanted:expr, $($ty:ty),*) => {
        [$((stringify!($ty), reads::<$ty> as fn(&[u8]) -> bool)),*].into_iter().find(|it| it.0 == $wanted)
    };
}

fn reads<T: DeserializeOwned>(bytes: &[u8]) -> bool {
    let mut from = rmp_serde::Deserializer::from_read_ref(bytes).with_human_readable();
    by_name::deserialize_native::<T>(&mut from).is_ok()
}

impl Shape {
    /// The position of the field or variant that is read from this name.
    pub fn variant(&self, name: &str) -> Option<usize> {
        let (Self::Struct(parts) | Self::Enum(parts)) = self else { return None };
        parts.iter().position(|part| part.names.iter().any(|it| it == name))
    }

    /// That of a struct or an enum, with its name.
    pub fn of_item(item: &Item) -> Option<(String, Self)> {
        match item {
            Item::Struct(it) => {
                let name = it.ident.to_string();
                let shape = Self::of_fields(&it.fields, &Options::of(&it.attrs), &name);
                Some((name, shape))
            }
            Item::Enum(it) => {
                let (name, mut variants) = (it.ident.to_string(), Vec::new());
                for variant in &it.variants {
                    let options = Options::of(&variant.attrs);
                    if options.takes_any_name {
                        return Some((name.clone(), Self::Unknown(name)));
                    }
                    let shape = Self::of_fields(
                        &variant.fields,
                        &options,
                        &format!("{name}::{}", variant.ident),
                    );
                    variants.push(Part {
                        names: options.names(&variant.ident),
                        shape,
                        is_required: false,
                    });
                }
                Some((name, Self::Enum(variants)))
            }
            _ => None,
        }
    }

    fn of_fields(fields: &Fields, outer: &Options, owner: &str) -> Self {
        let mut parts = Vec::new();
        for field in fields {
            let (options, mut shape) = (Options::of(&field.attrs), Self::of_type(&field.ty));
            if options.takes_any_name || outer.has_own_reader {
                return Self::Unknown(owner.into());
            }
            let Some(ident) = &field.ident else { return shape };
            let may_be_missing = matches!(shape, Self::Option(_)) && !options.names_reader;
            let is_required =
                !(outer.has_default || options.has_default || options.is_skipped || may_be_missing);
            if options.has_own_reader {
                shape = Self::Unknown(text_of(&field.ty));
            }
            parts.push(Part { names: options.names(ident), shape, is_required });
        }
        Self::Struct(parts)
    }

    pub fn of_type(ty: &Type) -> Self {
        let boxed = |ty| Box::new(Self::of_type(ty));
        let known = match ty {
            Type::Group(it) => Some(Self::of_type(&it.elem)),
            Type::Paren(it) => Some(Self::of_type(&it.elem)),
            Type::Tuple(it) if it.elems.is_empty() => Self::leaf("()"),
            Type::Tuple(it) => Some(Self::Tuple(it.elems.iter().map(Self::of_type).collect())),
            Type::Slice(it) => Some(Self::List(boxed(&it.elem), None)),
            Type::Array(it) => match &it.len {
                Expr::Lit(syn::ExprLit { lit: Lit::Int(length), .. }) => {
                    Some(Self::List(boxed(&it.elem), length.base10_parse().ok()))
                }
                _ => None,
            },
            Type::Path(it) if it.qself.is_none() => Self::of_path(&it.path),
            _ => None,
        };
        known.unwrap_or_else(|| Self::Unknown(text_of(ty)))
    }

    fn leaf(name: &str) -> Option<Self> {
        let leaf = leaves!(
            name,
            (),
            bool,
            char,
            String,
            f32,
            f64,
            u8,
            u16,
            u32,
            u64,
            u128,
            usize,
            i8,
            i16,
            i32,
            i64,
            i128,
            isize
        );
        leaf.map(|(name, reads)| Self::Leaf { name, reads })
    }

    fn of_path(path: &syn::Path) -> Option<Self> {
        let (first, last) = (path.segments.first()?, path.segments.last()?);
        if path.segments.len() > 1
            && !["std", "core", "alloc", "fsm_rt"].iter().any(|it| first.ident == it)
        {
            return None;
        }
        let mut arguments = Vec::new();
        if let PathArguments::AngleBracketed(angled) = &last.arguments {
            for argument in &angled.args {
                let GenericArgument::Type(ty) = argument else { return None };
                arguments.push(Self::of_type(ty));
            }
        }
        let variant = |name: &str, shape: &Self| Part {
            names: vec![name.into()],
            shape: shape.clone(),
            is_required: false,
        };
        Some(match (&*last.ident.to_string(), &arguments[..]) {
            ("Removed", []) if first.ident == "fsm_rt" => Self::Any,
            ("Removed" | "Box", [inner]) => inner.clone(),
            ("Option", [inner]) => Self::Option(inner.clone().into()),
            ("Vec" | "VecDeque" | "BTreeSet" | "HashSet", [inner]) => {
                Self::List(inner.clone().into(), None)
            }
            ("BTreeMap" | "HashMap", [key, value]) => {
                Self::Map([key.clone(), value.clone()].into())
            }
            ("Result", [ok, error]) => Self::Enum(vec![variant("Ok", ok), variant("Err", error)]),
            (name, []) => return Self::leaf(name),
            _ => return None,
        })
    }
}

fn text_of(ty: &Type) -> String {
    ty.to_token_stream().to_string().replace(' ', "").replace(',', ", ")
}

/// The serde attributes of a type, a variant or a field.
#[derive(Default)]
struct Options {
    rename: Option<String>,
    aliases: Vec<String>,
    has_default: bool,
    is_skipped: bool,
    /// It has `deserialize_with` or `with`, under which even an `Option` must be there.
    names_reader: bool,
    /// Code of the user's reads it, or its names are not those written.
    has_own_reader: bool,
    /// It takes what no other part does.
    takes_any_name: bool,
}

impl Options {
    fn of(attributes: &[Attribute]) -> Self {
        let mut options = Self::default();
        for attribute in attributes.iter().filter(|it| it.path().is_ident("serde")) {
            // A malformed one is rustc's to report.
            _ = attribute.parse_nested_meta(|meta| {
                let mut value = None;
                if meta.input.peek(Token![=]) {
                    value = Some(meta.value()?.parse::<LitStr>()?.value());
                } else if meta.input.peek(syn::token::Paren) {
                    meta.parse_nested_meta(|way| {
                        let text = way.value()?.parse::<LitStr>()?.value();
                        value = way.path.is_ident("deserialize").then_some(text).or(value.take());
                        Ok(())
                    })?;
                }
                options.set(&meta.path.require_ident()?.to_string(), value);
                Ok(())
            });
        }
        options
    }

    fn set(&mut self, option: &str, value: Option<String>) {
        match option {
            "rename" => self.rename = value,
            "alias" => self.aliases.extend(value),
            "default" => self.has_default = true,
            "skip" | "skip_deserializing" => self.is_skipped = true,
            "with" | "deserialize_with" => {
                self.names_reader = true;
                self.has_own_reader =
                    !value.is_some_and(|it| it.ends_with("::Deserialize::deserialize"));
            }
            "rename_all" => self.has_own_reader = true,
            "flatten" | "other" | "untagged" => self.takes_any_name = true,
            _ => {}
        }
    }

    fn names(&self, ident: &syn::Ident) -> Vec<String> {
        let name = self.rename.clone().unwrap_or_else(|| ident.unraw().to_string());
        [name]
            .into_iter()
            .chain(self.aliases.iter().cloned())
            .filter(|_| !self.is_skipped)
            .collect()
    }
}
