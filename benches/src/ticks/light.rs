//! 32 types of 32-byte objects, whose tick is a dozen float operations and a branch.

use bevy_ecs::component::Component;
use hemiola_tick::{Context, Tick};

use super::storage::{ObjectType, object_type};
use super::{Object, each_type};
use crate::work::{Random, hash_all};

pub(super) fn types() -> Vec<ObjectType> {
    each_type!(object_type, Ball, 0 1 2 3)
}

/// Each `N` has its own constants, and so its own code.
#[derive(Component)]
struct Ball<const N: u32> {
    position: [f32; 3],
    velocity: [f32; 3],
    age: f32,
    bounces: u32,
}

const _: () = assert!(size_of::<Ball<0>>() == 32);

impl<const N: u32> Object for Ball<N> {
    fn new(id: u32) -> Self {
        let mut random = Random::new(id.into());
        let position = [0; 3].map(|_| random.between(0.0, 100.0));
        Self { position, velocity: [0; 3].map(|_| random.between(-5.0, 5.0)), age: 0.0, bounces: 0 }
    }

    #[inline]
    fn step(&mut self, dt: f32) {
        let (gravity, spring) = (9.0 + N as f32 * 0.05, 0.5 + N as f32 * 0.01);
        self.velocity[0] -= self.position[0] * spring * dt;
        self.velocity[1] -= gravity * dt;
        for (position, velocity) in self.position.iter_mut().zip(self.velocity) {
            *position += velocity * dt;
        }
        self.age += dt;
        if self.position[1] < 0.0 {
            self.velocity[1] = self.velocity[1].abs();
            self.bounces += 1;
        }
    }

    fn checksum(&self) -> u64 {
        let [x, y, z] = self.position.map(f32::to_bits);
        hash_all([x, y, z, self.age.to_bits(), self.bounces])
    }
}

impl<const N: u32> Tick for Ball<N> {
    #[inline]
    fn tick(&mut self, (): &(), cx: &mut Context<'_, Self>) {
        self.step(cx.dt());
    }
}
