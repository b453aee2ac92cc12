//! 128 types whose tick functions together are several times the size of an instruction cache.

use bevy_ecs::component::Component;
use hemiola_tick::{Context, Tick};

use super::storage::{ObjectType, object_type};
use super::{Object, each_type};
use crate::work::{Random, hash, hash_all};

pub(super) fn types() -> Vec<ObjectType> {
    each_type!(object_type, Actor, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
}

/// The size of all the tick functions: their number times the median distance from one to the next in memory.
pub(super) fn measured_bytes() -> usize {
    fn address<T: Object>() -> usize {
        (T::step as *const ()).addr()
    }
    let mut addresses = each_type!(address, Actor, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    addresses.sort_unstable();
    let mut gaps: Vec<_> = addresses.windows(2).map(|pair| pair[1] - pair[0]).collect();
    gaps.sort_unstable();
    gaps[gaps.len() / 2] * addresses.len()
}

/// Shaped like gameplay code: a long list of rules, each a little arithmetic and a special case that seldom applies.
#[derive(Component)]
struct Actor<const N: u32> {
    registers: [u32; 7],
    age: f32,
}

/// Rule `$rule` of type `N`. Its constants are its own, so that the compiler cannot merge it with any other.
macro_rules! rules {
    ($r:ident: $($rule:literal)*) => {$({
        let key = const { hash(N as u64 * 64 + $rule) };
        let (low, high) = (key as u32, (key >> 32) as u32);
        $r[$rule % 7] = ($r[$rule % 7] ^ low).rotate_left(high % 31 + 1).wrapping_add($r[($rule + 3) % 7]);
        if $r[$rule % 7] < 1 << 22 {
            $r[($rule + 1) % 7] = ($r[($rule + 1) % 7] ^ high).wrapping_mul(low | 1);
            $r[($rule + 2) % 7] ^= $r[($rule + 5) % 7] / (high % 1000 + 3);
        }
    })*};
}

impl<const N: u32> Object for Actor<N> {
    fn new(id: u32) -> Self {
        let mut random = Random::new(id.into());
        Self { registers: [0; 7].map(|_| random.bits() as u32), age: 0.0 }
    }

    /// Never inlined, so that every contender runs the code that `measured_bytes` measures.
    #[inline(never)]
    fn step(&mut self, dt: f32) {
        let mut registers = self.registers;
        rules!(registers: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27);
        self.registers = registers;
        self.age += dt;
    }

    fn checksum(&self) -> u64 {
        hash_all(self.registers.into_iter().chain([self.age.to_bits()]))
    }
}

impl<const N: u32> Tick for Actor<N> {
    #[inline]
    fn tick(&mut self, (): &(), cx: &mut Context<'_, Self>) {
        self.step(cx.dt());
    }
}
