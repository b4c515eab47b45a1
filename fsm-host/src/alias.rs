//! A name for a long list of bounds, which stable Rust has no syntax for.

/// Declares a trait with these bounds, and implements it for every type that meets them.
macro_rules! trait_alias {
    ($(#[$attribute:meta])* pub trait $name:ident = $($bounds:tt)*) => {
        $(#[$attribute])*
        pub trait $name: $($bounds)* {}

        #[diagnostic::do_not_recommend]
        impl<P> $name for P where P: $($bounds)* {}
    };
}

pub(crate) use trait_alias;
