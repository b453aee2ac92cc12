//! Lists with an entry for each object: growing them tightly, and copying them without allocating.

use hemiola_jobs::prefer_huge_pages;

/// Makes room for `more`. Large columns grow by 1/32, since doubling could waste as much as they hold.
#[inline]
pub(crate) fn reserve_tight<T>(column: &mut Vec<T>, more: usize) {
    if column.capacity() - column.len() < more {
        let len = column.len();
        column.reserve_exact(more.max(len / 32).max(len.clamp(4, 1024)));
        prefer_huge_pages(column);
    }
}

/// Declares a struct that snapshots hold. Its `clone_from` reuses each field's memory, which a derived one does not.
macro_rules! saved_struct {
    ($(#[$meta:meta])* $vis:vis struct $name:ident { $($(#[$doc:meta])* $access:vis $field:ident: $kind:ty,)* }) => {
        $(#[$meta])*
        #[derive(Default)]
        $vis struct $name { $($(#[$doc])* $access $field: $kind,)* }

        impl Clone for $name {
            fn clone(&self) -> Self {
                Self { $($field: Clone::clone(&self.$field),)* }
            }

            fn clone_from(&mut self, source: &Self) {
                $(self.$field.clone_from(&source.$field);)*
            }
        }
    };
}
pub(crate) use saved_struct;

/// As [`prefetch`](hemiola_jobs::prefetch), which covers only the start of a large value.
#[inline]
pub(crate) fn prefetch_whole<T: ?Sized>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<u8>();
    (0..size_of_val(value)).step_by(64).for_each(|offset| hemiola_jobs::prefetch_bytes(start.wrapping_add(offset), 1));
}
