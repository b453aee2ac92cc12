//! The rows that hold another object than a list has in mind.

/// A bit for each row.
#[derive(Default)]
pub(crate) struct Displaced {
    /// Those since the list in use was asked for, and those since the pass under way was. Empty if there are none.
    words: Vec<[u64; 2]>,
}

impl Displaced {
    #[inline]
    pub fn insert(&mut self, row: usize) {
        if row / 64 >= self.words.len() {
            self.grow(row / 64 + 1);
        }
        self.words[row / 64].iter_mut().for_each(|word| *word |= 1 << (row % 64));
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        self.words.resize(len, [0; 2]);
    }

    #[inline]
    pub fn contains(&self, row: usize) -> bool {
        self.words.get(row / 64).is_some_and(|[word, _]| word >> (row % 64) & 1 == 1)
    }

    #[inline]
    pub fn begin_pass(&mut self) {
        self.words.iter_mut().for_each(|[_, for_pass]| *for_pass = 0);
    }

    #[inline]
    pub fn adopt_list(&mut self) {
        self.words.iter_mut().for_each(|[for_list, for_pass]| *for_list = *for_pass);
        while self.words.pop_if(|[word, _]| *word == 0).is_some() {}
    }
}
