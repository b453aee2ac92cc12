//! The rows that hold another object than a list has in mind.

/// A bit for each row.
#[derive(Default)]
pub(crate) struct Displaced {
    /// Since the list in use was asked for. Empty if there are none.
    for_list: Vec<u64>,
    /// Since the pass under way was asked for.
    for_pass: Vec<u64>,
}

impl Displaced {
    #[inline]
    pub fn insert(&mut self, row: usize) {
        for bits in [&mut self.for_list, &mut self.for_pass] {
            if row / 64 >= bits.len() {
                bits.resize(row / 64 + 1, 0);
            }
            bits[row / 64] |= 1 << (row % 64);
        }
    }

    #[inline]
    pub fn contains(&self, row: usize) -> bool {
        self.for_list.get(row / 64).is_some_and(|word| word >> (row % 64) & 1 == 1)
    }

    pub fn begin_pass(&mut self) {
        self.for_pass.clear();
    }

    pub fn adopt_list(&mut self) {
        self.for_list.clone_from(&self.for_pass);
    }
}
