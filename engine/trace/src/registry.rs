//! Interning by name. Entries live as long as the process, which lets handles be plain references.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// A name that also ends in a NUL byte, because Tracy keeps pointers to C strings.
#[derive(Clone, Copy)]
pub(crate) struct Name(&'static str);

impl Name {
    /// `text` must end in its only NUL byte.
    pub(crate) const fn from_terminated(text: &'static str) -> Self {
        Self(text)
    }

    pub(crate) fn as_str(self) -> &'static str {
        &self.0[..self.0.len() - 1]
    }

    #[cfg(feature = "tracy")]
    pub(crate) fn as_ptr(self) -> *const std::ffi::c_char {
        self.0.as_ptr().cast()
    }
}

/// Entries in order of creation, linked so that readers need neither a lock nor an allocation.
pub(crate) struct Registry<T: 'static> {
    first: Link<T>,
    index: Mutex<Index<T>>,
}

type Link<T> = OnceLock<&'static Node<T>>;

struct Node<T: 'static> {
    entry: T,
    next: Link<T>,
}

struct Index<T: 'static> {
    by_name: BTreeMap<&'static str, &'static T>,
    last: Option<&'static Node<T>>,
}

impl<T> Registry<T> {
    pub(crate) const fn new() -> Self {
        Self { first: OnceLock::new(), index: Mutex::new(Index { by_name: BTreeMap::new(), last: None }) }
    }

    pub(crate) fn find(&self, name: &str) -> Option<&'static T> {
        lock(&self.index).by_name.get(name).copied()
    }

    pub(crate) fn intern(&self, name: &str, create: impl FnOnce(Name) -> T) -> &'static T {
        let mut index = lock(&self.index);
        if let Some(entry) = index.by_name.get(name) {
            return entry;
        }
        let _own = crate::memory::own_use();
        let name = Name(format!("{name}\0").leak());
        let node = &*Box::leak(Box::new(Node { entry: create(name), next: OnceLock::new() }));
        index.last.map_or(&self.first, |last| &last.next).get_or_init(|| node);
        index.last = Some(node);
        index.by_name.insert(name.as_str(), &node.entry);
        &node.entry
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &'static T> + use<T> {
        std::iter::successors(self.first.get().copied(), |node| node.next.get().copied()).map(|node| &node.entry)
    }
}

/// Profiling goes on after a panic: nothing here is left half-updated by one.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
