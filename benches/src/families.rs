//! Families of types that differ only in a number, for the workloads of many types.

/// Whether this build has every type of each family. Each takes long to compile, so an unoptimised build, which only
/// tests the harness, has three, and so has one without the feature `all-types`.
pub const HAS_ALL_TYPES: bool = cfg!(all(feature = "all-types", not(debug_assertions)));

/// Calls `$function::<$family<N>>` for each `N` of eight times the rows given, and collects the results.
#[cfg(all(feature = "all-types", not(debug_assertions)))]
macro_rules! each_type {
    ($function:path, $family:ident, $($row:literal)*) => {{
        use $function as function;
        [$(
            function::<$family<{ $row * 8 }>>(), function::<$family<{ $row * 8 + 1 }>>(),
            function::<$family<{ $row * 8 + 2 }>>(), function::<$family<{ $row * 8 + 3 }>>(),
            function::<$family<{ $row * 8 + 4 }>>(), function::<$family<{ $row * 8 + 5 }>>(),
            function::<$family<{ $row * 8 + 6 }>>(), function::<$family<{ $row * 8 + 7 }>>(),
        )*].to_vec()
    }};
}

#[cfg(not(all(feature = "all-types", not(debug_assertions))))]
macro_rules! each_type {
    ($function:path, $family:ident, $($row:literal)*) => {{
        use $function as function;
        vec![function::<$family<0>>(), function::<$family<1>>(), function::<$family<2>>()]
    }};
}
pub(crate) use each_type;
