//! Copying mail that is waiting. There is some between frames only if a stage ran out of rounds for its replies.

use std::any::{Any, TypeId};
use std::collections::VecDeque;

use super::Registry;
use crate::mail::{Letter, Mail, Waiting};

/// A `Vec` of letters.
pub(super) trait SavedLetters: Any + Send {
    fn post(&self, set: u16, mail: &mut Mail);
}

impl<L: Letter + Clone> SavedLetters for Vec<L> {
    fn post(&self, set: u16, mail: &mut Mail) {
        self.iter().for_each(|letter| mail.post(set, letter.clone()));
    }
}

/// The functions that know a type of letter.
pub(crate) struct LetterType {
    pub(super) kind: TypeId,
    copy: fn(&Waiting<'_>) -> Box<dyn SavedLetters>,
    #[cfg(feature = "serde")]
    pub(super) codec: Option<super::codec::LetterCodec>,
}

impl LetterType {
    pub fn of<L: Letter + Clone>() -> Self {
        Self {
            kind: TypeId::of::<L>(),
            copy: |bundle| {
                let queue = bundle.queue.downcast_ref::<VecDeque<L>>().expect("a bundle is filed under its type");
                Box::new(queue.range(bundle.range.clone()).cloned().collect::<Vec<_>>())
            },
            #[cfg(feature = "serde")]
            codec: None,
        }
    }
}

pub(super) fn type_of<'a>(bundle: &Waiting<'_>, registry: &'a Registry) -> Option<&'a LetterType> {
    registry.letters(bundle.set).iter().find(|letter| letter.kind == bundle.kind)
}

/// Consecutive letters of one type to one set.
pub(super) struct SavedBundle {
    pub to: u16,
    #[cfg_attr(not(feature = "serde"), expect(dead_code))]
    pub kind: (TypeId, &'static str),
    pub letters: Box<dyn SavedLetters>,
}

impl SavedBundle {
    /// `None` for mail to a set that has been removed.
    pub fn copy(bundle: &Waiting<'_>, registry: &Registry) -> Option<Self> {
        let letters = (type_of(bundle, registry)?.copy)(bundle);
        Some(Self { to: bundle.set, kind: (bundle.kind, bundle.type_name), letters })
    }

    pub fn post(&self, mail: &mut Mail) {
        self.letters.post(self.to, mail);
    }
}
