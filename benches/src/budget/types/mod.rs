//! Scenes of many types of agent, each with tick code of its own, under one frame budget.

mod hemiola;
mod peers;

pub(super) use hemiola::HemiolaSets;
pub(super) use peers::{EqualTime, PlainLoop};

use super::{Agent, Frame};
use crate::families::each_type;
use crate::work::hash;

/// How a scene's agents are divided among types. Those of one type are neighbours in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Types {
    /// One type, with a budget of its own.
    One,
    /// This many, of equal size.
    Equal(usize),
    /// The n-th of `count` has `largest` / n agents.
    Falling { count: usize, largest: usize },
}

impl Types {
    /// The size of each type. `Falling` ones make a total of their own.
    pub(super) fn sizes(self, agents: usize) -> Vec<usize> {
        match self {
            Self::One => vec![agents],
            Self::Equal(count) => (0..count).map(|kind| (agents + kind) / count).collect(),
            Self::Falling { count, largest } => (1..=count).map(|n| largest / n).collect(),
        }
    }
}

/// An agent of the `N`-th type.
struct Typed<const N: u32>(Agent);

trait AgentType {
    const CODE: Code;
}

impl<const N: u32> Typed<N> {
    /// Its constant is its own, so that the compiler cannot merge it with any other. It is never inlined, so that every
    /// contender runs the very same instructions.
    #[inline(never)]
    fn step(agent: &mut Agent, frame: &Frame) {
        agent.step_with(frame, |effort, state| effort.spend_with(const { hash(N as u64 + 1) | 1 }, state));
    }
}

impl<const N: u32> AgentType for Typed<N> {
    const CODE: Code = Code {
        step: Self::step,
        step_all: |agents, frame| agents.iter_mut().for_each(|agent| Self::step(agent, frame)),
        add_set: hemiola::add_set::<N>,
    };
}

/// What is compiled anew for each type.
#[derive(Clone, Copy)]
pub(super) struct Code {
    pub(super) step: fn(&mut Agent, &Frame),
    step_all: fn(&mut [Agent], &Frame),
    add_set: hemiola::AddSet,
}

/// The code of each type, without end. Types beyond the 200th use it again.
pub(super) fn codes() -> impl Iterator<Item = Code> {
    fn code<T: AgentType>() -> Code {
        T::CODE
    }
    each_type!(code, Typed, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24).into_iter().cycle()
}
