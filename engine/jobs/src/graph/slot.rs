//! Typed slots: how jobs declare the data they use, and how a run lends it to them.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// Which slot of which graph. A graph's number is unique in the process, so an id implies the slot's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotId {
    pub(super) graph: u64,
    pub(super) index: usize,
}

/// A place for a `T` that the game lends to the graph on each run. From [`GraphBuilder::slot`](super::GraphBuilder::slot).
///
/// `T` may be unsized, such as `[f32]` or `dyn Trait`.
pub struct Slot<T: ?Sized> {
    id: SlotId,
    /// Invariant, so that what is bound is exactly what jobs get.
    contents: PhantomData<fn(*mut T) -> *mut T>,
}

impl<T: ?Sized + 'static> Slot<T> {
    pub(super) fn new(id: SlotId) -> Self {
        Self { id, contents: PhantomData }
    }

    /// Declares that a job reads this slot. The job gets a `&T`.
    pub fn read(self) -> Read<T> {
        Read(self)
    }

    /// Declares that a job writes this slot. The job gets a `&mut T`.
    pub fn write(self) -> Write<T> {
        Write(self)
    }

    /// Lends `value` for one run, to jobs that only read it.
    pub fn bind(self, value: &T) -> Binding<'_> {
        Binding { slot: self.id, address: Address::new(value), writable: false, borrow: PhantomData }
    }

    /// Lends `value` for one run, to jobs that read or write it.
    pub fn bind_mut(self, value: &mut T) -> Binding<'_> {
        Binding { slot: self.id, address: Address::new(&raw mut *value), writable: true, borrow: PhantomData }
    }
}

impl<T: ?Sized> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Slot<T> {}

impl<T: ?Sized> fmt::Debug for Slot<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Slot<{}>({})", std::any::type_name::<T>(), self.id.index)
    }
}

/// A borrow of the game's data, tied to a slot, for [`Graph::run`](super::Graph::run).
#[derive(Debug)]
pub struct Binding<'a> {
    pub(super) slot: SlotId,
    pub(super) address: Address,
    pub(super) writable: bool,
    borrow: PhantomData<&'a mut ()>,
}

/// A thin or wide pointer without its type.
#[derive(Clone, Copy, Debug)]
pub struct Address(MaybeUninit<[*const (); 2]>);

impl Address {
    pub(super) const UNBOUND: Self = Self(MaybeUninit::uninit());

    fn new<T: ?Sized>(pointer: *const T) -> Self {
        const { assert!(size_of::<*const T>() <= size_of::<Self>() && align_of::<*const T>() <= align_of::<Self>()) };
        let mut address = Self::UNBOUND;
        // SAFETY: it fits, as just asserted.
        unsafe { address.0.as_mut_ptr().cast::<*const T>().write(pointer) };
        address
    }

    /// # Safety
    /// This was made by `new::<T>`.
    #[inline]
    unsafe fn get<T: ?Sized>(&self) -> *mut T {
        // SAFETY: the caller's promise.
        unsafe { self.0.as_ptr().cast::<*const T>().read().cast_mut() }
    }
}

/// Shared access to a slot. From [`Slot::read`].
#[derive(Debug)]
pub struct Read<T: ?Sized>(Slot<T>);

/// Exclusive access to a slot. From [`Slot::write`].
#[derive(Debug)]
pub struct Write<T: ?Sized>(Slot<T>);

/// One slot that a job uses.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub(super) slot: SlotId,
    pub(super) writes: bool,
}

mod sealed {
    pub trait Sealed {}
    pub trait SealedSend {}
}

/// What a job uses: a [`Read`], a [`Write`], `()`, or a tuple of up to twelve of these, which may nest.
pub trait Access: sealed::Sealed + 'static {
    /// The references that the job gets, in the same shape.
    type Refs<'a>;

    #[doc(hidden)]
    fn declare(&self, claims: &mut Vec<Claim>);

    /// # Safety
    /// `addresses` are those bound for this run of the slots' own graph, and for `'a` no other job has a conflicting
    /// claim. `GraphBuilder::build` checks the graph and the conflicts; `Graph::run` checks the bindings.
    #[doc(hidden)]
    unsafe fn borrow<'a>(&self, addresses: &[Address]) -> Self::Refs<'a>;
}

/// [`Access`] that a worker may have: it reads only what is `Sync`, and writes only what is `Send`.
#[diagnostic::on_unimplemented(note = "for data that must stay on its thread, use `game_thread_job`")]
pub trait SendAccess: Access + Send + sealed::SealedSend {}

impl<A: Access + Send + sealed::SealedSend> SendAccess for A {}

impl<T: ?Sized> sealed::Sealed for Read<T> {}
impl<T: ?Sized + Sync> sealed::SealedSend for Read<T> {}

impl<T: ?Sized + 'static> Access for Read<T> {
    type Refs<'a> = &'a T;

    fn declare(&self, claims: &mut Vec<Claim>) {
        claims.push(Claim { slot: self.0.id, writes: false });
    }

    #[inline]
    unsafe fn borrow<'a>(&self, addresses: &[Address]) -> &'a T {
        // SAFETY: only a `Slot<T>` with this id can have bound the address, and no writer is running.
        unsafe { &*addresses[self.0.id.index].get() }
    }
}

impl<T: ?Sized> sealed::Sealed for Write<T> {}
impl<T: ?Sized + Send> sealed::SealedSend for Write<T> {}

impl<T: ?Sized + 'static> Access for Write<T> {
    type Refs<'a> = &'a mut T;

    fn declare(&self, claims: &mut Vec<Claim>) {
        claims.push(Claim { slot: self.0.id, writes: true });
    }

    #[inline]
    unsafe fn borrow<'a>(&self, addresses: &[Address]) -> &'a mut T {
        // SAFETY: as for `Read`; `Graph::run` saw that it came from `bind_mut`, and no other user is running.
        unsafe { &mut *addresses[self.0.id.index].get() }
    }
}

macro_rules! tuples {
    () => { tuples!(@one); };
    ($first:ident $($rest:ident)*) => { tuples!(@one $first $($rest)*); tuples!($($rest)*); };
    (@one $($part:ident)*) => {
        impl<$($part: Access),*> sealed::Sealed for ($($part,)*) {}
        impl<$($part: SendAccess),*> sealed::SealedSend for ($($part,)*) {}

        #[allow(non_snake_case, unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($part: Access),*> Access for ($($part,)*) {
            type Refs<'a> = ($($part::Refs<'a>,)*);

            fn declare(&self, claims: &mut Vec<Claim>) {
                let ($($part,)*) = self;
                $($part.declare(claims);)*
            }

            #[inline]
            unsafe fn borrow<'a>(&self, addresses: &[Address]) -> Self::Refs<'a> {
                let ($($part,)*) = self;
                // SAFETY: the same contract. `build` also rejects a job whose own claims conflict.
                unsafe { ($($part.borrow(addresses),)*) }
            }
        }
    };
}

tuples!(A B C D E F G H I J K L);
