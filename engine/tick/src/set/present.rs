//! Going through a list that has gaps, and still knowing its length.

/// The `Some` items of an iterator, which has `gaps` others.
pub(crate) struct Present<I> {
    items: I,
    gaps: usize,
}

impl<I> Present<I> {
    pub fn new(items: I, gaps: usize) -> Self {
        Self { items, gaps }
    }
}

impl<T, I: ExactSizeIterator<Item = Option<T>>> Iterator for Present<I> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        loop {
            match self.items.next()? {
                None => self.gaps -= 1,
                item => return item,
            }
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.items.len() - self.gaps, Some(self.items.len() - self.gaps))
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<T> {
        if self.gaps == 0 {
            return self.items.nth(n).flatten();
        }
        (0..n).try_for_each(|_| self.next().map(drop))?;
        self.next()
    }

    #[inline]
    fn fold<B, F: FnMut(B, T) -> B>(self, init: B, fold: F) -> B {
        self.items.flatten().fold(init, fold)
    }
}

impl<T, I: ExactSizeIterator<Item = Option<T>>> ExactSizeIterator for Present<I> {}
