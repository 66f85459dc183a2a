//! A fuzzer's bytes, read as a series of choices. Past their end every choice is the first, which is the simplest, so a
//! shorter input makes a smaller case.

/// Numbers at which arithmetic, encodings and limits change their behaviour.
const EDGES: [u32; 20] = [
    1 << 4,
    1 << 5,
    1 << 6,
    1 << 7,
    1 << 8,
    1 << 9,
    1 << 10,
    1 << 12,
    1 << 14,
    1 << 15,
    1 << 16,
    1 << 20,
    1 << 23,
    1 << 24,
    1 << 28,
    1 << 30,
    1 << 31,
    0x3f80_0000,
    0x7f80_0000,
    0,
];

pub struct Choices<'a>(pub &'a [u8]);

impl Choices<'_> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    pub fn bits(&mut self) -> u32 {
        u32::from_le_bytes(std::array::from_fn(|_| self.byte()))
    }

    pub fn below(&mut self, count: usize) -> usize {
        (if count > 256 { self.bits() as usize } else { self.byte().into() }) % count.max(1)
    }

    pub fn up_to(&mut self, most: u32) -> u32 {
        self.below(most as usize + 1) as u32
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    pub fn pick<T: Copy>(&mut self, among: &[T]) -> T {
        among[self.below(among.len())]
    }

    /// Most often small, or next to an edge.
    pub fn word(&mut self) -> u32 {
        match self.below(8) {
            0..3 => self.up_to(8),
            3 => self.up_to(70),
            4 => self.up_to(20).wrapping_neg(),
            5 | 6 => self.pick(&EDGES).wrapping_sub(self.pick(&[0, 1, 1, 4, u32::MAX])),
            _ => self.bits(),
        }
    }
}

/// Bytes that look random, and depend only on `seed`. This is SplitMix64.
pub fn noise(mut seed: u64, bytes: usize) -> Vec<u8> {
    let word = || {
        seed = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (seed ^ seed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31).to_le_bytes()
    };
    std::iter::repeat_with(word).flatten().take(bytes).collect()
}
