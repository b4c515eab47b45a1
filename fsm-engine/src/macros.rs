//! Macros that generated code calls.

/// Stops the build, at the script's name, if the storage that it needs is not compiled in.
#[doc(hidden)]
#[macro_export]
#[cfg(feature = "alloc")]
macro_rules! __require_storage {
    ($storage:ident { $($error:tt)* }) => {};
}

#[doc(hidden)]
#[macro_export]
#[cfg(all(feature = "heapless", not(feature = "alloc")))]
macro_rules! __require_storage {
    (bounded { $($error:tt)* }) => {};
    (growing { $($error:tt)* }) => { $($error)* };
}

#[doc(hidden)]
#[macro_export]
#[cfg(not(any(feature = "heapless", feature = "alloc")))]
macro_rules! __require_storage {
    ($storage:ident { $($error:tt)* }) => { $($error)* };
}

/// Lets defmt show a script's states, if that feature is on.
#[doc(hidden)]
#[macro_export]
#[cfg(feature = "defmt")]
macro_rules! __format_for_defmt {
    ($state:ty) => {
        impl $crate::__private::defmt::Format for $state {
            #[inline]
            fn format(&self, f: $crate::__private::defmt::Formatter<'_>) {
                $crate::__private::format_name(self.name(), f);
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
#[cfg(not(feature = "defmt"))]
macro_rules! __format_for_defmt {
    ($state:ty) => {};
}
